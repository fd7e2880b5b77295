import os
from pathlib import Path

import pytest

from tests.windows.wine import windows_desktop


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    if not (folder := os.environ.get("RDM_WINDOWS")):
        pytest.skip("scripts/test-windows runs these")
    with windows_desktop(tmp_path_factory.mktemp("windows"), Path(folder) / "python") as windows:
        yield windows
