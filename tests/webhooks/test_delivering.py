"""What webhooks and callbacks are sent, and the log of it."""

import base64

import standardwebhooks

from dicast.v1.execution_pb2 import CALLBACK_FORMAT_JUDGE0, Callback, ExecuteRequest
from tests.running import RIGHT


def verified(received, secret):
    return standardwebhooks.Webhook(secret).verify(received.body, received.headers)


def test_an_execution_is_sent_signed(service, receiver):
    webhook = service.create_webhook(receiver.url, "execution.finished")
    execution = service.execute("print('é')", language="python")
    assert verified(receiver.request(1), webhook.secret)["data"]["execution"]["id"] == execution.id


def test_a_result_is_sent_signed(service, receiver, problem):
    webhook = service.create_webhook(receiver.url, "submission.judged")
    submission = service.submit(problem, RIGHT)
    assert verified(receiver.request(1), webhook.secret)["data"]["submission"]["id"] == str(submission.id)


def test_a_callback_is_sent_as_judge0_does(service, receiver):
    callback = Callback(url=receiver.url, format=CALLBACK_FORMAT_JUDGE0)
    execution = service.execute(
        ExecuteRequest(language="python", source="print(1)", callback=callback, labels={"judge0.language_id": "71"})
    )
    received = receiver.request(1)
    assert (received.method, received.json["token"]) == ("PUT", execution.id)
    assert base64.b64decode(received.json["stdout"]) == b"1\n"
