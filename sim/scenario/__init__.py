"""A scenario file: its settings, its parameters and its schema."""
