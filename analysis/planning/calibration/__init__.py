"""From a pilot to the levels of a design."""
