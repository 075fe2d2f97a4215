"""Which account each student of a roster has or gets, when other people may have the same name."""

import itertools
import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from dicast.errors import Invalid, quoted
from dicast.v1.user_pb2 import ROLE_STUDENT
from dicast_catalog.accounts.roster import Student
from dicast_catalog.accounts.roster_columns import letters_of
from dicast_catalog.accounts.rules import Caller, checked_user
from dicast_catalog.platform.database import Sql


class Holder(NamedTuple):
    """The account that has a username."""

    display_name: str
    is_own: bool
    """Whether it is a student whom the caller created."""
    takes_part: bool
    """Whether it is in the contest that the roster is for."""


Holders = Mapping[str, Holder]


async def holders_of(
    sql: Sql, caller: Caller, usernames: Sequence[str], contest_id: int | None, *, numbered: bool
) -> dict[str, Holders]:
    """Returns the account that has each username and, if `numbered`, those with a number after it, as in `a.b-2`."""
    condition = "u.name = wanted"
    if numbered:  # "-" and a digit sort between these bounds
        condition = "u.name >= wanted AND u.name < wanted || '-:' AND substr(u.name, length(wanted) + 1) ~ '^(-\\d+)?$'"
    rows = await sql.fetch(
        f"""SELECT wanted, u.name, u.display_name,
                coalesce(u.creator_id = $caller_id AND u.role = {ROLE_STUDENT}, false),
                EXISTS (SELECT FROM participants WHERE (contest_id, user_id) = ($contest_id, u.id))
            FROM unnest($usernames::text[]) wanted, LATERAL (SELECT * FROM users u WHERE {condition} OFFSET 0) u""",
        caller_id=caller.id,
        usernames=usernames,
        contest_id=contest_id,
    )
    found: dict[str, dict[str, Holder]] = {}
    for wanted, username, display_name, is_own, takes_part in rows:
        found.setdefault(wanted, {})[username] = Holder(display_name, is_own, takes_part)
    return dict(found)


def own_username(student: Student, holders: Holders, in_roster: Container[str]) -> str:
    """Returns the account that the caller made before for a student who has only a name, or else a free name."""
    base = student.username
    namesakes = {name: holder for name, holder in holders.items() if name == base or name not in in_roster}
    if own := [name for name, holder in namesakes.items() if holder.is_own]:
        return min(own, key=lambda name: (len(name), name))
    for name, holder in namesakes.items():
        if holder.takes_part:
            doubt = f"{quoted(name)}, whom you did not create, takes part already, and may be this person or a namesake"
            raise Invalid(f"{doubt}. Remove the line, or add a username column.")
    if base not in holders:
        return base
    numbered = (f"{base}-{number}" for number in itertools.count(2))
    free = next(name for name in numbered if name not in holders and name not in in_roster)
    return checked_user(student._replace(username=free).user).name


def is_someone_else(student: Student, holder: Holder) -> bool:
    """Tells whether a username that the roster gives belongs to another teacher's student with a different name."""
    if holder.is_own or holder.takes_part:
        return False
    in_roster = words_of(student.name)
    on_account = words_of(holder.display_name)
    # A middle name or another order is no difference.
    return not (in_roster <= on_account or on_account <= in_roster)


def words_of(name: str) -> set[str]:
    return {letters_of(word) for word in re.split(r"[\s,.-]+", name)} - {""}
