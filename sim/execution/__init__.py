"""Running cells: jobs, workers and the run folder."""
