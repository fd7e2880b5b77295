"""Simulated participants: who they are, how they answer, and the studies made of them."""
