"""One file as a table of trials."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from analysis.reading import answers
from analysis.trials import cells
from analysis.reading.options import ReadOptions
from analysis.reading.order import order_survives, trial_numbers
from analysis.reading.roles import assign_roles, column_named, is_usual, looks_like_trials
from analysis.reading.source import Source
from rdm_task.common.sheets import Sheet, plain_name, read_sheet
from rdm_task.data.names import SessionName, id_key

FLAGS = ("boosted", "after_break", "rehearsal", "simulated", "override")
NUMBERS = ("boosts_held", "deadline_s", "frames_shown", "frames_dropped", "planned_trials")
EXPORTED_NUMBERS = ("onset_s", "group", "seed", "realised_coherence")
EXPORTED_TEXTS = ("points", "score")
_PHASES = ("phase", "part", "stage", "task", "block", "block_type", "trial_type", "condition")
_PRACTICE_LOOP = re.compile(r".*prac.*\.thisn")  # as PsychoPy Builder logs one


def open_sheet(path: Path, options: ReadOptions, for_export: bool, named: bool) -> Sheet:
    """A file that was only found in a folder is read if its header looks like one of trials."""
    names = {
        *FLAGS,
        *NUMBERS,
        *_PHASES,
        *map(plain_name, [*options.column.values(), *options.keep]),
    }
    names |= {*EXPORTED_NUMBERS, *EXPORTED_TEXTS} if for_export else set()
    return read_sheet(
        path,
        lambda name: name in names or is_usual(name) or bool(_PRACTICE_LOOP.fullmatch(name)),
        lambda header: named or looks_like_trials(header, options.column),
    )


def read_table(sheet: Sheet, options: ReadOptions) -> tuple[pd.DataFrame, Source]:
    """Every trial of a file, missed and practice ones included, and the account of the rest."""
    source = Source(
        sheet, assign_roles(sheet, options.column), options, np.ones(len(sheet.rows), bool)
    )
    if sheet.cut_short:
        source.dropped["a half-written last line"] = 1
    is_trial = _trial_rows(source)
    for name, values in options.keep.items():
        wanted = column_named(sheet, name, "--keep").map(cells.one_of(values), bool)
        source.drop(~wanted, f"not among --keep {name}={','.join(values)}")
    lost = ~is_trial & source.where("correct", cells.bare) & source.where("rt", cells.bare)
    source.note("Some answers have no coherence, and were dropped.", (lost & source.kept).any())
    source.drop(lost, "an answer with no coherence")
    source.drop(~is_trial, "not a trial")

    columns = _identities(source) | _extras(source)
    columns["trial"] = trial_numbers(source, columns, is_trial | lost)
    signed, boosted = answers.signed_coherences(source), columns["boosted"]
    answered = ~answers.time_outs(source, boosted) & ~boosted
    rt_s = answers.response_times(source, answered)
    correct, response, direction = answers.outcomes(source, signed, answered)
    answered &= ~np.isnan(correct) | (signed == 0)
    columns |= {
        "coherence": np.abs(signed),
        "direction": _side_names(direction),
        "response": _side_names(response * answered),
        "correct": np.where(boosted, 1.0, np.where(answered, correct, np.nan)),
        "rt_s": np.where(answered, rt_s, np.nan),
        "ordered": np.full(len(rt_s), order_survives(source, rt_s, correct)),
    }
    columns["order_assumed"] = np.full(len(rt_s), not {"trial", "order"} & set(source.roles))
    if options.deadline_s:
        columns["deadline_s"] = np.full(len(rt_s), options.deadline_s)
    return pd.DataFrame({name: values[source.kept] for name, values in columns.items()}), source


def _side_names(signs: np.ndarray) -> np.ndarray:
    return np.array([None, "right", "left"], object)[np.nan_to_num(signs).astype(int)]


def _trial_rows(source: Source) -> np.ndarray:
    has_coherence = source.where("coherence", cells.bare)
    if "order" not in source.roles:
        return has_coherence
    # jsPsych can copy a trial's coherence onto its fixation and its feedback.
    return has_coherence & source.where(
        "correct" if "correct" in source.roles else "rt", cells.bare
    )


def _identities(source: Source) -> dict[str, np.ndarray]:
    """Condition, participant, session and block. A missing session is left empty."""
    path, count = source.sheet.path, len(source.kept)
    name = SessionName.of(path)
    columns = {
        "condition": "",
        "participant": name.participant if name else path.stem,
        "session": "",
    }
    found = {role: np.full(count, default, object) for role, default in columns.items()}

    def participant(cell: str) -> str:
        """A spreadsheet turns 007 into 7, but the file's name still knows."""
        return name.participant if name and id_key(cell) == id_key(name.participant) else cell

    def session(cell: str) -> str:
        return f"{cells.value(cell):.0f}" if cells.value(cell) % 1 == 0 else cell

    for role, read in (("condition", str), ("participant", participant), ("session", session)):
        if role in source.roles and any(source.roles[role].values):
            found[role] = source.roles[role].map(read, object)
            advice = f"Fill it in, leave such rows out with --keep, or use --column {role}=none."
            source.refuse(source.roles[role], found[role] == "", f"a trial has no {role}. {advice}")
    if "participant" not in source.roles:
        source.note("There is no participant column, so the file's name was used.")
    elif (
        source.kept.sum() > 30
        and not pd.Series(found["participant"][source.kept]).duplicated().any()
    ):
        problem = "each row has another participant. Use --column participant=NAME, or =none."
        source.refuse(source.roles["participant"], source.kept, problem)
    found["block"] = np.ones(count, int)
    if block := source.roles.get("block"):
        numbers = block.map(cells.value, float)
        whole = (numbers[source.kept] % 1 == 0).all()
        found["block"] = np.nan_to_num(numbers).astype(int) if whole else block.codes + 1
    return found


def _extras(source: Source) -> dict[str, np.ndarray]:
    """The further columns of the task's own files."""
    present, found = source.sheet.columns, {}
    flags = {name: present.get(name) for name in FLAGS} | {"practice": source.roles.get("practice")}
    for name, column in flags.items():
        found[name] = np.zeros(len(source.kept), bool)
        if column:
            truths = column.map(lambda cell: cells.truth(cell) if cells.bare(cell) else 0, float)
            remedy = "Use --column practice=none." if name == "practice" else "Rename the column."
            source.refuse(column, np.isnan(truths), f"'{{cell}}' is neither 1 nor 0. {remedy}")
            found[name] = truths == 1
    if "practice" not in {*source.roles, *source.options.column}:
        found["practice"] = _called_practice(source)
    for name in (name for name in (*NUMBERS, *EXPORTED_NUMBERS) if name in present):
        found[name] = present[name].map(cells.value, float)
    return found | {
        name: present[name].map(str, object) for name in EXPORTED_TEXTS if name in present
    }


def _called_practice(source: Source) -> np.ndarray:
    practice = np.zeros(len(source.kept), bool)
    for name, column in source.sheet.columns.items():
        if name in _PHASES or _PRACTICE_LOOP.fullmatch(name):
            test = (lambda cell: "practi" in cell.lower()) if name in _PHASES else cells.bare
            rows = column.map(test, bool) & source.kept
            source.note(f"Rows were taken as practice by their column {column.name}.", rows.any())
            practice |= rows
    return practice
