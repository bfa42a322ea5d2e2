"""`python -m mdplp`."""

from mdplp.cli import main

if __name__ == "__main__":
    main()
