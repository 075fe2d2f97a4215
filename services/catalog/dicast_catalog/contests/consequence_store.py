"""The SQL of what the consequences of a change depend on."""

from dicast_catalog.accounts.rules import Caller
from dicast_catalog.contests.consequences import Circumstances
from dicast_catalog.platform.database import Sql
from dicast_catalog.scopes.contest.rules import ContestAccess
from dicast_catalog.scopes.editors import EDITABLE

HAS_SUBMISSIONS = """SELECT EXISTS (
    SELECT FROM submissions WHERE contest_id = $contest_id AND team_id IS NOT NULL)"""


async def circumstances_of(sql: Sql, caller: Caller, access: ContestAccess) -> Circumstances:
    """Reads the circumstances for the problems that the contest had before the change, which is not saved yet."""
    rows = await sql.fetch(
        f"""SELECT p.slug, {EDITABLE} AS edited, p.public AND NOT EXISTS (
                SELECT FROM contest_problems held JOIN contests keeper ON keeper.id = held.contest_id
                WHERE held.problem_id = p.id AND keeper.id <> $contest_id AND NOT keeper.reopened) AS public
            FROM contest_problems own JOIN problems p ON p.id = own.problem_id WHERE own.contest_id = $contest_id""",
        **caller.as_parameters(),
        contest_id=access.id,
    )
    return Circumstances(
        now=access.now,
        has_submissions=await sql.fetchval(HAS_SUBMISSIONS, contest_id=access.id),
        public_problems={row["slug"] for row in rows if row["public"]},
        edited_problems={row["slug"] for row in rows if row["edited"]},
    )
