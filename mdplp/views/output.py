"""What views need to leave the process: a file, or the plotting extra."""

from importlib.util import find_spec
from pathlib import Path

from mdplp.errors import ModelError
from mdplp.io.storage import write_files


def write_file(path: Path, content: bytes) -> None:
    """Write one file. If that fails, the old file stays."""
    try:
        write_files({path: content})
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror or error}") from error


def require(package: str, purpose: str, extra: str) -> None:
    """Refuse to go on without a package."""
    if find_spec(package) is None:
        raise ModelError(f'{purpose} needs {package}: run pip install ".[{extra}]"')
