"""Games with simultaneous moves, in which each vertex is a matrix game."""
