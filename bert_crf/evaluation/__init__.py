"""Scores, error analysis, ranking for review, and HTML reports."""
