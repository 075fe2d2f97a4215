import functools
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal

import click

from dicast.api import as_json
from dicast.client import Client
from dicast.client.calling import new_request_id
from dicast.client.execution_requests import CaseFields
from dicast.client.inline import CheckerFields, read_for_execution
from dicast.errors import Invalid, TooMuch, quoted
from dicast.limits import MAX_EXECUTION_BYTES
from dicast.localfiles import read_small, read_source
from dicast.v1.execution_pb2 import Execution
from dicast.v1.program_pb2 import TokenRule
from dicast_cli import executions
from dicast_cli.calls import Reply, with_client
from dicast_cli.comparisons import chosen_comparison, token_options
from dicast_cli.options import SECONDS, language_option, memory_limit_option, milliseconds
from dicast_cli.terminal import say, say_json
from dicast_cli.verdicts import exit_status_of
from dicast_rules.executions import MAX_WALL_TIME_LIMIT_MS
from dicast_testfiles.text import clean_text

STANDARD_INPUT = "-"
BUSY_SECONDS = 120


@click.command(epilog="Example: dicast exec main.cpp util.h --input 1.in --expected 1.out --time-limit 2")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path), metavar="FILE...")
@language_option
@click.option("--input", "inputs", multiple=True, metavar="FILE", help="A case's input, or - for this command's own.")
@click.option("--expected", multiple=True, metavar="FILE", help="What it should print: one for each --input.")
@click.option("--arg", "arguments", multiple=True, metavar="TEXT", help="An argument for the program.")
@click.option("--compiler-arg", "compiler_arguments", multiple=True, metavar="TEXT", help="One for its compiler.")
@click.option(
    "--time-limit",
    "time_limit_ms",
    type=SECONDS,
    metavar="S",
    callback=functools.partial(milliseconds, longest_ms=MAX_WALL_TIME_LIMIT_MS),
    help="CPU seconds per case.",
)
@memory_limit_option
@click.option("--stop-at-failure", is_flag=True, help="Run no more cases after one fails.")
@click.option("--compare", type=click.Choice(["lines", "tokens"]), help="The next five imply tokens. [lines]")
@token_options
@click.option(
    "--checker",
    "checker_files",
    multiple=True,
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A program that judges each output. Repeat it for its headers.",
)
@click.option("--protocol", type=click.Choice(["testlib", "kattis"]), default="testlib", help="Its protocol. [testlib]")
@click.option("--fetch", multiple=True, metavar="NAME", help="A file that the program writes, to bring back.")
@click.option(
    "--fetch-to",
    type=click.Path(file_okay=False, path_type=Path),
    default="fetched",
    metavar="FOLDER",
    help="Where to save those. Of several cases, each gets a folder with its number. [fetched]",
)
@click.option("--binary", is_flag=True, help="Send the inputs byte for byte, and likewise print to a file or a pipe.")
@with_client
def exec(  # noqa: A001
    client: Client,
    reply: Reply,
    files: tuple[Path, ...],
    inputs: tuple[str, ...],
    expected: tuple[str, ...],
    arguments: tuple[str, ...],
    compare: str | None,
    token_rule: TokenRule,
    checker_files: tuple[Path, ...],
    protocol: Literal["testlib", "kattis"],
    fetch: tuple[str, ...],
    fetch_to: Path,
    binary: bool,
    **options: Any,
) -> int:
    """Run a program on the judge nodes, with no problem. For teachers, services and admins.

    The first FILE starts, and the others are put beside it. It runs once for each --input, or once on an empty input.
    The limits are 2 s and 256 MB unless given. As in tests, CRLF in an input becomes LF.
    """
    comparison = chosen_comparison(compare, token_rule)
    if comparison != "lines" and not expected:
        raise Invalid("There is nothing to compare with. Add --expected FILE.")
    cases = read_cases(inputs, expected, binary)
    for case in cases:
        case["arguments"] = arguments
        case["fetch_files"] = fetch
    checker = CheckerFields(files=read_program(checker_files), protocol=protocol) if checker_files else None
    execution = run_unless_interrupted(
        client, files=read_program(files), cases=cases, comparison=comparison, checker=checker, **options
    )
    is_judged = bool(expected or checker)
    if reply.as_lines:
        say_json(as_json(execution))
    elif binary or (len(cases) == 1 and not is_judged):
        executions.show_as_run(execution, binary)
    else:
        executions.show_report(execution, inputs, is_judged)
    executions.save_files(execution, fetch, fetch_to)
    return exit_status_of(execution.verdict)


def run_unless_interrupted(client: Client, **options: Any) -> Execution:
    """Ctrl-C can come before the execution's id does, so the execution is found again by a label."""
    labels = {"dicast-exec": new_request_id()}
    try:
        return run_when_there_is_room(client, labels=labels, **options)
    except KeyboardInterrupt:
        for execution in client.list_executions(labels):
            client.delete_execution(execution.id)
            say("\nThe execution was cancelled.", aside=True)
        raise click.Abort from None


def run_when_there_is_room(client: Client, **options: Any) -> Execution:
    """The client would wait out a refusal without a word, which looks like a slow program."""
    try:
        return client.execute(busy_timeout=0, **options)
    except TooMuch as refusal:
        if refusal.retry_after is None or refusal.retry_after >= BUSY_SECONDS:
            raise
        say(f"{refusal}\nTrying again for up to {BUSY_SECONDS} s. Ctrl-C gives up.", aside=True)
    return client.execute(busy_timeout=BUSY_SECONDS, **options)


def read_program(paths: Sequence[Path]) -> dict[str, bytes]:
    """Returns the files by name. One that lies below the first one's folder keeps its place there."""
    source = read_source(paths[0])
    files = {source.filename: source.content}
    folder = paths[0].parent.resolve()
    for path in paths[1:]:
        file = read_small(path, MAX_EXECUTION_BYTES, "an execution")
        name = file.filename
        if path.parent.resolve().is_relative_to(folder):
            name = str(path.parent.resolve().relative_to(folder) / name)
        if name in files:
            raise Invalid(f"Two of the files would be named {quoted(name)}. Rename one, or leave it out.")
        files[name] = file.content
    return files


def read_cases(inputs: Sequence[str], expected: Sequence[str], binary: bool) -> list[CaseFields]:
    if [*inputs, *expected].count(STANDARD_INPUT) > 1:
        raise Invalid("Standard input can be read only once, so give - only once.")
    if expected and len(expected) != max(len(inputs), 1):
        raise Invalid(f"Give one --expected for each --input, not {len(expected)} for {len(inputs)}.")
    cases = [CaseFields(stdin=read_test_file(path, binary)) for path in inputs] or [CaseFields()]
    for case, path in zip(cases, expected, strict=False):
        case["expected_output"] = read_test_file(path, binary)
    return cases


def read_test_file(path: str, binary: bool) -> bytes:
    if path == STANDARD_INPUT:
        subject = "Standard input"
        content = sys.stdin.buffer.read(MAX_EXECUTION_BYTES + 1)  # if there is more, the request is refused
    else:
        subject = quoted(path)
        content = read_for_execution(path)
    if binary:
        return content
    try:
        return clean_text(content, keep_line_endings=False)[0]
    except Invalid as fault:
        raise Invalid(f"{subject} {fault} To send its bytes as they are, add --binary.") from None
