"""Passwords, hashed with Argon2id in threads so that other requests do not wait."""

import asyncio
import os
import secrets
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from argon2 import PasswordHasher, extract_parameters
from argon2.exceptions import VerificationError

from dicast.errors import Invalid
from dicast_catalog.platform.chunks import chunks_of

SHORTEST = 8
LONGEST = 256
# OWASP's setting for passwords that people choose.
FOR_CHOSEN = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# A made-up password has 79 random bits, so its hash need not be slow, and a roster of thousands takes a second.
FOR_RANDOM = PasswordHasher(time_cost=1, memory_cost=256, parallelism=1)
UNMISTAKABLE_CHARACTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that look alike on paper
HASHES_AT_ONCE = 20
"""These are few enough that people who sign in meanwhile hardly wait."""
THREADS = min(4, os.cpu_count() or 1)
threads = ThreadPoolExecutor(THREADS, "passwords")


class MadeUp(NamedTuple):
    """A password that dicast made up."""

    password: str
    hash: str


def check_password(password: str, field: str) -> None:
    if not SHORTEST <= len(password) <= LONGEST:
        raise Invalid(f"A password has {SHORTEST} to {LONGEST} characters, and this one has {len(password)}.", field)


async def hashed(password: str) -> str:
    return await asyncio.wrap_future(threads.submit(FOR_CHOSEN.hash, normalized(password)))


def make_up() -> MadeUp:
    groups = []
    for _ in range(4):
        groups.append("".join(secrets.choice(UNMISTAKABLE_CHARACTERS) for _ in range(4)))
    password = "-".join(groups)
    return MadeUp(password, FOR_RANDOM.hash(password))


async def made_up() -> MadeUp:
    return await asyncio.wrap_future(threads.submit(make_up))


async def made_up_for(names: Sequence[str]) -> dict[str, MadeUp]:
    """Returns a new password and its hash for each name."""

    def make_up_each(some_names: Sequence[str]) -> dict[str, MadeUp]:
        return {name: make_up() for name in some_names}

    found: dict[str, MadeUp] = {}
    async for chunk in chunks_of(names, HASHES_AT_ONCE):
        found |= await asyncio.wrap_future(threads.submit(make_up_each, chunk))
    return found


def is_made_up(password_hash: str) -> bool:
    """Says whether dicast made the password up, so that no number of guesses would find it."""
    return extract_parameters(password_hash).memory_cost == FOR_RANDOM.memory_cost


async def matches(password_hash: str, password: str) -> bool:
    if is_made_up(password_hash):  # this takes 0.2 ms, and must not wait behind slow hashes
        return verify(password_hash, password)
    return await asyncio.wrap_future(threads.submit(verify, password_hash, password))


def verify(password_hash: str, password: str) -> bool:
    try:
        return FOR_CHOSEN.verify(password_hash, normalized(password))
    except VerificationError:
        return False


def normalized(password: str) -> str:
    """Keyboards differ in how they compose accents. Anything past the limit can match no password."""
    return unicodedata.normalize("NFKC", password[: LONGEST + 1])
