"""The output validator, and whether the package is scored."""

import re
from typing import NamedTuple

from dicast.errors import NotReady, quoted
from dicast.v1.files_pb2 import StoredFile
from dicast.v1.program_pb2 import PROGRAM_ROLE_CHECKER, PROGRAM_ROLE_INTERACTOR, PROTOCOL_TESTLIB, Program, TokenRule
from dicast.v1.test_pb2 import Test
from dicast.v1.version_pb2 import Version
from dicast_rules.manifests import with_role
from dicast_testfiles.packages import standalone
from dicast_testfiles.packages.exporting.adapting import Settings, adapted
from dicast_testfiles.packages.exporting.files import Files, Read, files_of

GIVES_POINTS = re.compile(rb"score\.txt|score_multiplier|\bquitp\b|\b_points\b|exit\(7\)")


class Judging(NamedTuple):
    files: Files
    """The output validator's files. The default validator has none."""
    scored: bool
    flags: list[str]
    takes_worth: bool = False
    takes_arguments: bool = False

    def flags_for(self, test: Test, worth: float) -> list[str]:
        flags = []
        if self.takes_worth:
            flags.append(repr(worth))
        flags += self.flags
        if self.takes_arguments:
            flags += test.checker_arguments
        return flags


def judging_of(version: Version, read: Read) -> Judging:
    checker = next(iter(with_role(version.programs, PROGRAM_ROLE_CHECKER)), None)
    interactor = next(iter(with_role(version.programs, PROGRAM_ROLE_INTERACTOR)), None)
    scored = bool(version.groups) or any(test.points != pass_fail_points(test) for test in version.tests)
    if not (first := interactor or checker):
        if version.HasField("tokens"):
            return Judging({}, scored, token_flags(version.tokens))
        return Judging({"lines.py": standalone.source("lines.py")}, scored, [])
    testlib = first.protocol == PROTOCOL_TESTLIB
    second = checker if interactor and testlib else None
    if interactor and testlib:
        check_joinable(version, interactor, second)
    last = second or first
    sources = b"\n".join(read(file.digest) for each in (first, last) for file in own_files(each))
    gives_points = bool(GIVES_POINTS.search(sources))
    scored = scored or (gives_points and (testlib or not version.stop_at_failure))
    flags = list(last.arguments)
    if testlib or (scored and gives_points):
        settings = Settings(
            testlib=testlib,
            interacts=bool(interactor),
            checks=bool(second) or not interactor,
            scored=scored,
            full_marks=last.full_marks or first.full_marks,
        )
        return Judging(adapted(first, settings, read, second), scored, flags, takes_worth=scored, takes_arguments=True)
    if not (files := files_of(first)):
        raise NotReady(f"Kattis tools cannot build {quoted(first.name)}. Give it a usual language and file names.")
    return Judging(files, scored, flags, takes_arguments=True)


def own_files(program: Program) -> list[StoredFile]:
    return [file for file in program.files if file.name != "testlib.h"]


def pass_fail_points(test: Test) -> int:
    """Returns the points that the test would have in a package without scores."""
    is_example = test.sample or (not test.points and test.label.startswith("sample/"))
    return 0 if is_example else 1


def check_joinable(version: Version, interactor: Program, checker: Program | None) -> None:
    has_other_comparison = checker.protocol != PROTOCOL_TESTLIB if checker else version.HasField("tokens")
    if interactor.arguments or has_other_comparison:
        raise NotReady(
            f"{quoted(interactor.name)} uses testlib's protocol. It can be exported only without arguments, "
            "and either alone or with a checker in that protocol."
        )


def token_flags(rule: TokenRule) -> list[str]:
    flags = []
    if not rule.ignore_case:
        flags.append("case_sensitive")
    if rule.exact_spaces:
        flags.append("space_change_sensitive")
    if rule.HasField("absolute_tolerance"):
        flags += ["float_absolute_tolerance", repr(rule.absolute_tolerance)]
    if rule.HasField("relative_tolerance"):
        flags += ["float_relative_tolerance", repr(rule.relative_tolerance)]
    return flags
