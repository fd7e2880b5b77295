"""A written report, as its reader meets it."""

import re
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup


class Written(NamedTuple):
    html: str
    tables: dict
    said: str = ""
    """In the terminal."""

    @property
    def text(self):
        return words_in(self.html)

    @property
    def first_screen(self):
        return words_in(re.search(r'<section class="summary">.*?</section>', self.html, re.S)[0])

    @property
    def answer(self):
        return words_in(re.search(r'<p class="answer">.*?</p>', self.html, re.S)[0])


def words_in(html):
    return Markup(
        re.sub(r"<(style|script)>.*?</\1>|<img [^>]*>", " ", html, flags=re.S)
    ).striptags()


def read_report(folder, said=""):
    tables = {
        path.stem: pd.read_csv(path, dtype={"participant": str})
        for path in folder.glob("tables/*.csv")
    }
    return Written((folder / "report.html").read_text(encoding="utf-8"), tables, said)
