"""The paper's question: ramps, boosts, the paper's own fit, and adaptation."""
