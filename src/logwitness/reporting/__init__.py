"""Results and audits, rendered for people."""
