"""Every error that mdplp raises on purpose."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import Any


class MdplpError(Exception):
    """The root of all mdplp's errors."""


class ModelError(MdplpError, ValueError):
    """The model, the objective or an option is invalid."""


class UnknownName(ModelError, KeyError):
    """A lookup by a name that the model lacks; a `KeyError`, so that mappings behave."""

    def __str__(self) -> str:
        return str(self.args[0])


class MissingArgument(ModelError, TypeError):
    """An argument that has no safe default was left out."""


class NotApplicable(ModelError):
    """The method does not solve this kind of problem."""


class InvalidCertificate(MdplpError):
    """A certificate does not prove what it claims."""


class NotConverged(MdplpError):
    """The tolerance was not reached. `lower` and `upper` hold the best proved bounds."""

    def __init__(
        self, message: str, lower: Mapping[Hashable, Any], upper: Mapping[Hashable, Any]
    ) -> None:
        super().__init__(message)
        self.lower = lower
        self.upper = upper

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.lower, self.upper), vars(self)
