"""A range that holds the unjudgeable share of a run, worked out from the settings alone."""
