"""What participants did, with no model: summaries, and tests across participants."""
