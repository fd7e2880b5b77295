import gc
import os
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from rdm_task.design import load_condition
from tests.support.desktop import virtual_desktop

# Tests give commands a home folder of their own, and should not compile anew in each.
os.environ.setdefault("NUMBA_CACHE_DIR", platformdirs.user_cache_dir("rdm-task"))

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_IN_REAL_TIME = {"desktop", "null_sink", "box", "lab"}


def pytest_collection_modifyitems(items):
    """A test in real time fails if the machine stalls at the wrong moment, so it gets two more
    tries. The summary lists each. Such tests mostly wait, so their files go first, and one worker
    gets through them while the others compute."""
    waiting = [item for item in items if _IN_REAL_TIME & set(item.fixturenames)]
    for item in waiting:
        item.add_marker(pytest.mark.flaky(reruns=2))
    waiting_files = {item.path for item in waiting}
    items.sort(key=lambda item: item.path not in waiting_files)


def pytest_collection_finish():
    """Every library is loaded by now, and each full collection of garbage would walk them all."""
    gc.freeze()


@pytest.fixture(autouse=True, scope="session")
def _own_state_folder(tmp_path_factory):
    """Reports and exports note there which sessions they hold."""
    os.environ["XDG_STATE_HOME"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def desktop(tmp_path):
    with virtual_desktop(tmp_path) as desktop:
        yield desktop


@pytest.fixture
def design(tmp_path):
    """Load a condition that differs from experiment1 by some YAML."""

    def load(text="", extends="experiment1"):
        (tmp_path / "mine.yaml").write_text(f"extends: {extends}\n{text}", encoding="utf-8")
        return load_condition(tmp_path / "mine.yaml")

    return load


@pytest.fixture
def command(capsys):
    """Run a command's `main` in this process. Return its exit status and all that it said."""

    def run(main, *arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        status, said = stop.value.code or 0, "".join(capsys.readouterr())
        return (1, said + status) if isinstance(status, str) else (status, said)

    return run


@pytest.fixture
def blank_figures(request, monkeypatch):
    """For tests of words and numbers. Each figure is still built, but not laid out or rendered,
    which is most of a small report's time. A test that is marked `real_figures` is exempt."""

    def save_blank(figure, file, **_):
        file.write(b'<svg width="1pt"><!-- left blank by the blank_figures fixture --></svg>')

    if not request.node.get_closest_marker("real_figures"):
        monkeypatch.setattr(Figure, "savefig", save_blank)
        monkeypatch.setattr(ConstrainedLayoutEngine, "execute", lambda *_: None)


def _outside_folder(variable, holding):
    if not (folder := os.environ.get(variable)):
        pytest.skip(f"{variable} does not name the folder of {holding}")
    return Path(folder)


@pytest.fixture(scope="session")
def public_data():
    return _outside_folder("RDM_PUBLIC_DATA", "public data sets")


@pytest.fixture(scope="session")
def cases():
    return _outside_folder("RDM_CASES", "awkward input files")
