"""What a box and its spawner say to each other. Each message is marshalled as a plain tuple.

These are not `typing.NamedTuple`s, because importing `typing` would make the spawner larger.
"""

from collections import namedtuple

# From the host, once, when it has mapped the spawner's ids.
Setup = namedtuple(
    "Setup",
    [
        "mounts",  # inside: outside
        "folder_bytes",
        "scratch_bytes",
        "for_compilers",
        "executes_scratch",  # whether a file in the scratch folder can be started
        "filters",  # seccomp programs, in the order to load them
        "warm",  # a WarmSetup, or None for a cold box
    ],
)
WarmSetup = namedtuple(
    "WarmSetup",
    [
        "argv",
        "environment",
        "preload",  # the names of modules
        "filters",  # those of the interpreter and its programs, while the setup's own are the spawner's
    ],
)

# From the host, for each run. The descriptors beside it are the program's streams, then the spawner's own, and then,
# if there is a memory group, the two that enter and leave it.
Request = namedtuple(
    "Request",
    [
        "argv",
        "environment",
        "working_folder",
        "scratch_program",  # the number of the loaded program whose files go into the scratch folder, or 0 for none
        "side",  # in an exchange, waiting.SOLUTION_SIDE or INTERACTOR_SIDE
        "stream_numbers",  # the number under which the program gets each of its streams
        "own_roles",  # what each of the spawner's own descriptors is: spawner.WATCHER or LEDGER
        "keep",  # the names of files to fetch from the scratch folder afterwards
        "keep_bytes",  # how much to fetch, of all of them together
        "stderr_ring_bytes",  # how much of the output file's start holds standard error, which wraps around there
        "cpu_seconds",
        "wall_seconds",
        "memory_bytes",
        "output_bytes",
    ],
)

# From the spawner, when every process of the run is gone.
Reply = namedtuple(
    "Reply",
    [
        "stop_reason",  # why the spawner stopped the program, or None if it ended by itself
        "wait_status",
        "cpu_seconds",
        "wall_seconds",
        "memory_bytes",
        "output_size",  # how much standard output there is in the output file, after the ring
        "stderr_size",  # how much has gone through the ring
        "read_disk",
        "kept",  # of each fetched file: its name, its start and size within the output file, and whether it was cut
        "is_clean",  # whether the box can be used again
    ],
)
