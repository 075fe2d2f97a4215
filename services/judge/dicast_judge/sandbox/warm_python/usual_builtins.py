"""A copy of `builtins`, with which this package keeps working whatever a program does to that module."""

import builtins

# The script's own `exit` refers to the program's globals, which a copy could keep from being finalised.
USUAL_BUILTINS = {name: value for name, value in vars(builtins).items() if name not in ("exit", "quit")}
