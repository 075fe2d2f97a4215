"""Taking in, waiting for, reading and deleting executions."""

import asyncio
import base64
import json
import os
import random
import uuid
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import asyncpg
import pytest

from dicast.errors import AlreadyExists, Invalid, NotFound, TooMuch
from dicast.internal.v1.job_pb2 import JobResult
from dicast.limits import KB, MB
from dicast.v1.execution_pb2 import ExecuteRequest
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED, VERDICT_COMPILE_ERROR, VERDICT_WRONG_ANSWER
from dicast.v1.user_pb2 import ROLE_SERVICE
from dicast_catalog.accounts.rules import Caller
from dicast_catalog.cluster.collection import NAMING_BLOBS
from dicast_catalog.executions import intake_store, store
from dicast_catalog.executions.expiry import delete_expired
from dicast_catalog.platform.database import Transaction, database_url, open_database, set_commands
from dicast_rules.digests import digest_of
from dicast_server import queue
from dicast_server.blobs import Blobs, connect_to_testfiles
from tests.holding import GATED_TIME_LIMIT_MS, Gate, holding, wait_until_blocked
from tests.running import RIGHT, eventually, second_catalog

ECHO = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read())"


def program(source=ECHO, **fields):
    return {"language": "python", "source": source} | fields


def request(source=ECHO, **fields):
    return ExecuteRequest(**program(source, **fields))


def gated(gate, **fields):
    return program(gate.code + ECHO, time_limit_ms=GATED_TIME_LIMIT_MS, **fields)


@pytest.fixture
def service(account):
    """A service, whose unfinished executions are deleted afterwards."""
    client = account(ROLE_SERVICE)
    yield client
    for each in client.list_executions():
        if not each.verdict:
            client.delete_execution(each.id)


@pytest.fixture
def rest(stack, service):
    with stack.http() as client:
        client.headers["Authorization"] = f"Bearer {service.token}"
        yield client


@pytest.fixture(scope="module")
def small(stack):
    """Another replica, with small limits."""
    limits = {"MAX_PENDING_PER_USER": 8, "MAX_PENDING_EXECUTIONS_MB": 1, "MAX_PENDING_EXECUTION_MINUTES": 10}
    settings = {f"DICAST_{name}": str(value) for name, value in limits.items()}
    with second_catalog(stack, DICAST_STORAGE_SHARE_MB="1", **settings) as client_of:
        yield client_of


def test_one_call_gives_every_case_and_later_reads_give_the_same(service):
    cases = [{"stdin": "é", "expected_output": "é"}, {"stdin_data": b"\xff", "expected_output": "x"}]
    execution = service.execute(request(cases=cases, labels={"course": "a=b"}, keep_seconds=100))
    first, second = execution.results
    assert (execution.verdict, execution.case_count, execution.labels) == (VERDICT_WRONG_ANSWER, 2, {"course": "a=b"})
    assert (first.verdict, first.stdout, first.HasField("stdout_data")) == (VERDICT_ACCEPTED, "é", False)
    assert (second.stdout, second.stdout_data, second.exit_code) == ("\ufffd", b"\xff", 0)
    assert execution.expire_time.seconds == execution.finish_time.seconds + 100
    assert service.get_execution(execution.id) == execution
    assert list(service.watch_execution(execution.id)) == [execution]
    kept = service.get_execution(execution.id, with_request=True).request
    assert (kept.source, kept.time_limit_ms, kept.labels) == (ECHO, 2000, {"course": "a=b"})


def test_a_list_is_newest_first_and_filtered_by_labels(service):
    made = [service.execute(request(source, labels={"n": str(number % 2)})) for number, source in enumerate("1(3")]
    listed = service.list_executions()
    assert [each.id for each in listed] == [each.id for each in reversed(made)]
    assert (listed[1].verdict, listed[0].expire_time) == (VERDICT_COMPILE_ERROR, made[2].expire_time)
    assert [each.id for each in service.list_executions({"n": "0"})] == [made[2].id, made[0].id]


def test_a_services_users_see_nothing_of_each_other(service):
    ann = service.on_behalf_of("ann")
    ann.put_execution_file("key", "secret")
    execution = ann.execute(request(request_id="same"))
    for other in (service, service.on_behalf_of("bob")):
        assert not other.list_executions()
        with pytest.raises(NotFound):
            other.get_execution(execution.id)
        with pytest.raises(NotFound):
            other.execute(request(files=[{"name": "a", "key": "key"}]))
        assert other.execute(request(request_id="same")).id != execution.id


def test_a_repeat_finds_the_execution_and_another_request_is_refused(service):
    service.put_execution_file("key", "")
    fields = {"request_id": "once", "files": [{"name": "a", "key": "key"}]}
    first = service.execute(request(no_wait=True, **fields))
    assert service.execute(request(**fields)).id == first.id
    service.delete_execution_file("key")
    assert service.execute(request(**fields)).id == first.id
    with pytest.raises(AlreadyExists):
        service.execute(request("pass", request_id="once"))
    assert len(service.list_executions()) == 1


def test_the_header_of_a_request_id_works_as_on_any_other_call(rest, sql):
    def send(request_id, path="/v1/executions"):
        return rest.post(path, json=program(), headers={"Dicast-Request-Id": request_id})

    first = send("header-1").json()
    assert send("header-1").json() == first
    assert json.loads(send("header-1", "/v1/executions:stream").text) == first
    assert rest.post("/v1/requests/header-1:settle").json()["methods"] == ["Execute"]
    assert not sql("SELECT FROM responses WHERE request_id = 'header-1'")
    assert not rest.post("/v1/requests/header-2:settle").json()["done"]
    assert "cancelled" in send("header-2").json()["error"]["message"]


def test_what_has_expired_is_gone_at_once_and_keeps_no_blob_or_request_id(service, sql):
    [blobs_of_executions] = [query for query in NAMING_BLOBS if "FROM executions" in query]
    large = request("pass", request_id="again", cases=[{"stdin_data": random.randbytes(200 * KB)}])
    execution = service.execute(large)
    service.put_execution_file("expiring", "")
    [(blob,)] = sql("SELECT request_blob FROM executions WHERE public_id = $1", execution.id)
    assert (blob,) in map(tuple, sql(blobs_of_executions))
    assert service.get_execution(execution.id, with_request=True).request.cases == large.cases

    sql("UPDATE executions SET expires_at = now() WHERE public_id = $1", execution.id)
    sql("UPDATE execution_files SET expires_at = now() WHERE key = 'expiring'")
    assert (blob,) not in map(tuple, sql(blobs_of_executions))
    assert not service.list_executions()
    with pytest.raises(NotFound):
        service.get_execution(execution.id)
    with pytest.raises(NotFound):
        service.get_execution_file("expiring")
    assert service.execute(large).id != execution.id


def test_deleting_and_expiry_leave_no_row_and_no_blob(stack, service, sql):
    def blobs():
        with stack.bucket() as bucket:
            return dict(bucket.listing("blobs/")).keys()

    async def delete_now():
        testfiles = connect_to_testfiles("CATALOG_SECRET")
        async with open_database(database_url()) as database:
            await delete_expired(database, Blobs(testfiles))
        await testfiles.close()

    before = blobs()
    large = {"cases": [{"stdin": "x" * 200 * KB}]}
    ids = [service.execute(request(request_id=name, **large)).id for name in ("deleted", "expired", "kept", "kept")]
    deleted, expired, kept, _ = ids
    service.put_execution_file("expired", "")
    judging_ids = [row[0] for row in sql("SELECT judging_id FROM executions WHERE public_id = ANY($1)", ids)]
    service.delete_execution(deleted)
    sql("UPDATE executions SET expires_at = now() - interval '1 minute' WHERE public_id = $1", expired)
    sql("UPDATE execution_files SET expires_at = now() - interval '1 minute' WHERE key = 'expired'")
    with mock.patch.dict(os.environ, stack.environment_of("catalog")):
        asyncio.run(delete_now())

    eventually(lambda: len(blobs() - before) == 1)
    assert len(sql("SELECT FROM judgings WHERE id = ANY($1)", judging_ids)) == 1
    eventually(lambda: not sql("SELECT FROM execution_files WHERE key = 'expired'"))
    assert service.get_execution(kept, with_request=True).request.request_id == "kept"


def test_a_node_cannot_have_another_blob_removed_by_naming_it_as_a_result(stack, service, sql):
    gate = Gate()
    execution = service.execute(ExecuteRequest(**gated(gate, no_wait=True)))
    [(token,)] = sql("SELECT token FROM jobs JOIN executions e USING (judging_id) WHERE public_id = $1", execution.id)
    with stack.bucket() as bucket:
        for attempt, content in enumerate((b"1 2 3\n", JobResult(token="another").SerializeToString()), 1):
            digest = digest_of(content)
            asyncio.run(bucket.write(digest, content))
            pointer = JobResult(format=queue.JOB_FORMAT, token=token, attempt=attempt, blob=digest).SerializeToString()
            stack.jetstream(lambda jetstream, data=pointer: jetstream.publish(queue.RESULTS_SUBJECT, data))
            eventually(lambda: not messages_in(stack, queue.RESULTS_STREAM))
            assert asyncio.run(bucket.read(digest)) == content
    gate.open_until(lambda: not messages_in(stack, queue.JOBS_STREAM))


def test_each_result_releases_the_next_held_job_and_each_call_gets_its_own(stack, service, sql):
    gate = Gate()
    count = 24
    calls = []
    with ThreadPoolExecutor(count) as threads:
        for sent in (20, count):  # the last come behind a backlog, and so are gathered
            for number in range(len(calls), sent):
                wanted = ExecuteRequest(**gated(gate, cases=[{"stdin": str(number)}]))
                calls.append(threads.submit(service.execute, wanted))
            eventually(lambda: len(service.list_executions()) == len(calls))
        jobs_out = "SELECT count(*) FROM jobs WHERE lane = 'overflow' AND NOT held"
        counts = set()

        def all_are_done():
            counts.add(tuple(sql(f"SELECT ({jobs_out}), EXISTS (SELECT FROM jobs WHERE held)")[0]))
            return all(call.done() for call in calls)

        gate.open_until(all_are_done)
    assert [call.result().results[0].stdout for call in calls] == [str(number) for number in range(count)]
    assert min(out for out, some_are_held in counts if some_are_held) == 4
    eventually(lambda: not messages_in(stack, queue.JOBS_STREAM))


@pytest.fixture
def held_jobs_wait_for_lock_7(sql):
    sql("""CREATE FUNCTION wait_for_lock() RETURNS trigger LANGUAGE plpgsql
           AS 'BEGIN PERFORM pg_advisory_xact_lock(7); RETURN NULL; END'""")
    sql("CREATE TRIGGER waits AFTER INSERT ON jobs FOR EACH ROW WHEN (NEW.held) EXECUTE FUNCTION wait_for_lock()")
    yield
    sql("DROP FUNCTION wait_for_lock CASCADE")


@pytest.mark.usefixtures("held_jobs_wait_for_lock_7")
def test_a_held_job_whose_queue_empties_while_it_is_stored_needs_no_sweep(stack, service, sql):
    gate = Gate()
    sweep_is_blocked = "SELECT FROM pg_stat_activity WHERE wait_event = 'relation' AND query LIKE 'SELECT%FROM nodes%'"
    with ThreadPoolExecutor(1) as threads, holding(stack, "LOCK TABLE nodes"):
        eventually(lambda: sql(sweep_is_blocked))
        with holding(stack, "SELECT pg_advisory_xact_lock(7)"):
            for _ in range(8):  # as many as are sent at once
                service.execute(ExecuteRequest(**gated(gate)), wait=False)
            last = threads.submit(service.execute, request("print(9)"), wait=False)
            wait_until_blocked(stack, "advisory")
            gate.open_until(lambda: not sql("SELECT FROM jobs"))
        assert service.wait_for_execution(last.result().id, timeout=60).results[0].stdout == "9\n"


COPIES = """INSERT INTO executions (public_id, user_id, external_user, request_id, language, labels, request, size,
        work_seconds, keep_seconds, judging_id, expires_at)
    SELECT gen_random_uuid(), 1, '', gen_random_uuid(), 'python', '{}', '', 0, 0, 0, number, now() + interval '1 hour'
    FROM generate_series($1::integer, $2) number"""
ROWS_READ = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables WHERE relid = 'executions'::regclass"


@pytest.mark.parametrize(
    "look_up",
    [
        lambda sql, caller: intake_store.earlier(sql, caller, "new"),
        lambda sql, caller: intake_store.free_request_id(sql, caller, "new"),
        lambda sql, caller: store.callers_own(sql, caller, uuid.UUID(int=1)),
        lambda sql, caller: store.lock_callers_own(sql, caller, uuid.UUID(int=1)),
    ],
    ids=["a repeat", "an expired id", "reading", "deleting"],
)
@pytest.mark.parametrize("at_first", [0, 200])
def test_a_plan_made_while_there_are_few_executions_does_not_read_all_of_an_accounts(stack, look_up, at_first):
    async def rows_read():
        connection = await asyncpg.connect(stack.environment_of("catalog")["DICAST_DATABASE_URL"])
        try:
            await connection.execute(f"BEGIN; {set_commands('LOCAL')}; SET LOCAL plan_cache_mode = force_generic_plan")
            await connection.execute("CREATE TEMPORARY TABLE executions (LIKE executions INCLUDING ALL)")
            caller = Caller(1, "admin", ROLE_SERVICE, token_id=0)
            await connection.execute(COPIES, 1, at_first)
            await look_up(Transaction(connection), caller)
            await connection.execute(COPIES, at_first + 1, 500)
            await look_up(Transaction(connection), caller)
            return await connection.fetchval(ROWS_READ)
        finally:
            await connection.close()

    assert asyncio.run(rows_read()) == 0


def test_files_by_key_are_copied_into_the_execution(service):
    service.put_execution_file("data", b"x" * MB)
    case = {"files": [{"name": "in/data", "key": "data"}]}
    source = "print(len(open('in/data').read()))"
    assert service.execute(request(source, cases=[case])).results[0].stdout == f"{MB}\n"
    with pytest.raises(Invalid, match="each use of its key"):
        service.execute(request(source, cases=[case] * 1000))
    with pytest.raises(NotFound, match='key "absent"') as refusal:
        service.execute(request(cases=[case, {"files": [{"name": "a", "key": "absent"}]}]))
    assert refusal.value.field == "cases[1].files"


def test_a_stream_sends_each_result_once_as_it_comes(rest):
    gate = Gate()
    source = f"import sys\nif sys.argv[1:]:\n    exec({gate.code!r})"
    body = program(source, cases=[{}, {"arguments": ["wait"]}], time_limit_ms=GATED_TIME_LIMIT_MS)
    with rest.stream("POST", "/v1/executions:stream", json=body) as response:
        updates = map(json.loads, response.iter_lines())
        assert next(updates)["results"] == []
        assert [result["number"] for result in next(updates)["results"]] == [1]
        gate.let_one_through()
        others = list(updates)
    assert [result["number"] for update in others for result in update["results"]] == [2]
    assert others[-1]["verdict"] == "VERDICT_ACCEPTED"


def test_the_largest_request_and_response_pass_through_rest_and_grpc(service, rest):
    text = "0123456é\n" * (15 * MB // 10)
    reply = rest.post("/v1/executions", json=program(cases=[{"stdin": text}])).json()
    assert reply["results"][0]["stdout"] == text
    [result] = service.execute(request("import os; os.write(1, b'\\xff' * 2**24)")).results
    assert (len(result.stdout), len(result.stdout_data)) == (16 * MB, 16 * MB)
    data = base64.b64encode(bytes(3 * MB)).decode()
    assert rest.put("/v1/execution-files/large", json={"data": data}).json()["size"] == 3 * MB
    for size in (16 * MB, 20 * MB):
        with pytest.raises(Invalid, match="16 MB"):
            service.execute(request("#" * size))


def test_text_in_a_field_for_bytes_is_refused_and_not_mangled(rest):
    reply = rest.post("/v1/executions", json=program(cases=[{"stdin_data": "1 2 3 4"}]))
    assert (reply.status_code, reply.json()["error"]["field"]) == (400, "cases[0].stdin_data")


def test_waiting_calls_hold_up_nothing_and_deleting_ends_them(stack, service, rest, sql, student, problem):
    gate = Gate()
    body = gated(gate, cases=[{"stdin": "x" * 100 * KB}])
    count = 110  # more than the catalog gives turns to, and more bytes than the gateway holds for an account
    with ThreadPoolExecutor(count) as threads, stack.http() as one, stack.http() as other:
        calls = [
            threads.submit(client.post, "/v1/executions", json=body, headers=rest.headers)
            for client in [one, other] * (count // 2)
        ]
        eventually(lambda: len(service.list_executions()) == count)
        submission = student.submit(problem, RIGHT)
        lanes = sql("SELECT lane, count(*) FROM jobs WHERE NOT held AND work_id <> $1 GROUP BY 1", submission.id)
        assert dict(lanes) == {"practice": 4, "overflow": 4}
        for each in service.list_executions():
            assert rest.delete(f"/v1/executions/{each.id}").status_code == 200
        assert {call.result().status_code for call in calls} == {404}
    assert gate.open_until_judged(student, submission.id).verdict == VERDICT_ACCEPTED
    gate.open_until(lambda: not gate.waiting() and not messages_in(stack, queue.JOBS_STREAM))


def messages_in(stack, stream):
    return stack.jetstream(lambda jetstream: jetstream.stream_info(stream)).state.messages


def test_calls_on_any_replica_hear_of_the_result_even_if_nats_says_nothing(service, small, sql):
    gate = Gate()
    clients = [service, small(service.token)]
    heard, unheard = [service.execute(ExecuteRequest(**gated(gate, no_wait=True))).id for _ in range(2)]
    with ThreadPoolExecutor() as threads:
        waits = [threads.submit(client.wait_for_execution, heard) for client in clients]
        watch = iter(service.watch_execution(unheard))
        next(watch)
        gate.wait_for(2)
        sql("DELETE FROM judgings WHERE id = (SELECT judging_id FROM executions WHERE public_id = $1)", unheard)
        with pytest.raises(NotFound):
            next(watch)
        gate.open_until(lambda: all(each.done() for each in waits) and not gate.waiting())
    assert [each.result().verdict for each in waits] == [VERDICT_ACCEPTED] * 2


@pytest.mark.parametrize(
    ("external_user", "fields", "taken"),
    [
        ("", {}, 8),
        ("ann", {}, 2),
        ("", {"cases": [{"stdin": "x" * 300 * KB}]}, 3),
        ("", {"cases": [{}] * 10, "wall_time_limit_ms": 50_000}, 2),
    ],
    ids=["count", "count of an external user", "bytes", "work"],
)
def test_too_much_waiting_is_refused_with_a_delay_until_there_is_room(
    stack, service, small, external_user, fields, taken
):
    gate = Gate()
    client = small(service.token)
    if external_user:
        client = client.on_behalf_of(external_user)

    def send():
        return client.execute(ExecuteRequest(**gated(gate, no_wait=True, **fields)), busy_timeout=0).id

    ids = [send() for _ in range(taken)]
    with pytest.raises(TooMuch) as refusal:
        send()
    assert refusal.value.retry_after == 1
    client.delete_execution(ids.pop())
    for each in [send(), *reversed(ids)]:
        client.delete_execution(each)
    gate.open_until(lambda: not any(node.busy_slots for node in stack_nodes(stack)) and not gate.waiting())


def stack_nodes(stack):
    with stack.client() as admin:
        return admin.get_status().nodes


def test_requests_results_and_files_all_use_the_share_of_storage(service, small):
    client = small(service.token)
    ann = client.on_behalf_of("ann")
    ann.put_execution_file("key", bytes(2900 * KB))
    with pytest.raises(TooMuch, match="3 MB a day"):
        ann.put_execution_file("key", bytes(200 * KB))
    for size in (180 * KB, 200 * KB):  # in the job, and as a blob
        with pytest.raises(TooMuch, match="3 MB a day"):
            ann.execute(request("#" * size), busy_timeout=0)
    assert ann.execute(request()).verdict == VERDICT_ACCEPTED
    assert client.execute(request("#" * 200 * KB)).verdict == VERDICT_ACCEPTED
