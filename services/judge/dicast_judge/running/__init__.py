"""Compiles and runs programs in their languages, in the sandbox. It knows nothing of jobs or kinds of task."""
