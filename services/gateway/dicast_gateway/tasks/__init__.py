"""The kinds of task, one module each. contract.py says what a kind decides, and kinds.py finds the one of a problem."""
