"""Checks passwords and codes, so that guessing is slow and a guesser locks nobody out.

A code, and a password that dicast made up, cannot be guessed: the right one always works. A chosen password is only
checked while an allowance lasts. Each familiar place (a device or address from which the account has signed in) has
its own allowance for that account, and all other places share one. No allowance is shared between accounts.
"""

import asyncio
import hashlib
import time
from collections.abc import Sequence

from dicast.connection import DEADLINE_SECONDS
from dicast.errors import Invalid, TooMuch, Unauthenticated
from dicast.v1.token_pb2 import SignInRequest, Token
from dicast_catalog.accounts import passwords, rules, store, token_store
from dicast_catalog.accounts.rules import Account
from dicast_catalog.platform.database import Database, Sql, one_row
from dicast_catalog.platform.rates import Rate
from dicast_rules.text_fields import checked_line
from dicast_server.budgets import Budget

TOO_MANY = "There were too many wrong passwords for this account."
WAYS_OUT = "or use a browser in which you have signed in before. A teacher or an admin can also reset the password."
FAMILIAR = Rate("familiar password", 20, 60, f"{TOO_MANY} Try again in a minute, or have the password reset.")
UNFAMILIAR = Rate("password", 20, 15, f"{TOO_MANY} Try again in a minute, {WAYS_OUT}")
BY_ADDRESS = Rate("address", 1000, 0.5, "")
"""An address that has used this up is trying many accounts. It then gets only FROM_A_GUESSER for each of them."""
FROM_A_GUESSER = Rate("guesser's password", 3, 600, f"{TOO_MANY} Try again in ten minutes, {WAYS_OUT}")
REFUSAL_SECONDS = 0.25
"""Every refusal takes this long, so its time does not tell whether the account exists."""


class SignIns:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Slow hashes of one account, or one address's unfamiliar ones, never fill the queue of the hashing threads.
        self._account_turns = Budget(share=1)
        self._address_turns = Budget(share=passwords.THREADS, max_waiting=20_000, wait_seconds=DEADLINE_SECONDS)

    async def sign_in(self, request: SignInRequest, address: str) -> Token:
        started = time.monotonic()
        try:
            return await self._sign_in(request, address)
        except Unauthenticated, TooMuch:
            await asyncio.sleep(started + REFUSAL_SECONDS - time.monotonic())
            raise

    async def confirms(self, account: Account, password: str) -> bool:
        """Checks the password of someone who is signed in already."""
        return await self._matches_familiar(account, password, "signed in")

    async def _sign_in(self, request: SignInRequest, address: str) -> Token:
        places = places_of(request.device, address)
        if request.code:
            account = await store.take_code(self._database, rules.token_hash(request.code))
            refusal = "This link was used already, or is over a day old. Sign in with your password."
        else:
            name = rules.canonical(checked_line(request.name, "name", 200))
            account = await self._account_with(name, request.password, address, places)
            refusal = "The name or the password is wrong. A teacher or an admin can reset a password."
        if not account:
            raise Unauthenticated(refusal)
        if account.user.disabled:
            raise Unauthenticated("This account is disabled. Ask your teacher or an admin.")
        token = await token_store.sign_in(self._database, account.id, account.password_hash, places)
        if not token:
            raise Unauthenticated(refusal)
        return token

    async def _account_with(self, name: str, password: str, address: str, places: list[str]) -> Account | None:
        account = await store.find(self._database, name)
        password_hash = account.password_hash if account else None
        if password_hash and passwords.is_made_up(password_hash) and await passwords.matches(password_hash, password):
            return account
        if account and (place := await familiar_place(self._database, account.id, places)):
            is_right = await self._matches_familiar(account, password, place)
        else:
            is_right = await self._matches_unfamiliar(name, password_hash, password, address)
        return account if is_right else None

    async def _matches_familiar(self, account: Account, password: str, place: str) -> bool:
        who = f"{account.id} {place}"
        # Spent before the check and given back after it, so that guesses made all at once count too.
        await FAMILIAR.spend(self._database, who)
        async with self._account_turns.hold(account.id):
            if not account.password_hash or not await passwords.matches(account.password_hash, password):
                return False
        await FAMILIAR.refill(self._database, who)
        return True

    async def _matches_unfamiliar(self, name: str, password_hash: str | None, password: str, address: str) -> bool:
        """A name with no account or no chosen password uses up the same allowances, so that it looks no different."""
        from_here = f"{name} {address}"
        if await BY_ADDRESS.is_used_up(self._database, address):
            await FROM_A_GUESSER.spend(self._database, from_here)
        await UNFAMILIAR.spend(self._database, name)
        if password_hash and not passwords.is_made_up(password_hash):
            async with self._account_turns.hold(name), self._address_turns.hold(address):
                is_right = await passwords.matches(password_hash, password)
            if is_right:
                await UNFAMILIAR.refill(self._database, name)
                return True
        await BY_ADDRESS.charge(self._database, address)
        return False


def places_of(device: str, address: str) -> list[str]:
    """Returns where a sign-in comes from, the more exact first. Only hashes of places are stored."""
    places = [f"address {address}"]
    if device:
        if not 16 <= len(device) <= 128:
            raise Invalid("A device's secret has 16 to 128 characters.", "device")
        places.insert(0, f"device {device}")
    return [hashlib.sha256(each.encode()).hexdigest()[:32] for each in places]


async def familiar_place(sql: Sql, account_id: int, places: list[str]) -> str | None:
    row = await one_row(
        sql,
        """SELECT (SELECT place FROM unnest($places::text[]) WITH ORDINALITY given (place, position)
                   WHERE place = ANY(familiar_places) ORDER BY position LIMIT 1)
           FROM users WHERE id = $account_id""",
        account_id=account_id,
        places=places,
    )
    return row[0] if row else None


async def forget_sign_ins(sql: Sql, accounts: Sequence[Account]) -> None:
    """After a reset, whoever had the old password is a stranger again, and earlier guesses no longer count."""
    ids = [each.id for each in accounts]
    await sql.fetch("UPDATE users SET familiar_places = '{}' WHERE id = ANY($ids)", ids=ids)
    await UNFAMILIAR.refill_all(sql, [each.user.name for each in accounts])
    await FAMILIAR.refill_all(sql, [f"{each.id} signed in" for each in accounts])
