import os
from typing import Any

import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.program_pb2 import PROGRAM_ROLE_INCLUDED, PROGRAM_ROLE_SOLUTION, Program, ProgramRole, Protocol
from dicast_cli import calls
from dicast_cli.calls import Reply, enum_option, revision_option, version_option, with_client
from dicast_cli.options import DECIMAL
from dicast_rules.expectations import EXPECTATIONS
from dicast_rules.verification import to_verify
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.replacements import upload_in_words
from dicast_rules.wording.words import program_in_words, role_in_words

ROLES = {role_in_words(role): role for role in ProgramRole.values()[1:]}
role_argument = click.argument("role", type=click.Choice(list(ROLES)), callback=lambda _c, _p, word: ROLES[word])


@click.group()
def programs() -> None:
    """A problem's checker, interactor, validators, reference solutions and included files, in the draft."""


@programs.command("list", epilog="Example: dicast programs list sum")
@click.argument("slug")
@version_option
@with_client
def list_programs(client: Client, reply: Reply, slug: str, version: str) -> None:
    """List the programs."""
    reply.table(
        list(client.get_version(slug, version or "latest").programs),
        ["Role", "Name", "Language", ""],
        lambda each: (role_in_words(each.role), each.name, each.language, details(each)),
        "It has no programs that you can see.",
    )


def details(program: Program) -> str:
    if program.role == PROGRAM_ROLE_INCLUDED:
        return ", ".join(file.name for file in program.files)
    return program_in_words(program)


@programs.command(epilog="Example: dicast programs add sum checker check.cpp testlib.h")
@click.argument("slug")
@role_argument
@click.argument("files", metavar="SOURCE [HEADER]...", nargs=-1, required=True, type=click.Path())
@click.option("--name", help="By default, the source's.")
@click.option("--language", metavar="L", help="By default, the source's suffix selects it.")
@enum_option("--protocol", Protocol, help="Needed unless the source mentions testlib.h.")
@click.option("--argument", "arguments", multiple=True, help="One more for it. Repeat the option for several.")
@click.option("--full-marks", type=DECIMAL, metavar="N", help="What it gives a perfect answer. [the test's points]")
@click.option("--expect", type=click.Choice(list(EXPECTATIONS)), help="How a solution should fare. [accepted]")
@click.option("--score", type=DECIMAL, metavar="N", help="What a solution should score.")
@revision_option
@with_client
def add(
    client: Client,
    reply: Reply,
    slug: str,
    files: tuple[str, ...],
    expect: str | None,
    score: float | None,
    revision: int | None,
    **settings: Any,
) -> None:
    """Add a program, or replace the one of that name. A problem has one checker and one interactor at most.

    Included files join those that are there already. They are for all languages, unless --language names one.
    """
    program = Program(**settings, expectation=EXPECTATIONS.get(expect or ""))
    if score is not None:
        program.expectation.min_score = program.expectation.max_score = score
    if program.HasField("expectation") and program.role != PROGRAM_ROLE_SOLUTION:
        raise Invalid("--expect and --score are for a solution.")
    is_called = program.role not in (PROGRAM_ROLE_SOLUTION, PROGRAM_ROLE_INCLUDED)
    if not is_called and (program.protocol or program.arguments or program.full_marks):
        raise Invalid("--protocol, --argument and --full-marks are for a checker, an interactor or a validator.")
    before = client.get_version(slug)
    draft = client.put_program(slug, program, *files, revision=revision or before.revision)
    trial = f"problem verify {slug}" if to_verify(draft) else f"submit {slug} SOLUTION --draft"
    names = [os.path.basename(each) for each in files]
    name = ", ".join(names) if program.role == PROGRAM_ROLE_INCLUDED else program.name or names[0]
    saved = upload_in_words(name, before, draft)
    reply.say(draft, outcome_in_words(saved, before.revision, draft, f"Try it with: dicast {trial}"))


@programs.command(epilog="Example: dicast programs remove sum solution slow.py")
@click.argument("slug")
@role_argument
@click.argument("name", default="")
@click.option("--file", default="", help="Only this one of the included files.")
@revision_option
@with_client
def remove(
    client: Client, reply: Reply, slug: str, role: ProgramRole.ValueType, name: str, file: str, revision: int | None
) -> None:
    """Remove a program."""
    revision = revision or client.get_problem(slug).revision
    draft = client.delete_program(slug, role, name, file=file, revision=revision)
    reply.say(draft, outcome_in_words("Removed it from the draft.", revision, draft))


@programs.command(epilog="Example: dicast programs download sum checker --to check.cpp")
@click.argument("slug")
@role_argument
@click.argument("name", default="")
@click.option("--file", default="", help="One of its other files, instead of its source.")
@click.option("--to", default="-", metavar="FILE", help="[standard output]")
@version_option
@with_client
def download(
    client: Client, reply: Reply, slug: str, role: ProgramRole.ValueType, name: str, file: str, to: str, version: str
) -> None:
    """Download a program's source."""
    client.download_program_file(slug, role, name, calls.target(to, reply), file=file, version=version or "latest")
    calls.saved(to, reply)
