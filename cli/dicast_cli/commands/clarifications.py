import click

from dicast.client import Client
from dicast.errors import Conflict, Invalid
from dicast.v1.clarification_pb2 import Clarification
from dicast_cli.asking import confirm_replacing
from dicast_cli.calls import ID, Reply, local_time, team_option, with_client
from dicast_cli.terminal import say, say_block, styled
from dicast_rules.wording.contest_words import withdrawal_in_words

contest_argument = click.argument("slug", metavar="CONTEST")
problem_option = click.option("--problem", default="", metavar="LABEL", help="What it is about.")


@click.group()
def clarifications() -> None:
    """Questions, answers and announcements in a contest."""


@clarifications.command("list", epilog="Example: dicast clarifications list finals --follow")
@contest_argument
@click.option("--unanswered", is_flag=True, help="Only questions that wait for the jury.")
@click.option("--follow", is_flag=True, help="Then keep printing new ones.")
@team_option
@with_client
def list_clarifications(client: Client, reply: Reply, slug: str, team: str, unanswered: bool, follow: bool) -> None:
    """List those that you can see, the newest last."""
    seen: set[bytes] = set()

    def show_new() -> None:
        for each in reversed(client.list_clarifications(slug, unanswered=unanswered, team=team)):
            if (content := each.SerializeToString()) not in seen:
                seen.add(content)
                show(reply, each)

    show_new()
    if not seen and not reply.as_lines:
        say("There are none yet.")
    for update in client.watch_contest(slug) if follow else ():
        if update.HasField("clarifications"):
            show_new()


@clarifications.command(epilog='Example: dicast clarifications ask finals "Can N be 0?" --problem A')
@contest_argument
@click.argument("text")
@problem_option
@with_client
def ask(client: Client, reply: Reply, slug: str, text: str, problem: str) -> None:
    """Ask the jury a question."""
    if client.get_contest(slug).on_jury:
        raise Invalid("You are on the jury, so this would go to every team. Use `announce` for that.")
    show(reply, client.clarify(slug, text, problem=problem))


@clarifications.command(epilog='Example: dicast clarifications announce finals "Lunch is in the hall."')
@contest_argument
@click.argument("text")
@problem_option
@with_client
def announce(client: Client, reply: Reply, slug: str, text: str, problem: str) -> None:
    """Tell every team something. For the jury."""
    if not client.get_contest(slug).on_jury:
        raise Invalid("Only the jury can announce. Use `ask` for a question.")
    show(reply, client.clarify(slug, text, problem=problem))


@clarifications.command(epilog='Example: dicast clarifications answer finals 3 "No." --to-all')
@contest_argument
@click.argument("number", metavar="ID", type=ID)
@click.argument("text")
@click.option("--to-all", is_flag=True, help="Show the question and the answer to every team.")
@click.option("--replace", is_flag=True, help="Do it even if another juror has answered.")
@with_client
def answer(client: Client, reply: Reply, slug: str, number: int, text: str, to_all: bool, replace: bool) -> None:
    """Answer a question, or change an answer or an announcement. For the jury.

    Without --to-all only the team that asked sees the answer, even if an earlier one went to all.
    """
    try:
        answered = client.answer(slug, number, text, to_all=to_all)
    except Conflict:
        theirs = client.get_clarification(slug, number)
        if not replace:
            confirm_replacing(reply, f'{theirs.juror or "Another juror"} has written: "{theirs.answer}"')
        answered = client.answer(slug, number, text, to_all=to_all, revision=theirs.revision)
    show(reply, answered)


@clarifications.command(epilog='Example: dicast clarifications withdraw finals 3 --reason "It was meant for B."')
@contest_argument
@click.argument("number", metavar="ID", type=ID)
@click.option("--reason", default="", metavar="TEXT", help="For the teams that could read it.")
@with_client
def withdraw(client: Client, reply: Reply, slug: str, number: int, reason: str) -> None:
    """Take back an answer or an announcement, and tell the teams that could read it. For the jury."""
    show(reply, client.withdraw_clarification(slug, number, reason=reason))


def show(reply: Reply, found: Clarification) -> None:
    facts = [f"#{found.id}", local_time(found.update_time), found.problem, found.team_name]
    if found.answer:
        facts.append("to all" if found.to_all else "private")
    if found.juror:
        facts.append(f"by {found.juror}")
    reply.say(found, styled(" · ".join(filter(None, facts)), dim=True))
    if reply.as_lines:
        return
    if found.question:
        say_block("Question:", found.question)
    for withdrawal in found.withdrawals:
        notice = withdrawal_in_words(withdrawal, f"on {local_time(withdrawal.answer_time)}")
        say_block("Withdrawn:", withdrawal.answer or notice)
    if found.answer:
        say_block("The jury:", found.answer)
