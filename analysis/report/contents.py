"""The report's sections, the parts that they stand in, and which of them gives the answer."""

from importlib import import_module
from importlib.util import find_spec

from analysis.report.chapter import Chapter
from analysis.report.section import Section


def _mounted(folder: str, names: str) -> list[Section]:
    modules = (f"analysis.report.sections.{folder}.{name}" for name in names.split())
    return [import_module(name).SECTION for name in modules if find_spec(name)]


DATA = "The data"
MODELS = "Diffusion models"
EFFORT = "What an earlier trial changes"
PAPER = "By the paper's method"

# In the order of computing. The models come early, so that a wrong formula stops the run at once.
PARTS = {
    DATA: _mounted("data", "participants behaviour ratings staircases timing"),
    MODELS: _mounted("models", "effects fit_check fits comparison posterior"),
    EFFORT: _mounted("effort", "adaptation"),
    PAPER: _mounted("effort", "ramps boosts paper"),
}
ACROSS_CONDITIONS = _mounted("effort", "course")


def reading_order(chapter: Chapter) -> list[str]:
    """The parts, with the one that this design asks about straight after the data."""
    if chapter.asks_about_effort:
        return [DATA, EFFORT, PAPER, MODELS]
    return [DATA, MODELS, EFFORT, PAPER]


def answering_order(chapter: Chapter) -> list[str]:
    """The sections whose answer may open the report, the most fitting first."""
    others = ["models/effects", "data/ratings", "models/comparison", "data/behaviour"]
    if chapter.asks_about_effort:
        return ["effort/adaptation", *others]
    return [*others, "effort/adaptation"]
