import sys

import pytest

from mdplp.cli import main


@pytest.fixture(params=["never", "always"], ids=["interpreted", "compiled"])
def both_paths(request, monkeypatch):
    """Run a test on the kernels as plain Python, and again on their machine code."""
    monkeypatch.setenv("MDPLP_COMPILE", request.param)


@pytest.fixture
def run(monkeypatch, capsys):
    """Runs the command line, and gives its exit status, output and errors."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["mdplp", *map(str, arguments)])
        with pytest.raises(SystemExit) as caught:
            main()
        return caught.value.code, *capsys.readouterr()

    return run
