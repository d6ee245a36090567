"""What every engine gives back: metrics, their intervals, rows, outcomes and requirements."""
