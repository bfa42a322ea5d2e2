"""Learning from sampled steps."""
