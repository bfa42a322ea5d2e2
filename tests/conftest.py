import pytest


@pytest.fixture(params=["never", "always"], ids=["interpreted", "compiled"])
def both_paths(request, monkeypatch):
    """Run a test on the kernels as plain Python, and again on their machine code."""
    monkeypatch.setenv("MDPLP_COMPILE", request.param)
