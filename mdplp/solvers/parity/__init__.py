"""Parity games: the route that `solve` takes, and the algorithms that it runs in turn."""
