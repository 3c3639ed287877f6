"""Measurements behind the figures in docs/. Run each from the repository's root."""
