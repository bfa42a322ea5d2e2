"""Views that show the working. They use the solvers' own steps and programs."""
