"""The options shared by every command that fits models."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from analysis.cli.options import listed
from analysis.cli.sharing import shares_options

if TYPE_CHECKING:
    from analysis.effort.choice import ModelChoice


def _option(help: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Models", **more)


def _formula(help: str, default: str) -> Any:
    return _option(help, metavar="FORMULA", show_default=default)


def _choice(
    model: Annotated[
        list[str] | None,
        _option(
            "Some of simple, hierarchical, trend, running and filter, joined by commas.",
            metavar="NAMES",
            show_default="the design's own, or the first three; with a formula, simple",
        ),
    ] = None,
    models: Annotated[
        Path | None, _option("Several models of your own, to compare.", metavar="FILE.yaml")
    ] = None,
    drift: Annotated[str | None, _formula("What the drift depends on.", "0 + coherence")] = None,
    bound: Annotated[str | None, _formula("What the log bound depends on.", "1")] = None,
    non_decision: Annotated[
        str | None, _formula("What the non-decision time depends on.", "1")
    ] = None,
    start: Annotated[str | None, _formula("What the start depends on.", "midway")] = None,
    bias: Annotated[bool, _option("Fit the starting point.", "--bias")] = False,
    drift_per_level: Annotated[
        bool, _option("A drift for each coherence.", "--drift-per-level")
    ] = False,
    drift_variability: Annotated[
        bool, _option("Fit the drift's SD.", "--drift-variability")
    ] = False,
    start_variability: Annotated[
        bool, _option("Fit the start's range.", "--start-variability")
    ] = False,
    non_decision_variability: Annotated[
        bool, _option("Fit the non-decision time's range.", "--non-decision-variability")
    ] = False,
    collapsing: Annotated[
        bool, _option("Fit a bound that falls in a straight line.", "--collapsing")
    ] = False,
    lapse_rate: Annotated[
        float | None, _option("The share of random answers.", metavar="SHARE", show_default="0.02")
    ] = None,
    lapse_range: Annotated[
        float | None,
        _option("Their longest RT.", metavar="SECONDS", show_default="the participant's"),
    ] = None,
    longest_rt: Annotated[
        float | None, _option("A longer RT is a break.", metavar="SECONDS", show_default="20")
    ] = None,
) -> "ModelChoice":
    from analysis.effort.choice import ModelChoice
    from analysis.effort.models import as_model, as_models

    given = {
        "drift": drift,
        "bound": bound,
        "non_decision": non_decision,
        "start": start,
        "bias": bias or None,
        "drift_per_level": drift_per_level or None,
        "drift_variability": drift_variability or None,
        "start_variability": start_variability or None,
        "non_decision_variability": non_decision_variability or None,
        "collapsing": collapsing or None,
        "lapse_rate": lapse_rate,
        "lapse_range_s": lapse_range,
        "longest_rt_s": longest_rt,
    }
    options: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    chosen = [replace(as_model(name), **options) for name in listed(model)]
    if models is not None:
        from analysis.effort.model_file import load_models

        chosen += load_models(models, options)
    return ModelChoice(as_models(chosen)) if chosen else ModelChoice(options=options)


takes_models = shares_options(_choice, "models")
"""Gives a command these options in place of its argument `models`, which gets a `ModelChoice`."""
