"""A topology at work: its hops, routes and faults as live parts on one SimPy clock."""
