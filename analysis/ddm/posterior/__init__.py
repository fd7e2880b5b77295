"""The multilevel posterior."""
