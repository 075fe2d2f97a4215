import functools
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from dicast.errors import Invalid, NotReady, quoted
from dicast.internal.v1.job_pb2 import Job, JobFile
from dicast.localfiles import read_source
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR, Program
from dicast.v1.submission_pb2 import RUN_KIND_UNSPECIFIED
from dicast.v1.version_pb2 import Version
from dicast_cli import local
from dicast_cli.grid import show_verification
from dicast_cli.options import WholeNumber, json_option, language_option, memory_limit_option, time_limit_option
from dicast_cli.terminal import complain, progress_bar, say
from dicast_cli.verdicts import Verdicts
from dicast_judge.cores import physical_cores
from dicast_judge.grading.grader import Grader, open_grader
from dicast_judge.running.languages import Entry, read_table
from dicast_judge.running.toolchains import Toolchain, language_of, located
from dicast_rules import verification
from dicast_rules.languages import check_allowed, choose_language, choose_solutions_language
from dicast_rules.manifests import with_program, with_role
from dicast_rules.tasks.kinds import KINDS_WITH_TESTS
from dicast_rules.versions.checks import check_fields
from dicast_rules.versions.running_checks import check_can_be_run
from dicast_rules.wording.words import seconds
from dicast_testfiles.packages.detecting import is_package


@click.command(epilog="Example: dicast judge tests.zip fast.cpp slow.py --time-limit 2")
@click.argument("tests", type=click.Path(path_type=Path))
@click.argument("solutions", nargs=-1, type=click.Path())
@click.option("--kind", type=click.Choice(KINDS_WITH_TESTS, case_sensitive=False), help="What a solution is. [program]")
@click.option("--any-order", is_flag=True, help="An output's lines may come in any order.")
@click.option("--ignore-prompts", is_flag=True, help="What Python's input() prints is not part of the output.")
@click.option("--input-file", default="", metavar="NAME", help="Solutions read this file, and not standard input.")
@click.option("--output-file", default="", metavar="NAME", help="Their output is what they write to this file.")
@time_limit_option
@memory_limit_option
@language_option
@click.option("--slots", type=WholeNumber(1, 1024), metavar="N", help="Tests at once. By default, one per core.")
@json_option
def judge(
    tests: Path,
    solutions: tuple[str, ...],
    kind: str | None,
    language: str,
    slots: int | None,
    as_lines: bool,
    **settings: Any,
) -> int:
    """Judge solutions on this machine, with no server.

    TESTS is a folder or a ZIP, whose files are paired as an import pairs them. The limits are 1 s and 256 MB unless
    given. Or it is a problem package, which has its own. With no solutions, the package is verified.
    """
    given = Version(**settings)
    check_fields(given, ["input_file", "output_file"])
    table = read_table()
    sources = [read_source(path) for path in solutions]
    known = [language_of(entry) for entry in table.values()]
    languages = [choose_language(known, language, each.filename).id for each in sources]
    in_package = is_package(tests)
    if not in_package and not solutions:
        raise Invalid(
            f"Name a solution to judge. {quoted(str(tests))} is not a problem package, which could be verified."
        )
    with tempfile.TemporaryFile(buffering=0) as file:
        spool = local.Spool(file)
        if in_package:
            task = local.task_in_package(tests, spool)
        else:
            task = local.Task(PROBLEM_KIND_PROGRAM, local.version_of_tests(tests, spool))
        if kind:
            task = task._replace(kind=KINDS_WITH_TESTS[kind])
        version = task.version
        version.MergeFrom(given)
        check_can_be_run(task.kind, version)
        for name in languages:
            choose_solutions_language(task.kind, known, name, "")
            check_allowed(version.languages, name)
        with open_grader(slots or physical_cores(), tests, toolchains_for(table, version, languages)) as grader:
            if version.time_rule.pending and not given.time_limit_ms:
                version.time_limit_ms = measured_limit(grader, spool, task, as_lines)
            if version.time_rule.pending:
                version.time_rule.pending = False
            if not solutions:
                judgings = run_own(grader, spool, task, verification.to_verify(version), as_lines)
                return show_verification(verification.verification_of(version, judgings), as_lines)
            jobs = (
                Job(language=name, files=[JobFile(content=each.content)])
                for name, each in zip(languages, sources, strict=True)
            )
            runs = local.Runs(grader, spool, task, ((RUN_KIND_UNSPECIFIED, job) for job in jobs))
            verdicts = Verdicts(solutions, as_lines)
            for path in solutions:
                with verdicts.progress(path, len(version.tests)) as advance:
                    judging = runs.next_judging(advance)
                verdicts.show(path, judging)
                if judging.failure and as_lines:
                    complain(judging.failure)
            return verdicts.exit_status


def toolchains_for(table: dict[str, Entry], version: Version, languages: list[str]) -> dict[str, Toolchain]:
    """Only those that may be used are looked for, which keeps the start quick."""
    wanted = {*languages, *(each.language for each in version.programs)} & table.keys()
    toolchains = {name: located(table[name]) for name in wanted}
    examiners = with_role(version.programs, PROGRAM_ROLE_CHECKER) + with_role(version.programs, PROGRAM_ROLE_INTERACTOR)
    for name in wanted.intersection([*languages, *(each.language for each in examiners)]):
        if toolchains[name].missing:
            raise NotReady(toolchains[name].how_to_install())
    return {name: each for name, each in toolchains.items() if not each.missing}


def measured_limit(grader: Grader, spool: local.Spool, task: local.Task, as_lines: bool) -> int:
    judgings = run_own(grader, spool, task, verification.to_time(task.version), as_lines)
    limit = verification.settled_limit(task.version, judgings)
    say(f"The package gives no time limit. Its solutions call for {seconds(limit)}.", aside=True)
    return limit


def run_own(
    grader: Grader, spool: local.Spool, task: local.Task, programs: Sequence[Program], as_lines: bool
) -> verification.Judgings:
    programs = [each for each in programs if each.language in grader.toolchains]
    stops = functools.partial(verification.stops_at_failure, task.version)
    jobs = (
        (verification.RUNS[each.role], with_program(Job(language=each.language, stop_at_failure=stops(each)), each))
        for each in programs
    )
    runs = local.Runs(grader, spool, task, jobs)
    judgings = {}
    for each in programs:
        with progress_bar(each.name, len(task.version.tests), as_lines) as advance:
            judgings[int(each.role), each.name] = runs.next_judging(advance)
    return judgings
