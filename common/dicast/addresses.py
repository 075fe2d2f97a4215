"""Where a client finds dicast, and with which token."""

import json
import os
import ssl
from pathlib import Path
from typing import NamedTuple
lazy import http.client
lazy import urllib.request

from dicast import tls
from dicast.errors import Invalid, Unavailable, quoted
from dicast.settings import default_data_folder

CLIENT_FILE = "client.env"
GRPC_ADDRESS_PATH = "/grpc-address"


class Destination(NamedTuple):
    grpc: str
    token: str
    unreachable: str
    """What to say when it does not answer."""


def known_settings(url: str | None) -> dict[str, str]:
    """From the argument, else the environment, else the file that `dicast up` wrote in the default data folder.

    The file is read only when no address is given, so its token is never sent to another server.
    """
    known = {name: os.environ[name] for name in ("DICAST_URL", "DICAST_GRPC", "DICAST_TOKEN") if name in os.environ}
    if url:
        return known | {"DICAST_URL": url, "DICAST_GRPC": ""}
    if known.get("DICAST_URL") or known.get("DICAST_GRPC"):
        return known
    return read_client_file() | {name: value for name, value in known.items() if name == "DICAST_TOKEN"}


def find_destination(url: str | None, token: str | None) -> Destination:
    known = known_settings(url)
    shown = known.get("DICAST_URL") or known["DICAST_GRPC"]
    unreachable = f"dicast is not answering at {shown}: start it with `dicast up`, or check DICAST_URL."
    grpc = known.get("DICAST_GRPC") or ask_gateway(known["DICAST_URL"], unreachable)
    if shown.startswith("https:"):  # which means TLS for gRPC too
        grpc = tls.SCHEME + grpc.removeprefix(tls.SCHEME)
    return Destination(grpc, (known.get("DICAST_TOKEN", "") if token is None else token).strip(), unreachable)


def read_client_file() -> dict[str, str]:
    try:
        return read_settings(default_data_folder() / CLIENT_FILE)
    except OSError:
        raise Unavailable(
            "dicast is not running here: start it with `dicast up`, or set DICAST_URL and DICAST_TOKEN."
        ) from None


def read_settings(file: Path) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in file.read_text().splitlines())}


def ask_gateway(url: str, unreachable: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise Invalid(f"DICAST_URL must start with http:// or https://, unlike {quoted(url)}.")
    try:
        https = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=tls.authorities()))
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}), https)
        with direct.open(url.rstrip("/") + GRPC_ADDRESS_PATH, timeout=10) as response:
            return str(json.load(response)["address"])
    except OSError, ValueError, LookupError, TypeError, http.client.HTTPException:
        raise Unavailable(unreachable) from None
