"""What submissions and runs share: a solution, its jobs, and the result that they add up to."""
