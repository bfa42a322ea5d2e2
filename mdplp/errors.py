"""Every error that mdplp raises on purpose."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any


class MdplpError(Exception):
    """The root of all mdplp's errors.

    >>> import mdplp
    >>> try:
    ...     mdplp.Discounted(2)
    ... except mdplp.MdplpError as error:
    ...     print(type(error).__name__)
    ModelError
    """


class ModelError(MdplpError, ValueError):
    """The model, the objective or an option is invalid.

    >>> import mdplp
    >>> mdplp.gallery.gambler(chance=2)
    Traceback (most recent call last):
    mdplp.errors.ModelError: chance must be from 0 to 1, not 2
    """


class UnknownName(ModelError, KeyError):
    """A lookup by a name that the model lacks; a `KeyError`, so that mappings behave."""

    def __str__(self) -> str:
        return str(self.args[0])


class MissingArgument(ModelError, TypeError):
    """An argument that has no safe default was left out."""


class NotApplicable(ModelError):
    """The method does not solve this kind of problem."""


class InvalidCertificate(MdplpError):
    """A certificate does not prove what it claims.

    >>> import mdplp
    >>> game = mdplp.gallery.ten_vertices()
    >>> mdplp.verify(game, mdplp.Reach("lose"), mdplp.solve(game).certificate)  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    mdplp.errors.InvalidCertificate: the lower bound fails at vertex 'win'...
    """


class NotConverged(MdplpError):
    """The tolerance was not reached. `lower` and `upper` hold the best proved bounds.

    >>> import mdplp
    >>> try:
    ...     mdplp.solve(mdplp.gallery.haddad_monmege(40), method="value-iteration", time_limit=0.1)
    ... except mdplp.NotConverged as error:
    ...     print(error.lower[40] <= 1 / 2 <= error.upper[40])
    True
    """

    def __init__(
        self, message: str, lower: Mapping[Hashable, Any], upper: Mapping[Hashable, Any]
    ) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.lower, self.upper), vars(self)
