from rdm_task.hardware.keyboard.presses import Presses, RawKey


def test_a_held_or_repeating_key_is_pressed_once():
    presses = Presses(offset_s=10)
    assert [
        e.time_s for e in presses.read([RawKey(1, "left", True), RawKey(2, "left", True)], 10)
    ] == [11]
    assert presses.read([RawKey(3, "left", True)], 10) == []
    assert [
        e.time_s for e in presses.read([RawKey(4, "left", False), RawKey(5, "left", True)], 10)
    ] == [15]


def test_taps_between_two_polls_on_two_keyboards_come_in_order():
    raw = [RawKey(2, "right", True), RawKey(2, "right", False), RawKey(1, "left", True)]
    assert [event.key for event in Presses(0).read(raw, 0)] == ["left", "right"]


def test_a_clock_adjustment_does_not_change_an_rt():
    presses = Presses(offset_s=0)
    assert presses.read([], -3600) == []
    assert presses.read([RawKey(3601, "left", True)], -3600)[0].time_s == 1
    assert [event.kind for event in presses.read([RawKey(3602, "right", True)], 0)] == ["away"]
