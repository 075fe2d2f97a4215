"""Users' texts for a page: as the workers render them, or else as plain text under a notice that says why."""

import asyncio
import contextlib

from markupsafe import Markup

from dicast.errors import DicastError
from dicast.limits import KB
from dicast.v1.version_pb2 import Comparison, Version
from dicast_gateway.pages.urls import images_url
from dicast_gateway.pages.visit import Visit
from dicast_gateway.workers.jobs import Job
from dicast_gateway.workers.pool import Pool

MAX_HIGHLIGHTED_CHARACTERS = 64 * KB
MAX_NUMBERED_LINES = 10_000
WAIT_SECONDS = 90
BUSY = "The server is too busy to format this now. Reload the page in a moment."
COSTLY_STATEMENT = "This statement takes too much time or memory to format, so it is shown as plain text."
ADVICE_TO_EDITOR = " Readers will see it this way too. Shorten it, or use fewer formulas, links and table cells."
COSTLY_SOURCE = "This source is too long or unusual to highlight, so it is shown as plain text."
COSTLY_CHANGES = "These statements take too long to compare. Open each version to read it."


async def statement_of(visit: Visit, slug: str, version: Version) -> Markup:
    job = Job("statement", version.statement, images_url(slug, version.number))
    html, notice = await attempt(visit, job, COSTLY_STATEMENT)
    return plain_statement(job.text, notice) if notice else html


async def preview_of(visit: Visit, text: str, images: str) -> Markup:
    job = Job("statement", text, images)
    html, notice = await attempt(visit, job, COSTLY_STATEMENT + ADVICE_TO_EDITOR)
    return plain_statement(text, notice) if notice else html


def plain_statement(text: str, notice: str) -> Markup:
    return as_notice(notice) + Markup('<pre class="soft">{}</pre>').format(text)


async def source_of(visit: Visit, source: str, language: str) -> Markup:
    lines = Markup.escape(source)
    notice = COSTLY_SOURCE
    if source.count("\n") + source.count("\r") - source.count("\r\n") <= MAX_NUMBERED_LINES:
        job = Job("source", source, language if len(source) <= MAX_HIGHLIGHTED_CHARACTERS else "text")
        html, notice = await attempt(visit, job, COSTLY_SOURCE)
        lines = html or lines
    # A browser drops one line end after <pre>, which must not be the source's own.
    return as_notice(notice) + Markup('<pre class="numbered code" tabindex="0">\n{}</pre>').format(lines)


async def changes_of(visit: Visit, comparison: Comparison) -> Markup:
    if "statement" not in comparison.fields:
        return Markup()
    job = Job("changes", comparison.before.statement, comparison.after.statement)
    html, notice = await attempt(visit, job, COSTLY_CHANGES)
    return as_notice(notice) or Markup('<pre class="soft" tabindex="0">{}</pre>').format(html)


async def attempt(visit: Visit, job: Job, if_costly: str) -> tuple[Markup, str]:
    """Returns the HTML, or else a notice."""
    pool: Pool = visit.request.app.state.workers
    account = (await visit.me()).name
    with contextlib.suppress(DicastError, TimeoutError):
        async with asyncio.timeout(WAIT_SECONDS):
            html = await pool.html(job, account)
        return (Markup(), if_costly) if html is None else (Markup(html), "")
    return Markup(), BUSY


def as_notice(notice: str) -> Markup:
    return Markup('<p class="notice warn">{}</p>').format(notice) if notice else Markup()
