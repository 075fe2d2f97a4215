"""Previews how applying a rejudge would change the ranks."""

import asyncio

from dicast.v1.rejudge_pb2 import RankChange, Rejudge
from dicast_catalog.contests.board import Board
from dicast_catalog.contests.live import LiveContests
from dicast_catalog.platform.database import Database
from dicast_catalog.rejudging import store, versions
from dicast_catalog.scopes.contest.rules import ContestAccess


async def rank_changes_of(
    database: Database, live_contests: LiveContests, access: ContestAccess, rejudge: Rejudge
) -> list[RankChange]:
    """Returns the teams whose rank would change, from the top and up to a limit."""
    maxima = await versions.maxima_after(database, access, rejudge)
    live = await live_contests.of(access)
    replacements = await store.new_attempts(database, rejudge.id)
    old_ranks = dict(live.true_board.ranks())
    terms = live.true_board.terms
    if maxima.items() <= terms.maxima.items():
        board = live.true_board.copy()
    else:
        new_terms = terms._replace(maxima={**terms.maxima, **maxima})
        board = await asyncio.to_thread(Board, new_terms, dict(live.entrants))
    for team_id, new_attempts in replacements.items():
        entrant = live.entrants[team_id]
        attempts = [new_attempts.get(each.id, each) for each in entrant.attempts]
        board.put(team_id, entrant._replace(attempts=attempts))
    changes = []
    for team_id, rank in board.ranks():
        if rank == old_ranks[team_id]:
            continue
        team = live.entrants[team_id].team
        changes.append(RankChange(team_id=team.id, team_name=team.name, before=old_ranks[team_id], after=rank))
        if len(changes) == store.CHANGES_SHOWN:
            break
    return changes
