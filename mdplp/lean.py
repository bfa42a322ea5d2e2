"""Kernels that count no references, which in a call on a small block is most of the work."""

from collections.abc import Callable

from mdplp.kernels import Arguments, Kernel, Result


def lean(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a kernel that allocates nothing, and so counts no references, nor do its routines."""
    return Kernel(function, nogil=True, _nrt=False)


def allocating(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a routine that allocates memory although a lean kernel calls it."""
    return Kernel(function, _nrt=True)
