"""Shows results: live, one by one, in lists and summed up."""

import contextlib

from starlette.responses import Response

from dicast.errors import Forbidden, NotFound
from dicast.v1.judging_pb2 import JUDGING_STATE_FINISHED, Judging, Verdict
from dicast.v1.submission_pb2 import Submission
from dicast_gateway.admission import VERDICT_WAITS, switch_queue
from dicast_gateway.pages.difference import side_by_side
from dicast_gateway.pages.events import event, event_stream
from dicast_gateway.pages.texts import source_of
from dicast_gateway.pages.visit import PAGE_HEADERS, Pages, Visit
from dicast_gateway.pages.waiting import until_one_is_judged
from dicast_gateway.tasks.kinds import task_of
from dicast_rules.previews import preview
from dicast_rules.tasks import kinds as shared_kinds
from dicast_rules.wording.rejudges import retry_in_words

pages = Pages()
MAX_WAITING_IDS = 10


@pages.get("/submissions/{submission}/workbook")
async def workbook(visit: Visit) -> Response:
    found = await visit.api.get_submission(visit.submission_id)
    # Never under the sender's own name for it, whose ending could make it something else to the one who opens it.
    suffix = shared_kinds.task_of(found.kind).suffix or ".txt"
    disposition = {"Content-Disposition": f'attachment; filename="submission-{found.id}{suffix}"'}
    return Response(found.source.content, headers=PAGE_HEADERS | disposition, media_type="application/octet-stream")


@pages.get("/submissions/events")
async def events_of_list(visit: Visit) -> Response:
    """Tells a list when the first of its waiting submissions has a result."""
    texts = visit.request.query_params.getlist("id")[:MAX_WAITING_IDS]
    ids = {int(text) for text in texts if text.isdecimal() and len(text) < 19}
    if not ids:
        raise NotFound("There is no page at this address.")
    await switch_queue(visit.request, VERDICT_WAITS)
    return event_stream(until_one_is_judged(visit.api, ids), lambda name: event(name, None))


@pages.get("/submissions/{submission}")
async def submission(visit: Visit) -> Response:
    known = await visit.gather(submission=visit.api.get_submission(visit.submission_id))
    found = known["submission"]
    source = None
    if task_of(found.kind).has_source:
        source = source_of(visit, preview(found.source.content, found.source.size), found.language)

    async def judgings() -> list[Judging]:
        with contextlib.suppress(Forbidden):
            return await visit.api.list_judgings(found.id)
        return []

    return await visit.page(
        "submission.html",
        submission=found,
        contest=visit.api.get_contest(found.contest) if found.contest else None,
        source=source,
        judgings=judgings(),
    )


@pages.post("/submissions/{submission}/retry")
async def retry(visit: Visit) -> Response:
    retried = await visit.api.retry_submission(visit.submission_id)
    choices = await visit.api.list_rejudge_versions(retried.contest, retried.problem) if retried.contest else []
    return visit.done(retry_in_words(retried, choices))


@pages.get("/submissions/{submission}/events")
async def events(visit: Visit) -> Response:
    """Streams the result. Each event has all of it so far, so a browser that reconnects has missed nothing."""

    def events_of(update: Submission) -> bytes:
        name = "finished" if update.judging.state == JUDGING_STATE_FINISHED else "progress"
        return event(name, visit.html("parts/watched.html", submission=update))

    await switch_queue(visit.request, VERDICT_WAITS)
    return event_stream(visit.api.watch(visit.submission_id), events_of)


@pages.get("/submissions/{submission}/tests/{number}")
async def test_result(visit: Visit) -> Response:
    submission = visit.submission_id
    result = await visit.api.get_test_result(submission, visit.id_of("number"))
    return visit.part("parts/result.html", result=result, sides=side_by_side(result), submission=submission)


@pages.post("/submissions/{submission}/tests/{number}/record")
async def record(visit: Visit) -> Response:
    result = await visit.api.record_exchange(visit.submission_id, visit.id_of("number"))
    return visit.done(html=visit.html("parts/exchange.html", result=result))


@pages.get("/submissions")
async def own_submissions(visit: Visit) -> Response:
    return await visit.page("own_submissions.html", submissions=visit.api.list_submissions(**visit.paging))


@pages.get("/library/problems/{problem}/submissions")
async def problem_submissions(visit: Visit) -> Response:
    found = visit.api.list_submissions(
        visit.slug,
        user=visit.query("user"),
        query=visit.query("q"),
        external_user=visit.query("external_user"),
        verdict=Verdict.ValueType(visit.id_of("verdict")),
        language=visit.query("language"),
        draft=bool(visit.query("draft")),
        **visit.paging,
    )
    problem = visit.api.get_problem(visit.slug)
    languages = visit.api.list_languages()
    return await visit.page("submissions.html", problem=problem, submissions=found, languages=languages)


@pages.get("/library/problems/{problem}/results")
async def results(visit: Visit) -> Response:
    return await visit.page(
        "results.html",
        problem=visit.api.get_problem(visit.slug),
        results=visit.api.list_results(visit.slug, query=visit.query("q"), **visit.paging),
        failures=visit.api.count_failures(visit.slug),
    )
