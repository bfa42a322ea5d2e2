"""Reductions from one kind of game to another."""
