"""Tells other systems of results and executions, by HTTP."""
