import hashlib
import os
import re
import subprocess
import sys

import arviz
import pandas as pd
import pytest

from analysis import simulate_sessions
from analysis.cli import main
from rdm_task.data.archive import annotate
from tests.support.browser import in_browser
from tests.support.by_hand import check_session
from tests.support.desktop import rows_of
from tests.support.scripted import new_log, play

PROMISED = {
    "participants": "participant n_trials top_accuracy included reason",
    "by_coherence": "coherence n accuracy mean_rt_s",
    "ramp_test": "coherence n_up n_down mean_up_s mean_down_s t p_bonferroni",
    "boosts": "coherence n_boosts share chance",
    "paper_comparison": "block model n_parameters aic bic",
    "fits": "participant model n_trials drift_per_coherence bound non_decision_s gamma "
    "log_likelihood",
    "adaptation": "model gamma ci_low ci_high p p_corrected",
    "posterior": "model parameter mean sd ess_bulk r_hat",
}


@pytest.fixture
def report(tmp_path, command):
    """Report on tmp_path/data. Return the page's text, and the tables."""

    def reporting(*flags):
        status, said = command(main, "report", tmp_path / "data", "--out", tmp_path / "out", *flags)
        assert status == 0, said
        return read_report(tmp_path / "out")

    (tmp_path / "data").mkdir()
    return reporting


def read_report(folder):
    tables = {
        path.stem: pd.read_csv(path, dtype={"participant": str})
        for path in folder.glob("tables/*.csv")
    }
    return " ".join((folder / "report.html").read_text(encoding="utf-8").split()), tables


def test_simulate_then_report_recovers_gamma_with_no_display_and_no_psychopy(tmp_path):
    guarded = (
        "import sys; sys.modules.update(psychopy=None, pyglet=None); from analysis.cli "
        "import main; main()"
    )
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    data, out = tmp_path / "data", tmp_path / "out"
    for arguments in (
        ["simulate", "experiment2", "--participants", "34", "--gamma", "0.1", "--out", data],
        ["report", data, "--out", out],
    ):
        result = subprocess.run(
            [sys.executable, "-c", guarded, *arguments],
            env=environment,
            capture_output=True,
            text=True,
        )
        assert (result.returncode, result.stderr) == (
            0,
            "",
        ) and "simulated" in result.stdout.lower()
    check_session(rows_of(data / "sub-sim001_ses-1.csv"), "experiment2")
    page, tables = read_report(out)
    for name, columns in PROMISED.items():
        assert {"condition", *columns.split()} <= set(tables[name]) and tables[name][
            "simulated"
        ].all()
    assert tables["fits"].query("model == 'hierarchical'")["gamma"].mean() == pytest.approx(
        0.1, abs=0.02
    )
    assert tables["adaptation"]["ci_low"][0] < 0.1 < tables["adaptation"]["ci_high"][0]
    draws = arviz.from_netcdf(out / "posterior" / "hierarchical.nc")
    assert float(draws.posterior["gamma"].mean()) == pytest.approx(0.1, abs=0.02)
    assert (
        "Simulated data." in page
        and hashlib.sha256((data / "sub-sim001_ses-1.csv").read_bytes()).hexdigest() in page
    )
    assert (
        page.index("Our conclusion")
        < page.index("Replication of")
        < page.index("Methods and sources")
    )
    assert not re.search(r'(src|href)="(?!data:|#)', page) and not re.search(
        r"\bnan\b", re.sub(r'src="[^"]*"', "", page)
    )

    # In a real browser, every figure decodes.
    probe = "<script>onload=()=>document.title="
    probe += "[...document.images].filter(image => image.naturalWidth).length</script>"
    (tmp_path / "probe.html").write_text(page + probe, encoding="utf-8")
    figures = len(list(out.glob("figures/*.pdf")))
    assert figures == 9 and f"<title>{figures}</title>" in in_browser(
        tmp_path / "probe.html", tmp_path, "--dump-dom"
    )


def test_one_participant_gets_what_one_can_support(tmp_path, report):
    simulate_sessions("experiment1", 1, tmp_path / "data")
    page, tables = report("--min-accuracy", 0)
    assert {"fits", "paper_comparison", "ramp_test"} <= set(tables) and not {
        "adaptation",
        "posterior",
    } & set(tables)
    assert "The test is across participants" in page and "too few errors" in page
    assert "paired t-tests" in page and "γ was tested" not in page


def test_a_study_in_which_everyone_is_excluded_says_so(tmp_path, report):
    play(new_log(tmp_path / "data"), "ce" * 2 + "e" * 157)
    page, tables = report()
    assert (
        set(tables) == {"participants", "timing"}
        and "Every participant was excluded, so nothing was tested" in page
    )
    assert "0.0% correct at coherence 0.4, under 85%" in page


def test_conditions_stay_apart_and_irregular_sessions_are_named(tmp_path, report):
    folder = tmp_path / "data"
    play(new_log(folder, "experiment1", "early"), "c" * 20)
    play(new_log(folder, "experiment2", "forced", override="no time"), "c" * 161)
    play(gone := new_log(folder, "experiment2", "gone"), "c" * 161)
    annotate(gone.path, withdrawn=True)
    page, tables = report("--only", "behaviour")
    assert tables["by_coherence"].groupby("condition")["n"].sum().to_dict() == {
        "experiment1": 20,
        "experiment2": 161,
    }
    assert tables["participants"].set_index("participant")["reason"]["gone"] == "withdrawn"
    assert re.search(r"Unfinished[^<]*early \(session 1\)", page) and re.search(
        r"fault in the rig[^<]*forced", page
    )
    assert "no time" in page and "No boost was spent" in page


def test_markup_and_formulas_in_names_stay_text(tmp_path, report):
    who, condition = "<script>document.title=1</script>$^$", "=cmd|../<b>x"
    rows = "".join(
        f"{who},{condition},{0.1 + n % 2 / 10},{int(n % 5 > 0)},{0.4 + n * 7 % 13 / 10}\n"
        for n in range(40)
    )
    (tmp_path / "data" / "a.csv").write_text(
        f"participant,condition,coherence,correct,rt_s\n{rows}z,other,0.1,1,1\n"
    )
    _, tables = report("--min-accuracy", 0, "--only", "behaviour,fits")
    shown = in_browser(tmp_path / "out" / "report.html", tmp_path, "--dump-dom")
    assert (
        "&lt;script&gt;document.title" in shown
        and "<script" not in shown
        and "<b>" not in re.sub(r'alt="[^"]*"', "", shown)
    )
    assert tables["fits"]["condition"][0] == f"'{condition}"
    assert {path.parent.name for path in tmp_path.rglob("*.svg")} == {"figures"}


def test_a_second_report_is_the_same_clears_stale_tables_and_keeps_the_users_edits(
    tmp_path, report
):
    simulate_sessions("experiment1", 4, tmp_path / "data")
    flags = ("--only", "fits,adaptation,posterior", "--model", "hierarchical", "--seed", 5)
    assert report(*flags)[0] == report(*flags)[0]
    (tmp_path / "out" / "tables" / "fits.csv").write_text("my notes")
    assert "posterior" not in report("--only", "behaviour")[1]
    assert (tmp_path / "out" / "tables" / "fits.csv.kept1").read_text() == "my notes"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report absent --out out", "no file or folder"),
        ("report . --out out", "No trials were found"),
        ("report . --out out --only fit", "no section 'fit'"),
        ("report . --out out --min-accuracy 85", "0.85"),
        ("report . --out out --model linear", "no model"),
        ("report . --out out --lapse-rate 2", "lapse rate"),
        ("report . --out out --column rt", "joined by '='"),
        ("report . --out out --column speed=x", "not a role"),
        ("report . --out out --rt-unit min", "not a choice"),
        ("simulate experiment1 --participants 1 --out out --model simple --gamma 0.1", "has no γ"),
        ("simulate experiment1 --participants 1 --out out --gamma nan", "γ must lie"),
        ("power experiment1 --participants many", "not a list of numbers"),
        ("power experiment1 --participants 2", "3 or more"),
    ],
)
def test_a_mistake_gets_a_message_and_a_failing_status(
    tmp_path, monkeypatch, command, arguments, message
):
    monkeypatch.chdir(tmp_path)
    status, said = command(main, *arguments.split())
    assert status == 1 and message in said


def test_simulate_overwrites_nothing(tmp_path, command):
    arguments = ("simulate", "pilot", "--participants", 1, "--out", tmp_path)
    assert command(main, *arguments)[0] == 0 and "already exists" in command(main, *arguments)[1]
