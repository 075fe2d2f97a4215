from collections.abc import Callable

import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.limits import MAX_SAMPLE_BYTES
from dicast.v1.version_pb2 import Sample
from dicast_cli import calls
from dicast_cli.calls import NUMBER, Reply, revision_option, with_client
from dicast_rules.exchanges import LEGEND
from dicast_rules.wording.drafts import outcome_in_words
from dicast_rules.wording.words import counted

exchange_option = click.option(
    "--exchange",
    type=click.Path(),
    metavar="FILE",
    help=f"What an interactive problem's statement shows: {LEGEND}. [recorded from a reference solution]",
)


@click.group()
def samples() -> None:
    """Change the samples of a statement. `problem show` shows them, and `tests set` gives them points and limits."""


@samples.command(epilog="Example: dicast samples add sum sample.in sample.out")
@click.argument("slug")
@click.argument("test_input", metavar="INPUT", type=click.Path())
@click.argument("output", type=click.Path())
@exchange_option
@revision_option
@with_client
def add(
    client: Client, reply: Reply, slug: str, test_input: str, output: str, exchange: str | None, revision: int | None
) -> None:
    """Add a sample, last, from two files. In an interactive problem they are the interactor's."""
    sample = Sample(input=text_of(test_input), output=text_of(output))
    if exchange is not None:
        sample.exchange = text_of(exchange)
    change(client, reply, slug, revision, [], lambda each: each.append(sample))


@samples.command(epilog="Example: dicast samples edit sum 1 --output sample.out")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.option("--input", type=click.Path(), metavar="FILE")
@click.option("--output", type=click.Path(), metavar="FILE")
@exchange_option
@revision_option
@with_client
def edit(client: Client, reply: Reply, slug: str, number: int, revision: int | None, **paths: str | None) -> None:
    """Replace a sample's input, output or exchange."""
    calls.check_something_given(paths)

    def replace(each: list[Sample]) -> None:
        for side, path in paths.items():
            if path is not None:
                setattr(each[number - 1], side, text_of(path))

    change(client, reply, slug, revision, [number], replace)


@samples.command(epilog="Example: dicast samples move sum 3 1")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@click.argument("to", type=NUMBER)
@revision_option
@with_client
def move(client: Client, reply: Reply, slug: str, number: int, to: int, revision: int | None) -> None:
    """Make sample NUMBER the sample number TO."""
    change(client, reply, slug, revision, [number, to], lambda each: each.insert(to - 1, each.pop(number - 1)))


@samples.command(epilog="Example: dicast samples delete sum 2")
@click.argument("slug")
@click.argument("number", type=NUMBER)
@revision_option
@with_client
def delete(client: Client, reply: Reply, slug: str, number: int, revision: int | None) -> None:
    """Remove a sample."""
    change(client, reply, slug, revision, [number], lambda each: each.pop(number - 1))


def change(
    client: Client,
    reply: Reply,
    slug: str,
    revision: int | None,
    numbers: list[int],
    how: Callable[[list[Sample]], object],
) -> None:
    latest = client.get_version(slug)
    if max(numbers, default=0) > len(changed := list(latest.samples)):
        raise Invalid(f"There is no sample {max(numbers)}: {slug} has {counted(len(changed), 'sample')}.")
    how(changed)
    revision = revision or latest.revision
    draft = client.update_draft(slug, revision=revision, samples=changed)
    state = f"The draft has {counted(len(draft.samples), 'sample')}."
    reply.say(draft, outcome_in_words("Saved.", revision, draft, state))


def text_of(path: str) -> str:
    return calls.read_text(path, MAX_SAMPLE_BYTES, "a sample's text")
