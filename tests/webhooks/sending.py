"""What the tests of webhooks share."""

import standardwebhooks

from dicast.v1.execution_pb2 import CALLBACK_FORMAT_JUDGE0, Callback, ExecuteRequest
from dicast.v1.webhook_pb2 import DELIVERY_STATE_PENDING
from tests.running import eventually

EXECUTIONS = "execution.finished"
RESULTS = "submission.judged"


def run(client, source="print(1)", **fields):
    return client.execute(ExecuteRequest(language="python", source=source, **fields))


def callback_to(url):
    return Callback(url=url, format=CALLBACK_FORMAT_JUDGE0)


def verified(received, secret):
    return standardwebhooks.Webhook(secret).verify(received.body, received.headers)


def after_attempts(client, count):
    """Returns the client's newest delivery, once so many attempts at it are logged."""

    def attempted():
        return [each for each in client.list_deliveries(limit=1) if len(each.attempts) >= count]

    return eventually(attempted)[0]


def make_due(sql, client):
    """Skips the wait before the next attempts. Any change to a webhook makes the catalog look at once."""
    sql("UPDATE deliveries SET due_at = now() WHERE due_at IS NOT NULL")
    client.update_webhook(client.list_webhooks()[0].id, description="due")


def all_ended(sql, client):
    """Returns the client's deliveries, once every result so far has been followed and none is pending."""
    behind = f"""SELECT FROM webhooks WHERE '{RESULTS}' = ANY(events) AND disabled_reason IS NULL
        AND position < (SELECT number_events())"""
    eventually(lambda: not sql(behind))
    eventually(lambda: not client.list_deliveries(state=DELIVERY_STATE_PENDING))
    return client.list_deliveries()
