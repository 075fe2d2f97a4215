import platform

import click

from dicast.api import as_json
from dicast.errors import NotReady
from dicast.settings import cache_folder
from dicast_cli.options import json_option
from dicast_cli.tasks.kinds import TASK_KINDS
from dicast_cli.terminal import say, say_json, styled
from dicast_judge.cores import physical_cores
from dicast_judge.grading.grader import open_grader
from dicast_judge.noise import other_work, sources_of_noise
from dicast_judge.running.toolchains import find_toolchains
from dicast_judge.sandbox.cgroups import SAMPLING
from dicast_rules.wording.words import counted

ISOLATION = "Programs run in their own user, mount, pid, network, IPC and UTS namespaces, under a seccomp allow-list."
FOR_A_CGROUP = "For a cgroup, run as root, or in a systemd login session on cgroup v2 and Linux 5.19 or later."


@click.command(epilog="Example: dicast doctor")
@json_option
def doctor(as_lines: bool) -> int:
    """Check that this machine can judge: isolation, languages, and what makes timing noisy.

    Each is tried by using it. The exit status is 1 if nothing can be judged.
    """
    noise = sources_of_noise() + other_work()  # before the self-tests add to the load
    try:
        with open_grader(1, cache_folder() / "blobs", find_toolchains()) as grader:
            languages, off = grader.warm_up()
            kinds, kinds_off = grader.warm_up_kinds()
            cgroup = grader.cgroups.version if grader.cgroups else 0
            errors = []
    except NotReady as refusal:
        languages = []
        off = []
        kinds = []
        kinds_off = {}
        cgroup = 0
        errors = [str(refusal)]
    readers = {each.kind: each.reader for each in kinds}
    sections = {task.problem_kind: task.doctor_section for task in TASK_KINDS if task.doctor_section}
    if as_lines:
        found = {"isolated": not errors, "errors": errors, "cgroup_version": cgroup, "slots": physical_cores()}
        for kind, place in sections.items():
            found[place.json_key] = kind in readers
        found["languages"] = [as_json(each) for each in languages]
        found["languages_off"] = off + list(kinds_off.values())
        found["noise"] = noise
        say_json(found)
    elif errors:
        section("Sandbox", [], errors, "red")
    else:
        if cgroup:
            section("Sandbox", [ISOLATION, f"Memory is limited by cgroup v{cgroup}."], [])
        else:
            section("Sandbox", [ISOLATION], [f"{SAMPLING} {FOR_A_CGROUP}"])
        section(
            "Languages", [f"{each.name} ({each.id}) passes its self-test: {each.version}" for each in languages], off
        )
        for kind, place in sections.items():
            if kind in readers:
                section(place.title, [f"The reader passes its self-test: {readers[kind].version}"], [])
            else:
                section(place.title, [], [kinds_off[kind]])
        section(
            "Timing", [f"Linux {platform.release()}, with {counted(physical_cores(), 'slot')}: one per core."], noise
        )
    return 0 if languages else 1


def section(title: str, good: list[str], bad: list[str], colour: str = "yellow") -> None:
    say(styled(title, bold=True))
    for line in good:
        say(" ", styled("✓", "green"), line)
    for line in bad:
        say(" ", styled("!", colour), line)
