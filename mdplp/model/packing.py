"""Compact pickles, whose arrays come back as the kernels were compiled for.

Offsets go as their steps, few distinct numbers as one-byte codes, and indices in the narrowest
type. Dask and joblib may hand arrays back read-only, for which Numba would compile again.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self
from weakref import WeakValueDictionary

import numpy as np

from mdplp.lazy import cached_property
from mdplp.model.arena import Array, factorized
from mdplp.model.numbers import Numbers

SHORTEST_WORTH_PACKING = 256
MOST_CODES, SAMPLE_SIZE = 256, 4096


class Compact:
    """Pickles with its arrays packed, and without its cached properties."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: _packed(value)
            for name, value in vars(self).copy().items()
            if not isinstance(getattr(type(self), name, None), cached_property)
        }

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin


class _Packed:
    """Stands in for an array while it is pickled, and is unpickled as that array."""

    def __init__(self, array: Array) -> None:
        self.array = array

    def __reduce__(self) -> tuple[Any, ...]:
        array = self.array
        return _unpacked, (
            *_encoded(array.ravel()),
            array.dtype,
            array.shape,
            array.flags.writeable,
        )


# A pickler keeps its stand-ins alive, so an array that objects share is written once.
_stand_ins: WeakValueDictionary[int, _Packed] = WeakValueDictionary()


def _packed(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
        return _stand_ins.setdefault(id(value), _Packed(value))
    if isinstance(value, Numbers):
        return replace(value, floats=_packed(value.floats), codes=_packed(value.codes))
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_packed, value))
    if type(value) is dict:
        return {key: _packed(item) for key, item in value.items()}
    return value


def _encoded(flat: Array) -> tuple[Callable[..., Array], tuple[Any, ...]]:
    """A function and the arguments from which it makes these numbers."""
    if len(flat) < SHORTEST_WORTH_PACKING:
        return np.asarray, (flat,)
    if flat.dtype == bool:
        return np.unpackbits, (np.packbits(flat), None, len(flat))
    # Floats are told apart by their bits, which keeps -0.0 and NaN.
    bits = flat.view(f"u{flat.itemsize}")
    if (bits == bits[0]).all():
        return np.repeat, (flat[:1], len(flat))
    if flat.dtype.kind == "u" and (flat[1:] >= flat[:-1]).all():
        return _summed, (flat[0], _Packed(np.diff(flat)))
    if flat.itemsize > 1 and len(np.unique(bits[:SAMPLE_SIZE])) <= MOST_CODES:
        codes, distinct = factorized(bits)
        if len(distinct) <= MOST_CODES:
            return np.take, (distinct.view(flat.dtype), codes.astype(np.uint8))
    if flat.dtype.kind in "iu" and flat.min() >= 0:
        return np.asarray, (flat.astype(np.min_scalar_type(flat.max()), copy=False),)
    return np.asarray, (flat,)


def _summed(first: Any, steps: Array) -> Array:
    return np.cumsum(np.append(first, steps), dtype=steps.dtype)


def _unpacked(
    decode: Callable[..., Array],
    parts: tuple[Any, ...],
    dtype: Any,
    shape: tuple[int, ...],
    writeable: bool,
) -> Array:
    array = np.array(decode(*parts), dtype).reshape(shape)
    array.flags.writeable = writeable
    return array
