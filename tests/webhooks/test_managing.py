"""Creating and changing webhooks, in Python, over REST and with the command."""

import pytest

from dicast.errors import Invalid, NotFound, NotReady
from dicast_catalog.webhooks.rules import MAX_WEBHOOKS
from tests.receiver import status
from tests.running import json_lines
from tests.webhooks.sending import EXECUTIONS, RESULTS, after_attempts, run, verified


def test_a_mistake_is_named_and_saves_nothing(service, receiver):
    made = service.create_webhook(receiver.url, EXECUTIONS)
    before = service.list_webhooks()
    mistakes = {
        "is not a URL": {"url": "lms.test"},
        "DICAST_WEBHOOK_NETWORKS": {"url": receiver.url.replace("127.0.0.2", "127.0.0.3")},
        "user name or password": {"url": receiver.url.replace("//", "//ann:secret@")},
        "Say which events": {"events": []},
        'no event "judged"': {"events": [RESULTS, "judged"]},
        "200": {"description": "x" * 201},
    }
    for cause, fields in mistakes.items():
        with pytest.raises(Invalid, match=cause):
            service.create_webhook(**{"url": receiver.url, "events": RESULTS} | fields)
        with pytest.raises(Invalid, match=cause):
            service.update_webhook(made.id, disabled=True, **fields)
    with pytest.raises(NotFound, match="no delivery"):
        service.replay_delivery("first")
    assert service.list_webhooks() == before


def test_an_account_has_only_so_many(service, receiver):
    made = [service.create_webhook(receiver.url, EXECUTIONS).id for _ in range(MAX_WEBHOOKS)]
    with pytest.raises(NotReady, match="Delete one first"):
        service.create_webhook(receiver.url, EXECUTIONS)
    run(service)
    service.delete_webhook(made.pop())
    assert [each.id for each in service.list_webhooks()] == made
    first_page = service.list_deliveries(limit=4)
    listed = [*first_page, *service.list_deliveries(after=first_page.next_page_token)]
    assert sorted(each.webhook for each in listed) == made


def test_a_repeated_request_makes_one_webhook_with_a_secret_that_works(stack, service, receiver):
    with stack.http() as rest:
        rest.headers["Authorization"] = f"Bearer {service.token}"
        body = {"url": receiver.url, "events": [RESULTS]}
        first, second = (rest.post("/v1/webhooks?request_id=once", json=body).json() for _ in range(2))
        assert rest.post(f"/v1/webhooks/{first['id']}:test", json={}).json()["status"] == 204
    assert (first["id"], len(service.list_webhooks())) == (second["id"], 1)
    assert verified(receiver.request(1), second["secret"])["data"] == {"webhook": first["id"]}


def test_the_commands(stack, service, receiver):
    def command(*arguments):
        return stack.run("webhook", *arguments, DICAST_TOKEN=service.token)

    [made] = json_lines(command("create", receiver.url, "--event", EXECUTIONS, "--json"))
    receiver.answer = status(410)
    run(service)
    delivery = after_attempts(service, 1)
    assert "Disabled. It answered 410 Gone." in command("list").stdout
    assert delivery.id in command("deliveries", "--state", "failed").stdout
    assert command("test", made["id"]).returncode == 1
    assert f"queued again: 1. Webhook {made['id']} is disabled" in command("replay", "--failed").stdout
    assert "Enabled." in command("edit", made["id"], "--enable").stdout
