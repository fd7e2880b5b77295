"""Which column plays which role."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from rdm_task.common.errors import UserError
from rdm_task.common.sheets import Column, Sheet, plain_name

# The first name of each role is our own, and wins over the others. A name that starts with a dot
# is an ending, as in PsychoPy Builder's key_resp.rt.
_USUAL_NAMES = {
    "participant": "participant participant_id subject subject_id subj subj_id subj_idx sub id "
    "observer monkey pid ppt",
    "session": "session session_id sess ses",
    "block": "block block_number block_nr block_num",
    "trial": "trial trial_number trial_nr trial_num trial_no trialnum trial_in_block "
    "withinblocktrial",
    "order": "trial_index",
    "coherence": "coherence coh cohs signed_coherence dot_coherence motion_coherence "
    "coherence_percent coherence_pct coh_pct",
    "difficulty": "difficulty",
    "correct": "correct cor corr acc accuracy is_correct .corr",
    "response": "response resp choice key_press .keys",
    "direction": "direction dir coherent_direction correct_response correct_choice corrans cresp",
    "rt": "rt_s rt rt_ms rt_sec response_time reaction_time response_time_ms reaction_time_ms .rt",
    "condition": "condition",
    "practice": "practice is_practice",
}
ROLES = {role: names.split() for role, names in _USUAL_NAMES.items()}
_RARER_NAMES = {  # for a role that no column has a usual name of
    "participant": re.compile(
        r"(sub|subj|subject|sbj|participant|person|observer|animal|rat|mouse|worker|pp|vp)"
        r"s?[_.]?(id|idx|n|no|nr|num|number|code|name)?|sid|prolific_p?id"
    ),
    "coherence": re.compile(r"coherences|(coh|coherence)[_.]?(level|value)"),
    "rt": re.compile(r"rts|(response|reaction|resp)[_.]?time(_s|_sec)?"),
}
_JOINED_ROLES = ("participant", "session", "block", "condition")
_HINTS_ONLY = ("response", "direction")
RIVALS = (("trial", "order"), ("coherence", "difficulty"))
"""Of each pair a file uses one: the one that the user named, or else the first."""


@lru_cache(maxsize=4096)
def usual_role(name: str) -> str | None:
    ending = "." + name.rpartition(".")[2] if "." in name else name
    return next((role for role, names in ROLES.items() if name in names or ending in names), None)


@lru_cache(maxsize=4096)
def _rarer_role(name: str) -> str | None:
    return next((role for role, names in _RARER_NAMES.items() if names.fullmatch(name)), None)


def looks_like_trials(header: list[str], named: Mapping[str, str]) -> bool:
    """By its plain names. False for a frame log, a list of participants, a trial list and so on."""
    roles = {usual_role(name) or _rarer_role(name) for name in header}
    roles |= {role for role, name in named.items() if plain_name(name) in header}
    groups = ({"coherence", "difficulty"}, {"rt"}, {"correct", "response"})
    return sum(bool(roles & group) for group in groups) >= 2 and "mean_rt_s" not in header


def assign_roles(sheet: Sheet, named: Mapping[str, str]) -> dict[str, Column]:
    """Each role's column: the one that the user named, or else the only one with a usual name."""
    roles = {
        role: _named_for(role, sheet, name)
        for role, name in named.items()
        if name.lower() != "none"
    }
    # jsPsych's counter runs over instructions and fixations too, so its gaps are not missed trials.
    if "trial" in roles and usual_role(plain_name(roles["trial"].name)) == "order":
        roles["order"] = roles.pop("trial")
    taken = {plain_name(column.name) for column in roles.values()}
    if "planned_trials" in sheet.columns:  # in our own files it is an identity, and no number
        taken.add("session_id")
    free = [name for name in sheet.columns if name not in taken]
    for role in ROLES:
        rivals = next((pair for pair in RIVALS if role in pair), (role,))
        is_open = role not in named and not roles.keys() & set(rivals)
        if is_open and (column := _found_for(role, sheet, free, roles)):
            roles[role] = column
    for role in ("rt", *([] if "response" in roles else ["correct"])):
        if role not in roles:
            raise missing_role(sheet, role)
    return roles


def _found_for(role: str, sheet: Sheet, free: list[str], roles: dict[str, Column]) -> Column | None:
    found = [name for name in free if usual_role(name) == role]
    found = found or [name for name in free if _rarer_role(name) == role]
    if len(found) > 1:
        accuracy = plain_name(roles["correct"].name) if "correct" in roles else ""
        component = accuracy.rpartition(".")[0] + "."  # Builder's, which also scored the answer
        own = [name for name in found if name == ROLES[role][0] or name.startswith(component)]
        found = own or found
    if len(found) > 1 and not (role in _HINTS_ONLY and "correct" in roles):
        names = ", ".join(f"'{sheet.columns[name].name}'" for name in found)
        raise UserError(
            f"{sheet.path}: any of {names} could be the {role}. Choose with --column {role}=NAME."
        )
    return sheet.columns[found[0]] if len(found) == 1 else None


def _named_for(role: str, sheet: Sheet, name: str) -> Column:
    """`cohort+id` joins two columns, as for IDs that start again in each cohort."""
    flag = f"--column {role}={name}"
    if role not in _JOINED_ROLES or any(column.name == name for column in sheet.columns.values()):
        return column_named(sheet, name, flag)
    joined, *others = (column_named(sheet, part.strip(), flag) for part in name.split("+"))
    for other in others:
        codes, pairs = pd.factorize(joined.codes.astype(np.int64) * len(other.values) + other.codes)
        cells = zip(*np.divmod(pairs, len(other.values)), strict=True)
        parts = [(joined.values[first], other.values[second]) for first, second in cells]
        joined = Column(name, ["-".join(pair) if all(pair) else "" for pair in parts], codes)
    return joined


def column_named(sheet: Sheet, name: str, flag: str) -> Column:
    if column := find_column(sheet, name):
        return column
    raise UserError(f"{sheet.path} has no column '{name}', which {flag} names. {listing(sheet)}")


def find_column(sheet: Sheet, name: str) -> Column | None:
    exact = (column for column in sheet.columns.values() if column.name == name)
    return next(exact, sheet.columns.get(plain_name(name)))


def missing_role(sheet: Sheet, role: str) -> UserError:
    or_else = ", or both --column response=NAME and --column direction=NAME"
    return UserError(
        f"{sheet.path} has no column for '{role}'. Name one with --column {role}=NAME"
        f"{or_else if role == 'correct' else ''}. "
        f"{listing(sheet)}"
    )


def listing(sheet: Sheet) -> str:
    names = ", ".join(name[:40] for name in sheet.header[:60])
    return f"Its columns are: {names}." if names else "It is empty."
