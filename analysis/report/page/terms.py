"""Explain each term where it first stands, whichever section that turns out to be."""

import re
from importlib.resources import files

import yaml
from markupsafe import Markup


class Glossary:
    def __init__(self) -> None:
        text = files("analysis.report").joinpath("templates/terms.yaml").read_text(encoding="utf-8")
        self._unexplained: dict[str, str] = yaml.safe_load(text)

    def new_in(self, *pieces: str) -> dict[str, str]:
        """The terms that the reader meets here for the first time, with their meanings."""
        text = " ".join(re.sub(r"<[^>]*>", " ", piece) for piece in map(Markup.escape, pieces))
        met = [term for term in self._unexplained if _stands_in(term, text)]
        return {term: self._unexplained.pop(term) for term in met}


def _stands_in(term: str, text: str) -> bool:
    """A word counts in the plural, at a sentence's start, and after a symbol, as in ΔBIC."""
    if not term.isascii():
        return term in text
    flags = re.ASCII | re.IGNORECASE if term.islower() else re.ASCII
    return bool(re.search(rf"\b{re.escape(term)}s?\b", text, flags))
