"""An account that does much at once is served, and its long requests do not hold up its short ones."""

import contextlib
import http.client
from urllib.parse import urlsplit

import pytest

from dicast.limits import KB, MB
from dicast.v1.cluster_pb2 import NODE_STATE_DRAINED
from dicast.v1.user_pb2 import ROLE_SERVICE
from tests.running import eventually


@pytest.fixture
def sent(stack):
    """Sends a request, and returns its connection with the reply unread."""
    with contextlib.ExitStack() as connections:

        def send(client, path, body=None, *, held_back=0):
            connection = http.client.HTTPConnection(urlsplit(stack.url).netloc, timeout=30)
            connections.callback(connection.close)
            headers = {"Authorization": f"Bearer {client.token}"}
            if body is None:
                connection.request("GET", path, headers=headers)
            else:
                headers["Content-Length"] = str(len(body) + held_back)
                connection.request("POST", path, body, headers)
            return connection

        yield send


def test_unread_downloads_leave_room_for_other_requests(sent, teacher, slug):
    teacher.add_test(slug, b"1\n" * 3 * MB, b"", revision=teacher.create_problem(slug).revision)
    path = f"/v1/problems/{slug}/tests/1/input"
    assert len(sent(teacher, path).getresponse().read()) == 6 * MB
    downloads = [sent(teacher, path) for _ in range(16)]
    assert sent(teacher, f"/v1/problems/{slug}").getresponse().status == 200
    assert [len(each.getresponse().read()) for each in downloads] == [6 * MB] * 16


def test_waits_past_the_limit_leave_room_for_other_requests(sent, admin, student, problem):
    admin.drain_node("judge-1")
    try:
        eventually(lambda: admin.get_status().nodes[0].state == NODE_STATE_DRAINED)
        submission = student.submit(problem, b"print(3)", language="python")
        waits = [sent(student, f"/v1/submissions/{submission.id}:watch") for _ in range(120)]
        assert sent(student, f"/v1/problems/{problem}").getresponse().status == 200
    finally:
        admin.drain_node("judge-1", resume=True)
    assert all(b"VERDICT_WRONG_ANSWER" in each.getresponse().read() for each in waits)


def test_a_service_hands_in_for_a_whole_course_at_once(sent, account, problem):
    service = account(ROLE_SERVICE)
    body = b'{"request_id": "same", "language": "python", "source": {"content": "cGFzcw=="}'.ljust(40 * KB)
    hand_ins = [sent(service, f"/v1/problems/{problem}/submissions", body, held_back=1) for _ in range(300)]
    for each in hand_ins:
        each.send(b"}")
    assert {each.getresponse().status for each in hand_ins} == {200}
