"""Windows Python on a virtual screen, with bridges over what Wine lacks."""

import subprocess
from contextlib import contextmanager
from pathlib import Path

from tests.support.desktop import Desktop, virtual_desktop

WINE, WINESERVER = "/usr/lib/wine/wine64", "/usr/lib/wine/wineserver64"
ANALYSIS = ("-c", "from analysis.cli import main; main()")

# Rust extensions draw random bytes from this library.
_RANDOM_BYTES = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng=advapi32.SystemFunction036\n"
# pyserial lists the ports with CM_MapCrToWin32Err, as soon as PsychoPy imports it.
_NO_PORT_LIST = """
import sys, types
ports = sys.modules["serial.tools.list_ports_windows"] = types.ModuleType("list_ports_windows")
ports.comports = lambda include_links=False: []
"""


def on_drive_z(path):
    return "Z:" + str(path).replace("/", "\\")


class Windows(Desktop):
    """Screenshots of it are black, so a test goes by the files that a session writes."""

    def install(self, python):
        self.python = python
        self.prefix = self.home / "prefix"
        kept = {name: self.environment[name] for name in ("PATH", "HOME", "DISPLAY")}
        self.environment = kept | {
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(self.prefix),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree=;mshtml=;winemenubuilder.exe=",
        }
        self.prefix.mkdir()
        self._call(WINESERVER, "--persistent")
        self._call(WINE, "wineboot", "--init")
        self._call(WINE, "winecfg", "-v", "win10")
        self._bridge()
        self.environment["WINEDLLOVERRIDES"] += ";ucrtbase=n,b"
        self.environment["WINEPATH"] = f"{on_drive_z(python)};{on_drive_z(python / 'Library/bin')}"

    def command(self, program, arguments):
        words = [on_drive_z(word) if isinstance(word, Path) else str(word) for word in arguments]
        return [WINE, self.python / "python.exe", "-P", *program, *words]

    def shut_down(self):
        """End the programs of this prefix, and of no other."""
        subprocess.run([WINESERVER, "--kill"], env=self.environment, timeout=60)

    def _bridge(self):
        (exports := self.home / "bcryptprimitives.def").write_text(_RANDOM_BYTES)
        library = self.prefix / "drive_c/windows/system32/bcryptprimitives.dll"
        self._call("x86_64-w64-mingw32-ld", "--shared", "-e", "0", exports, "-o", library)
        (bridges := self.home / "bridges").mkdir()
        (bridges / "sitecustomize.py").write_text(_NO_PORT_LIST)
        self.environment["PYTHONPATH"] = on_drive_z(bridges)

    def _call(self, *command):
        # Not a pipe: Wine's services would hold it open for as long as they run.
        with (self.home / "wine.log").open("a") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            subprocess.run(command, env=self.environment, check=True, timeout=300, **streams)


@contextmanager
def windows_desktop(home, python):
    with virtual_desktop(home, kind=Windows) as windows:
        try:
            windows.install(python)
            yield windows
        finally:
            windows.shut_down()
