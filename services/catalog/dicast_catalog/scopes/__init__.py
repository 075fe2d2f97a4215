"""Where a submission is made: in the library, or in a contest. `contract.py` says what a scope answers."""
