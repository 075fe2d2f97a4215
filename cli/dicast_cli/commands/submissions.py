from typing import Any

import click

from dicast.client import Client
from dicast.errors import Conflict, Invalid
from dicast.localfiles import created
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, VERDICT_UNSPECIFIED, Verdict
from dicast.v1.submission_pb2 import Submission
from dicast_cli.asking import confirm_replacing
from dicast_cli.calls import (
    ID,
    NUMBER,
    Reply,
    contest_option,
    enum_option,
    external_user_option,
    local_time,
    saved,
    search_option,
    target,
    team_option,
    with_client,
)
from dicast_cli.interaction import show_exchange
from dicast_cli.options import DECIMAL
from dicast_cli.tasks.kinds import task_of
from dicast_cli.terminal import say
from dicast_cli.verdicts import Verdicts, in_words, outcome, show_notices, show_rules, show_tests, show_texts
from dicast_rules.wording.contest_words import ruling_in_words
from dicast_rules.wording.rejudges import retry_in_words
from dicast_rules.wording.words import origin_in_words, problem_name

reason_option = click.option("--reason", default="", metavar="TEXT", help="For the record.")


@click.group()
def submissions() -> None:
    """Look at earlier submissions."""


@submissions.command("list", epilog="Example: dicast submissions list sum --verdict wrong-answer")
@click.argument("slug", default="")
@contest_option
@team_option
@click.option("--user", metavar="NAME", help="Only this account's, or `me`.")
@search_option
@enum_option("--verdict", Verdict, metavar="V", help="Such as accepted or wrong-answer.")
@click.option("--language", metavar="L")
@click.option("--version", type=NUMBER, metavar="N")
@click.option("--draft", is_flag=True, help="The runs on the draft, instead of submissions.")
@click.option("--limit", type=NUMBER, default=50, metavar="N", help="The newest so many. [50]")
@external_user_option
@with_client
def list_submissions(client: Client, reply: Reply, slug: str, **filters: Any) -> None:
    """List your submissions or, for a problem that you edit or a contest that you judge, everyone's."""
    found = client.list_submissions(slug, **{name: value for name, value in filters.items() if value})
    reply.table(
        found, [">Id", "Sent", "User", "Problem", "Language", "Verdict", ">Score"], row, "No submission was found."
    )


@submissions.command(epilog="Example: dicast submissions show 17 --test 3")
@click.argument("submission", metavar="ID", type=ID)
@click.option("--test", type=NUMBER, metavar="N", help="One test, with its input, expected output and output.")
@click.option("--source", is_flag=True, help="Also the source.")
@external_user_option
@with_client
def show(client: Client, reply: Reply, submission: int, test: int | None, source: bool) -> None:
    """Show a submission's result."""
    if test:
        result = client.get_test_result(submission, test)
        if reply.as_lines:
            reply.say(result)
        elif task_of(client.get_submission(submission).kind).has_rules:
            show_rules([result])
            show_notices([result])
        else:
            show_tests([result])
            show_texts(result)
        return
    found = client.get_submission(submission)
    reply.say(
        found, f"{sender(found)} sent it to {found.problem} on {local_time(found.create_time)}, in {found.language}."
    )
    if not reply.as_lines:
        name = found.source.filename or "source"
        task = task_of(found.kind)
        if found.judging.state == JUDGING_STATE_FINISHED:
            Verdicts((name,), as_lines=False).show(name, found.judging, task.has_rules)
        else:
            say("It is not judged yet.")
        if source:
            task.show_solution(found)


@submissions.command(epilog="Example: dicast submissions save 17 budget.xlsx")
@click.argument("submission", metavar="ID", type=ID)
@click.argument("file", type=click.Path(allow_dash=True))
@external_user_option
@with_client
def save(client: Client, reply: Reply, submission: int, file: str) -> None:
    """Save the source or workbook that was sent."""
    with created(target(file, reply)) as stream:
        stream.write(client.get_submission(submission).source.content)
    saved(file, reply)


@submissions.command("delete-run", epilog="Example: dicast submissions delete-run 17")
@click.argument("run", metavar="ID", type=ID)
@with_client
def delete_run(client: Client, reply: Reply, run: int) -> None:
    """Delete a run, such as a test run on the draft. Submissions stay."""
    client.delete_run(run)
    reply.say(None, f"Deleted run {run}.")


@submissions.command(epilog="Example: dicast submissions retry 17 18")
@click.argument("ids", metavar="ID...", type=ID, nargs=-1, required=True)
@with_client
def retry(client: Client, reply: Reply, ids: tuple[int, ...]) -> None:
    """Judge again submissions whose verdict is Judge error. For editors.

    They are judged on the problem's newest published version or, in a contest, on the one that it has.
    """
    for each in ids:
        retried = client.retry_submission(each)
        choices = client.list_rejudge_versions(retried.contest, retried.problem) if retried.contest else []
        reply.say(retried, retry_in_words(retried, choices))


@submissions.command(epilog="Example: dicast submissions record 17 3")
@click.argument("submission", metavar="ID", type=ID)
@click.argument("number", type=NUMBER)
@with_client
def record(client: Client, reply: Reply, submission: int, number: int) -> None:
    """Run a solution to an interactive problem again on one test, and show the exchange. For editors."""
    result = client.record_exchange(submission, number)
    if reply.as_lines:
        return reply.say(result)
    show_tests([result])
    return show_exchange(result.name, result.exchange)


@submissions.command(epilog='Example: dicast submissions override 17 --verdict accepted --reason "Test 3 is wrong"')
@click.argument("submission", metavar="ID", type=ID)
@enum_option("--verdict", Verdict, metavar="V", help="Such as accepted or wrong-answer.")
@click.option("--score", type=DECIMAL, metavar="N", help="[all the points if it is accepted, or else none]")
@click.option("--undo", is_flag=True, help="Give it the judge's verdict again.")
@click.option("--replace", is_flag=True, help="Do it even if another juror has given a verdict.")
@reason_option
@with_client
def override(
    client: Client,
    reply: Reply,
    submission: int,
    verdict: Verdict.ValueType | None,
    undo: bool,
    replace: bool,
    **more: Any,
) -> None:
    """Give a contest submission a verdict by hand. For the jury."""
    if bool(verdict) == undo:
        raise Invalid("Give either --verdict or --undo.")
    verdict = verdict or VERDICT_UNSPECIFIED
    try:
        ruled = client.override_submission(submission, verdict, **more)
    except Conflict:
        theirs = client.list_judgings(submission)[0]
        if not replace:
            confirm_replacing(reply, ruling_in_words(theirs))
        ruled = client.override_submission(submission, verdict, revision=theirs.revision, **more)
    reply.say(ruled, f"Submission {submission} now has:", in_words(ruled.judging.verdict))


@submissions.command(epilog='Example: dicast submissions ignore 17 --reason "Sent to the wrong problem"')
@click.argument("submission", metavar="ID", type=ID)
@click.option("--undo", is_flag=True, help="Make it count again.")
@reason_option
@with_client
def ignore(client: Client, reply: Reply, submission: int, undo: bool, reason: str) -> None:
    """Make a contest submission count for nothing. For the jury."""
    ruled = client.ignore_submission(submission, undo=undo, reason=reason)
    reply.say(ruled, f"Submission {submission} {'counts again' if undo else 'is ignored'}.")


@submissions.command(epilog="Example: dicast submissions judgings 17")
@click.argument("submission", metavar="ID", type=ID)
@with_client
def judgings(client: Client, reply: Reply, submission: int) -> None:
    """List the results that a submission has had, the current one first. For editors, or the jury."""
    reply.table(
        client.list_judgings(submission),
        ["Judged", ">Version", "Verdict", ">Score", "By"],
        lambda each: (local_time(each.finish_time), each.version, *outcome(each), origin_in_words(each)),
        "",
    )


@submissions.command(epilog="Example: dicast submissions follow sum --json")
@click.argument("slug", default="")
@contest_option
@click.option("--after", "resume_token", default="", metavar="TOKEN", help="From an earlier `resume_token`.")
@click.option("--until-now", is_flag=True, help="End when there is no more, instead of waiting.")
@with_client
def follow(client: Client, reply: Reply, slug: str, **options: Any) -> None:
    """Print every result, and each new or changed one as it comes."""
    for batch in client.watch_results(slug, **options):
        if reply.as_lines:
            reply.say(batch)
        for each in () if reply.as_lines else batch.submissions:
            say(*row(each))


def row(each: Submission) -> list[object]:
    result = ["Ignored", ""] if each.ignored else outcome(each.judging)
    return [each.id, local_time(each.create_time), sender(each), problem_name(each), each.language, *result]


def sender(each: Submission) -> str:
    if each.team_name not in ("", each.user):
        return f"{each.user} ({each.team_name})"
    if each.external_user:
        return f"{each.external_user} at {each.user}"
    return f"{each.user} ({each.user_display_name})" if each.user_display_name else each.user
