"""The states' variables in a UMB archive, which are packed bit by bit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from mdplp.errors import ModelError
from mdplp.io.umb_values import RATIONAL_BITS_LIMIT, rational_from, rationals_to, signed, strings_to
from mdplp.model.arena import Array

VARIABLE_LIMIT = 100_000
DEFAULT_BITS = {"bool": 1, "int": 64, "uint": 64, "double": 64, "rational": 128, "string": 64}


class _Field(NamedTuple):
    """Where one class of states keeps a variable."""

    states: Array | slice
    rows: Array
    first_bit: int
    size: int
    kind: str
    offset: int
    is_optional: bool


class Valuations(Mapping[str, Array]):
    """Each variable's values, unpacked on request. None stands where a state has no value."""

    def __init__(self, classes: Any, class_of: Array, content: Array, strings: list[str]) -> None:
        self._count, self._strings = len(class_of), np.array(strings, object)
        self._fields: dict[str, list[_Field]] = {}
        layouts = [_layout(description["variables"]) for description in classes]
        if (
            class_of.max() >= len(layouts)
            or sum(len(fields) for fields, _ in layouts) > VARIABLE_LIMIT
        ):
            raise ModelError("the valuations' classes are too many, or a state's is not described")
        sizes = np.array([size for _, size in layouts])[class_of]
        if sizes.sum() != len(content):
            raise ModelError(f"valuations.bin has {len(content)} bytes, and not {sizes.sum()}")
        for number in np.flatnonzero(np.bincount(class_of)).tolist():
            layout, size = layouts[number]
            states = slice(None) if len(layouts) == 1 else np.flatnonzero(class_of == number)
            rows = content if len(layouts) == 1 else content[np.repeat(class_of == number, sizes)]
            rows = rows.reshape(len(class_of[states]), size)
            for name, *place in layout:
                self._fields.setdefault(name, []).append(_Field(states, rows, *place))

    def __iter__(self) -> Iterator[str]:
        return iter(self._fields)

    def __len__(self) -> int:
        return len(self._fields)

    def __getitem__(self, name: str) -> Array:
        fields = self._fields[name]
        if len(fields[0].rows) == self._count and not fields[0].is_optional:
            return self._values(fields[0], fields[0].rows)
        values = np.full(self._count, None, object)
        for field in fields:
            has = np.ones(len(field.rows), bool)
            if field.is_optional:
                has = _bits(field.rows, field.first_bit - 1, 1) != 0
            values[np.arange(self._count)[field.states][has]] = self._values(field, field.rows[has])
        return values

    def _values(self, field: _Field, rows: Array) -> Array:
        bits, size = _bits(rows, field.first_bit, field.size), field.size
        if field.kind == "bool":
            return bits != 0
        if field.kind == "double":
            return bits.view("<f8")
        if field.kind == "string":
            if (bits >= len(self._strings)).any():
                raise ModelError("a valuation points to a string that the archive lacks")
            return self._strings[bits]
        if field.kind == "rational":
            return np.array([rational_from(number, size) for number in bits.tolist()], object)
        if size <= 64 and abs(field.offset) < 2**61 and field.kind == "int":
            return (bits.view(np.int64) << 64 - size >> 64 - size) + field.offset
        if size <= 64 and abs(field.offset) < 2**61 and bits.max(initial=0) < 2**62:
            return bits.view(np.int64) + field.offset
        whole = [signed(n, size) if field.kind == "int" else n for n in bits.tolist()]
        return np.array(whole, object) + field.offset


def _layout(variables: Any) -> tuple[list[tuple[Any, ...]], int]:
    """Each variable's name and place, and the bytes that a state takes."""
    layout, bit = [], 0
    for variable in variables:
        if "padding" in variable:
            bit += _size(variable["padding"])
            continue
        # The specification's schema nests the type, and its examples do not.
        stated = variable["type"] if isinstance(variable["type"], dict) else variable
        kind, optional = stated["type"], bool(variable.get("is-optional"))
        size = _size(stated.get("size", DEFAULT_BITS.get(kind)))
        if (
            kind not in DEFAULT_BITS
            or (kind in ("double", "string") and size != 64)
            or (kind == "rational" and size % 2)
        ):
            raise ModelError(f"the variable {variable['name']!r} has the invalid type {stated}")
        layout.append(
            (
                str(variable["name"]),
                bit + optional,
                size,
                kind,
                int(variable.get("offset", 0)),
                optional,
            )
        )
        bit += optional + size
    return layout, -(-bit // 8)


def _size(bits: Any) -> int:
    if type(bits) is not int or not 0 < bits <= RATIONAL_BITS_LIMIT:
        raise ModelError(f"a valuation has a field of {bits!r} bits")
    return bits


def _bits(rows: Array, first: int, size: int) -> Array:
    """A field of each row as an unsigned number."""
    part, shift, mask = rows[:, first // 8 : (first + size + 7) // 8], first % 8, (1 << size) - 1
    if part.shape[1] > 8:
        wide = [int.from_bytes(row, "little") >> shift & mask for row in map(bytes, part)]
        return np.array(wide, np.uint64 if size <= 64 else object)
    words = np.zeros((len(rows), 8), np.uint8)
    words[:, : part.shape[1]] = part
    return words.view("<u8")[:, 0] >> np.uint64(shift) & np.uint64(mask)


def valuations_to(columns: Mapping[str, Array]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The description and the files of state valuations, with every field on whole bytes."""
    variables: list[dict[str, Any]] = []
    parts, strings = [], list[str]()
    for name, values in columns.items():
        variable: dict[str, Any] = {"name": name}
        has = np.not_equal(values, np.array(None)) if values.dtype == object else None
        if has is not None and not has.all():
            variables.append({"padding": 7})
            variable["is-optional"] = True
            parts.append(has[:, None] * np.uint8(128))
            values = np.where(has, values, values[has.argmax()] if has.any() else 0)
        kind, rows = _field_to(values, strings)
        size = 1 if kind == "bool" else 8 * rows.shape[1]
        variables += [
            variable | {"type": {"type": kind, "size": size}},
            *[{"padding": 7}] * (size == 1),
        ]
        parts.append(rows)
    description = {"unique": False, "classes": [{"variables": variables}]}
    files = {"valuations/states/valuations.bin": np.hstack(parts).tobytes()}
    if strings:
        description["#strings"] = len(strings)
        files |= strings_to("valuations/states", strings)
    return description, files


def _field_to(values: Array, strings: list[str]) -> tuple[str, Array]:
    if values.dtype == object:
        types = set(map(type, values))
        if str in types:
            first = len(strings)
            strings += map(str, values)
            return "string", np.arange(first, len(strings), dtype="<u8")[:, None].view(np.uint8)
        if (narrow := np.array(values.tolist())).dtype.kind not in "bif" or len(types) > 1:
            return "rational", rationals_to([Fraction(value) for value in values])
        values = narrow
    kind, dtype = {"b": ("bool", "u1"), "f": ("double", "<f8")}.get(
        values.dtype.kind, ("int", "<i8")
    )
    return kind, values.astype(dtype)[:, None].view(np.uint8)
