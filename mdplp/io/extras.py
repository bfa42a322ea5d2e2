"""Packages that only some sources and views need."""

from importlib.util import find_spec

from mdplp.errors import ModelError


def require(package: str, purpose: str, extra: str | None = None) -> None:
    """Refuse to go on without a package, whose extra by default has its name."""
    if find_spec(package) is None:
        command = f'pip install ".[{extra or package}]"'
        raise ModelError(f"{purpose} needs {package}: in the folder of mdplp, run {command}")
