"""Executions: programs that are run for a caller, with no problem."""
