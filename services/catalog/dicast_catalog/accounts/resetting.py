"""Gives accounts new passwords, which ends whatever the old ones allowed."""

from collections.abc import Sequence

from dicast.errors import Invalid, NotReady, quoted
from dicast.limits import MAX_RESETS
from dicast.v1.user_pb2 import ROLE_SERVICE, Credentials
from dicast_catalog.accounts import passwords, rules, store, token_store
from dicast_catalog.accounts.rules import Account, Caller
from dicast_catalog.accounts.signing_in import forget_sign_ins
from dicast_catalog.platform.chunks import chunks_of
from dicast_catalog.platform.database import Sql


async def start_afresh(sql: Sql, accounts: Sequence[Account], password_hashes: Sequence[str | None]) -> None:
    """Sets the passwords, and ends the accounts' tokens and familiar places."""
    ids = [account.id for account in accounts]
    await store.set_passwords(sql, ids, password_hashes)
    await token_store.revoke_all(sql, ids)
    await forget_sign_ins(sql, accounts)


def checked_names(caller: Caller, names: Sequence[str]) -> list[str]:
    """Returns each name once, in their order."""
    if not 1 <= len(names) <= MAX_RESETS:
        raise Invalid(f"Choose from 1 to {MAX_RESETS:,} accounts.", "names")
    resolved = list(dict.fromkeys(rules.resolved(caller, name) for name in names))
    if caller.name in resolved:
        raise Invalid("Your own account is among these, and you would be signed out. Leave it out.", "names")
    return resolved


async def reset_all(sql: Sql, caller: Caller, made_up: dict[str, passwords.MadeUp]) -> list[Credentials]:
    """Takes a password and its hash for each username, and returns the credentials in the same order."""
    reset = {}
    # In one order everywhere, or two calls could each hold an account that the other needs.
    async for names in chunks_of(sorted(made_up)):
        found = await store.locked(sql, names)
        accounts = [rules.looked_after(caller, found.get(name), name) for name in names]
        for account in accounts:
            user = account.user
            if user.role == ROLE_SERVICE:
                raise NotReady(f"{quoted(user.name)} is a service, which has no password. Leave it out.", "names")
            user.has_password = True
            reset[user.name] = Credentials(user=user, password=made_up[user.name].password)
        await start_afresh(sql, accounts, [made_up[name].hash for name in names])
    return [reset[name] for name in made_up]


async def reissue(sql: Sql, caller: Caller, names: Sequence[str]) -> dict[str, str]:
    """Returns new passwords for those of the students whom an earlier try of this request has just created.

    A password that dicast did not make up stays, and is returned as empty.
    """
    accounts = await store.just_imported(sql, caller, names)
    lost = [each for each in accounts if each.password_hash and passwords.is_made_up(each.password_hash)]
    made_up = await passwords.made_up_for([account.user.name for account in lost])
    await start_afresh(sql, lost, [each.hash for each in made_up.values()])
    kept = {account.user.name: "" for account in accounts}
    return kept | {name: each.password for name, each in made_up.items()}
