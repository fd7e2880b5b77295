"""The dots: their motion, and pictures of it."""
