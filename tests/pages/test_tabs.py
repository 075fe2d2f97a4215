from playwright.sync_api import expect

from dicast.v1.cluster_pb2 import NODE_STATE_DRAINED
from tests.running import RIGHT, eventually

SET_HIDDEN = """(hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
}"""


def test_tabs_that_wait_out_of_sight_leave_the_browser_its_connections(admin, student, problem, visit):
    admin.drain_node("judge-1")
    try:
        eventually(lambda: admin.get_status().nodes[0].state == NODE_STATE_DRAINED)
        path = f"/submissions/{student.submit(problem, RIGHT).id}"
        first = visit(student, path)
        tab = first
        for _ in range(7):
            tab.evaluate(SET_HIDDEN, True)
            tab = first.context.new_page()
            tab.goto(path)
    finally:
        admin.drain_node("judge-1", resume=True)
    expect(tab.get_by_role("heading", name="Accepted")).to_be_visible()
    first.evaluate(SET_HIDDEN, False)
    expect(first.get_by_role("heading", name="Accepted")).to_be_visible()
