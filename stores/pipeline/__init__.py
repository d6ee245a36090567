"""The way from an agent to a store: routes, hops and the faults that strike them."""
