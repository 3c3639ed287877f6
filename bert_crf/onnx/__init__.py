"""Exporting a model, and running an export."""
