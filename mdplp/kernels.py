"""Runs one kernel source either as plain Python or compiled by Numba.

A textbook problem must not wait for a compiler, so a kernel is interpreted until the work at hand
and the time already spent outweigh the price of switching: loading it from the disk cache, or
compiling it. `MDPLP_COMPILE=always` or `never` overrides that.
"""

from __future__ import annotations

import hashlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, update_wrapper
from pathlib import Path
from types import FunctionType
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

import numpy as np

from mdplp.kernel_cache import enable_caching
from mdplp.lazy import cached_property

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

# Seconds of interpreted work that each kind of switch is worth, and a solve's cost per branch.
LOADING_PRICE = 0.5
COMPILING_PRICE = 6.0
SECONDS_PER_BRANCH = 3e-4

NOTICE = "mdplp: compiling for large models; this happens once and takes up to half a minute"
UNCACHED_NOTICE = (
    "mdplp: compiling for large models, which takes up to half a minute. To keep the result for "
    "next time, set NUMBA_CACHE_DIR to a folder that you can write"
)


class _Workload(NamedTuple):
    seconds: float
    quiet: bool


_workload: ContextVar[_Workload] = ContextVar("workload", default=_Workload(0.0, False))  # noqa: B039


@contextmanager
def workload(branches: int, quiet: bool = False) -> Iterator[None]:
    """Tell the kernels that run inside how large the model is; the largest one around counts."""
    forced = {"always": np.inf, "never": -np.inf}.get(os.environ.get("MDPLP_COMPILE", ""))
    seconds = max(branches * SECONDS_PER_BRANCH, _workload.get().seconds)
    token = _workload.set(_Workload(forced or seconds, quiet))
    try:
        # Compiled code overflows in silence, and the proof step rejects what comes of it.
        with np.errstate(all="ignore"):
            yield
    finally:
        _workload.reset(token)


class Kernel(Generic[Arguments, Result]):
    """A function in Numba's subset of Python. It may call other kernels."""

    interpreted_seconds = 0.0
    loads = 0

    def __init__(self, function: Callable[Arguments, Result], **options: Any) -> None:
        self._function: Any = function
        self._options = options
        self._loaded = False
        update_wrapper(self, function)

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        debt = _workload.get().seconds + Kernel.interpreted_seconds
        if (
            debt > COMPILING_PRICE
            or (self._loaded and debt >= 0)
            or (debt > LOADING_PRICE and self._is_cached)
        ):
            return self._compiled(*args) if self._loaded else self._load_and_call(*args)
        # The wall clock would also count the time spent waiting for other threads.
        started = time.thread_time()
        result = self.interpreted(*args, **kwargs)
        Kernel.interpreted_seconds += time.thread_time() - started
        return result

    def _load_and_call(self, *args: Any) -> Result:
        Kernel.loads += 1
        if not self._is_cached and not _workload.get().quiet:
            _announce(NOTICE if self._compiled.stats.cache_path else UNCACHED_NOTICE)
        result = self._compiled(*args)
        self._loaded = True
        return result

    @cached_property
    def interpreted(self) -> Callable[Arguments, Result]:
        """The plain function, which also takes object arrays of any number type."""
        return self.in_python(
            **{name: callee.interpreted for name, callee in self._callees.items()}
        )

    @cached_property
    def _compiled(self) -> Any:
        import numba.extending

        twin = self.in_python(**{name: callee._compiled for name, callee in self._callees.items()})
        if "prefetch" in self._globals:
            twin.__globals__["prefetch"] = _compiled_prefetch()
        twin.__qualname__ += f"_{self._fingerprint}"
        options = {"error_model": "numpy", "no_cfunc_wrapper": True} | self._options
        if not self._options.get("nogil"):
            # A routine's machine code is cached as part of its callers'.
            return numba.extending.register_jitable(**options)(twin)
        dispatcher = numba.njit(**options)(twin)
        enable_caching(dispatcher)
        return dispatcher

    @cached_property
    def _is_cached(self) -> bool:
        folder = self._compiled.stats.cache_path
        return folder is not None and any(Path(folder).glob(f"*{self._fingerprint}*.nbc"))

    @cached_property
    def _globals(self) -> dict[str, Any]:
        scope = self._function.__globals__
        return {name: scope[name] for name in self._function.__code__.co_names if name in scope}

    @cached_property
    def _callees(self) -> dict[str, Kernel[..., Any]]:
        return {name: value for name, value in self._globals.items() if isinstance(value, Kernel)}

    @cached_property
    def _fingerprint(self) -> str:
        """Numba's cache misses changes in other files: to callees, constants and tuples' fields."""
        used = [
            getattr(value, "_fields", value)
            for value in self._globals.values()
            if isinstance(value, int | float) or hasattr(value, "_fields")
        ]
        callees = [callee._fingerprint for callee in self._callees.values()]
        source = Path(self._function.__code__.co_filename).read_bytes()
        identity = repr((self._function.__name__, sorted(self._options), used, callees))
        return hashlib.sha256(source + identity.encode()).hexdigest()[:12]

    def in_python(self, **callees: Any) -> Any:
        """The plain function, with these functions in place of the kernels of their names."""
        return FunctionType(self._function.__code__, self._function.__globals__ | callees)


def prefetch(array: Any, index: int) -> None:
    """Hint to the processor that this entry will be read soon. Any index is harmless."""


@cache
def _compiled_prefetch() -> Any:
    from llvmlite import ir
    from numba import extending, types

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, args[0]).data
        byte_pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [args[1]]), byte_pointer)
        kind = ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], kind)
        builder.call(hint, [address, word(0), word(3), word(1)])  # read, keep near, data
        return context.get_dummy_value()

    return extending.intrinsic(lambda _, array, index: (types.none(array, types.intp), generate))


@cache
def _announce(notice: str) -> None:
    print(notice, file=sys.stderr, flush=True)


def kernel(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a function that Python calls, with positional arguments only."""
    return Kernel(function, nogil=True)


def lean(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a kernel that allocates nothing, and so counts no references, nor do its routines."""
    return Kernel(function, nogil=True, _nrt=False)


def allocating(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a routine that allocates memory although a lean kernel calls it."""
    return Kernel(function, _nrt=True)


def routine(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a function that only kernels call, which makes it quicker to compile."""
    return Kernel(function)


def inline(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a routine for inner loops. It allocates nothing, and so counts no references."""
    return Kernel(function, forceinline=True, _nrt=False)


def vectorised(function: Callable[Arguments, Result]) -> Kernel[Arguments, Result]:
    """Mark a routine whose sums may be reordered. No proof may depend on its rounding."""
    return Kernel(function, fastmath={"reassoc", "contract"}, _nrt=False)
