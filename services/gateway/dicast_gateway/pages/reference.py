"""The API reference, from the OpenAPI document."""

import contextlib

from starlette.responses import Response

from dicast.errors import DicastError
from dicast_gateway.pages.visit import Pages, Visit
from dicast_gateway.rest.openapi import openapi_document

pages = Pages()


@pages.get("/api")
async def reference(visit: Visit) -> Response:
    me = None
    with contextlib.suppress(DicastError):  # it needs neither an account nor the catalog
        me = await visit.api.get_user()
    return visit.part("reference.html", me=me, document=openapi_document())
