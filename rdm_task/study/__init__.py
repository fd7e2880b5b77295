"""Many people on several computers: who runs what, how far it has got, and the second copy."""
