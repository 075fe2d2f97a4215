"""The API reference, from the OpenAPI document."""

import asyncio
import contextlib
import functools

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from dicast.errors import DicastError
from dicast_gateway.pages.markup import rendered
from dicast_gateway.pages.rendering import templates
from dicast_gateway.pages.visit import PAGE_HEADERS, Pages, Visit
from dicast_gateway.rest.openapi import openapi_document

pages = Pages()


@pages.get("/api")
async def reference(visit: Visit) -> Response:
    me = None
    with contextlib.suppress(DicastError):  # it needs neither an account nor the catalog
        me = await visit.me()
    content = await asyncio.shield(reference_html())
    if me:
        return visit.part("reference.html", me=me, reference=content)
    return HTMLResponse(page_for_strangers(content), headers=PAGE_HEADERS)


@pages.post("/api/first-call")
async def first_call(visit: Visit) -> Response:
    token = await visit.api.create_token("First call")
    address = visit.request.headers.get("origin", "")  # as the browser knows it, whatever proxy is in between
    return visit.done(html=visit.html("parts/first_call.html", address=address, token=token.secret))


@functools.cache
def page_for_strangers(content: Markup) -> bytes:
    """Strangers have no share that bounds their unread replies, so they are all sent the same bytes."""
    request = {"scope": {"path": "/api"}}
    return templates.get_template("reference.html").render(request=request, me=None, reference=content).encode()


@functools.cache
def reference_html() -> asyncio.Future[Markup]:
    """Anyone may ask for it, and it is slow to render, so that is done once."""

    def render() -> Markup:
        template = templates.get_template("parts/reference.html")
        return Markup(template.render(document=openapi_document(), markdown=rendered))

    return asyncio.get_running_loop().run_in_executor(None, render)
