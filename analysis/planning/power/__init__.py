"""Power: simulated studies of a design, put through the report's own tests."""
