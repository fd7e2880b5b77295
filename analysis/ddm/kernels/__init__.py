"""The compiled loops: densities, the likelihood and exact draws."""
