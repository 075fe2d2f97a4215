"""Runs untrusted programs. It knows argv, descriptors, mounts and limits, and nothing of problems.

docs/sandbox.md has the theory of operation. A `Box` (box.py) is the host's side, and starts a spawner (spawner.py),
which confines itself (confinement.py, syscalls.py). messages.py has what the two say to each other, and launches.py
what a box is given and returns. Memory is limited by cgroups.py, or else sampled by usage.py. A program is
started anew (starting.py), or forked from a warm interpreter (warm.py).

The spawner imports this package, so the package itself imports nothing.
"""
