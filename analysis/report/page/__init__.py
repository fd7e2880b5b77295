"""From computed results to the HTML page."""
