"""Long horizons with rare outages: draw the faults first, simulate only samples of what they do, and weight them."""
