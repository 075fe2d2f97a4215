import click

from dicast.client import Client
from dicast.errors import Invalid
from dicast.v1.clarification_pb2 import Clarification
from dicast_cli.calls import ID, Reply, local_time, with_client
from dicast_cli.terminal import say, say_block, styled

contest_argument = click.argument("slug", metavar="CONTEST")
problem_option = click.option("--problem", default="", metavar="LABEL", help="What it is about.")


@click.group()
def clarifications() -> None:
    """Questions, answers and announcements in a contest."""


@clarifications.command("list", epilog="Example: dicast clarifications list finals --follow")
@contest_argument
@click.option("--unanswered", is_flag=True, help="Only questions that wait for the jury.")
@click.option("--follow", is_flag=True, help="Then keep printing new ones.")
@with_client
def list_clarifications(client: Client, reply: Reply, slug: str, unanswered: bool, follow: bool) -> None:
    """List those that you can see, the newest last."""
    seen: set[bytes] = set()

    def show_new() -> None:
        for each in reversed(client.list_clarifications(slug, unanswered=unanswered)):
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
@with_client
def answer(client: Client, reply: Reply, slug: str, number: int, text: str, to_all: bool) -> None:
    """Answer a question, or change an answer or an announcement. For the jury.

    Without --to-all only the team that asked sees the answer, even if an earlier one went to all.
    """
    show(reply, client.answer(slug, number, text, to_all=to_all))


def show(reply: Reply, found: Clarification) -> None:
    facts = [f"#{found.id}", local_time(found.update_time), found.problem, found.team_name]
    if found.answer:
        facts.append("to all" if found.to_all else "private")
    reply.say(found, styled(" · ".join(filter(None, facts)), dim=True))
    for label, text in () if reply.as_lines else (("Question:", found.question), ("The jury:", found.answer)):
        if text:
            say_block(label, text)
