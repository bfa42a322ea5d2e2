"""Certificates and their checker, which imports the model alone."""
