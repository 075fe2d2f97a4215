"""Limits on how much of something may happen. They live in the database, so every replica counts together."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from dicast.errors import TooMuch
from dicast_catalog.platform.database import Sql, one_row


def spending(key: str, cost: str, leeway: str, condition: str = "true") -> str:
    """Returns a statement that spends from one allowance, and gives a row unless that has too little left."""
    return f"""INSERT INTO rates SELECT {key}, now() + {cost}::interval WHERE {condition}
        ON CONFLICT (key) DO UPDATE SET full_at = greatest(rates.full_at, now()) + {cost}
        WHERE rates.full_at <= now() + {leeway}::interval RETURNING true"""


SPEND = f"WITH spent AS ({spending('$key', '$cost', '$leeway')}) SELECT (TABLE spent)"
SPEND_TWO = f"""WITH first AS ({spending("$first_key", "$first_cost", "$first_leeway")}),
        second AS ({spending("$second_key", "$second_cost", "$second_leeway", condition="EXISTS (TABLE first)")})
    SELECT EXISTS (TABLE first) AS first, EXISTS (TABLE second) AS second"""


class Expense(NamedTuple):
    key: str
    cost: timedelta
    """How long it takes to earn it back."""
    leeway: timedelta
    """How far from full the allowance may be beforehand."""
    refusal: str

    def refused(self) -> TooMuch:
        return TooMuch(self.refusal, retry_after=max(1, self.cost.total_seconds()))


class Rate(NamedTuple):
    """An allowance of `burst` at once, and then one every `seconds`."""

    name: str
    burst: int
    seconds: float
    refusal: str

    def expense(self, who: str, amount: int = 1) -> Expense:
        cost = timedelta(seconds=self.seconds * amount)
        leeway = timedelta(seconds=self.seconds * (self.burst - amount))
        return Expense(f"{self.name} {who}", cost, leeway, self.refusal)

    async def spend(self, sql: Sql, who: str, amount: int = 1) -> None:
        expense = self.expense(who, amount)
        if not await one_row(sql, SPEND, key=expense.key, cost=expense.cost, leeway=expense.leeway):
            raise expense.refused()

    async def charge(self, sql: Sql, who: str, amount: int = 1) -> None:
        """Counts what has happened already. It can leave a debt, of at most one more whole allowance."""
        expense = self.expense(who, amount)
        deepest_debt = timedelta(seconds=2 * self.seconds * self.burst)
        await one_row(sql, SPEND, key=expense.key, cost=expense.cost, leeway=deepest_debt)

    async def is_used_up(self, sql: Sql, who: str, amount: int = 1) -> bool:
        expense = self.expense(who, amount)
        query = "SELECT (SELECT true FROM rates WHERE key = $key AND full_at > now() + $leeway::interval)"
        return bool(await one_row(sql, query, key=expense.key, leeway=expense.leeway))

    async def refill(self, sql: Sql, who: str) -> None:
        query = "WITH gone AS (DELETE FROM rates WHERE key = $key) SELECT true"
        await one_row(sql, query, key=self.expense(who).key)

    async def refill_all(self, sql: Sql, holders: Sequence[str]) -> None:
        keys = [self.expense(who).key for who in holders]
        await sql.fetch("DELETE FROM rates WHERE key = ANY($keys)", keys=keys)


async def spend_both(sql: Sql, first: Expense, second: Expense) -> None:
    """Spends in one round trip. The second allowance is touched only if the first had enough."""
    row = await one_row(
        sql,
        SPEND_TWO,
        first_key=first.key,
        first_cost=first.cost,
        first_leeway=first.leeway,
        second_key=second.key,
        second_cost=second.cost,
        second_leeway=second.leeway,
    )
    assert row
    if not row["first"]:
        raise first.refused()
    if not row["second"]:
        raise second.refused()
