"""Tagging over HTTP, and a page for trying it."""
