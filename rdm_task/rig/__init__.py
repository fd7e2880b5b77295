"""The lab's equipment, described apart from any design."""
