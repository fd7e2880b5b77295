"""Power: simulated studies of a design, put through the report's own tests."""

from analysis.planning.power.table import power_table

__all__ = ["power_table"]
