"""Markers on a pseudo-terminal."""

import json
import termios
import threading
import time

import numpy as np
import pytest

from rdm_task.design import load_condition
from rdm_task.hardware.markers import MarkerSender, open_markers
from rdm_task.presentation.listeners import Stamp
from rdm_task.rig.settings import Markers
from tests.support.desktop import until

PAPER = load_condition("experiment1")
BLOCK, PAGE, PAUSE = 1, 2, 3


@pytest.fixture
def log(tmp_path):
    return tmp_path / "events.jsonl"


def lines_of(log):
    return [json.loads(line) for line in log.read_text().splitlines()]


def hear(markers, *names):
    for name in names:
        markers.hear(Stamp(name, time.perf_counter()))


def on_port(port, **settings):
    return open_markers(Markers(serial=str(port), **settings), PAPER)


def test_codes_that_overlap_queue_and_each_is_followed_by_zero(box, log):
    with on_port(box.port, pulse_s=0.02, gap_s=0.01) as markers:
        markers.log_to(log)
        hear(markers, "block", "page", "page", "pause")
    until(lambda: len(box.received) == 9)
    assert [byte for _, byte in box.received] == [0, BLOCK, 0, PAGE, 0, PAGE, 0, PAUSE, 0]
    sent_s = [line["serial_sent_s"] for line in lines_of(log)]
    assert np.diff(sent_s).min() >= 0.03


def test_a_code_is_held_for_its_width(box):
    with on_port(box.port, pulse_s=0.1) as markers:
        heard_s = time.perf_counter()
        hear(markers, "block")
    until(lambda: len(box.received) == 3)
    ended_s, _ = box.received[-1]
    assert ended_s - heard_s >= 0.1


def test_the_baud_rate_reaches_the_port(box):
    with on_port(box.port, baud=9600), box.port.open() as port:
        *_, output_speed, _ = termios.tcgetattr(port)
    assert output_speed == termios.B9600


def test_an_event_with_no_code_is_logged_and_not_sent(box, log):
    with on_port(box.port) as markers:
        markers.log_to(log)
        hear(markers, "pulse", "block")
    assert until(lambda: box.codes) == [BLOCK]
    assert [(line["event"], line["code"]) for line in lines_of(log)] == [
        ("pulse", None),
        ("block", BLOCK),
    ]


def test_a_missing_device_is_a_fault_that_names_it(tmp_path):
    with on_port(tmp_path / "absent") as markers:
        (finding,) = markers.findings()
    assert finding.status == "fault"
    assert "absent" in finding.detail


def test_a_port_that_another_session_holds_is_a_fault(box):
    with on_port(box.port), on_port(box.port) as second:
        assert [finding.status for finding in second.findings()] == ["fault"]


def test_a_session_started_without_its_device_does_not_wait_for_it(tmp_path, log):
    with on_port(tmp_path / "absent") as markers:
        markers.log_to(log)
        hear(markers, "block")
        assert markers.fault() is None
    assert [line["serial_sent_s"] for line in lines_of(log)] == [None]


def test_a_device_that_fails_is_reported_until_it_is_back_and_no_event_is_lost(box, log):
    with on_port(box.port) as markers:
        markers.log_to(log)
        hear(markers, "block")
        until(lambda: len(lines_of(log)) == 1)
        box.unplug()
        hear(markers, "page")
        until(lambda: len(lines_of(log)) == 2)
        assert "does not work" in markers.fault()
        assert "does not work" in markers.fault()
        box.plug_in()
        assert markers.fault() is None
        hear(markers, "pause")
    assert until(lambda: box.codes[1:]) == [PAUSE]
    assert [(line["code"], line["serial_sent_s"] is not None) for line in lines_of(log)] == [
        (BLOCK, True),
        (PAGE, False),
        (PAUSE, True),
    ]


def test_a_loose_plug_is_reported_even_if_it_is_back_already(box):
    with on_port(box.port) as markers:
        box.unplug()
        hear(markers, "block")
        until(lambda: markers.outputs[0].failure)
        box.plug_in()
        assert "does not work" in markers.fault()


class StuckDevice:
    kind = title = remedy = "stuck"

    def __init__(self):
        self.freed, self.sent = threading.Event(), []

    def connect(self): ...

    def disconnect(self): ...

    def send(self, code, event_s):
        self.freed.wait(30)
        self.sent.append(code)


def test_the_frame_loop_does_not_wait_for_a_stuck_device(log):
    markers = MarkerSender([device := StuckDevice()], {BLOCK: "block"})
    markers.log_to(log)
    hear(markers, "block", "block")
    assert device.sent == []
    device.freed.set()
    markers.close()
    assert device.sent == [BLOCK, BLOCK]


def test_events_wait_while_the_log_cannot_be_written(box, log):
    with on_port(box.port) as markers:
        log.mkdir()
        markers.log_to(log)
        hear(markers, "block")
        assert "cannot be written" in markers.fault()
        log.rmdir()
        assert markers.fault() is None
        hear(markers, "page")
    assert [line["event"] for line in lines_of(log)] == ["block", "page"]


def test_a_rig_without_markers_writes_nothing(log):
    with open_markers(Markers(), PAPER) as markers:
        markers.log_to(log)
        hear(markers, "block")
    assert markers.table == {}
    assert not log.exists()
