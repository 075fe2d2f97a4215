import hashlib
from typing import NamedTuple

from dicast.v1.user_pb2 import Role


class Caller(NamedTuple):
    id: int
    name: str
    role: Role.ValueType


def token_hash(token: str) -> bytes:
    """Tokens are long and random, so a quick hash is as good as a slow one."""
    return hashlib.sha256(token.encode()).digest()
