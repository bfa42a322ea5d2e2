"""A claim's lists as arrays. Nothing in them is trusted, and nothing is rounded."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from mdplp.certificate.document import decoded
from mdplp.errors import InvalidCertificate
from mdplp.model.arena import Array
from mdplp.model.rationals import rational


class Entries(NamedTuple):
    """Exact numbers. `doubles` is NaN where a number is no double, and `others` has it there."""

    doubles: Array
    others: Array | None = None

    @classmethod
    def of(cls, stated: list[Any], sign: int = 1) -> Entries:
        """A claim's numbers, times a sign."""
        if set(map(type, stated)) <= {float} and np.isfinite(doubles := np.array(stated)).all():
            return cls(sign * doubles)
        doubles = np.array([x if type(x) is float else np.nan for x in stated])
        others = np.empty(len(stated), object)
        for at in np.flatnonzero(~np.isfinite(doubles)).tolist():
            others[at] = number = sign * decoded(stated[at])
            if isinstance(number, float) or number in (0, 1, -1):
                doubles[at] = sign * float(number)
        return cls(sign * doubles, others)

    def exact(self, places: Array) -> Array:
        """The rationals at these places, none of which is infinite."""
        distinct, codes = np.unique(places, return_inverse=True)
        numbers = np.empty(len(distinct), object) if self.others is None else self.others[distinct]
        is_double = ~np.isnan(doubles := self.doubles[distinct])
        levels, level = np.unique(doubles[is_double], return_inverse=True)
        numbers[is_double] = np.array([*map(rational, levels.tolist())], object)[level]
        return numbers[codes]

    def signs(self) -> Array:
        """-1, 0 or 1 for each number."""
        signs = np.sign(self.doubles)
        if self.others is not None:
            rest = np.isnan(signs)
            signs[rest] = signs_of(self.others[rest])
        return signs


def signs_of(rationals: Array) -> Array:
    """-1, 0 or 1 for each rational."""
    zero = rational(0)
    return (rationals > zero).astype(np.int8) - (rationals < zero)


def by_vertex(name: str, stated: Any, size: int, absent: Any = None) -> list[Any]:
    """A claim's list. It may be empty if there is an entry that stands for an `absent` one."""
    if stated == [] and absent is not None:
        return [absent] * size
    if not isinstance(stated, list) or len(stated) != size:
        raise InvalidCertificate(f"the certificate's {name} must have one entry a vertex")
    return stated


def whole_numbers(name: str, stated: Any, size: int) -> Array:
    """A claim's moves, ranks or layers, which are 0 if it has none."""
    if stated == []:
        return np.zeros(size, np.int64)
    if set(map(type, by_vertex(name, stated, size))) != {int}:
        raise InvalidCertificate("moves, ranks and layers must be whole numbers")
    try:
        return np.array(stated, np.int64)
    except OverflowError:
        return np.array(stated, object)
