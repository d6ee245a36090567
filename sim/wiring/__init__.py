"""What a topology's settings alone say about its queues and its weak points, without a run."""
