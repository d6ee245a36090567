"""Where records go: backends that hold bytes, and the pipeline of routes, hops and faults before them."""
