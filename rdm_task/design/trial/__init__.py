"""The settings of one trial, and how a part, a level or a row of a list changes them."""
