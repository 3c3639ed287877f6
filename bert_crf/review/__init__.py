"""Suspect labels, and what to label next."""
