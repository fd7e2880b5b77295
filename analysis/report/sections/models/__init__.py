"""Sections on the diffusion models."""
