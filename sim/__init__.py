"""Scenarios, the jobs that run them, and the scoring of verdicts against the truth."""
