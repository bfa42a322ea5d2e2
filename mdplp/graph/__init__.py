"""Graph analysis on the exact support of a model: no probability is looked at."""
