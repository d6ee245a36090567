"""The drill: the same agents and hops against real servers, which are really stopped and killed."""
