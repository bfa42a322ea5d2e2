"""One module per source or file format. Each ends in the `Game` constructor."""
