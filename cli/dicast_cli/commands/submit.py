import click

from dicast.client import Client
from dicast.errors import DicastError
from dicast.localfiles import read_source
from dicast.v1.judging_pb2 import JUDGING_STATE_QUEUED
from dicast.v1.submission_pb2 import Submission
from dicast_cli.calls import Reply, contest_option, external_user_option, in_contest, with_client
from dicast_cli.options import language_option
from dicast_cli.tasks.kinds import task_of
from dicast_cli.terminal import complain, if_interrupted
from dicast_cli.verdicts import Verdicts


@click.command(epilog="Example: dicast submit sum solution.cpp")
@click.argument("slug")
@click.argument("files", nargs=-1, required=True, type=click.Path())
@language_option
@contest_option
@click.option("--draft", is_flag=True, help="For editors: a test run on all the draft's tests, which counts nowhere.")
@external_user_option
@with_client
def submit(
    client: Client, reply: Reply, slug: str, files: tuple[str, ...], language: str, contest: str, draft: bool
) -> int:
    """Submit each file as a solution, and wait for the verdicts. An Excel task takes .xlsx workbooks."""
    # Every file is checked before any is sent, so a mistake in the last does not leave the first ones submitted.
    sources = [read_source(path) for path in files]
    problem = client.get_problem(in_contest(slug, contest))
    task_of(problem.kind).check_solutions(client, sources, language)
    sent: list[Submission] = []
    verdicts = Verdicts(files, reply.as_lines)
    try:
        for source in sources:
            if draft:
                sent.append(
                    client.run(in_contest(slug, contest), source, language=language, draft=True, all_tests=True)
                )
            else:
                sent.append(client.submit(in_contest(slug, contest), source, language=language))
    except DicastError as refusal:
        if not sent:
            raise
        complain(f"{refusal} Only the first {len(sent)} of the {len(files)} files were sent.")
        verdicts.exit_status = 2
    for path, submission in zip(files, sent, strict=False):
        follow(client, verdicts, path, submission)
    return verdicts.exit_status


def follow(client: Client, verdicts: Verdicts, path: str, submission: Submission) -> Submission:
    goes_on = if_interrupted(f"Judging goes on. To see the result: dicast submissions show {submission.id}")
    with goes_on, verdicts.progress(path, submission.judging.test_count) as advance:
        for update in client.watch(submission.id):
            remark = "waiting for a judge" if update.judging.state == JUDGING_STATE_QUEUED else ""
            advance(len(update.judging.tests), remark)
    verdicts.show(path, update.judging, task_of(update.kind).has_rules, id=str(update.id), language=update.language)
    return update
