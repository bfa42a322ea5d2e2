"""The certificate and its JSON form. `docs/certificates.md` describes the format."""

from __future__ import annotations

import json
import math
import os
import re
from dataclasses import dataclass, field
from typing import Any

from mdplp.errors import InvalidCertificate
from mdplp.model.rationals import Rational, rational
from mdplp.storage import as_path, naming, read_bytes, write_file

FORMAT, VERSION = "mdplp-certificate", 1
BYTE_LIMIT = 4 * 2**30
FRACTION = re.compile(r"-?[0-9]+(/0*[1-9][0-9]*)?")


@dataclass
class Claim:
    """One bound on every vertex's value, with the evidence for it. Each list is by vertex.

    A number is a double, which counts by its binary value, or a string: "2/3", "inf" or "-inf".
    `moves` has the place of the move among the vertex's choices, for the player who secures the
    bound; with simultaneous moves, `mixtures` has that player's weights for them.
    Lists that the objective does not need are empty.

    >>> import mdplp
    >>> [claim] = mdplp.solve(mdplp.gallery.forest(), exact=True).certificate.lower
    >>> claim.values[0], claim.moves
    ('6561/250', [0, 0, 0])
    """

    values: list[float | str]
    moves: list[int] = field(default_factory=list)
    rank: list[int] = field(default_factory=list)
    layer: list[int] = field(default_factory=list)
    bias: list[float | str] = field(default_factory=list)
    mixtures: list[list[float | str]] = field(default_factory=list)


@dataclass(repr=False)
class Certificate:
    """A lower and an upper claim; with a horizon, one of each for each step and for the end.

    >>> import mdplp
    >>> certificate = mdplp.solve(mdplp.gallery.ten_vertices(), exact=True).certificate
    >>> certificate.lower[0].values[0]
    '16/35'
    >>> Certificate.from_json(certificate.to_json()) == certificate
    True
    """

    vertices: list[str]
    lower: list[Claim]
    upper: list[Claim]

    def __repr__(self) -> str:
        return f"<Certificate for {len(self.vertices):,} vertices>"

    def to_json(self) -> str:
        """The certificate as versioned JSON."""
        claims = {
            side: [{key: data for key, data in vars(claim).items() if data} for claim in claims]
            for side, claims in (("lower", self.lower), ("upper", self.upper))
        }
        return json.dumps(
            {"format": FORMAT, "version": VERSION, "vertices": self.vertices} | claims
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the JSON to a file, which `.gz` or `.xz` compresses. A failure loses nothing."""
        write_file(as_path(path), f"{self.to_json()}\n".encode())

    @classmethod
    def from_json(cls, text: str | bytes) -> Certificate:
        """Read what `to_json` wrote."""
        try:
            document = json.loads(text)
            if document["format"] != FORMAT:
                raise ValueError(f"its format is {document['format']!r:.60}")
            if document["version"] != VERSION:
                raise InvalidCertificate(
                    f"the certificate has version {document['version']!r:.60}, and this release "
                    f"reads version {VERSION}"
                )
            sides = ([Claim(**claim) for claim in document[side]] for side in ("lower", "upper"))
            return cls(document["vertices"], *sides)
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else f"{error!s:.200}"
            raise InvalidCertificate(
                f"this is not an mdplp certificate ({cause}). One is written by "
                "solution.certificate.save(path), or by mdplp solve --certificate FILE"
            ) from None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Certificate:
        """Read what `save` wrote."""
        with naming(as_path(path)):
            return cls.from_json(read_bytes(as_path(path), BYTE_LIMIT))


def encoded(number: Any) -> float | str:
    """A double or a rational as it stands in a claim."""
    return number if isinstance(number, float) and math.isfinite(number) else str(number)


def decoded(entry: Any) -> Rational | float:
    """A claim's number as a rational, or as an infinite float."""
    import flint

    if entry in ("inf", "-inf"):
        return float(entry)
    if isinstance(entry, str) and FRACTION.fullmatch(entry):
        return flint.fmpq(entry)
    if type(entry) is int or (type(entry) is float and math.isfinite(entry)):
        return rational(entry)
    raise InvalidCertificate(f"the certificate has {entry!r:.60} in place of a number")
