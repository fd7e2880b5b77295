"""Taking simulated participants through a design."""
