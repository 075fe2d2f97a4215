"""Several replicas, a killed one, receivers that hang, and the bounds of the log."""

import asyncio
import threading
from collections import Counter

from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast.v1.webhook_pb2 import DELIVERY_STATE_DELIVERED, DELIVERY_STATE_FAILED, DELIVERY_STATE_PENDING
from dicast_catalog.platform.database import open_database
from dicast_catalog.webhooks import expiry
from dicast_catalog.webhooks.following import MAX_BACKLOG
from dicast_catalog.webhooks.sending import AT_ONCE, AT_ONCE_FOR_AN_ACCOUNT, AT_ONCE_IN_A_QUEUE
from tests.holding import frozen
from tests.receiver import Receiver, never, status
from tests.running import RIGHT, eventually, second_catalog
from tests.webhooks.sending import EXECUTIONS, RESULTS, after_attempts, all_ended, make_due, run


def test_two_replicas_send_each_once_and_one_takes_over_when_the_other_is_killed(
    stack, sql, service, receiver, problem
):
    service.create_webhook(receiver.url, [EXECUTIONS, RESULTS])
    with second_catalog(stack) as client_of:
        other = client_of(service.token)
        submitted = [client.submit(problem, RIGHT).id for client in [service, other] * 4]
        executed = [run(client).id for client in [service, other] * 4]
        for each in submitted:
            service.wait(each)
        deliveries = all_ended(sql, service)
        assert Counter(each.submission or each.execution for each in deliveries) == Counter(submitted + executed)
        assert sorted(each.headers["webhook-id"] for each in receiver.received) == sorted(
            each.id for each in deliveries
        )

        receiver.answer = never
        with frozen(stack.pid_of("catalog")):
            other.replay_delivery(deliveries[0].id)
            cut_short = receiver.request(17)
            client_of.process.kill()
    receiver.answer = status(200)
    make_due(sql, service)  # as the end of its lease does
    assert after_attempts(service, 2).state == DELIVERY_STATE_DELIVERED
    assert receiver.request(18).body == cut_short.body


def test_receivers_that_hang_take_one_accounts_turns_and_no_others(sql, account, service, receiver):
    def hang(handler):
        released.wait(60)

    released = threading.Event()
    with Receiver() as hanging:
        hanging.answer = hang
        for _ in range(10):
            service.create_webhook(hanging.url, EXECUTIONS)
        for _ in range(7):
            run(service)
        hanging.request(AT_ONCE_FOR_AN_ACCOUNT)
        neighbour = account(ROLE_SERVICE)
        neighbour.create_webhook(receiver.url, EXECUTIONS)
        run(neighbour)
        assert after_attempts(neighbour, 1).state == DELIVERY_STATE_DELIVERED
        assert len(hanging.received) == AT_ONCE_FOR_AN_ACCOUNT
        sql("DELETE FROM webhooks")
        released.set()


def test_accounts_whose_receivers_hang_on_every_turn_do_not_hold_up_another(sql, account, service, receiver):
    def answer_late(handler):
        released.wait(60)
        status(204)(handler)

    released = threading.Event()
    with Receiver() as hanging:
        hanging.answer = answer_late
        for _ in range(AT_ONCE // AT_ONCE_FOR_AN_ACCOUNT + 1):
            slow = account(ROLE_SERVICE)
            for _ in range(AT_ONCE_FOR_AN_ACCOUNT // AT_ONCE_IN_A_QUEUE):
                slow.create_webhook(hanging.url, EXECUTIONS)
        sql(
            """INSERT INTO deliveries (user_id, webhook_id, execution_public_id)
               SELECT user_id, id, gen_random_uuid() FROM webhooks, generate_series(1, $1)""",
            AT_ONCE_IN_A_QUEUE,
        )
        make_due(sql, slow)
        hanging.request(AT_ONCE)
        service.create_webhook(receiver.url, EXECUTIONS)
        run(service)
        delivery = after_attempts(service, 1)
        assert delivery.state == DELIVERY_STATE_DELIVERED
        ended = sql("SELECT public_id::text FROM deliveries WHERE webhook_id IS NOT NULL AND attempts <> '{}'")
        assert [row["public_id"] for row in ended] == [delivery.id], "it waited for a turn to time out"
        released.set()
        eventually(lambda: not sql("SELECT FROM deliveries WHERE due_at IS NOT NULL AND webhook_id IS NOT NULL"))


def test_a_backlog_keeps_further_results_in_the_outbox_until_there_is_room(sql, service, receiver, problem):
    behind, _level = (service.create_webhook(f"{receiver.url}/{name}", RESULTS) for name in ("behind", "level"))
    sql(
        """INSERT INTO deliveries (user_id, webhook_id, submission_id, due_at)
           SELECT user_id, id, -1, now() + interval '1 day' FROM webhooks, generate_series(0, $2) WHERE id = $1""",
        behind.id,
        MAX_BACKLOG,
    )
    submission = service.submit(problem, RIGHT)
    assert receiver.request(1).path == "/hook/level"  # the older webhook has had its turn by now
    assert service.list_deliveries(behind.id, limit=1)[0].submission == -1
    sql("DELETE FROM deliveries WHERE submission_id = -1")
    assert receiver.request(2).json["data"]["submission"]["id"] == str(submission.id)


def test_the_log_is_bounded_in_age_and_size_but_keeps_the_results_that_wait(stack, sql, service, receiver, monkeypatch):
    webhook = service.create_webhook(receiver.url, EXECUTIONS)
    service.update_webhook(webhook.id, disabled=True)

    def add(state, days_ago, is_result=False):
        [row] = sql(
            f"""INSERT INTO deliveries (user_id, webhook_id, submission_id, state, due_at, ended_at)
                SELECT user_id, id, nullif($3::boolean::integer, 0), $1::smallint,
                    CASE WHEN $1 = {DELIVERY_STATE_PENDING} THEN time END,
                    CASE WHEN $1 <> {DELIVERY_STATE_PENDING} THEN time END
                FROM webhooks, (SELECT now() - make_interval(days => $2) AS time) ago WHERE id = $4 RETURNING id""",
            state,
            days_ago,
            is_result,
            webhook.id,
        )
        return row["id"]

    async def trim():
        async with open_database(stack.environment_of("catalog")["DICAST_DATABASE_URL"]) as database:
            await expiry.trim_log(database)

    kept = [add(DELIVERY_STATE_PENDING, 15, is_result=True)]
    for state in (DELIVERY_STATE_PENDING, DELIVERY_STATE_DELIVERED, DELIVERY_STATE_FAILED):
        monkeypatch.setitem(expiry.KEPT, state, 2)
        _surplus, *newest, _old = (add(state, days_ago) for days_ago in (0, 13, 0, 15))
        kept += newest
    monkeypatch.setattr(expiry, "AT_ONCE", 1)
    asyncio.run(trim())
    assert [row["id"] for row in sql("SELECT id FROM deliveries WHERE webhook_id = $1 ORDER BY id", webhook.id)] == kept
