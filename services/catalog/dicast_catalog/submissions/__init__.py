"""Submissions and runs: taking them in, storing their results, and showing them."""
