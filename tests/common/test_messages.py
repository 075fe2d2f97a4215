"""The services' messages are shown on pages too, so they must not speak of the command line."""

import ast
import re
from pathlib import Path

import pytest

from dicast.errors import NotReady, Reason
from dicast_cli.hints import HINTS, with_hint
from dicast_cli.main import COMMANDS

ROOT = Path(__file__).parents[2]
SEEN_ON_PAGES = ("common", "services/catalog", "services/testfiles", "services/gateway/dicast_gateway/pages")
NEVER_ON_PAGES = {
    "common/dicast/addresses.py",  # a client that finds no server
    "common/dicast/settings.py",  # a service that cannot start
    "common/dicast_rules/wording/times.py",  # the one form of a time that pages convert
}
NOT_FOR_PAGES = re.compile(
    rf"""`dicast\b | \bdicast\ ({"|".join(COMMANDS)})\b  # a command
    | [\ (`]--[a-z]+  # an option
    | \bwith\ the\ id\b  # an internal id
    | \ UTC\b  # a time that pages cannot convert
    """,
    re.VERBOSE,
)


def texts_in(source: str) -> list[ast.Constant]:
    """Returns the string literals, and the literal parts of f-strings, but for docstrings."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    constants = [node for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
    return [node for node in constants if isinstance(node.value, str)]


def faults_in(source: str) -> list[str]:
    return [f"{node.lineno}: {node.value}" for node in texts_in(source) if NOT_FOR_PAGES.search(node.value)]


def test_no_message_names_a_command_an_option_or_an_id():
    """To keep a hint for the command line, give the error a Reason, and add the hint to dicast_cli/hints.py."""
    faults = []
    for folder in SEEN_ON_PAGES:
        for path in (ROOT / folder).rglob("*.py"):
            name = path.relative_to(ROOT).as_posix()
            if name not in NEVER_ON_PAGES and "_pb2" not in name:
                faults += [f"{name}:{fault}" for fault in faults_in(path.read_text())]
    assert faults == []


@pytest.mark.parametrize(
    "source",
    [
        'command = f"dicast problem publish {slug}"',
        'raise Invalid("Say which (--protocol).")',
        'raise NotFound(f"There is no test with the id {number}.")',
        'raise NotReady(f"It starts at {start:%H:%M} UTC.")',
    ],
)
def test_the_search_finds_each_kind(source):
    assert faults_in(source)


def test_the_command_line_adds_its_hint_for_every_reason():
    assert set(HINTS) == set(Reason) - {Reason.INVALID_SAMPLE}  # its message names the sample
    refusal = NotReady("It is archived.", reason="PROBLEM_ARCHIVED", metadata={"problem": "sum"})
    assert with_hint(refusal) == "It is archived. `dicast problem set sum --active` brings it back."
    assert with_hint(NotReady("It is new.", reason="OF_A_NEWER_SERVER")) == "It is new."
