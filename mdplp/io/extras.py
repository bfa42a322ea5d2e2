"""Packages that only some sources and views need."""

from importlib.util import find_spec

from mdplp.errors import ModelError

# As in the extras of pyproject.toml.
REQUIREMENTS = {
    "gymnasium": "gymnasium>=1.2",
    "matplotlib": "matplotlib>=3.8",
    "pygraphviz": "pygraphviz>=2",
    "stormpy": "stormpy>=2.0",
}


def require(package: str, purpose: str, extra: str | None = None) -> None:
    """Refuse to go on without a package, whose extra by default has its name."""
    if find_spec(package) is None:
        # Who installed from a wheel or a URL has no clone.
        raise ModelError(
            f'{purpose} needs {package}: run pip install "{REQUIREMENTS[package]}", or in a clone '
            f'of mdplp pip install ".[{extra or package}]"'
        )
