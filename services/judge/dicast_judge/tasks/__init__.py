"""The kinds of task, one module each. contract.py says what a kind must do, and kinds.py chooses one for a job."""
