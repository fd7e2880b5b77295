"""Does the threshold adapt? A test that uses only the variation that the schedule causes."""
