"""The keyboard: each press, with its time and the name that it has on this layout."""
