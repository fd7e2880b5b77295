"""How simulated participants answer a trial."""
