"""Answers that help to choose a topology: a check without a run, and a search for the cheapest design."""
