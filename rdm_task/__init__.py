"""Random-dot-motion experiments: designs, the flow of a session, and its files."""

__version__ = "0.2.0"
