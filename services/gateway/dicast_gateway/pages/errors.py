"""A refusal as a page, for a browser that followed a link."""

import asyncio
import contextlib
from urllib.parse import quote

from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from dicast.client import AsyncClient
from dicast.errors import DicastError, Unauthenticated
from dicast.v1.user_pb2 import User
from dicast_gateway.callers import as_caller, token_of
from dicast_gateway.pages.rendering import templates
from dicast_gateway.pages.visit import PAGE_HEADERS
from dicast_gateway.rest.routes import HTTP_STATUS

HEADER_SECONDS = 2
"""How long an error page waits to learn who is signed in, since the error may be that the catalog is silent."""


def is_navigation(request: Request) -> bool:
    """Says whether a person sees the reply. Some libraries accept text/html too, but only browsers ask for XHTML."""
    return "application/xhtml+xml" in request.headers.get("accept", "") and "authorization" not in request.headers


async def error_page(request: Request, error: DicastError) -> Response:
    if isinstance(error, Unauthenticated):
        target = request.scope["path"]
        if request.url.query:
            target += f"?{request.url.query}"
        return RedirectResponse(f"/sign-in?next={quote(target)}", 303, PAGE_HEADERS)
    return rendered_error(request, error, await signed_in_user(request))


def rendered_error(request: Request, error: DicastError, me: User | None) -> Response:
    status = HTTP_STATUS.get(error.code, 500)
    page = templates.get_template("error.html").render(request=request, me=me, message=str(error), status=status)
    return HTMLResponse(page, status, PAGE_HEADERS)


async def signed_in_user(request: Request) -> User | None:
    if token_of(request):
        with contextlib.suppress(DicastError, TimeoutError):
            async with asyncio.timeout(HEADER_SECONDS):
                api = AsyncClient(as_caller(request.app.state.catalog, request), patience=0)
                return await api.get_user(with_browser_key=True)
    return None
