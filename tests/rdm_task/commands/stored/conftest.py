import pytest

from rdm_task.cli import main


@pytest.fixture
def task(command, tmp_path, monkeypatch):
    """Run `rdm-task`, on a computer of its own."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / ".config"))
    return lambda *arguments: command(main, *arguments)
