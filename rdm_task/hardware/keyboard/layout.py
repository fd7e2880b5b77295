"""Name each key by what it types, so that the key that a screen names is the one that works."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from rdm_task.common.errors import UserError
from rdm_task.design.trial.keys import CHARACTERS, PUNCTUATION


class Layout(NamedTuple):
    """The code of the key that types each character."""

    plain: Mapping[str, int]
    shifted: Mapping[str, int]


def name_keys(places: Mapping[int, str], layout: Layout, bound: Collection[str]) -> dict[int, str]:
    """Each key's name, by its code. `places` has the names that the keys have on a US keyboard.

    A key that could have two names, such as a German 7 and slash, gets the one that is bound.
    """
    by_place = {name: code for code, name in places.items() if name not in PUNCTUATION}
    names = {code: name for code, name in places.items() if name not in CHARACTERS}
    codes: dict[str, int] = {}
    for name, character in CHARACTERS.items():
        # A layout with no Latin letters, such as Russian, has them printed in their US places.
        code = layout.plain.get(character) or layout.shifted.get(character) or by_place.get(name)
        if code is not None:
            codes[name] = code

    def claim(name: str) -> tuple[bool, bool]:
        return name in bound, CHARACTERS[name] in layout.plain

    names |= {codes[name]: name for name in sorted(codes, key=claim)}
    for name in bound:
        if name in CHARACTERS and name not in names.values():
            cause = f"shares its key with '{names[codes[name]]}'" if name in codes else "has no key"
            raise UserError(
                f"On this computer's keyboard layout, '{name}' {cause}. Bind another key in the "
                "condition file, or choose another layout in the system's settings."
            )
    return names
