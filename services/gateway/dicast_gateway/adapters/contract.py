"""What an adapter says about the API that it speaks."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass

from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import Response

from dicast.client import AsyncClient
from dicast.errors import DicastError

Handler = Callable[[AsyncClient, Request], Awaitable[Response]]
"""Answers one request, with a client that acts as its sender. It refuses by raising a DicastError."""


@dataclass(frozen=True)
class Adapter:
    prefix: str
    """Where the gateway serves it, such as `/judge0`."""
    handlers: Mapping[str, Handler]
    """By method and path, such as `GET /submissions/{token}`. The first that matches is used."""
    own_token: Callable[[Headers], str]
    """Returns the token from wherever that API's clients put it, or "". A bearer token is taken too."""
    error_response: Callable[[DicastError, int], Response]
    """Returns a refusal in that API's shape, given the HTTP status that REST would use."""
