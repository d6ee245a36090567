"""Real traces sent through a scenario's topologies."""
