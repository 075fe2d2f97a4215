"""The checker, interactor, validators and solutions, and the graders that are built into solutions."""

import posixpath
import re
from collections import defaultdict
from xml.etree.ElementTree import Element

from dicast.errors import quoted
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED as ACCEPTED
from dicast.v1.judging_pb2 import VERDICT_MEMORY_LIMIT_EXCEEDED as MEMORY
from dicast.v1.judging_pb2 import VERDICT_OUTPUT_LIMIT_EXCEEDED as OUTPUT
from dicast.v1.judging_pb2 import VERDICT_RUNTIME_ERROR as CRASH
from dicast.v1.judging_pb2 import VERDICT_TIME_LIMIT_EXCEEDED as TIME
from dicast.v1.judging_pb2 import VERDICT_WRONG_ANSWER as WRONG
from dicast.v1.program_pb2 import (
    PROGRAM_ROLE_CHECKER,
    PROGRAM_ROLE_INTERACTOR,
    PROGRAM_ROLE_SOLUTION,
    PROGRAM_ROLE_VALIDATOR,
    PROTOCOL_TESTLIB,
    Expectation,
    Program,
)
from dicast_rules.drivers import CAN_HAVE_A_DRIVER, PYTHON
from dicast_rules.source_languages import CODES, is_source
from dicast_rules.versions.program_checks import MAX_PROGRAM_FILES
from dicast_testfiles.packages.findings import Refused, unsupported
from dicast_testfiles.packages.package import Package, one_line
from dicast_testfiles.packages.polygon.descriptor import XML, path_in
from dicast_testfiles.packages.sources import add_included, add_program, check_room, read_files, with_headers
from dicast_testfiles.packages.tree import name_of

TYPES = {  # the first that fits counts
    r"cpp\..*\+\+2\d": "cpp20",
    r"(cpp|h)\b": "cpp",
    r"c\b": "c",
    r"python\.pypy-?3": "pypy",
    r"python\.(3|\*)": "python",
    r"java(\d|\b)": "java",
    r"kotlin": "kotlin",
    r"go\b": "go",
    r"rust": "rust",
    r"(js|javascript|nodejs)\b": "javascript",
    r"pas(cal)?\b": "pascal",
    r"csharp": "csharp",
    r"ruby": "ruby",
}
TAGS = {
    "main": Expectation(permitted=[ACCEPTED]),
    "accepted": Expectation(permitted=[ACCEPTED]),
    "rejected": Expectation(required=[WRONG, TIME, MEMORY, OUTPUT, CRASH]),
    "wrong-answer": Expectation(permitted=[ACCEPTED, WRONG], required=[WRONG]),
    "presentation-error": Expectation(permitted=[ACCEPTED, WRONG], required=[WRONG]),
    "time-limit-exceeded": Expectation(permitted=[ACCEPTED, TIME], required=[TIME]),
    "memory-limit-exceeded": Expectation(permitted=[ACCEPTED, MEMORY], required=[MEMORY]),
    "runtime-error": Expectation(permitted=[ACCEPTED, CRASH], required=[CRASH]),
    "time-limit-exceeded-or-accepted": Expectation(permitted=[ACCEPTED, TIME]),
    "time-limit-exceeded-or-memory-limit-exceeded": Expectation(
        permitted=[ACCEPTED, TIME, MEMORY], required=[TIME, MEMORY]
    ),
}
MAX_LISTED = 1000


def read_assets(package: Package, problem: Element) -> None:
    resources = problem.findall("files/resources/file")
    if len(resources) > MAX_PROGRAM_FILES:
        raise unsupported(XML, f"more than {MAX_PROGRAM_FILES} resource files")
    shared = [path_in(each) for each in resources if not is_grader(each)]
    percent = problem.find("judging[@treat-points-from-checker-as-percent='true']") is not None
    full_marks = 100 if percent else 0
    for role, tag in ((PROGRAM_ROLE_CHECKER, "checker"), (PROGRAM_ROLE_INTERACTOR, "interactor")):
        with package.attempt():
            if (element := problem.find(f"assets/{tag}")) is not None:
                if element.get("type", "testlib") != "testlib":
                    raise unsupported(XML, f"a {tag} of the type {quoted(element.get('type', ''))}", "Use testlib.")
                program = Program(role=role, protocol=PROTOCOL_TESTLIB, full_marks=full_marks)
                add_asset(package, element, program, shared)
    if problem.find("assets/checker") is None and problem.find("assets/interactor") is None:
        package.errors.append(f'"{XML}" names no checker. Choose one in Polygon, and make the package again.')
    with package.attempt():
        add_graders(package, [each for each in resources if is_grader(each)])
    for element in problem.findall("assets//validator")[:MAX_LISTED]:
        with package.optional():
            add_asset(package, element, Program(role=PROGRAM_ROLE_VALIDATOR, protocol=PROTOCOL_TESTLIB), shared)
    solutions = problem.findall("assets/solutions/solution")[:MAX_LISTED]
    for element in sorted(solutions, key=lambda each: each.get("tag") != "main"):
        with package.optional():
            if (tag := element.get("tag", "")) not in TAGS:
                raise Refused(f"{quoted(path_in(source_of(element)))}: its tag {quoted(tag)} expects no verdict.")
            if element.find("extra-tags") is not None:
                package.leave_out(path_in(source_of(element)), "its tags for single groups are not checked")
            add_asset(package, element, Program(role=PROGRAM_ROLE_SOLUTION, expectation=TAGS[tag]), [])


def source_of(element: Element) -> Element:
    if (source := element.find("source")) is None:
        raise Refused(f'"{XML}" gives no source for a {element.tag}. Make the package again in Polygon.')
    return source


def language_of(kind: str) -> str:
    return next((language for pattern, language in TYPES.items() if re.match(pattern, kind[:100])), "")


def add_asset(package: Package, element: Element, program: Program, resources: list[str]) -> None:
    source = source_of(element)
    path = path_in(source)
    kind = source.get("type", "")
    check_room(package, path)
    if not (language := language_of(kind)):
        raise unsupported(path, f"the language {quoted(kind)}", "Translate it to C++ or Python 3.")
    files = read_files(package, path, [path])
    if CODES[language] in ("c", "cpp"):
        files = with_headers(package, path, files, "files")
    elif language == "java" and b"ru.ifmo.testlib" in files[name_of(path)]:
        raise unsupported(path, "testlib for Java", "Translate it to C++.")
    used = [each for each in resources if each in package.tree.files and uses(files[name_of(path)], language, each)]
    files |= read_files(package, path, [each for each in used if name_of(each) not in files])
    program.name = one_line(name_of(path), 255)
    program.language = language
    add_program(package, path, program, files)


def uses(source: bytes, language: str, resource: str) -> bool:
    """Returns whether the source names the resource, as a module or as data. C's sources come by #include."""
    name = name_of(resource).lower()
    if is_source(name, "cpp") or is_source(name, "c"):
        return False
    word = posixpath.splitext(name)[0] if is_source(name, CODES[language]) else name
    return word.encode() in source.lower()


def is_grader(resource: Element) -> bool:
    return any(asset.get("name", "").lower() == "solution" for asset in resource.findall("assets/asset"))


def add_graders(package: Package, resources: list[Element]) -> None:
    by_code = defaultdict(list)
    starting = set()
    for resource in resources:
        path = path_in(resource)
        codes = {CODES.get(language_of(kind.strip()), "") for kind in resource.get("for-types", "").split(";")}
        for code in sorted(codes - {""}):
            if resource.get("main") == "true":
                if code not in CAN_HAVE_A_DRIVER:
                    advice = "Only C, C++, Java and Python can."
                    raise unsupported(path, "a grader that starts in place of the solution", advice)
                starting.add(name_of(path))
            by_code[code].append(path)
        if codes == {""}:
            package.leave_out(path, "dicast does not have the language that it is for")
    for code, paths in by_code.items():
        files = read_files(package, paths[0], paths)
        if code == PYTHON:  # where only its name says that a file starts
            files = {"__main__.py" if name in starting else name: content for name, content in files.items()}
        add_included(package, paths[0], code, files)
