"""`mdplp gallery`."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from mdplp.text import table


def gallery(
    name: Annotated[str | None, typer.Argument(help="Describe this model.", metavar="NAME")] = None,
) -> None:
    """List the models that other commands take as gallery:NAME in place of a file."""
    from mdplp.gallery.catalogue import MODELS, builder

    if name is not None:
        build = builder(name.removeprefix("gallery:"))
        print(f"gallery:{_with_defaults(build)}\n\n{inspect.getdoc(build)}")
        return
    rows = [[key, (build.__doc__ or "").partition("\n")[0]] for key, build in MODELS.items()]
    print(*table(["name", "model"], rows), sep="\n")
    print("\nSolve one: mdplp solve gallery:pig:goal=20    Its parameters: mdplp gallery pig")


def _with_defaults(build: Callable[..., Any]) -> str:
    parameters = inspect.signature(build).parameters.values()
    settings = ",".join(f"{parameter.name}={parameter.default}" for parameter in parameters)
    return f"{build.__name__}:{settings}".removesuffix(":")
