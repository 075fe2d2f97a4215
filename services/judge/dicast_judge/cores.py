import os
from pathlib import Path


def physical_cores() -> int:
    """Two slots on the threads of one core would slow each other down."""
    siblings = (
        Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") for cpu in os.sched_getaffinity(0)
    )
    return len({path.read_text() if path.exists() else path for path in siblings})
