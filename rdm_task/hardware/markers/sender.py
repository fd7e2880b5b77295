"""Turn a session's stamps into markers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from rdm_task.design import Condition
from rdm_task.hardware.markers.devices import Device, LslStream, SerialPort
from rdm_task.hardware.markers.event_log import EventLog, Marked
from rdm_task.hardware.markers.output import Output
from rdm_task.presentation.listeners import Stamp
from rdm_task.rig.codes import code_table, cue_event, motion_event
from rdm_task.rig.settings import Finding, Markers, graded


@contextmanager
def open_markers(settings: Markers, condition: Condition) -> Iterator["MarkerSender"]:
    """Connect to the rig's outputs, if it has any. One that is missing is among the `findings`."""
    table = code_table(condition) if settings.wanted else {}
    devices: list[Device] = []
    if settings.serial:
        devices.append(SerialPort(settings))
    if settings.lsl:
        devices.append(LslStream(settings.lsl, table))
    with closing(MarkerSender(devices, table)) as sender:
        yield sender


class MarkerSender:
    """A `Listener`. With no devices, it does nothing."""

    def __init__(self, devices: list[Device], table: dict[int, str]) -> None:
        self.table = table
        self._codes = {event: code for code, event in table.items()}
        self.outputs = [Output(device) for device in devices]
        for output in self.outputs:
            output.connect()
        # A session that was started without a device, in spite of the fault, does not wait for it.
        self._relied_on = [output for output in self.outputs if not output.failure]
        self._reported: set[Output] = set()
        self._log: EventLog | None = None

    def findings(self, success: str = "is open") -> list[Finding]:
        return [
            Finding(
                status=graded(fault=bool(output.failure)),
                check="Markers",
                detail=_trouble(output) if output.failure else f"{output.device.title} {success}.",
                fix=output.device.remedy,
            )
            for output in self.outputs
        ]

    def log_to(self, path: Path) -> None:
        if self.outputs:
            self._log = EventLog(path)

    def hear(self, stamp: Stamp) -> None:
        if not self.outputs:
            return
        event = _event_of(stamp)
        sendings = {}
        # An event with no code, such as a scanner's pulse, is only logged.
        if code := self._codes.get(event):
            sendings = {out.device.kind: out.send(code, stamp.time_s) for out in self.outputs}
        if self._log:
            trial = stamp.trial.number if stamp.trial else None
            self._log.add(Marked(stamp.time_s, trial, event, code, sendings))

    def fault(self) -> str | None:
        """Why the session should pause. A failure is told once before it is tried again."""
        for output in self._relied_on:
            if output in self._reported:
                self._reported.remove(output)
                output.connect()
            if output.failure:
                self._reported.add(output)
                return f"Markers: {_trouble(output)} Plug it in again, and then go on."
        if self._log and self._log.failure:
            self._log.retry()
        if self._log and self._log.failure:
            return (
                f"{self._log.path} cannot be written ({self._log.failure}). Free some space, or "
                "close it in other programs, and then go on."
            )
        return None

    def close(self) -> None:
        for output in self.outputs:
            output.close()
        if self._log:
            self._log.close()


def _trouble(output: Output) -> str:
    return f"{output.device.title} does not work ({output.failure})."


def _event_of(stamp: Stamp) -> str:
    if stamp.trial and stamp.trial.practice and stamp.name in ("cue", "motion"):
        return f"{stamp.name} practice"  # so that no epoch of a condition holds one
    if stamp.trial and stamp.name == "motion":
        return motion_event(stamp.trial.cell, stamp.trial.direction)
    if stamp.trial and stamp.name == "cue":
        return cue_event(stamp.trial.cell)
    return f"{stamp.name} {stamp.detail}".strip()
