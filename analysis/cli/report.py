"""`rdm-analysis report`."""

from typing import Annotated, Any

from typer import Option, Typer

import analysis
from analysis.cli.options import Out, Seed, listed
from analysis.cli.read_options import Read, reads_data

commands = Typer()


def _model_option(help: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=help, rich_help_panel="Models", **more)


@commands.command()
@reads_data
def report(
    read: Read,
    out: Out,
    only: Annotated[
        list[str] | None, Option(help="Some of behaviour,paper,fits,adaptation,posterior.")
    ] = None,
    min_accuracy: Annotated[float, Option(help="At the highest coherence.")] = 0.85,
    seed: Seed = 0,
    model: Annotated[
        list[str] | None,
        _model_option("Some of simple,hierarchical,trend (the default) and running,filter."),
    ] = None,
    bias: Annotated[bool, _model_option("Fit the starting point.", "--bias")] = False,
    drift_variability: Annotated[
        bool, _model_option("Fit the drift's SD.", "--drift-variability")
    ] = False,
    drift_per_level: Annotated[
        bool, _model_option("A drift for each coherence.", "--drift-per-level")
    ] = False,
    lapse_rate: Annotated[float, _model_option("The share of random answers.")] = 0.02,
    lapse_range: Annotated[
        float | None,
        _model_option("Their longest RT, in seconds.", show_default="the participant's"),
    ] = None,
    longest_rt: Annotated[float, _model_option("A longer RT, in seconds, is a break.")] = 20,
    smallest_gamma: Annotated[float, _model_option("The smallest γ that matters.")] = 0.1,
    threshold: Annotated[float, _model_option("The starting λ of the paper's observer.")] = 0.9,
) -> None:
    """Write a report with the paper's analysis and our own, and its tables and figures."""
    from dataclasses import replace

    from analysis.ddm.model import USUAL_MODELS, as_model
    from analysis.report.settings import SECTIONS

    options: dict[str, Any] = {
        "bias": bias,
        "drift_variability": drift_variability,
        "drift_per_level": drift_per_level,
        "lapse_rate": lapse_rate,
        "lapse_range_s": lapse_range,
        "longest_rt_s": longest_rt,
    }
    models = [replace(as_model(name), **options) for name in listed(model) or USUAL_MODELS]
    sections = [name.lower().replace("behavior", "behaviour") for name in listed(only) or SECTIONS]
    settings = analysis.ReportSettings(
        sections, min_accuracy, seed, models, smallest_gamma, threshold
    )
    data = read()
    written = analysis.write_report(data, out, settings)
    if data.trials["simulated"].any():
        print("This report holds simulated data.")
    for condition, findings in written.conclusions.items():
        for finding in findings[:1]:
            print(f"{condition}: {finding}")
    print(f"The report is at {written.path.resolve()}")
