"""The ways to measure a scenario. Each hands its measurements to the one builder of results."""
