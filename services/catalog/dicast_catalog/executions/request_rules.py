"""What a request to execute may hold, and the defaults of what it leaves out."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from dicast import limits
from dicast.errors import Forbidden, Invalid, NotReady, quoted
from dicast.limits import MAX_EXECUTION_BYTES, too_large
from dicast.v1.execution_pb2 import CALLBACK_FORMAT_JUDGE0, Case, Checker, ExecuteRequest, InlineFile
from dicast.v1.language_pb2 import Language
from dicast.v1.problem_pb2 import PROBLEM_KIND_PROGRAM
from dicast.v1.program_pb2 import PROTOCOL_TESTLIB, Protocol
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.destinations import Networks, check_url
from dicast_rules.executions import (
    DEFAULT_TIME_LIMIT_MS,
    MAX_ARGUMENTS,
    MAX_ARGUMENTS_BYTES,
    MAX_CASES,
    MAX_FETCH_FILES,
    MAX_FILE_NAME_BYTES,
    MAX_FILE_NAME_PARTS,
    MAX_FILES,
    MAX_OUTPUT_LIMIT_KB,
    MAX_WALL_TIME_LIMIT_MS,
    default_wall_time_limit_ms,
)
from dicast_rules.languages import choose_solutions_language
from dicast_rules.text_fields import CONTROL_CHARACTER
from dicast_rules.versions.checks import check_token_rule
from dicast_rules.versions.program_checks import is_plain_file_name

MAX_LISTED = 20_000
"""How many files, names of files to fetch and arguments all the cases have together."""
MAX_LABELS = 32
LABEL_KEY = re.compile(r"[A-Za-z0-9_./-]{1,64}")
LONGEST_LABEL = 1024
FILE_KEY = re.compile(r"[A-Za-z0-9_.-]{1,100}")
DEFAULT_KEEP_SECONDS = 3600
MAX_KEEP_SECONDS = 7 * 24 * 3600


class PlacedFile(NamedTuple):
    """A file of a request, and the field that it is in."""

    file: InlineFile
    field: str


class FolderNames(NamedTuple):
    """The names that are taken in a working folder."""

    files: frozenset[str]
    folders: frozenset[str]


def check_may_execute(caller: Caller) -> None:
    if caller.role == ROLE_STUDENT and not caller.external:
        raise Forbidden("Only teachers, services and admins can run code without a problem.")


def fingerprint(request: ExecuteRequest) -> bytes:
    """Returns what tells a repeat from another request with the same request id. Whether it waits does not count."""
    copy = ExecuteRequest()
    copy.CopyFrom(request)
    copy.ClearField("no_wait")
    return hashlib.sha256(copy.SerializeToString(deterministic=True)).digest()


def check_and_fill(request: ExecuteRequest) -> None:
    """Refuses a request that is past a limit, and fills in the defaults that do not depend on the nodes."""
    check_size(request.ByteSize())
    if not request.source and not request.files:
        raise Invalid("There is nothing to run. Send the program's text as `source`, or its `files`.", "source")
    fill_limits(request)
    request.keep_seconds = checked_keep_seconds(request.keep_seconds)
    check_labels(request.labels)
    check_arguments(request.compiler_arguments, "compiler_arguments")
    check_token_rule(request.tokens)
    if request.HasField("checker"):
        if request.HasField("tokens"):
            raise Invalid("Outputs are judged by `tokens` or by a `checker`, not both. Leave one out.", "checker")
        check_and_fill_checker(request.checker)
    if not request.cases:
        request.cases.add()
    check_files(request.files, "files")
    check_cases(request.cases, [file.name for file in request.files])


def check_callback(request: ExecuteRequest, allowed: Networks) -> None:
    if not request.HasField("callback"):
        return
    check_url(request.callback.url, allowed, "callback.url")
    if request.callback.format != CALLBACK_FORMAT_JUDGE0:
        message = "A callback's format is CALLBACK_FORMAT_JUDGE0. For signed messages, create a webhook instead."
        raise Invalid(message, "callback.format")
    if len(request.cases) > 1:
        raise Invalid("Judge0's callback tells of one case. For several, create a webhook instead.", "callback")


def check_size(size: int, subject: str = "The request", field: str = "") -> None:
    if size > MAX_EXECUTION_BYTES:
        cause = too_large(subject, size, MAX_EXECUTION_BYTES, "an execution")
        raise Invalid(f"{cause} Send fewer cases at a time, or smaller files.", field)


def fill_limits(request: ExecuteRequest) -> None:
    request.time_limit_ms = request.time_limit_ms or DEFAULT_TIME_LIMIT_MS
    check_range(request.time_limit_ms, limits.MIN_TIME_LIMIT_MS, MAX_WALL_TIME_LIMIT_MS, "time_limit_ms")
    usual_wall_ms = min(default_wall_time_limit_ms(request.time_limit_ms), MAX_WALL_TIME_LIMIT_MS)
    request.wall_time_limit_ms = request.wall_time_limit_ms or usual_wall_ms
    check_range(request.wall_time_limit_ms, limits.MIN_TIME_LIMIT_MS, MAX_WALL_TIME_LIMIT_MS, "wall_time_limit_ms")
    request.memory_limit_mb = request.memory_limit_mb or limits.DEFAULT_MEMORY_LIMIT_MB
    limits.check_memory_limit(request.memory_limit_mb)
    request.output_limit_kb = request.output_limit_kb or MAX_OUTPUT_LIMIT_KB
    check_range(request.output_limit_kb, 1, MAX_OUTPUT_LIMIT_KB, "output_limit_kb")


def checked_keep_seconds(seconds: int) -> int:
    seconds = seconds or DEFAULT_KEEP_SECONDS
    check_range(seconds, 1, MAX_KEEP_SECONDS, "keep_seconds")
    return seconds


def check_range(value: int, lowest: int, highest: int, field: str) -> None:
    if not lowest <= value <= highest:
        raise Invalid(f"`{field}` must be from {lowest:,} to {highest:,}, not {value:,}.", field)


def check_count(count: int, limit: int, what: str, field: str) -> None:
    if count > limit:
        raise Invalid(f"There are {count:,} {what}, and the limit is {limit:,}.", field)


def check_labels(labels: Mapping[str, str]) -> None:
    check_count(len(labels), MAX_LABELS, "labels", "labels")
    for key, value in labels.items():
        if not LABEL_KEY.fullmatch(key):
            raise Invalid(f"A label's key is 1 to 64 letters, digits and _ . / -, unlike {quoted(key)}.", "labels")
        if len(value) > LONGEST_LABEL or CONTROL_CHARACTER.search(value):
            raise Invalid(f"The label {quoted(key)} must be one line of up to {LONGEST_LABEL:,} characters.", "labels")


def check_arguments(arguments: Sequence[str], field: str) -> None:
    check_count(len(arguments), MAX_ARGUMENTS, "arguments", field)
    joined = "".join(arguments).encode()
    if len(joined) > MAX_ARGUMENTS_BYTES:
        raise Invalid(too_large("The list of arguments", len(joined), MAX_ARGUMENTS_BYTES, "one command"), field)
    if b"\0" in joined:
        raise Invalid("An argument has a NUL character, which no program can be given.", field)


def check_and_fill_checker(checker: Checker) -> None:
    if not checker.files:
        raise Invalid("A checker needs a file.", "checker.files")
    check_files(checker.files, "checker.files")
    check_arguments(checker.arguments, "checker.arguments")
    checker.protocol = checker.protocol or PROTOCOL_TESTLIB
    if checker.protocol not in Protocol.values():
        raise Invalid("A checker's protocol is testlib's or Kattis's.", "checker.protocol")


def check_cases(cases: Sequence[Case], solution_names: Sequence[str]) -> None:
    check_count(len(cases), MAX_CASES, "cases", "cases")
    listed = sum(len(case.files) + len(case.fetch_files) + len(case.arguments) for case in cases)
    check_count(listed, MAX_LISTED, "files and arguments in all the cases", "cases")
    if not listed:
        return
    solution = names_in_folder(solution_names)
    for index, case in enumerate(cases):
        check_arguments(case.arguments, f"cases[{index}].arguments")
        check_fetched_names(case.fetch_files, f"cases[{index}].fetch_files")
        if case.files:
            check_files(case.files, f"cases[{index}].files", beside=solution)


def check_fetched_names(names: Sequence[str], field: str) -> None:
    check_count(len(names), MAX_FETCH_FILES, "files to fetch", field)
    for name in names:
        check_path(name, field)
    check_distinct(names, field)


def check_files(files: Sequence[InlineFile], field: str, beside: FolderNames | None = None) -> None:
    """Refuses files that cannot be in one folder. One may take the place of a file that they are `beside`."""
    check_count(len(files), MAX_FILES, "files", field)
    for file in files:
        check_path(file.name, field)
        if file.HasField("key"):
            check_key(file.key, field)
    names = [file.name for file in files]
    check_distinct(names, field)
    own = names_in_folder(names)
    others = beside or own
    if both := (own.files | others.files) & (own.folders | others.folders):
        raise Invalid(f"{quoted(min(both))} is the name of both a file and a folder. Rename one.", field)


def check_distinct(names: Sequence[str], field: str) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise Invalid(f"{quoted(name)} is in the list {count} times. Name each file once.", field)


def names_in_folder(paths: Sequence[str]) -> FolderNames:
    return FolderNames(frozenset(paths), frozenset(folder for path in paths for folder in folders_of(path)))


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def check_path(path: str, field: str) -> None:
    if len(path.encode()) > MAX_FILE_NAME_BYTES or path.count("/") >= MAX_FILE_NAME_PARTS:
        rule = f"up to {MAX_FILE_NAME_BYTES} bytes and {MAX_FILE_NAME_PARTS} parts"
        raise Invalid(f"A file's name has {rule}, unlike {quoted(path)}.", field)
    if not all(map(is_plain_file_name, path.split("/"))):
        rule = "whose parts are not empty, . or .., and have no backslash or control character"
        raise Invalid(f"{quoted(path)} cannot be a file's name. Use one like data/1.txt, {rule}.", field)


def check_key(key: str, field: str) -> None:
    if not FILE_KEY.fullmatch(key):
        raise Invalid(f"A file's key is 1 to 100 letters, digits and - _ ., unlike {quoted(key)}.", field)


def files_by_key(request: ExecuteRequest) -> list[PlacedFile]:
    """Returns the files that name their bytes by key."""
    lists = {"files": request.files, "checker.files": request.checker.files}
    lists |= {f"cases[{index}].files": case.files for index, case in enumerate(request.cases) if case.files}
    return [PlacedFile(file, field) for field, files in lists.items() for file in files if file.HasField("key")]


def choose_languages(request: ExecuteRequest, offered: Sequence[Language]) -> None:
    """Fills in the languages of the solution and its checker, and refuses what no node can run."""
    if offered and request.source and not request.language:
        choices = ", ".join(each.id for each in offered)
        raise Invalid(f"Say which language the source is in: one of {choices}.", "language")
    language = choose_solutions_language(
        PROBLEM_KIND_PROGRAM, offered, request.language, request.files[0].name if request.files else ""
    )
    request.language = language.id
    if request.memory_limit_mb > language.max_memory_limit_mb:
        raise NotReady(
            f"No judge node can give {language.name} more than {language.max_memory_limit_mb} MB. Lower the limit, or "
            "ask the admin for a larger node.",
            "memory_limit_mb",
        )
    if request.compiler_arguments and not language.takes_compiler_arguments:
        raise Invalid(f"{language.name} takes no arguments for a compiler. Leave them out.", "compiler_arguments")
    if request.HasField("checker"):
        checker = request.checker
        try:
            checker.language = choose_solutions_language(
                PROBLEM_KIND_PROGRAM, offered, checker.language, checker.files[0].name
            ).id
        except Invalid as error:
            raise Invalid(str(error), "checker.language") from None
