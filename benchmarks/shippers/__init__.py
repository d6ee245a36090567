"""Runs real log shippers through outages on loopback, and compares the presets with what they lost."""
