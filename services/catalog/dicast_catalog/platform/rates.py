"""Limits on how much of something may happen. They live in the database, so every replica counts together."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from dicast.errors import TooMuch
from dicast_catalog.platform.database import Sql, one_row


def spending(key: str, cost: str, room: str, condition: str = "true") -> str:
    """Returns a statement that spends from one allowance, and gives a row unless that has too little left."""
    return f"""INSERT INTO rates SELECT {key}, now() + {cost}::interval WHERE {condition}
        ON CONFLICT (key) DO UPDATE SET full_at = greatest(rates.full_at, now()) + {cost}
        WHERE rates.full_at <= now() + {room}::interval RETURNING true"""


SPEND = f"WITH spent AS ({spending('$1', '$2', '$3')}) SELECT (TABLE spent)"
SPEND_TWO = f"""WITH first AS ({spending("$1", "$2", "$3")}),
        second AS ({spending("$4", "$5", "$6", condition="EXISTS (TABLE first)")})
    SELECT EXISTS (TABLE first) AS first, EXISTS (TABLE second) AS second"""


class Expense(NamedTuple):
    key: str
    cost: timedelta
    """How long it takes to earn it back."""
    room: timedelta
    """How far from full the allowance may be beforehand."""
    refusal: str


class Rate(NamedTuple):
    """An allowance of `burst` at once, and then one every `seconds`."""

    name: str
    burst: int
    seconds: float
    refusal: str

    def expense(self, who: str, amount: int = 1) -> Expense:
        cost = timedelta(seconds=self.seconds * amount)
        room = timedelta(seconds=self.seconds * (self.burst - amount))
        return Expense(f"{self.name} {who}", cost, room, self.refusal)

    async def spend(self, sql: Sql, who: str) -> None:
        expense = self.expense(who)
        if not await one_row(sql, SPEND, expense.key, expense.cost, expense.room):
            raise TooMuch(self.refusal)

    async def charge(self, sql: Sql, who: str, amount: int = 1) -> None:
        """Counts what has happened already. It can leave a debt, of at most one more whole allowance."""
        expense = self.expense(who, amount)
        deepest_debt = timedelta(seconds=2 * self.seconds * self.burst)
        await one_row(sql, SPEND, expense.key, expense.cost, deepest_debt)

    async def is_used_up(self, sql: Sql, who: str) -> bool:
        expense = self.expense(who)
        query = "SELECT (SELECT true FROM rates WHERE key = $1 AND full_at > now() + $2::interval)"
        return bool(await one_row(sql, query, expense.key, expense.room))

    async def refill(self, sql: Sql, who: str) -> None:
        await one_row(sql, "WITH gone AS (DELETE FROM rates WHERE key = $1) SELECT true", self.expense(who).key)

    async def refill_all(self, sql: Sql, holders: Sequence[str]) -> None:
        await sql.fetch("DELETE FROM rates WHERE key = ANY($1)", [self.expense(who).key for who in holders])


async def spend_both(sql: Sql, first: Expense, second: Expense) -> None:
    """Spends in one round trip. The second allowance is touched only if the first had enough."""
    row = await one_row(sql, SPEND_TWO, first.key, first.cost, first.room, second.key, second.cost, second.room)
    assert row
    if not row["first"]:
        raise TooMuch(first.refusal)
    if not row["second"]:
        raise TooMuch(second.refusal)
