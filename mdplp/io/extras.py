"""Packages that only some sources need."""

from importlib.util import find_spec

from mdplp.errors import ModelError


def require(package: str, purpose: str) -> None:
    """Refuse to go on without a package, which is installed by the extra of the same name."""
    if find_spec(package) is None:
        raise ModelError(
            f'{purpose} needs {package}: in the folder of mdplp, run pip install ".[{package}]"'
        )
