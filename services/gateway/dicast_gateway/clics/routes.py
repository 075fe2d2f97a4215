"""The endpoints. All but a contest itself, its state and its scoreboard are for its jury."""

import asyncio
import base64
import contextlib
import json
import os
import re
from collections.abc import AsyncIterator, Awaitable, Callable
from importlib import metadata

from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from dicast.client import AsyncClient
from dicast.connection import Connection, authorization
from dicast.errors import DicastError, NotFound, Unauthenticated, quoted
from dicast.v1.contest_pb2 import Contest
from dicast.v1.history_pb2 import ContestEvents
from dicast_gateway.callers import as_caller
from dicast_gateway.clics import objects
from dicast_gateway.clics.feed import Feed
from dicast_gateway.clics.objects import Object
from dicast_gateway.rest.routes import HEADERS, error_response
from dicast_gateway.routing import QuickRoute
from dicast_rules.languages import suffix_for
from dicast_rules.zipping import Packer

VERSION = "2026-01"
OWN_HEADERS = HEADERS | {"Access-Control-Allow-Origin": "*"}
FOR_ALL = {
    "contest": "id name start_time duration scoreboard_freeze_duration scoreboard_type penalty_time",
    "state": "started frozen ended thawed finalized end_of_updates",
    "scoreboard": "time contest_time state rows",
}
COLLECTIONS = {
    "judgement-types": "id name penalty solved",
    "languages": "id name entry_point_required extensions",
    "problems": "id label name ordinal test_data_count time_limit memory_limit max_score",
    "groups": "id name",
    "organizations": "id name",
    "teams": "id label name organization_id group_ids hidden",
    "submissions": "id language_id problem_id team_id time contest_time entry_point files",
    "judgements": "id submission_id judgement_type_id score start_time start_contest_time end_time end_contest_time",
    "clarifications": "id from_team_id to_team_ids to_group_ids reply_to_id problem_id text time contest_time",
}
SET_UP = ("judgement-types", "problems", "groups", "organizations", "teams")
Handler = Callable[[AsyncClient, Request], Awaitable[object]]


def clics_routes(catalog: Connection) -> list[Route]:
    def route(path: str, handler: Handler) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                answer = await handler(AsyncClient(signed_in(catalog, request), patience=60), request)
            except DicastError as error:
                challenge = {"WWW-Authenticate": 'Basic realm="dicast"'} if isinstance(error, Unauthenticated) else {}
                return error_response(error, headers=OWN_HEADERS | challenge)
            if isinstance(answer, Response):
                return answer
            return Response(await asyncio.to_thread(json.dumps, answer), 200, OWN_HEADERS, "application/json")

        return QuickRoute(f"/clics{path}", endpoint)

    one = "/contests/{contest}"
    handlers: dict[str, Handler] = {
        "": information,
        "/": information,
        "/contests": contests,
        one: contest,
        f"{one}/access": access,
        f"{one}/state": state,
        f"{one}/scoreboard": scoreboard,
        f"{one}/event-feed": event_feed,
        f"{one}/submissions/{{id:int}}/files": files,
        f"{one}/{{kind}}": collection,
        f"{one}/{{kind}}/{{id}}": collection,
    }
    return [route(path, handler) for path, handler in handlers.items()]


def signed_in(catalog: Connection, request: Request) -> Connection:
    """These tools speak Basic authentication. Its password is a token, and its name is not read."""
    scheme, _, credentials = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return as_caller(catalog, request)
    try:
        token = base64.b64decode(credentials).decode().partition(":")[2]
        return catalog.with_metadata(authorization(token))
    except ValueError:
        raise Unauthenticated("The credentials are not Base64. Give a token as the password.") from None


async def contest_in(api: AsyncClient, request: Request) -> Contest:
    return await api.get_contest(request.path_params["contest"])


async def information(_api: AsyncClient, _request: Request) -> Object:
    provider = {"name": "dicast", "version": metadata.version("dicast")}
    return {"version": VERSION, "version_url": f"https://ccs-specs.icpc.io/{VERSION}/contest_api", "provider": provider}


async def contests(api: AsyncClient, _request: Request) -> list[Object]:
    return list(map(objects.contest_of, await api.list_contests()))


async def contest(api: AsyncClient, request: Request) -> Object:
    return objects.contest_of(await contest_in(api, request))


async def state(api: AsyncClient, request: Request) -> Object:
    return objects.state_of(await contest_in(api, request))


async def access(api: AsyncClient, request: Request) -> Object:
    offered = FOR_ALL
    if (await contest_in(api, request)).on_jury:
        offered = FOR_ALL | COLLECTIONS | {"event-feed": "type id data token"}
        offered["contest"] += " main_scoreboard_group_id"
    return {
        "capabilities": [],
        "endpoints": [{"type": kind, "properties": each.split()} for kind, each in offered.items()],
    }


async def scoreboard(api: AsyncClient, request: Request) -> Object:
    found = await contest_in(api, request)
    board = await api.read_scoreboard(found.slug)
    rows = await asyncio.to_thread(lambda: [objects.row_of(found, row) for row in board.rows])
    return objects.times(found, found.now) | {"state": objects.state_of(found), "rows": rows}


async def collection(api: AsyncClient, request: Request) -> Object | list[Object]:
    """Returns what the feed adds up to, so that the two cannot differ."""
    kind = request.path_params["kind"]
    if kind not in COLLECTIONS:
        raise NotFound(f"There is no endpoint {quoted(kind)}. The endpoint `access` lists them.")
    found: dict[str | None, Object] = {}
    feed = Feed(await api.list_languages())
    slug = request.path_params["contest"]

    def take(events: ContestEvents) -> None:
        for each in feed.notifications(events):
            if each.type != kind:
                continue
            if isinstance(each.data, dict):
                found[each.id] = each.data
            else:
                found.pop(each.id, None)

    if kind in SET_UP:  # which need not wait for every submission to be replayed
        teams = await api.list_teams(slug, limit=None if kind in ("teams", "organizations") else 1)
        take(ContestEvents(contest=await api.get_contest(slug), teams=teams))
    else:
        async for events in api.watch_contest_events(slug, until_now=True):
            take(await with_running_scores(api, feed, events) if kind == "judgements" else events)
    if name := request.path_params.get("id"):
        if name not in found:
            raise NotFound(f"There is nothing with the id {quoted(name)} in {kind}.")
        return found[name]
    filters = {name: value or None for name, value in request.query_params.items() if name.endswith("_id")}
    return [each for each in found.values() if all(each.get(name) == value for name, value in filters.items())]


async def with_running_scores(api: AsyncClient, feed: Feed, events: ContestEvents) -> ContestEvents:
    """Other tools take the best submission and know no groups, so each gets the points that it brought its team to.

    Those depend on earlier submissions, so the later ones that the client knows are sent again.
    """
    if objects.by_points(events.contest) and events.submissions:
        ids = [each.id for each in events.submissions]
        scores = await api.read_running_scores(events.contest.slug, ids, later_up_to=feed.last_submission)
        events.ClearField("submissions")
        for each in scores:
            each.submission.judging.score = each.score
            events.submissions.append(each.submission)
    return events


async def files(api: AsyncClient, request: Request) -> Response:
    found = await api.get_submission(min(request.path_params["id"], 2**63 - 1))
    if found.contest != request.path_params["contest"]:
        raise NotFound("This contest has no such submission.")
    filename = re.sub(r"[^\w.+-]+", "-", found.source.filename).strip(".-")
    stem = os.path.splitext(filename)[0] or "main"
    name = stem + suffix_for(found.kind, await api.list_languages(), found.language, filename)
    packer = Packer()
    return Response(packer.add(name, found.source.content) + packer.finish(), 200, OWN_HEADERS, "application/zip")


async def event_feed(api: AsyncClient, request: Request) -> Response:
    """It ends after `end_of_updates` or, with `stream=false`, once there is no more for now."""
    token = request.query_params.get("since_token", "")
    until_now = request.query_params.get("stream") == "false"
    feed = Feed(await api.list_languages(), resumes=bool(token))
    batches = api.watch_contest_events(request.path_params["contest"], resume_token=token, until_now=until_now)
    # Before the status is sent, which an error here decides.
    first = await with_running_scores(api, feed, await anext(batches))

    async def lines(events: ContestEvents | None, token: str) -> AsyncIterator[str]:
        async with contextlib.aclosing(batches):
            while events:
                # Only a batch's last line moves the token on, so a client that is cut off inside one gets it again.
                found = [each._asdict() | {"token": token or None} for each in feed.notifications(events)]
                if found:
                    token = events.resume_token
                    found[-1]["token"] = token
                yield "".join(f"{json.dumps(each)}\n" for each in found) or "\n"
                if events.caught_up and objects.state_of(events.contest)["end_of_updates"]:
                    return
                try:
                    events = await anext(batches, None)
                    if events:
                        events = await with_running_scores(api, feed, events)
                except DicastError:  # the client's next try is told why
                    return

    headers = OWN_HEADERS | {"X-Accel-Buffering": "no"}
    return StreamingResponse(lines(first, token), 200, headers, "application/x-ndjson")
