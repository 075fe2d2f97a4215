"""Each account's share of storage, in bytes a day. Each kind of thing that it stores has a share of its own."""

from dicast.limits import KB, MB, size_in_words
from dicast.settings import number_setting
from dicast.v1.user_pb2 import ROLE_STUDENT, Role
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.platform.database import Database
from dicast_catalog.platform.rates import Expense, Rate
from dicast_catalog.scopes import kinds as scopes

RUNS = "runs"
UPLOADS = "uploads"
EXECUTIONS = "executions"
SHARES_OF = {RUNS: 1, UPLOADS: 1, EXECUTIONS: 3} | dict.fromkeys(scopes.STORAGE_SHARES, 3)
STAFF_FACTOR = 100
SECONDS_A_DAY = 24 * 3600
ROW_BYTES = 2 * KB
"""A submission or run is taken to need this much beside its source, with a result of the usual size."""
USUAL_RESULT_BYTES = 8 * KB


class StorageShares:
    def __init__(self, database: Database) -> None:
        self._database = database
        share = number_setting("STORAGE_SHARE_MB", 100) * MB
        self._students = {kind: daily_share(kind, share * count) for kind, count in SHARES_OF.items()}
        self._staff = {kind: daily_share(kind, share * count * STAFF_FACTOR) for kind, count in SHARES_OF.items()}

    def expense_of_solution(self, caller: Caller, size: int, kind: str) -> Expense:
        return self._rate(caller.role, kind).expense(caller.sender, size + ROW_BYTES)

    async def charge_result(self, sender: str, role: Role.ValueType, size: int, kind: str) -> None:
        """Charges for a result of more than USUAL_RESULT_BYTES, whose size is known only after it is stored."""
        await self._rate(role, kind).charge(self._database, sender, size)

    async def spend(self, caller: Caller, size: int, kind: str) -> None:
        await self._rate(caller.role, kind).spend(self._database, caller.sender, size + ROW_BYTES)

    async def check_not_used_up(self, caller: Caller, kind: str, size: int = 1) -> None:
        rate = self._rate(caller.role, kind)
        if await rate.is_used_up(self._database, caller.sender, size):
            raise rate.expense(caller.sender, size).refused()

    async def charge_upload(self, caller: Caller, size: int) -> None:
        await self._rate(caller.role, UPLOADS).charge(self._database, caller.sender, size)

    def _rate(self, role: Role.ValueType, kind: str) -> Rate:
        return self._students[kind] if role == ROLE_STUDENT else self._staff[kind]


def daily_share(kind: str, size: int) -> Rate:
    refusal = (
        f"Your {kind} have used your share of storage, which is {size_in_words(size)} a day, so this was not stored. "
        f"It comes back at {size_in_words(size // 24)} an hour: try again later, or send something smaller."
    )
    return Rate(f"bytes of {kind}", size, SECONDS_A_DAY / size, refusal)
