"""The admin's view of the nodes, the queue and judge errors."""

from starlette.responses import Response

from dicast.rejudges import retry_in_words
from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/status")


@pages.get("")
async def status(visit: Visit) -> Response:
    return await visit.page("status.html", status=visit.api.get_status())


@pages.post("/drain")
async def drain(visit: Visit) -> Response:
    node = await visit.api.drain_node(visit.form.text("node"), resume="resume" in visit.form)
    return visit.done(f"{node.name} {'finishes its tests and takes no more' if node.drain else 'takes'} jobs.")


@pages.post("/retry")
async def retry(visit: Visit) -> Response:
    submission = await visit.api.retry_submission(visit.form.required("submission"))
    choices = (
        await visit.api.list_rejudge_versions(submission.contest, submission.problem) if submission.contest else []
    )
    return visit.done(retry_in_words(submission, choices))
