"""How many programs this machine can run at once without one slowing another."""

import os
from pathlib import Path

from dicast_judge.sandbox.cgroups import inherited_cpu_limits


def physical_cores() -> int:
    """Counts the cores that this process may use. Two slots on the threads of one core would slow each other down."""
    siblings = (
        Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list") for cpu in os.sched_getaffinity(0)
    )
    cores = len({path.read_text() if path.exists() else path for path in siblings})
    return max(1, int(min([cores, *inherited_cpu_limits()])))
