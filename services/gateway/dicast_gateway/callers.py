"""Whose request it is: a program's, by its bearer token, or a browser's, by its session cookie."""

import contextlib
import hashlib
from urllib.parse import unquote, urlsplit

from cachetools import LRUCache
from starlette.requests import Request

from dicast.client import AsyncClient
from dicast.connection import CLIENT_ADDRESS, EXTERNAL_USER, Connection, authorization, bearer_token
from dicast.errors import Forbidden, Unauthenticated
from dicast.v1.user_pb2 import ROLE_STUDENT, User

ACCOUNTS: LRUCache[str, str] = LRUCache(20_000)
"""Account names by `token_key`. They say whose share a request uses and whose tab may send it, and permit nothing."""


def as_caller(catalog: Connection, request: Request) -> Connection:
    token = token_of(request)
    if token and not bearer_token(request.headers.get("authorization", "")):
        check_origin(request)
    metadata = authorization(token) | {CLIENT_ADDRESS: request.client.host if request.client else ""}
    if EXTERNAL_USER in request.headers:
        metadata[EXTERNAL_USER] = request.headers[EXTERNAL_USER]
    return catalog.with_metadata(metadata)


def token_of(request: Request) -> str:
    return bearer_token(request.headers.get("authorization", "")) or request.cookies.get(cookie_name(request), "")


def token_key(request: Request) -> str:
    return f"token {hashlib.sha256(token_of(request).encode()).hexdigest()}"


def holder_of(request: Request) -> str:
    """Returns whose share a request uses, without asking the catalog: its account's if known, or else its token's."""
    if not token_of(request):
        return f"address {request.client.host if request.client else ''}"
    key = token_key(request)
    return ACCOUNTS.get(key, key)


def remember_account(request: Request, name: str) -> None:
    ACCOUNTS[token_key(request)] = name


async def account_of(request: Request) -> str:
    return (await user_of(request)).name


async def user_of(request: Request) -> User:
    """Asks the catalog whose token the request has, and raises Unauthenticated if it is nobody's."""
    catalog: Connection = request.app.state.catalog
    user = await AsyncClient(catalog.with_metadata(authorization(token_of(request))), patience=0).get_user()
    remember_account(request, user.name)
    return user


async def check_tab_user(request: Request) -> None:
    """A page's script names the user in its header. All tabs share one cookie, which may since be someone else's."""
    named = unquote(request.headers.get("x-tab-user", "")) or request.query_params.get("tab_user")
    if not named:
        return
    with contextlib.suppress(Unauthenticated):  # the route refuses it in its own way
        if named != (ACCOUNTS.get(token_key(request)) or await account_of(request)):
            raise Forbidden(
                f"This tab belongs to {named}, but someone else has since signed in on this browser, so nothing was "
                f"done. Sign in as {named} in another tab, or reload this page to go on as the other person."
            )


async def check_teacher(api: AsyncClient) -> None:
    """Refuses a student before a package's gigabytes are spooled to disk. The catalog still makes its own check."""
    if (await api.get_user()).role == ROLE_STUDENT:
        raise Forbidden("Students cannot import problems.")


def cookie_name(request: Request) -> str:
    """Browsers share cookies between ports, and two stacks may run on one machine."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"dicast-{port}" if port.isascii() and port.isdecimal() else "dicast"


def check_origin(request: Request) -> None:
    """Refuses cross-site request forgery: a browser says where a request started, and pages cannot lie."""
    if request.method in ("GET", "HEAD"):
        return
    if site := request.headers.get("sec-fetch-site"):  # sent only to HTTPS and loopback
        ours = site == "same-origin"
    else:
        ours = urlsplit(request.headers.get("origin", "")).netloc == request.headers.get("host")
    if not ours:
        raise Forbidden("This request did not come from a page of dicast. Reload the page and try again.")
