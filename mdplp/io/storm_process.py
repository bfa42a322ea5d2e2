"""A program that has Storm build a PRISM or JANI model. It runs in a process of its own.

Storm prints as it works, cannot be interrupted, and may crash on a bad model. This program leaves
in the request's folder `model.umb` and `exact.json`, or else `error.txt`.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import stormpy

REFUSED = {
    "continuous-time": ("CTMC", "CTMDP", "MA", "TA", "PTA", "STA", "HA", "PHA", "SHA"),
    "partially observable": ("POMDP",),
}


def parsed(source: Path, constants: str) -> Any:
    """The model with its constants defined."""
    if source.suffix == ".jani":
        model, _ = stormpy.parse_jani_model(source, property_filter=[])
    else:
        model = stormpy.parse_prism_program(source, prism_compatibility=True, simplify=False)
    try:
        kind = model.model_type.name
    except ValueError:  # stormpy's enumeration lacks games
        kind = ""
    for description, kinds in REFUSED.items():
        if kind in kinds:
            raise ValueError(f"{description} models are not supported")
    model, _ = stormpy.instantiate_constants(model, constants)
    if undefined := [constant.name for constant in model.constants if not constant.defined]:
        raise ValueError(
            f"the model leaves {', '.join(undefined)} open: give constants such as "
            f"constants={{{undefined[0]!r}: 2}} in Python or --constants {undefined[0]}=2 on the "
            "command line"
        )
    return model


def built(model: Any, max_states: int) -> Any:
    """The reachable states, in rationals unless the model has numbers that no fraction equals."""
    options = stormpy.BuilderOptions(build_full=True)
    options.set_build_choice_origins(False)
    # Storm's own checks of a model refuse sums that miss 1 by rounding; validation does that part.
    options.set_add_out_of_bounds_state(True)
    # Only the search in doubles takes a limit, so it goes first.
    limits = stormpy.developer.ExplicitModelBuilderOptions[float]()
    limits.exploration_state_limit = max_states + 1
    in_doubles = stormpy.developer.make_explicit_model_builder[float](
        stormpy.io.SymbolicModelDescription(model), options, None, limits
    ).build()
    if in_doubles.nr_states > max_states:
        raise ValueError(f"the model has more than {max_states:,} states")
    labels = in_doubles.labeling
    if labels.contains_label("out_of_bounds") and not labels.get_states("out_of_bounds").empty():
        raise ValueError("an update takes a variable out of its bounds")
    options.set_add_out_of_bounds_state(False)
    try:
        return stormpy.build_model[stormpy.Rational](model, options=options)
    except RuntimeError:
        return in_doubles


def coded(numbers: Iterable[Any]) -> dict[str, Any]:
    """Rationals as codes and a table of their texts."""
    code_of: dict[str, int] = {}
    codes = [code_of.setdefault(str(number), len(code_of)) for number in numbers]
    return {"codes": codes, "table": list(code_of)}


def exact_numbers(model: Any) -> dict[str, Any]:
    """Storm cannot export rationals to UMB, so they go beside it."""
    return {
        "weight": coded(entry.value for entry in model.transition_matrix),
        "rewards": {
            name or "default": [
                coded(reward.state_rewards) if reward.has_state_rewards else None,
                coded(reward.state_action_rewards) if reward.has_state_action_rewards else None,
            ]
            for name, reward in model.reward_models.items()
        },
    }


def export(source: Path, constants: str, max_states: int) -> None:
    """Write the model's files beside its source."""
    result = built(parsed(source, constants), max_states)
    options = stormpy.io.UmbExportOptions()
    options.value_type = stormpy.io.UmbExportValueType.DOUBLE
    options.compression = stormpy.io.CompressionMode.NO_COMPRESSION
    stormpy.io.export_to_umb(result, source.with_name("model.umb"), options=options)
    exact = exact_numbers(result) if result.is_exact else None
    has_unnamed = "" in result.reward_models
    source.with_name("exact.json").write_text(json.dumps([exact, has_unnamed]))


if __name__ == "__main__":
    try:
        export(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))
    except Exception as error:
        Path(sys.argv[1]).with_name("error.txt").write_text(str(error), "utf-8")
