"""A copy of `builtins`, with which this package keeps working whatever a program does to that module."""

import builtins

USUAL_BUILTINS = vars(builtins).copy()
