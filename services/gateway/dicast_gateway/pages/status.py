"""The admin's view of the nodes, the queue and judge errors."""

from starlette.responses import Response

from dicast_gateway.pages.visit import Pages, Visit

pages = Pages("/status")


@pages.get("")
async def status(visit: Visit) -> Response:
    return await visit.page("status.html", status=visit.api.get_status())


@pages.post("/drain")
async def drain(visit: Visit) -> Response:
    node = await visit.api.drain_node(visit.form.text("node"), resume="resume" in visit.form)
    if node.drain:
        return visit.done(f"{node.name} finishes its tests and takes no more jobs.")
    return visit.done(f"{node.name} takes jobs.")
