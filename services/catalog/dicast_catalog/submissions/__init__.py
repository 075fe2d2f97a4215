"""Submissions, and their way to the judge nodes and back."""
