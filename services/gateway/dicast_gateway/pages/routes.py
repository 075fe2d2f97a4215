"""Every page's route, and what happens around each handler."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route

from dicast.client import AsyncClient
from dicast.connection import Connection
from dicast.errors import DicastError, Invalid
from dicast.request_ids import REQUEST_ID
from dicast_gateway.bodies import Limit
from dicast_gateway.callers import as_caller, check_origin
from dicast_gateway.pages import (
    accounts,
    archives,
    choosers,
    clarifications,
    contest_settings,
    contests,
    grading,
    groups,
    jury,
    library,
    materials,
    packages,
    problem,
    problem_settings,
    reference,
    rejudges,
    rosters,
    rules,
    rulings,
    solving,
    statement,
    status,
    submissions,
    testset,
    testset_editing,
    verification,
)
from dicast_gateway.pages.errors import error_page, is_navigation
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Clashes
from dicast_gateway.pages.static_files import static_route
from dicast_gateway.pages.visit import PAGE_HEADERS, Handler, Question, Visit
from dicast_gateway.rest.decoding import parsed_form
from dicast_gateway.rest.routes import error_response
from dicast_gateway.routing import QuickRoute

MODULES = (
    accounts,
    library,
    reference,
    status,
    archives,
    grading,
    groups,
    materials,
    verification,
    packages,
    problem,
    problem_settings,
    rules,
    statement,
    testset,
    testset_editing,
    solving,
    submissions,
    contests,
    jury,
    rejudges,
    rosters,
    choosers,
    clarifications,
    contest_settings,
    rulings,
)


def client_for(catalog: Connection, request: Request) -> AsyncClient:
    """Returns a client whose changes are made once, if the form sent a request id."""
    client = AsyncClient(as_caller(catalog, request), patience=0)  # a person is waiting, so an outage is told at once
    if request_id := request.headers.get(REQUEST_ID):
        return client.with_request_id(request_id)
    return client


def page_routes(catalog: Connection, upload_limit: int) -> list[BaseRoute]:
    def route(method: str, path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                check_origin(request)
                if method != "GET" and is_navigation(request):
                    raise Invalid("Nothing was saved, because the page's scripts did not run. Go back, and reload it.")
                form = Form({})
                if method == "POST":
                    form = await Form.read(await parsed_form(request, Limit(upload_limit)))
                return await handler(Visit(request, client_for(catalog, request), form))
            except (Question, Clashes) as asking:
                return JSONResponse(asking.as_json(), headers=PAGE_HEADERS)
            except DicastError as error:
                is_sent_by_script = method != "GET" and not is_navigation(request)
                if is_sent_by_script or "x-part" in request.headers:
                    return error_response(error)
                return await error_page(request, error)

        return QuickRoute(path, endpoint, methods=["GET" if method == "GET" else "POST"])

    pages = [route(method, path, handler) for module in MODULES for method, path, handler in module.pages.handlers]
    return [*pages, static_route]
