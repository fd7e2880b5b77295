"""The page in Chromium and Firefox, opened as a file."""

import subprocess

import pandas as pd
import pytest

import analysis
from tests.support import browser as browsers

LONG_ID, CHINESE, HINDI = "x" * 119 + "9", "参与者甲", "प्रतिभागी"
SCRIPT = "<script>document.title=1</script>$^$"
FORMULA = "=cmd|../<b>x"


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """Two conditions, with the most awkward names, and one person who is excluded."""
    folder = tmp_path_factory.mktemp("page")
    names = [SCRIPT, CHINESE + HINDI, LONG_ID, LONG_ID + "b"]
    trials = analysis.simulate_trials("experiment1", len(names))
    trials["participant"] = pd.factorize(trials["participant"])[0]
    trials.loc[trials["participant"] == 3, "correct"] = 0
    trials["participant"] = trials["participant"].map(names.__getitem__)
    columns = trials[["participant", "trial", "coherence", "correct", "rt_s"]]
    second = columns.assign(condition="second", rt_s=columns["rt_s"] + 0.1)
    pd.concat([columns.assign(condition=FORMULA), second]).to_csv(folder / "a.csv", index=False)
    settings = analysis.ReportSettings(["behaviour", "fits"], min_accuracy=0.6)
    return analysis.write_report(
        analysis.read_data(folder / "a.csv"), folder / "out", settings
    ).path


@pytest.mark.parametrize("name", ["chromium", "firefox"])
def test_the_page_is_whole_and_legible(page, tmp_path, name):
    with getattr(browsers, name)(tmp_path) as browser:
        browser.open(page)
        users_text_stays_text(browser)
        the_first_screen_and_the_links_are_right(browser)
        folded_parts_are_printed(browser, tmp_path)
        for width in (390, 700):
            browser.open(page, width)
            nothing_is_cut_or_squeezed(browser)


def users_text_stays_text(browser):
    assert browser.ask("document.title").startswith("Random-dot motion: =cmd")
    assert browser.ask("document.querySelectorAll('script, b').length") == 1  # our own script
    assert SCRIPT in browser.ask("document.body.textContent")


def the_first_screen_and_the_links_are_right(browser):
    assert browser.ask("[...document.images].every(image => image.naturalWidth > 0)")
    links = "[...document.querySelectorAll('a')]"
    assert browser.ask(f"{links}.every(link => document.querySelector(link.hash))")
    assert browser.ask("!!document.querySelector('#story-2 > .summary:first-child .answer')")
    browser.ask("scrollTo(0, 5000)")
    assert browser.ask("Math.round(document.querySelector('nav').getBoundingClientRect().top)") == 0


def folded_parts_are_printed(browser, folder):
    assert "Seed 0." not in browser.ask("document.body.innerText")
    (folder / "page.pdf").write_bytes(browser.printed())
    assert b"Seed 0." in subprocess.check_output(["pdftotext", folder / "page.pdf", "-"])


def nothing_is_cut_or_squeezed(browser):
    assert browser.ask("document.documentElement.scrollWidth <= innerWidth")
    shown = "[...document.querySelectorAll('.scrolls')].filter(box => box.checkVisibility())"
    says_so = "box.parentElement.classList.contains('wide')"
    unmarked = f"{shown}.filter(box => box.scrollWidth > box.clientWidth + 1 && !{says_so}).length"
    browsers.until(lambda: browser.ask(unmarked) == 0)
    images = "[...document.images].filter(image => image.checkVisibility())"
    zoom = browser.ask(f"Math.min(...{images}.map(image => image.width / image.naturalWidth))")
    assert 8 * 96 / 72 * zoom > 8.5  # the pixels of the smallest text, which has 8 points
    tables = "[...document.querySelectorAll('#data-participants-1 table')]"
    assert browser.ask(f"{tables}.map(t => t.offsetWidth <= t.parentElement.clientWidth)") == [True]


def test_names_stay_text_in_tables_and_in_figures(page):
    assert pd.read_csv(page.with_name("tables") / "fits.csv")["condition"][0] == f"'{FORMULA}"
    assert {path.parent.name for path in page.parents[1].rglob("*.svg")} == {"figures"}
    figure = next(page.parent.glob("figures/*second-thresholds.svg")).read_text(encoding="utf-8")
    assert CHINESE in figure
    assert HINDI in figure
    assert LONG_ID not in figure
    assert "x9<" in figure
