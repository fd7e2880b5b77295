from rdm_task.hardware.keyboard.presses import Presses, RawKey


def times_s(presses, *raw, offset_s=10):
    return [event.time_s for event in presses.read(raw, offset_s)]


def test_a_held_or_repeating_key_is_pressed_once():
    presses = Presses(offset_s=10)
    assert times_s(presses, RawKey(1, "left", True), RawKey(2, "left", True)) == [11]
    assert times_s(presses, RawKey(3, "left", True)) == []
    assert times_s(presses, RawKey(4, "left", False), RawKey(5, "left", True)) == [15]


def test_taps_between_two_polls_on_two_keyboards_come_in_order():
    raw = [RawKey(2, "right", True), RawKey(2, "right", False), RawKey(1, "left", True)]
    assert [event.key for event in Presses(0).read(raw, 0)] == ["left", "right"]


def test_a_clock_adjustment_does_not_change_an_rt():
    presses = Presses(offset_s=0)
    presses.read([], -3600)
    assert times_s(presses, RawKey(3601, "left", True), offset_s=-3600) == [1]


def test_a_press_beside_a_clock_adjustment_voids_the_trial():
    events = Presses(offset_s=-3600).read([RawKey(3602, "right", True)], 0)
    assert [event.kind for event in events] == ["away"]
