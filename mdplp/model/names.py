"""The user's names for vertices, and sets of vertices given by name."""

from __future__ import annotations

import difflib
import operator
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import numpy as np

from mdplp.errors import ModelError, UnknownName
from mdplp.lazy import cached_property
from mdplp.model.arena import Array
from mdplp.model.packing import Compact

SUGGESTION_CANDIDATES = 20_000


def suggestion(name: object, known: Iterable[object]) -> str:
    """A clause that offers the nearest known name, or nothing if none is near."""
    by_text = {str(other).casefold(): other for other in islice(known, SUGGESTION_CANDIDATES)}
    nearest = difflib.get_close_matches(str(name).casefold()[:200], by_text, n=1, cutoff=0.5)
    return f"; did you mean {by_text[nearest[0]]!r}?" if nearest else ""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Names for an error message, cut short."""
    shown = [repr(name) for name in islice(names, most + 1)]
    return ", ".join(shown if len(shown) <= most else [*shown[:most], "..."])


class Names:
    """Translates between vertex names and positions. Numbered vertices need no table."""

    def __init__(
        self, vertices: Iterable[Hashable], valuations: Mapping[str, Array] | None = None
    ) -> None:
        self.valuations = valuations or {}
        self.vertices: Sequence[Hashable] = (
            vertices if isinstance(vertices, range) else tuple(vertices)
        )

    def __len__(self) -> int:
        return len(self.vertices)

    def __reduce__(self) -> tuple[Any, ...]:
        return Names, (self.vertices, self.valuations)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return dict(zip(self.vertices, range(len(self)), strict=True))

    def check_distinct(self) -> None:
        """Refuse two vertices of one name."""
        if not isinstance(self.vertices, range) and len(self._positions) < len(self):
            [(name, _)] = Counter(self.vertices).most_common(1)
            raise ModelError(f"two vertices are named {name!r}")

    def find(self, name: Any) -> int | None:
        """The position of a vertex, or None."""
        try:
            if isinstance(self.vertices, range):
                return self.vertices.index(operator.index(name))
            return self._positions.get(name)
        except (TypeError, ValueError):
            return None

    def position(self, name: Any) -> int:
        """The position of a vertex, or an error that suggests the nearest name."""
        found = self.find(name)
        if found is not None:
            return found
        if isinstance(name, tuple) and name and None not in map(self.find, name):
            hint = f"; a tuple is one vertex, so write several as a list: {list(name)!r}"
        elif isinstance(self.vertices, range):
            hint = f"; the vertices are the numbers {self.vertices[0]} to {self.vertices[-1]}"
        else:
            hint = suggestion(name, self.vertices) or f"; the vertices are {listing(self.vertices)}"
        raise UnknownName(f"there is no vertex {name!r}{hint}")

    def mask(self, selection: Any) -> Array:
        """One vertex, or a collection, predicate or boolean array of them, as a boolean array."""
        if isinstance(selection, VertexSet) and selection.names.vertices == self.vertices:
            return selection.mask
        if isinstance(selection, str | tuple) or self.find(selection) is not None:
            selection = [selection]
        elif callable(selection):
            return np.array([bool(selection(name)) for name in self.vertices])
        elif not isinstance(selection, Iterable):
            selection = [selection]
        elif self._is_boolean(selection):
            flags = np.asarray(selection)
            if flags.shape != (len(self),):
                raise ModelError(
                    f"a boolean array needs one entry for each of the {len(self)} vertices, "
                    f"but its shape is {flags.shape}"
                )
            return flags
        mask = np.zeros(len(self), bool)
        if self._are_positions(selection):
            mask[selection] = True
        else:
            mask[[self.position(name) for name in selection]] = True
        return mask

    def _is_boolean(self, selection: Any) -> bool:
        if isinstance(selection, list) and selection and not isinstance(self.vertices[0], bool):
            return all(isinstance(item, bool | np.bool_) for item in selection)
        return getattr(selection, "dtype", None) == np.bool_

    def _are_positions(self, selection: Any) -> bool:
        return (
            isinstance(selection, np.ndarray)
            and selection.dtype.kind in "iu"
            and self.vertices == range(len(self))
            and bool(((selection >= 0) & (selection < len(self))).all())
        )


class VertexSet(Compact, Set[Hashable]):
    """A set of vertices, such as a label. `numpy.asarray` gives it as a boolean array."""

    def __init__(self, names: Names, mask: Array) -> None:
        self.names = names
        self.mask = mask
        mask.flags.writeable = False

    @classmethod
    def _from_iterable(cls, items: Iterable[Any]) -> set[Any]:
        return set(items)

    def __contains__(self, name: object) -> bool:
        position = self.names.find(name)
        return position is not None and bool(self.mask[position])

    def __iter__(self) -> Iterator[Hashable]:
        return map(self.names.vertices.__getitem__, np.flatnonzero(self.mask).tolist())

    def __len__(self) -> int:
        return int(np.count_nonzero(self.mask))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.array(self.mask, dtype, copy=copy)

    def __repr__(self) -> str:
        return f"{{{listing(self)}}}"
