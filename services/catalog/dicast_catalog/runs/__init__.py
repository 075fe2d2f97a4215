"""Runs: whatever a node does that is not graded and kept."""
