import pytest

from analysis.cli import main
from tests.support.reports import read_report


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir(exist_ok=True)
    return tmp_path / "data"


@pytest.fixture
def report_on(tmp_path, command):
    def reporting(data, *flags):
        status, said = command(main, "report", data, "--out", tmp_path / "out", *flags)
        assert status == 0, said
        return read_report(tmp_path / "out", said)

    return reporting
