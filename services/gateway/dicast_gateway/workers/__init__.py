"""Processes that turn users' texts into HTML, within bounds on CPU time, memory and output."""
