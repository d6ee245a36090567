"""Policies: which steps an agent must take or must not, and what a trace shows of that."""
