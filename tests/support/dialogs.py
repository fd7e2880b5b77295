"""An assistant at the real dialogs, who uses only the keyboard."""

import time

from tests.support.desktop import until


def press(desktop, title, keys):
    """Keys are apart by spaces, and those joined by + are held together."""
    desktop.focus(until(lambda: desktop.window(title), patience_s=90, every_s=0.02))
    time.sleep(0.3)
    for chord in keys.split():
        *held, key = ["Shift_L", chord] if len(chord) == 1 and chord.isupper() else chord.split("+")
        for modifier in held:
            desktop.down(modifier)
        desktop.tap(key)
        for modifier in held:
            desktop.up(modifier)


def fill_in(desktop, title, keys=""):
    press(desktop, title, f"{keys} return")


def stop(desktop):
    """Pause the session, and end it."""
    desktop.tap("escape")
    until(lambda: not desktop.window("rdm-task"), lambda: desktop.tap("q"), every_s=0.1)
