"""Which terms the effect test is asked about: those that the user names, or a design's own."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager

from analysis.inference.claims import STIMULUS
from analysis.inference.effect_test import FEWEST_PARTICIPANTS
from analysis.inference.problem import waited
from analysis.models.ddm.family import DDM
from analysis.models.formulas.design import check_known
from analysis.models.formulas.expressions import FormulaError
from analysis.models.formulas.parsing import Term, Variable, read_formula
from analysis.models.model import Model, design_model
from analysis.trials.timeline import Timeline
from rdm_task.design import Condition


def tested_formula(timeline: Timeline, design: Condition | None, named: Collection[Term]) -> str:
    """The terms that the user `named` or, with none, the design's, where its RTs can be fitted.
    Empty if there is nothing to test."""
    if named or design is None:
        return with_main_effects(named)
    can_be_fitted = len(timeline.alternatives) == 2 and not waited(timeline).all()
    return with_main_effects(_design_terms(design, timeline)) if can_be_fitted else ""


def terms_by_parameter(models: Iterable[Model]) -> list[tuple[str, Term]]:
    """What the models' formulas ask about. A drift that follows the stimulus asks nothing."""
    found = []
    for model in models:
        for parameter, formula in model.formulas().items():
            given = {*model.supplied_columns, *(STIMULUS if parameter.name == "drift" else ())}
            for term in formula.terms:
                asked = tuple(each for each in term if not _is_made_of(each, given, model))
                if asked:
                    found.append((parameter.name, asked))
    return found


def _is_made_of(variable: Variable, given: set[str], model: Model) -> bool:
    read = set(variable.current)
    return bool(read & set(model.supplied_columns)) or (read <= given and not variable.previous)


def design_models(design: Condition | None) -> list[Model]:
    try:
        model = design_model(design)
    except FormulaError:
        return []  # the section that fits the model explains it
    return [model] if model else []


def _design_terms(design: Condition, timeline: Timeline) -> list[Term]:
    """Those of its model, and each factor that the design sets on every trial, if it varies."""
    terms = [term for _, term in terms_by_parameter(design_models(design))]
    has_population = len(timeline.names) >= FEWEST_PARTICIPANTS
    untested = {*STIMULUS, *design.outcome_columns, *design.chosen_columns}
    for name in design.factor_levels:
        if name in timeline.table and name not in untested:
            values = timeline.table[name]
            can_be_tested = (
                values.nunique() > 1 if has_population else varies_within(timeline, name)
            )
            if can_be_tested and values.notna().all():
                terms.append((Variable.of_column(name),))
    return terms


def varies_within(timeline: Timeline, column: str) -> bool:
    """Whether it changes within any participant."""
    return bool(timeline.table[column].groupby(timeline.person).nunique().max() > 1)


def terms_in(texts: Iterable[str], columns: Collection[str]) -> list[Term]:
    """Each text is one of the columns, however that is spelt, or else a formula."""
    terms = []
    for text in texts:
        formula = _quoted(text) if text in columns else text
        with explaining(formula):
            own = [term for term in read_formula(formula, DDM.bound.name).terms if term]
            if not own:
                raise FormulaError("it names no column. Give one, such as cue.")
        terms += own
    return terms


def check_columns(texts: Iterable[str], columns: Collection[str]) -> None:
    """So that a misspelt name shows before anything is fitted."""
    for text in texts:
        formula = with_main_effects(terms_in([text], columns))
        with explaining(formula):
            check_known({DDM.bound: read_formula(formula, DDM.bound.name)}, list(columns))


def columns_in(terms: Iterable[Term]) -> list[str]:
    variables = (variable for term in terms for variable in term)
    return list(dict.fromkeys(n for each in variables for n in (*each.current, *each.previous)))


def with_main_effects(terms: Iterable[Term]) -> str:
    """One formula with an intercept and every main effect, so that each term is a difference.

    A factor that is coded in two ways keeps the first.
    """
    texts: dict[str, str] = {}
    products = []
    for term in terms:
        factors = dict.fromkeys(texts.setdefault(each.label, as_typed(each)) for each in term)
        products.append(" * ".join(factors))
    return " + ".join(dict.fromkeys(products))


def as_typed(variable: Variable) -> str:
    return _quoted(variable.text) if variable.text in variable.current else variable.text


def _quoted(column: str) -> str:
    return column if column.isidentifier() else f"`{column}`"


@contextmanager
def explaining(formula: str) -> Iterator[None]:
    """The formula is read as the bound's, which is no part of the user's question."""
    try:
        yield
    except FormulaError as error:
        reason = str(error).removeprefix(str(FormulaError("").within(DDM.bound.name, formula)))
        raise FormulaError(f"The effect of '{formula[:200]}' cannot be tested: {reason}") from None
