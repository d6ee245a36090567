"""Where records go: a topology's stores, hops, routes and faults, and the backends that hold the bytes."""
