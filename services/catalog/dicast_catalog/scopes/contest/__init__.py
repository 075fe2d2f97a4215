"""A contest as a scope, and what it takes to read one. The package `contests` has everything that changes one."""
