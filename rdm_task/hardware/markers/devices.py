"""The devices that take a marker. Their calls may block, and raise when they fail."""

import platform
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Protocol

from rdm_task.hardware.clocks import clock_offset_s
from rdm_task.rig.settings import Markers


class Device(Protocol):
    kind: str
    """Its name in the rig file and the event log."""
    title: str
    remedy: str

    def connect(self) -> None: ...

    def send(self, code: int, event_s: float) -> float:
        """Mark an event, and return the time of sending. Both are on `perf_counter`'s clock."""

    def disconnect(self) -> None: ...


class SerialPort:
    """A trigger box, which puts each byte that it gets on eight lines until the next."""

    kind = "serial"
    remedy = (
        "Plug the trigger box in, and close other programs that use it. If its port has another "
        "name now, give that to 'rdm-task rig --serial'."
    )
    _WRITE_TIMEOUT_S = 0.5

    def __init__(self, settings: Markers) -> None:
        import serial

        self.title = f"the serial port {settings.serial}"
        self._settings = settings
        self._port = serial.Serial(
            baudrate=settings.baud, write_timeout=self._WRITE_TIMEOUT_S, exclusive=True
        )
        self._port.port = settings.serial

    def connect(self) -> None:
        self._port.open()
        self._rest()  # a crash may have left a code on the lines

    def send(self, code: int, event_s: float) -> float:
        sent_s = time.perf_counter()
        self._port.write(bytes([code]))
        time.sleep(self._settings.pulse_s)
        self._rest()
        return sent_s

    def disconnect(self) -> None:
        with suppress(OSError):  # it may be gone already
            self._port.close()

    def _rest(self) -> None:
        self._port.write(b"\0")
        time.sleep(self._settings.gap_s)


class LslStream:
    """Each sample is a code as text, stamped with the time of its event and not of its sending."""

    kind = "lsl"
    remedy = "Check that the firewall lets this program use the network, and that liblsl loads."
    _LINGER_S = 0.3

    def __init__(self, name: str, table: Mapping[int, str]) -> None:
        self.title = f"the LSL stream '{name}'"
        self._name, self._table = name, table
        self._outlet: Any = None

    def connect(self) -> None:
        import pylsl

        # By this, a recorder finds the stream again after a crash or a resume.
        source = f"rdm-task {self._name} on {platform.node()}"
        info = pylsl.StreamInfo(
            self._name, "Markers", 1, pylsl.IRREGULAR_RATE, pylsl.cf_string, source
        )
        codes = info.desc().append_child("codes")
        for code, event in self._table.items():
            entry = codes.append_child("marker")
            entry.append_child_value("code", str(code)).append_child_value("event", event)
        self._outlet, self._lsl_clock = pylsl.StreamOutlet(info), pylsl.local_clock

    def send(self, code: int, event_s: float) -> float:
        stamp_s = event_s - clock_offset_s(self._lsl_clock)
        sent_s = time.perf_counter()
        self._outlet.push_sample([str(code)], stamp_s)
        return sent_s

    def is_recorded(self, patience_s: float) -> bool:
        return self._outlet.wait_for_consumers(patience_s)

    def disconnect(self) -> None:
        # Ending the stream drops whatever is still on its way.
        if self._outlet is not None and self._outlet.have_consumers():
            time.sleep(self._LINGER_S)
        self._outlet = None
