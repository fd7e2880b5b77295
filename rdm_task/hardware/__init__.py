"""Everything that needs a screen. Only this package imports PsychoPy, pyglet or Qt."""
