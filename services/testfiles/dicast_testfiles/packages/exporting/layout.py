"""The files of a package that Kattis tools read."""

import contextlib
import math
import uuid
from collections.abc import Sequence
from typing import Any

from dicast.errors import NotReady
from dicast.internal.v1.testfiles_pb2 import SolutionOutcome
from dicast.limits import KB, MAX_SOURCE_BYTES, MB
from dicast.v1.program_pb2 import (
    PROGRAM_ROLE_INTERACTOR,
    PROGRAM_ROLE_VALIDATOR,
    PROTOCOL_TESTLIB,
    Program,
)
from dicast.v1.version_pb2 import Version
from dicast_rules.source_languages import CODES
from dicast_rules.versions.program_checks import JUDGES
from dicast_testfiles.packages.exporting.adapting import Settings, adapted
from dicast_testfiles.packages.exporting.data import DataWriter
from dicast_testfiles.packages.exporting.files import (
    Files,
    Read,
    as_yaml,
    files_of,
    free_path,
    legal_name,
    place_program,
)
from dicast_testfiles.packages.exporting.included import add_included
from dicast_testfiles.packages.exporting.judging import judging_of
from dicast_testfiles.packages.exporting.solutions import add_solutions
from dicast_testfiles.packages.exporting.statement import statement_for_kattis
from dicast_testfiles.packages.tree import name_of

STATEMENT = "statement/problem.en.md"
ANY_INPUT = b'"""This problem has no input validator, and the format needs one."""\n\nraise SystemExit(42)\n'


def layout_of(slug: str, version: Version, read: Read, outcomes: Sequence[SolutionOutcome]) -> Files:
    judging = judging_of(version, read)
    layout: Files = {"problem.yaml": as_yaml(metadata_of(slug, version, judging.scored))}
    add_statement(layout, version)
    if judging.files:
        place_program(layout, "output_validator", "validator", judging.files)
    add_validators(layout, version, read)
    add_included(layout, version, read)
    writer = DataWriter(version, judging)
    data = writer.top_folder()
    add_solutions(layout, version, data, outcomes, read)
    return layout | writer.files(data)


def add_statement(layout: Files, version: Version) -> None:
    layout[STATEMENT] = b""
    names = {}
    for image in version.images:
        path = free_path("statement", legal_name(image.name), layout)
        layout[path] = image.digest
        names[image.name] = name_of(path)
    layout[STATEMENT] = statement_for_kattis(version.statement, names).encode()
    for file in version.attachments:
        layout[free_path("attachments", legal_name(file.name), layout)] = file.digest


def programs_of(version: Version, *roles: int) -> list[Program]:
    return [program for program in version.programs if program.role in roles]


def metadata_of(slug: str, version: Version, scored: bool) -> dict[str, Any]:
    kinds = ["scoring" if scored else "pass-fail"]
    if programs_of(version, PROGRAM_ROLE_INTERACTOR):
        kinds.append("interactive")
    if version.max_passes > 1:
        kinds.append("multi-pass")
    metadata = {
        "problem_format_version": "2023-07-draft",
        "type": kinds if len(kinds) > 1 else kinds[0],
        "name": version.title,
        "uuid": str(uuid.uuid5(uuid.NAMESPACE_URL, f"dicast:{slug}:{version.title}")),
        "source": version.credit,
        "limits": limits_of(version),
        "languages": list(dict.fromkeys(CODES[each] for each in version.languages if each in CODES)),
    }
    return {key: value for key, value in metadata.items() if value}


def limits_of(version: Version) -> dict[str, Any]:
    """Returns the limits. The format has one time and one memory limit, so each is the largest of any test."""
    rule = version.time_rule
    tests = version.tests
    judges = programs_of(version, *JUDGES)
    milliseconds = max(test.time_limit_ms or version.time_limit_ms for test in tests)
    resolution = rule.resolution_ms or 100
    limits = {
        "time_limit": 0 if rule.pending else milliseconds / 1000,
        "time_resolution": (resolution if rule.pending else math.gcd(milliseconds, 1000)) / 1000,
        "time_multipliers": {
            "ac_to_time_limit": max(rule.accepted_factor or 2, 1),
            "time_limit_to_tle": max(rule.too_slow_factor or 1.5, 1),
        },
        "memory": max(test.memory_limit_mb or version.memory_limit_mb for test in tests),
        "output": version.output_limit_mb or max(16, *(math.ceil(2 * test.output.size / MB) for test in tests)),
        "code": MAX_SOURCE_BYTES // KB,
        "validation_time": math.ceil(max((each.time_limit_ms for each in judges), default=0) / 1000),
        "validation_passes": version.max_passes if version.max_passes > 1 else 0,
        "validation_memory": max((each.memory_limit_mb for each in judges), default=0),
    }
    return {key: value for key, value in limits.items() if value}


def add_validators(layout: Files, version: Version, read: Read) -> None:
    """Adds the input validators, except those with arguments of their own: problemtools gives all the same."""
    named = {each.validator for test in version.tests for each in test.validator_arguments}
    for program in programs_of(version, PROGRAM_ROLE_VALIDATOR):
        with contextlib.suppress(NotReady):
            testlib = program.protocol == PROTOCOL_TESTLIB
            files = adapted(program, Settings(validates=True), read) if testlib else files_of(program)
            if files and not program.arguments and program.name not in named:
                place_program(layout, "input_validators", program.name, files)
    if not any(path.startswith("input_validators/") for path in layout):
        layout["input_validators/any_input.py"] = ANY_INPUT
