import sys

import click

from dicast.api import as_json
from dicast.client import Client
from dicast.v1.problem_pb2 import Problem, ProblemKind
from dicast_cli.options import json_option, memory_limit_option, time_limit_option
from dicast_cli.terminal import say, say_json, seconds


@click.group()
def problem() -> None:
    """Create and publish problems."""


@problem.command(epilog="Example: dicast problem create sum --time-limit 2 --public")
@click.argument("slug")
@click.option("--title", default="", help="By default, the slug.")
@time_limit_option
@memory_limit_option
@click.option("--public", is_flag=True, help="Once published, everyone who is signed in can solve it.")
@click.option("--kind", type=click.Choice(["program", "spreadsheet"]), default="program", help="What students hand in.")
@json_option
def create(
    slug: str,
    title: str,
    time_limit_ms: int | None,
    memory_limit_mb: int | None,
    public: bool,
    kind: str,
    as_lines: bool,
) -> None:
    """Create a problem. Its limits are 1 s and 256 MB unless given."""
    with Client() as client:
        created = client.create_problem(
            slug,
            title=title,
            time_limit_ms=time_limit_ms,
            memory_limit_mb=memory_limit_mb,
            public=public,
            kind=ProblemKind.Value(f"PROBLEM_KIND_{kind.upper()}"),
        )
    if as_lines:
        say_json(as_json(created))
    else:
        say(f"Created {slug}, with limits of {seconds(created.time_limit_ms)} and {created.memory_limit_mb} MB.")


@problem.command(epilog="Example: dicast problem publish sum --public")
@click.argument("slug")
@click.option("--public/--private", default=None, help="Also change who can see the problem.")
@click.option("--yes", is_flag=True, help="Ask nothing, and leave as it is whatever no option changes.")
@json_option
def publish(slug: str, public: bool | None, yes: bool, as_lines: bool) -> None:
    """Make the draft the version that students solve."""
    with Client() as client:
        current = client.get_problem(slug)
        if public is None and current.has_draft and not yes and not as_lines and sys.stdin.isatty():
            say(f"Version {current.published_version + 1} of {slug} will be for {audience(current)}.")
            question = "Make it private to its editors?" if current.public else "Open it to everyone who is signed in?"
            public = current.public != click.confirm(question)
        published = client.publish(slug, revision=current.revision, public=public)
    if as_lines:
        say_json(as_json(published))
    else:
        hint = "" if published.public else " To open it to students, publish with --public."
        say(f"Published version {published.published_version} of {slug}, for {audience(published)}.{hint}")


def audience(subject: Problem) -> str:
    return "everyone who is signed in" if subject.public else "its editors only"
