"""What on this machine makes a program's CPU time vary from run to run, with the fix for each."""

import os
from pathlib import Path

from dicast_judge.cores import physical_cores

HUGE_PAGES = "kernel/mm/transparent_hugepage/enabled"


def sources_of_noise(system: Path = Path("/sys")) -> list[str]:
    def values(pattern: str) -> set[str]:
        return {path.read_text().strip() for path in system.glob(pattern)}

    cpu = "devices/system/cpu"
    found = []
    if values(f"{cpu}/cpu[0-9]*/cpufreq/scaling_governor") - {"performance"}:
        found.append(
            "The processor changes speed with its load. Fix it with: sudo cpupower frequency-set -g performance"
        )
    for switch, boosting, off in (("intel_pstate/no_turbo", "0", "1"), ("cpufreq/boost", "1", "0")):
        if boosting in values(f"{cpu}/{switch}"):
            fix = f"echo {off} | sudo tee /sys/{cpu}/{switch}"
            found.append(f"Turbo makes a core faster while others are idle. Stop that with: {fix}")
    if "1" in values(f"{cpu}/smt/active"):
        fix = f"echo off | sudo tee /sys/{cpu}/smt/control"
        found.append(f"Two threads share each core, so other work slows a solution down. Stop that with: {fix}")
    if any("[always]" in each for each in values(HUGE_PAGES)):
        fix = f"echo madvise | sudo tee /sys/{HUGE_PAGES}"
        found.append(f"Huge pages, given when there happen to be some, change time and memory. Stop that with: {fix}")
    return found


def other_work() -> list[str]:
    load = os.getloadavg()[0]
    if load > physical_cores() / 2:
        return [f"The machine is busy, with a load of {load:.1f}. Stop other work while it judges."]
    return []
