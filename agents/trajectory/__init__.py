"""Agents that work in sealed steps, so that an episode has a trajectory to label."""
