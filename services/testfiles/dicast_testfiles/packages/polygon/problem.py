"""Reads a whole Polygon package."""

import re
from xml.etree.ElementTree import Element

from dicast.limits import MAX_PROGRAM_BYTES, MB
from dicast.v1.program_pb2 import TimeRule
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.package import Package
from dicast_testfiles.packages.polygon.assets import read_assets
from dicast_testfiles.packages.polygon.descriptor import XML, number, path_in, read_descriptor
from dicast_testfiles.packages.polygon.statement import read_statement
from dicast_testfiles.packages.polygon.testset import Testset
from dicast_testfiles.packages.rules import set_limits

UNUSED = {
    "tutorials/tutorial": "dicast has no place for a tutorial",
    "files/attachments/file": "Polygon's attachments are not meant for students",
    "materials/material": "dicast cannot tell when it may be published",
}
ASKS_FOR_GROUP = re.compile(rb"checker\s*\.\s*(group|testset)\s*\(")


def read_polygon(package: Package) -> None:
    package.format = "Polygon"
    problem = read_descriptor(package)
    interactive = problem.find("assets/interactor") is not None
    with package.attempt():
        check_kind(problem)
    package.version.input_file = named_file(problem, "input-file", "stdin")
    package.version.output_file = named_file(problem, "output-file", "stdout")
    element = main_testset(package, problem)
    with package.attempt():
        milliseconds = number(element.findtext("time-limit"), "time-limit")
        memory = number(element.findtext("memory-limit"), "memory-limit")
        set_limits(package.version, XML, milliseconds, memory / MB)
    package.version.time_rule.CopyFrom(TimeRule(accepted_factor=1, too_slow_factor=1))  # Polygon asks for no margins
    testset = Testset(package, element)
    with package.attempt():
        testset.check_full(interactive)
    with package.attempt():
        testset.read_scoring()
    read_assets(package, problem)
    with package.attempt():
        tell_checker_of_groups(package, problem, testset, interactive)
    if not package.errors:
        testset.read_files()
    if not package.errors:
        read_statement(package, problem, testset, interactive)
    list_unused(package, problem)


def tell_checker_of_groups(package: Package, problem: Element, testset: Testset, interactive: bool) -> None:
    """Passes each test's group to a checker, but only if it asks: older copies of testlib refuse the arguments."""
    source = problem.find("assets/checker/source")
    if package.errors or source is None:
        return
    if not ASKS_FOR_GROUP.search(package.tree.read(path_in(source), MAX_PROGRAM_BYTES)):
        return
    if interactive:
        raise unsupported(XML, "a checker that asks for the group of an interactive test")
    for test in testset.tests:
        if test.validator_arguments:
            test.checker_arguments.extend(test.validator_arguments[0].arguments)
        else:
            test.checker_arguments.extend(["--testset", "tests"])


def check_kind(problem: Element) -> None:
    for judging in problem.findall("judging"):
        if judging.get("run-count", "1") != "1" or len(problem.findall("assets/interactor/runs/run")) > 1:
            raise unsupported(XML, "Polygon's multi-pass problems, which run a solution more than once")
    if any(each.get("value") == "output-only" for each in problem.findall("tags/tag")):
        raise unsupported(XML, "answer-only (output-only) problems")
    if problem.find("assets/scorer") is not None:
        raise unsupported(XML, "a scorer, which works out the total", "Use groups and points.")


def named_file(problem: Element, key: str, stream: str) -> str:
    """Returns the name of the file that solutions use in place of the stream, or "" if there is none."""
    judging = problem.find("judging")
    name = "" if judging is None else judging.get(key, "")
    return "" if name == stream else name


def main_testset(package: Package, problem: Element) -> Element:
    testsets = sorted(problem.findall("judging/testset"), key=lambda each: each.get("name") != "tests")
    if not testsets:
        raise Refused(f'"{XML}" has no testset. Download the full package from Polygon again.')
    package.leave_out((each.get("name", "") for each in testsets[1:]), "solutions are judged on one testset")
    return testsets[0]


def list_unused(package: Package, problem: Element) -> None:
    for where, reason in UNUSED.items():
        package.leave_out(map(path_in, problem.findall(where)), reason)
    used = {file.name for program in package.version.programs for file in program.files}
    sources = map(path_in, problem.findall("files/executables/executable/source"))
    package.leave_out((path for path in sources if path.rpartition("/")[2] not in used), "dicast runs no generators")
    for where in ("assets/checker/testset/tests/test", "assets//validator/testset/tests/test", "stresses/list/stress"):
        if problem.find(where) is not None:
            package.left_out.append("The tests of the checker and validators, and stresses: dicast does not run them.")
