"""Shows an execution, and saves the files that it brought back."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from dicast.errors import quoted
from dicast.limits import KB, size_in_words
from dicast.localfiles import created
from dicast.v1.execution_pb2 import CaseResult, Execution
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_JUDGE_ERROR
from dicast_cli.terminal import complain, safe, say, say_block
from dicast_cli.verdicts import in_words
from dicast_rules.wording.words import counted


def show_as_run(execution: Execution, binary: bool) -> None:
    """Standard output gets only what the program printed there, as if it had run here."""
    show_compiling(execution, aside=True)
    for result in execution.results:
        print_output(result, binary)
        if result.stderr:
            say(result.stderr.removesuffix("\n"), aside=True)
        show_verdict(result, aside=True)


def print_output(result: CaseResult, binary: bool) -> None:
    exact = result.stdout_data or result.stdout.encode()
    if sys.stdout.isatty():
        if result.stdout:
            say(result.stdout.removesuffix("\n"))
    elif binary:
        click.echo(exact, nl=False)
    else:
        text = safe(result.stdout).encode()
        click.echo(text, nl=False)
        if text != exact:
            say("The output has bytes that are not plain text. To keep them as they are, add --binary.", aside=True)


def show_report(execution: Execution, names: Sequence[str], is_judged: bool) -> None:
    """Each case gets a line, and its outputs unless they were judged right."""
    show_compiling(execution, aside=False)
    for result in execution.results:
        show_verdict(result, f"{names[result.number - 1]}:" if names else "")
        if not is_judged or result.verdict != VERDICT_ACCEPTED:
            say_block("Output:", result.stdout)
            if result.stderr:
                say_block("Standard error:", result.stderr)
    if execution.results and (not_run := execution.case_count - len(execution.results)):
        say(f"{counted(not_run, 'case')} did not need to be run.")


def show_compiling(execution: Execution, aside: bool) -> None:
    """Shows what happened before any case ran."""
    if execution.compiler_output:
        say(execution.compiler_output.removesuffix("\n"), aside=aside)
    if execution.verdict == VERDICT_JUDGE_ERROR:
        complain(f"Judging failed, which says nothing about this program. {execution.failure}")
    elif not execution.results:
        say(in_words(execution.verdict), aside=aside)


def show_verdict(result: CaseResult, label: str = "", aside: bool = False) -> None:
    parts = [label] if label else []
    parts.append(in_words(result.verdict))
    parts.append(f"({result.time_ms} ms, {size_in_words(result.memory_kb * KB)})")
    if result.message:
        parts.append(result.message)
    say(*parts, aside=aside)
    if result.truncated:
        say(f"Too long to bring back whole, and so cut: {', '.join(result.truncated)}.", aside=True)


def save_files(execution: Execution, names: Sequence[str], folder: Path) -> None:
    """Saves the files under the names that the user asked for, whatever the reply calls them."""
    for result in execution.results:
        own_folder = folder / str(result.number) if execution.case_count > 1 else folder
        contents = {file.name: file.data or file.text.encode() for file in result.files}
        for name in names:
            if name not in contents:
                say(f"Case {result.number} left no file {quoted(name)}.", aside=True)
                continue
            path = own_folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            with created(path) as stream:
                stream.write(contents[name])
            say(f"Saved {path}.", aside=True)
