"""Seals and receipts, for simulated and real agents."""
