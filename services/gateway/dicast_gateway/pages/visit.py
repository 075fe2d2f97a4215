"""One request for a page: the caller's client, what they sent, and the ways to answer."""

import asyncio
import contextlib
import hashlib
import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response

from dicast.client import AsyncClient
from dicast.errors import Conflict, Forbidden, NotFound, Unauthenticated
from dicast.v1.problem_pb2 import Problem
from dicast.v1.user_pb2 import User
from dicast_gateway.callers import holder_of, remember_account
from dicast_gateway.pages.forms import Form
from dicast_gateway.pages.merging import Merger, Value
from dicast_gateway.pages.rendering import templates
from dicast_gateway.rest.routes import HEADERS
from dicast_gateway.threads import in_thread_if_large
from dicast_server.lifecycle import all_or_first_error

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
PAGE_HEADERS = HEADERS | {"Content-Security-Policy": POLICY, "Referrer-Policy": "same-origin"}
PAGE_SIZE = 50
MERGE_ATTEMPTS = 5
NOTHING_WAS_CHANGED = "Nothing was changed."


class Question(Exception):
    """The page asks this, and sends the form again if the person agrees."""

    @property
    def agreement(self) -> str:
        """It stands for these very words, so that a consequence that has changed is asked about again."""
        return hashlib.sha256(str(self).encode()).hexdigest()[:16]

    def as_json(self) -> dict[str, Any]:
        return {"question": str(self), "agreement": self.agreement}


class Visit:
    def __init__(self, request: Request, api: AsyncClient, form: Form) -> None:
        self.request = request
        self.api = api
        self.form = form
        self._me: asyncio.Task[User] | None = None

    @property
    def slug(self) -> str:
        return str(self.request.path_params["problem"])

    @property
    def contest(self) -> str:
        return str(self.request.path_params["contest"])

    @property
    def submission_id(self) -> int:
        return self.id_of("submission", bits=63)

    @property
    def revision(self) -> int:
        return self.form.required("revision")

    @property
    def paging(self) -> dict[str, Any]:
        return {"limit": PAGE_SIZE, "after": self.query("after")}

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "")

    def id_of(self, name: str, bits: int = 31) -> int:
        """Returns a number from the path or the query, or 0 if the request has none."""
        text = self.request.path_params.get(name) or self.query(name) or "0"
        if not (text.isdecimal() and len(text) < 20 and int(text) < 1 << bits):
            raise NotFound("There is no page at this address.")
        return int(text)

    def confirm(self, question: str) -> None:
        """Returns only if the person has agreed. Call it before the handler changes anything."""
        asked = Question(question)
        if asked.agreement not in self.form.texts("agreed"):
            raise asked

    async def merged(
        self,
        present: Mapping[str, Value],
        *,
        prose: Sequence[str] = (),
        paragraphs: Sequence[str] = (),
        together: Sequence[Sequence[str]] = (),
    ) -> Form:
        """Returns the form with the person's changes laid over the values that are saved now.

        Where someone else changed the same field, the person is asked to choose instead. The fields in `prose` merge
        line by line, and those in `paragraphs` paragraph by paragraph. Each list in `together` names fields that only
        make sense as a whole.
        """
        merger = Merger(self.form, present, self.request.app.state.workers, holder_of(self.request))
        return await merger.merged(prose, paragraphs, together)

    async def me(self) -> User:
        """Returns the signed-in account, which is fetched once however many ask for it."""
        if self._me is None:
            self._me = asyncio.create_task(self.api.get_user(with_browser_key=True))
        user = await self._me
        remember_account(self.request, user.name)
        return user

    async def me_or_nobody(self) -> User | None:
        with contextlib.suppress(Unauthenticated):
            return await self.me()
        return None

    async def gather(self, **values: Any) -> dict[str, Any]:
        """Awaits what a handler needs before it calls `page`, and meanwhile fetches the account for the header."""
        known = await gather_values(me=self.me(), **values)
        del known["me"]
        return known

    async def page(self, template: str, **context: Any) -> Response:
        """Renders a whole page. It awaits the coroutines among the values, and the signed-in account, side by side."""
        context = await gather_values(me=self.me(), **context)
        return await in_thread_if_large(self.request, context.values(), lambda: self.part(template, **context))

    def part(self, template: str, **context: Any) -> Response:
        return HTMLResponse(self.html(template, **context), headers=PAGE_HEADERS)

    def html(self, template: str, **context: Any) -> str:
        return templates.get_template(template).render(request=self.request, **context)

    def done(self, message: str = "", *, location: str = "", html: str = "") -> Response:
        return JSONResponse({"message": message, "location": location, "html": html}, headers=PAGE_HEADERS)


Handler = Callable[[Visit], Awaitable[Response]]


class Pages:
    """A module's handlers, by method and path."""

    def __init__(self, prefix: str = "") -> None:
        self.prefix = prefix
        self.handlers: list[tuple[str, str, Handler]] = []

    def get(self, path: str) -> Callable[[Handler], None]:
        return lambda handler: self.handlers.append(("GET", self.prefix + path, handler))

    def post(self, path: str) -> Callable[[Handler], None]:
        return lambda handler: self.handlers.append(("POST", self.prefix + path, handler))

    def merge(self, path: str) -> Callable[[Handler], None]:
        """Registers a POST whose handler reads what is saved, and writes with the revision that it read."""
        return lambda handler: self.post(path)(repeated_after_conflicts(handler))

    def upload(self, path: str) -> Callable[[Handler], None]:
        """Registers a POST whose handler reads the form itself."""
        return lambda handler: self.handlers.append(("UPLOAD", self.prefix + path, handler))


def repeated_after_conflicts(handler: Handler) -> Handler:
    async def handle(visit: Visit) -> Response:
        for _ in range(MERGE_ATTEMPTS):
            try:
                return await handler(visit)
            except Conflict as conflict:
                if conflict.field != "revision":
                    raise
        raise Conflict("Others are saving changes right now, so yours were not saved. Save again.")

    return handle


async def problem_for_editors(visit: Visit) -> Problem:
    """Returns the problem, and refuses anyone but its editors.

    It is for pages that only show what anyone may read, but are of no use to those who cannot save.
    """
    problem = await visit.api.get_problem(visit.slug)
    if not problem.editable:
        raise Forbidden(f"Only the editors of this problem can open this page. Ask its owner, {problem.owner}.")
    return problem


async def gather_values(**values: Any) -> dict[str, Any]:
    """Returns the values with each coroutine replaced by its result. The coroutines run side by side."""
    waiting = {name: value for name, value in values.items() if inspect.iscoroutine(value)}
    results = await all_or_first_error(waiting.values())
    return values | dict(zip(waiting, results, strict=True))
