from pathlib import Path

import click

from dicast.client import Client
from dicast.v1.judging_pb2 import VERDICT_WRONG_ANSWER
from dicast_cli.calls import Reply, contest_option, external_user_option, in_contest, with_client
from dicast_cli.commands.submit import follow
from dicast_cli.options import language_option
from dicast_cli.terminal import say_block
from dicast_cli.verdicts import Verdicts, show_texts


@click.command(epilog="Example: dicast run sum solution.cpp --input mine.txt")
@click.argument("slug")
@click.argument("file", type=click.Path())
@click.option(
    "--input", "own_input", type=click.Path(path_type=Path), metavar="FILE", help="Run on this, and show the output."
)
@language_option
@contest_option
@click.option("--draft", is_flag=True, help="For editors: use the draft's samples and limits.")
@external_user_option
@with_client
def run(
    client: Client, reply: Reply, slug: str, file: str, own_input: Path | None, language: str, contest: str, draft: bool
) -> int:
    """Try a solution on the samples, or on your own input. It is not a submission."""
    verdicts = Verdicts((file,), reply.as_lines)
    started = client.run(in_contest(slug, contest), Path(file), language=language, own_input=own_input, draft=draft)
    finished = follow(client, verdicts, file, started)
    for test in [] if reply.as_lines else finished.judging.tests:
        if own_input:
            say_block("Output (up to 64 KB):", test.output)
        elif test.verdict == VERDICT_WRONG_ANSWER and not test.exchange:
            show_texts(client.get_test_result(finished.id, test.number))
    return verdicts.exit_status
