"""Which column plays which role."""

from collections.abc import Mapping
from functools import lru_cache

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
    "correct": "correct cor corr acc accuracy is_correct .corr",
    "response": "response resp choice key_press .keys",
    "direction": "direction dir coherent_direction correct_response correct_choice corrans cresp",
    "rt": "rt_s rt rt_ms rt_sec response_time reaction_time response_time_ms reaction_time_ms .rt",
    "condition": "condition",
    "practice": "practice is_practice",
}
ROLES = {role: names.split() for role, names in _USUAL_NAMES.items()}
_HINTS_ONLY = ("response", "direction")


@lru_cache(maxsize=4096)
def is_usual(name: str) -> bool:
    return any(_fits(name, role) for role in ROLES)


def _fits(name: str, role: str) -> bool:
    return name in ROLES[role] or ("." + name.rpartition(".")[2] in ROLES[role] and "." in name)


def looks_like_trials(header: list[str], named: Mapping[str, str]) -> bool:
    """By its plain names. False for a frame log, a list of participants, a trial list and so on."""

    def has(*roles: str) -> bool:
        names = {plain_name(named[role]) for role in roles if role in named}
        return any(n in names or any(_fits(n, role) for role in roles) for n in header)

    is_our_table = "mean_rt_s" in header or "history_hierarchical" in header
    return has("coherence") + has("rt") + has("correct", "response") >= 2 and not is_our_table


def assign_roles(sheet: Sheet, named: Mapping[str, str]) -> dict[str, Column]:
    """Each role's column: the one that the user named, or else the only one with a usual name."""
    roles = {
        role: column_named(sheet, name, f"--column {role}={name}")
        for role, name in named.items()
        if name.lower() != "none"
    }
    # jsPsych's counter runs over instructions and fixations too, so its gaps are not missed trials.
    if "trial" in roles and _fits(plain_name(roles["trial"].name), "order"):
        roles["order"] = roles.pop("trial")
    taken = {plain_name(column.name) for column in roles.values()}
    for role in (role for role in ROLES if role not in named and role not in roles):
        found = [name for name in sheet.columns if _fits(name, role) and name not in taken]
        if len(found) > 1:
            component = (
                plain_name(roles["correct"].name).rpartition(".")[0] if "correct" in roles else ""
            )
            own = [
                n
                for n in found
                if n == ROLES[role][0] or (component and n.startswith(f"{component}."))
            ]
            found = own or found
        if len(found) == 1:
            roles[role] = sheet.columns[found[0]]
        elif found and not (role in _HINTS_ONLY and "correct" in roles):
            names = ", ".join(f"'{sheet.columns[name].name}'" for name in found)
            raise UserError(
                f"{sheet.path}: any of {names} could be the {role}. Choose with --column "
                f"{role}=NAME."
            )
    for role in ("coherence", "rt", *([] if "response" in roles else ["correct"])):
        if role not in roles:
            raise missing_role(sheet, role)
    return roles


def missing_role(sheet: Sheet, role: str) -> UserError:
    return UserError(
        f"{sheet.path} has no column for '{role}'. Name one with --column {role}=NAME. "
        f"{_listing(sheet)}"
    )


def column_named(sheet: Sheet, name: str, flag: str) -> Column:
    if plain_name(name) not in sheet.columns:
        raise UserError(
            f"{sheet.path} has no column '{name}', which {flag} names. {_listing(sheet)}"
        )
    return sheet.columns[plain_name(name)]


def _listing(sheet: Sheet) -> str:
    names = ", ".join(name[:40] for name in sheet.header[:60])
    return f"Its columns are: {names}." if names else "It is empty."
