"""The subcommands of `dicast contest` about its scoreboard."""

from functools import partial

import click

from dicast.client import Client
from dicast.v1.contest_pb2 import CONTEST_RULE_IOI
from dicast.v1.scoreboard_pb2 import ScoreboardCell, ScoreboardRow
from dicast_cli import calls
from dicast_cli.asking import after_asking, yes_option
from dicast_cli.calls import Reply, with_client
from dicast_cli.commands.contest_teams import contest_argument
from dicast_cli.options import WholeNumber
from dicast_cli.terminal import Styled, say, say_table, styled


@click.command(epilog="Example: dicast contest scoreboard finals --top 20")
@contest_argument
@click.option("--top", type=WholeNumber(1, 500), metavar="N", help="Only so many rows, and your own.")
@click.option("--as-public", is_flag=True, help="For the jury: frozen, as everyone else sees it.")
@click.option("--save", "--csv", "file", metavar="FILE", help="Save it as CSV, or as a workbook if FILE ends in .xlsx.")
@with_client
def scoreboard(client: Client, reply: Reply, slug: str, top: int | None, as_public: bool, file: str | None) -> None:
    """Show the ranking."""
    if file:
        client.export_scoreboard(slug, calls.target(file, reply), as_public=as_public)
        return calls.saved(file, reply)
    board = (
        client.get_scoreboard(slug, rows=top, as_public=as_public)
        if top
        else client.read_scoreboard(slug, as_public=as_public)
    )
    if reply.as_lines:
        return reply.say(board)
    contest = client.get_contest(slug)
    rows = list(board.rows)
    by_points = contest.rule == CONTEST_RULE_IOI
    rows += [board.own_row] if board.own_row.position >= len(rows) > 0 else []
    totals = [">Score"] if by_points else [">Solved", ">Penalty"]
    say_table([">Rank", "Team", *totals, *board.labels], (cells(row, by_points) for row in rows))
    if not by_points:
        say(styled("Tries/minute. * is the first to solve, and ? is pending.", dim=True))
    if contest.frozen:
        say("It is frozen for everyone else." if contest.on_jury and not as_public else "It is frozen.")
    return None


@click.command(epilog="Example: dicast contest reveal finals")
@contest_argument
@click.option("--all", "everything", is_flag=True, help="Everything at once.")
@yes_option
@with_client
def reveal(client: Client, reply: Reply, slug: str, yes: bool, everything: bool) -> None:
    """After the end, show everyone the next frozen result, from the bottom up."""
    step = after_asking(reply, yes, partial(client.reveal, slug, everything=everything))
    words = [
        f"{step.row.team_name} {result_in_words(cell)} {step.label}, and has rank {step.row.rank}."
        for cell in step.row.problems
        if cell.problem_id == step.label
    ]
    reply.say(step, *words, *["Nothing is frozen any more."] * step.finished)


def result_in_words(cell: ScoreboardCell) -> str:
    if cell.solved:
        return "solved"
    return f"has {cell.score:g} points on" if cell.score else "did not solve"


def cells(row: ScoreboardRow, by_points: bool) -> list[object]:
    totals = [f"{row.score.score:g}"] if by_points else [row.score.num_solved, row.score.total_time]
    return [row.rank, row.team_name, *totals, *(cell_in_words(cell, by_points) for cell in row.problems)]


def cell_in_words(cell: ScoreboardCell, by_points: bool) -> Styled:
    text = ""
    if cell.num_judged:
        text = f"{cell.score:g}" if by_points else f"{cell.num_judged}/{cell.time if cell.solved else '-'}"
    if cell.first_to_solve:
        text += "*"
    if cell.num_pending:
        text += f" {cell.num_pending}?"
    return styled(text.strip(), colour_of(cell)) if text else styled("·", dim=True)


def colour_of(cell: ScoreboardCell) -> str:
    if cell.solved:
        return "green"
    return "yellow" if cell.num_pending or cell.score else "red"


COMMANDS = (scoreboard, reveal)
