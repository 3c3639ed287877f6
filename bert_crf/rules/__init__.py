"""Dictionaries and patterns: where they match, and how their matches meet a model's entities."""
