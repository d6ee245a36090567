"""The `topologies:` part of a scenario."""
