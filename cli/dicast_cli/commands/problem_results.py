"""`dicast problem results`."""

import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.submission_pb2 import Result
from dicast_cli import calls
from dicast_cli.calls import Reply, with_client
from dicast_cli.terminal import say
from dicast_rules.wording.words import counted, verdict_in_words


@click.command(epilog="Example: dicast problem results sum results.xlsx")
@click.argument("slug")
@click.argument("file", type=click.Path(allow_dash=True), required=False)
@calls.search_option
@with_client
def results(client: Client, reply: Reply, slug: str, file: str | None, query: str) -> None:
    """Show each student's best result, or save them all as .xlsx or CSV."""
    if file and query:
        raise Invalid("A saved file has every student. Leave out --search, or the file.")
    if file:
        client.export_results(slug, calls.target(file, reply))
        calls.saved(file, reply)
    else:
        header = ["Student", "Name", ">Share", ">Score", "Verdict", "Version", ">Tries"]
        if_none = "Nobody matches." if query else "No student has submitted yet."
        reply.table(client.list_results(slug, query=query), header, result_row, if_none)
    if not reply.as_lines and (outdated := client.count_failures(slug).outdated_submissions):
        advice = f"To judge everything on the published version: dicast rejudge start {slug}"
        say(f"Older tests judged {counted(outdated, 'submission')}. {advice}", aside=True)


def result_row(result: Result) -> list[object]:
    best = result.best
    return [
        f"{best.external_user} at {best.user}" if best.external_user else best.user,
        "" if best.external_user else result.display_name,
        f"{result.percent:g}%",
        f"{best.judging.score:g}/{best.judging.max_score:g}",
        verdict_in_words(best.judging.verdict),
        f"{best.judging.version} (older tests)" if result.outdated else best.judging.version,
        result.tries,
    ]
