"""Scores, error analysis and calibration."""
