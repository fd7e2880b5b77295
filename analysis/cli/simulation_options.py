"""The options that say who simulated participants are, for `simulate` and `power`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

import analysis
from analysis.cli.options import listed
from analysis.cli.sharing import shares_options
from rdm_task.common.errors import UserError

if TYPE_CHECKING:
    import pandas as pd

    from analysis.effort.models import Model
    from analysis.planning.simulation.habits import Habits
    from rdm_task.design import Condition


@dataclass(frozen=True)
class PeopleOptions:
    model_name: str | None
    formulas: dict[str, Any]
    habits: "Habits"
    pilot: "pd.DataFrame | None"

    def model(self, design: "Condition", gamma: float = 0.0) -> "Model | None":
        """None leaves the choice to each design."""
        from analysis.planning.simulation.scenario import chosen_model

        if self.model_name is None and not self.formulas:
            return None
        return replace(chosen_model(design, self.model_name, gamma), **self.formulas)


def named_values(given: list[str] | None, example: str) -> dict[str, list[float]]:
    """From options of the form NAME=VALUE or NAME=VALUE,VALUE."""
    values: dict[str, list[float]] = {}
    for text in given or []:
        name, _, numbers = text.rpartition("=")
        if not name.strip():
            raise UserError(f"'{text}' needs a name and a value, as in {example}.")
        values.setdefault(name.strip(), []).extend(listed([numbers], float))
    return values


def one_each(values: dict[str, list[float]]) -> dict[str, float]:
    if repeated := [name for name in values if len(values[name]) > 1]:
        raise UserError(f"{repeated[0]} has several values. Give it one, with a decimal point.")
    return {name: value for name, (value,) in values.items()}


def _option(help: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="The simulated people", **more)


def _formula(what: str) -> Any:
    return _option(f"What their {what} depends on.", metavar="FORMULA")


def _people(
    model: Annotated[
        str | None,
        _option(
            "simple, hierarchical, trend, running or filter.",
            metavar="NAME",
            show_default="the design's own, or hierarchical",
        ),
    ] = None,
    drift: Annotated[str | None, _formula("drift")] = None,
    bound: Annotated[str | None, _formula("log bound")] = None,
    non_decision: Annotated[str | None, _formula("non-decision time")] = None,
    start: Annotated[str | None, _formula("start")] = None,
    habit: Annotated[
        list[str] | None,
        _option(
            "Set a habit, such as down_ramp_delay_s=0.04, predicting=0.1 or collapse_per_s=0.2.",
            metavar="NAME=VALUE",
        ),
    ] = None,
    tidy: Annotated[
        bool, _option("No habit but those that are set: they follow the model exactly.", "--tidy")
    ] = False,
    pilot: Annotated[
        list[Path] | None, _option("Sessions whose fits they are drawn from.", metavar="DATA")
    ] = None,
) -> PeopleOptions:
    given = {"drift": drift, "bound": bound, "non_decision": non_decision, "start": start}
    formulas = {name: text for name, text in given.items() if text is not None}
    usual = analysis.Habits() if tidy else analysis.Habits.typical()
    habits = usual.changed(one_each(named_values(habit, "post_error=0.2")))
    return PeopleOptions(model, formulas, habits, analysis.read_trials(pilot) if pilot else None)


takes_people = shares_options(_people, "people")
"""Gives a command these options in place of its argument `people`, a `PeopleOptions`."""
