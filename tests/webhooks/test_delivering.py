"""What webhooks and callbacks are sent, how that is tried again, and the log of it."""

import base64
import hmac

import pytest
import standardwebhooks

from dicast.api import as_json
from dicast.errors import Invalid, NotReady
from dicast.limits import KB
from dicast.v1.execution_pb2 import Callback
from dicast.v1.webhook_pb2 import DELIVERY_STATE_DELIVERED, DELIVERY_STATE_FAILED, DELIVERY_STATE_PENDING
from dicast_catalog.webhooks.rules import MAX_TRIES
from tests.receiver import status
from tests.running import RIGHT
from tests.webhooks.sending import (
    EXECUTIONS,
    RESULTS,
    after_attempts,
    all_ended,
    callback_to,
    make_due,
    run,
    verified,
)


def test_an_execution_is_sent_whole_and_signed(service, receiver):
    webhook = service.create_webhook(receiver.url, EXECUTIONS)
    execution = run(service.on_behalf_of("ann"), "print('é')", labels={"course": "1"})
    received = receiver.request(1)
    message = verified(received, webhook.secret)
    assert (received.method, message["type"]) == ("POST", EXECUTIONS)
    assert message["data"] == {"detail": "full", "execution": as_json(execution), "external_user": "ann"}

    signed = "{webhook-id}.{webhook-timestamp}.".format_map(received.headers).encode() + received.body
    signature = hmac.digest(base64.b64decode(webhook.secret.removeprefix("whsec_")), signed, "sha256")
    assert received.headers["webhook-signature"] == f"v1,{base64.b64encode(signature).decode()}"

    delivery = after_attempts(service, 1)
    assert (delivery.id, delivery.execution) == (received.headers["webhook-id"], execution.id)
    assert (delivery.state, delivery.attempts[0].status) == (DELIVERY_STATE_DELIVERED, 204)


def test_a_large_execution_is_sent_without_its_results_and_a_callback_with_them(service, receiver):
    service.create_webhook(receiver.url, EXECUTIONS)
    execution = run(service, f"print('x' * {300 * KB})", output_limit_kb=1024, callback=callback_to(receiver.url))
    by_method = {each.method: each.json for each in (receiver.request(1), receiver.request(2))}
    data = by_method["POST"]["data"]
    assert (data["detail"], data["execution"]["results"]) == ("summary", [])
    assert data["execution"]["verdict"] == as_json(execution)["verdict"]
    assert by_method["PUT"]["token"] == execution.id
    assert base64.b64decode(by_method["PUT"]["stdout"]).decode() == execution.results[0].stdout


def test_a_callback_that_cannot_be_sent_is_refused(service, receiver):
    with pytest.raises(Invalid, match="DICAST_WEBHOOK_NETWORKS"):
        run(service, callback=callback_to(receiver.url.replace("127.0.0.2", "127.0.0.3")))
    with pytest.raises(Invalid, match="format"):
        run(service, callback=Callback(url=receiver.url))
    with pytest.raises(Invalid, match="one case"):
        run(service, callback=callback_to(receiver.url), cases=[{}, {}])
    assert not service.list_executions()


def test_a_result_is_sent_as_it_is_listed_and_only_to_who_asked(sql, service, receiver, problem):
    service.wait(service.submit(problem, RIGHT).id)
    webhook = service.create_webhook(receiver.url, RESULTS)
    service.create_webhook(receiver.url, EXECUTIONS)
    service.wait(service.run(problem, RIGHT, own_input=b"1 2").id)
    submission = service.submit(problem, RIGHT)
    message = verified(receiver.request(1), webhook.secret)
    assert message["type"] == RESULTS
    assert message["data"] == {"submission": as_json(service.list_submissions(problem)[0])}
    assert [(each.webhook, each.submission) for each in all_ended(sql, service)] == [(webhook.id, submission.id)]


def test_a_failure_is_tried_again_under_its_id_until_the_tries_end_and_can_be_replayed(sql, service, receiver):
    webhook = service.create_webhook(receiver.url, EXECUTIONS)
    receiver.answer = status(503, {"Retry-After": "600"})
    run(service)
    waiting = after_attempts(service, 1)
    assert (waiting.state, waiting.attempts[0].failure) == (DELIVERY_STATE_PENDING, "The answer was 503.")
    assert waiting.next_attempt_time.seconds >= waiting.attempts[0].time.seconds + 600

    sql("UPDATE deliveries SET tries = $1", MAX_TRIES - 1)
    make_due(sql, service)
    failed = after_attempts(service, 2)
    assert (failed.state, failed.HasField("next_attempt_time")) == (DELIVERY_STATE_FAILED, False)
    assert list(service.list_deliveries(webhook.id, state=DELIVERY_STATE_FAILED)) == [failed]

    receiver.answer = status(200)
    assert service.replay_failed_deliveries(webhook.id) == 1
    assert after_attempts(service, 3).state == DELIVERY_STATE_DELIVERED
    service.replay_delivery(failed.id)
    assert [each.status for each in after_attempts(service, 4).attempts] == [503, 503, 200, 200]
    assert {(each.headers["webhook-id"], each.body) for each in receiver.received} == {
        (failed.id, receiver.request(1).body)
    }


def test_gone_disables_a_webhook_which_later_gets_the_results_that_it_missed(sql, service, receiver, problem):
    webhook = service.create_webhook(receiver.url, RESULTS)
    receiver.answer = status(410)
    service.submit(problem, RIGHT)
    failed = after_attempts(service, 1)
    assert failed.state == DELIVERY_STATE_FAILED
    with pytest.raises(NotReady, match="It answered 410 Gone"):
        service.replay_delivery(failed.id)
    missed = service.wait(service.submit(problem, RIGHT).id)
    receiver.answer = status(200)
    service.update_webhook(webhook.id, url=f"{receiver.url}/new", disabled=False)
    received = receiver.request(2)
    assert (received.path, received.json["data"]["submission"]["id"]) == ("/hook/new", str(missed.id))


@pytest.mark.parametrize("end", ["deleted", "expired"])
def test_an_execution_that_is_gone_is_told_of_by_its_id_alone(sql, service, receiver, end):
    service.create_webhook(receiver.url, EXECUTIONS)
    execution = run(service, "print('private' + 'output')", callback=callback_to(receiver.url))
    deliveries = all_ended(sql, service)
    if end == "deleted":
        service.delete_execution(execution.id)
    else:
        sql("UPDATE executions SET expires_at = now() WHERE public_id = $1", execution.id)
    for each in deliveries:
        service.replay_delivery(each.id)
    [callback] = [each for each in all_ended(sql, service) if not each.webhook]
    assert "expired or been deleted" in callback.attempts[-1].failure
    [replayed] = receiver.received[2:]
    assert replayed.json["data"] == {"detail": "gone", "execution": {"id": execution.id}, "external_user": ""}
    assert "privateoutput" not in repr([tuple(row) for row in sql("TABLE deliveries")])


def test_after_a_rotation_both_secrets_sign_for_a_day(sql, service, receiver):
    old = service.create_webhook(receiver.url, EXECUTIONS)
    new = service.rotate_webhook_secret(old.id)
    assert service.test_webhook(old.id).status == 204
    assert verified(receiver.request(1), old.secret) == verified(receiver.request(1), new.secret)
    sql("UPDATE webhooks SET rotated_at = rotated_at - interval '1 day'")
    service.test_webhook(old.id)
    assert verified(receiver.request(2), new.secret)["type"] == "webhook.test"
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        verified(receiver.request(2), old.secret)
