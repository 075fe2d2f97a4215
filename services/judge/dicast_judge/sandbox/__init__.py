"""Runs untrusted programs. It knows argv, descriptors, mounts and limits, and nothing of problems.

Theory of operation. Isolation is expensive to set up and cheap to inherit, so it is set up once. A `Box` (box.py)
starts a small single-threaded process, the spawner (spawner.py), as PID 1 of new user, mount, pid, network, IPC, UTS
and cgroup namespaces. The spawner builds a minimal read-only root, gives up every capability and loads a seccomp
filter (confinement.py, syscalls.py). From then on a run is one `posix_spawn`, whose child inherits all of that.

For each run the host sends argv, limits and a sealed copy of the input. The spawner steps into a memory cgroup for
the moment of the spawn (cgroups.py), drains the output, watches time and, where there is no cgroup, memory (usage.py).
When the program ends it kills and reaps all that is left in the namespace and empties /tmp. It exits when the host's
socket closes, and the kernel then kills whatever it had started.

The spawner imports this package, so the package itself imports nothing.
"""
