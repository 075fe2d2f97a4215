"""Finds out from a call's token who is calling."""

import hmac
import ipaddress
from urllib.parse import unquote

from dicast.connection import CLIENT_ADDRESS, EXTERNAL_USER, GATEWAY_SECRET
from dicast.errors import Reason, Unauthenticated
from dicast_catalog.accounts import token_store
from dicast_catalog.accounts.rules import Caller, anonymous, on_behalf_of
from dicast_catalog.platform.database import Database
from dicast_server.server import Call

OPEN_TO_ALL = (
    "GetContest",
    "WatchContest",
    "GetScoreboard",
    "ReadScoreboard",
    "ExportScoreboard",
    "ExportScoreboardWorkbook",
)


async def authenticate(database: Database, gateway_secret: str, call: Call) -> Caller:
    if call.method.name == "SignIn" or (not call.token and call.method.name in OPEN_TO_ALL):
        return anonymous(network_of(client_address(call, gateway_secret)))
    if not call.token:
        raise Unauthenticated(
            "No token was sent. Sign in, or send the header `Authorization: Bearer TOKEN`.", reason=Reason.NO_TOKEN
        )
    caller = await token_store.caller_with(database, call.token)
    if not caller:
        raise invalid_token()
    if EXTERNAL_USER in call.metadata:
        return on_behalf_of(caller, call.metadata[EXTERNAL_USER])
    return caller


def invalid_token() -> Unauthenticated:
    return Unauthenticated("The token is wrong or no longer valid. Sign in again.", reason=Reason.INVALID_TOKEN)


def is_from_gateway(call: Call, gateway_secret: str) -> bool:
    return hmac.compare_digest(call.metadata.get(GATEWAY_SECRET, "").encode(), gateway_secret.encode())


def client_address(call: Call, gateway_secret: str) -> str:
    if is_from_gateway(call, gateway_secret) and CLIENT_ADDRESS in call.metadata:
        return str(call.metadata[CLIENT_ADDRESS])
    host_and_port = unquote(call.peer).partition(":")[2]  # from "ipv4:ADDRESS:PORT" or "ipv6:[ADDRESS]:PORT"
    return host_and_port.rpartition(":")[0].strip("[]")


def network_of(address: str) -> str:
    """Returns an IPv6 address's /64, since one machine can use all of that. Any other address stands for itself."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))
