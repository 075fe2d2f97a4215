import asyncio
import contextlib
import shutil
import ssl
import subprocess
import threading

import httpx
import nats
import pytest

from dicast.addresses import read_settings
from dicast.errors import Invalid
from dicast.logs import secrets_in
from dicast_catalog.platform.database import database_url
from dicast_cli.stack import installing
from dicast_server import queue
from tests.cluster.apart import relay_to
from tests.running import RIGHT, RunningStack, dicast, eventually, free_address, json_lines, service, zip_of
from tests.servers import certificate

ELSEWHERE = "192.0.2.1"  # reserved for documentation. Each service refuses before it connects.


@pytest.mark.parametrize(
    ("name", "variable", "value"),
    [
        ("catalog", "LISTEN", "0.0.0.0:0"),
        ("catalog", "DATABASE_URL", f"postgresql://u:a-long-password@{ELSEWHERE}/d?sslmode=prefer"),
        ("catalog", "NATS_URL", f"nats://u:a-long-password@{ELSEWHERE}"),
        ("catalog", "TESTFILES", f"{ELSEWHERE}:8082"),
        ("testfiles", "LISTEN", "[::]:0"),
        ("testfiles", "S3_URL", f"http://{ELSEWHERE}"),
        ("gateway", "LISTEN", "0.0.0.0:0"),
        ("gateway", "CATALOG", f"{ELSEWHERE}:8081"),
    ],
)
def test_plaintext_outside_loopback_must_be_asked_for(stack, name, variable, value):
    own = {"DICAST_LISTEN": free_address(), "DICAST_MONITOR": "", f"DICAST_{variable}": value}
    done = dicast("serve", name, **stack.environment_of(name) | own)
    assert (done.returncode, "a-long-password" in done.stderr) == (2, False)
    assert f"DICAST_{variable} is not a loopback address" in done.stderr


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("postgresql://u:p@localhost/d", True),
        ("postgresql://u:p@[::1]:5432/d", True),
        ("postgresql:///d?host=/run/postgresql", True),
        ("postgresql://u@%2Frun%2Fpostgresql/d", True),
        ("postgresql://u:p@db/d?sslmode=verify-full", True),
        ("postgresql://u:p@localhost,db/d", False),
        ("postgresql:///d?host=db", False),
        ("postgresql://localhost:p@db/d?sslmode=disable", False),
    ],
)
def test_every_way_to_name_a_database_host_is_understood(monkeypatch, url, allowed):
    monkeypatch.setenv("DICAST_DATABASE_URL", url)
    with contextlib.nullcontext() if allowed else pytest.raises(Invalid):
        database_url()
    monkeypatch.setenv("DICAST_PLAINTEXT", "yes")
    assert database_url() == url


@contextlib.contextmanager
def behind_tls(address, cert, key):
    """Garage leaves TLS to a proxy."""
    context, own, closed = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), free_address(), threading.Event()
    context.load_cert_chain(cert, key)

    async def serve():
        await asyncio.start_server(
            relay_to(lambda: asyncio.open_connection(*address.split(":"))), *own.split(":"), ssl=context
        )
        await asyncio.to_thread(closed.wait)

    threading.Thread(target=lambda: asyncio.run(serve())).start()
    try:
        yield own
    finally:
        closed.set()


def test_every_hop_can_use_tls_and_checks_the_certificate(tmp_path, only):
    (cert, key), (stranger, _) = certificate(tmp_path, "ours"), certificate(tmp_path, "stranger")
    with RunningStack(tmp_path / "data", "--judges", "0") as plain, contextlib.ExitStack() as running:
        postgres = plain.data / "postgres/data"
        for source, name in ((cert, "server.crt"), (key, "server.key")):
            shutil.chown(shutil.copy(source, postgres / name), postgres.stat().st_uid)
        plain.sql("ALTER SYSTEM SET ssl = on")
        plain.sql("SELECT pg_reload_conf()")
        plain.sql("CREATE DATABASE secure")
        at = {name: free_address() for name in ("nats", "testfiles", "catalog", "gateway")}
        server = [installing.nats_program(), "-js", "-sd", tmp_path, "-a", "127.0.0.1", "-p", at["nats"].split(":")[1]]
        server += ["--tls", "--tlscert", cert, "--tlskey", key]
        running.callback(running.enter_context(subprocess.Popen(server, stderr=subprocess.DEVNULL)).kill)
        settings = plain.environment_of("testfiles") | plain.environment_of("catalog") | only("python")
        s3 = running.enter_context(behind_tls(settings["DICAST_S3_URL"].removeprefix("http://"), cert, key))
        settings |= {
            "DICAST_TLS_CERT": cert,
            "DICAST_TLS_KEY": key,
            "DICAST_TLS_CA": cert,
            "DICAST_MONITOR": "",
            "DICAST_DATABASE_URL": settings["DICAST_DATABASE_URL"].replace(
                "/postgres?sslmode=disable", "/secure?sslmode=verify-full"
            ),
            "DICAST_NATS_URL": f"tls://{at['nats']}",
            "DICAST_S3_URL": f"https://{s3}",
            "DICAST_TESTFILES": f"tls://{at['testfiles']}",
            "DICAST_CATALOG": f"tls://{at['catalog']}",
            "DICAST_BLOB_CACHE": str(tmp_path / "blobs"),
        }
        for name in ("testfiles", "catalog", "gateway", "judge"):
            running.enter_context(service(name, settings | {"DICAST_LISTEN": at.get(name, "")}))

        client = {"DICAST_URL": f"https://{at['gateway']}", "DICAST_TOKEN": plain.token, "DICAST_TLS_CA": cert}
        (tmp_path / "a.zip").write_bytes(zip_of({"1.in": "1 2", "1.out": "3"}))
        (tmp_path / "a.py").write_bytes(RIGHT.content)
        for command in (
            ["problem", "create", "p"],
            ["tests", "import", "p", tmp_path / "a.zip"],
            ["problem", "publish", "p"],
        ):
            assert dicast(*command, **client).stderr == ""
        assert json_lines(dicast("submit", "p", tmp_path / "a.py", "--json", **client))[0]["score"] == 1
        over_rest = httpx.get(
            f"https://{at['gateway']}/v1/problems/p",
            headers={"Authorization": f"Bearer {plain.token}"},
            verify=ssl.create_default_context(cafile=cert),
            trust_env=False,
        )
        assert over_rest.json()["published_version"] == 1

        doubting = {"DICAST_TLS_CA": stranger}
        for change in (doubting, doubting | {"DICAST_GRPC": at["catalog"]}):
            assert "not answering" in dicast("status", **client | change).stderr
        assert "certificate verify failed" in dicast("serve", "catalog", **settings | doubting).stderr


def test_a_nodes_credentials_reach_jobs_and_results_and_nothing_else(stack):
    url = read_settings(stack.data / "judge.env")["DICAST_NATS_URL"]
    forbidden = [queue.job_subject("practice", "python"), queue.WAKE_SUBJECT, "$JS.API.STREAM.LIST", "$JS.API.INFO"]
    forbidden += [
        f"$JS.API.{call}.{queue.JOBS_STREAM}" for call in ("STREAM.PURGE", "STREAM.MSG.GET", "CONSUMER.CREATE")
    ]
    forbidden += [
        f"$JS.API.CONSUMER.MSG.NEXT.{queue.RESULTS_STREAM}.catalog",
        f"$JS.ACK.{queue.RESULTS_STREAM}.catalog.1.1.1.0.0",
        f"$JS.ACK.{queue.RESULTS_STREAM}.catalog.{queue.JOBS_STREAM}.1.1.0.0",
        f"$JS.ACK._.ACCOUNT.{queue.RESULTS_STREAM}.catalog.1.1.1.0.0",
    ]
    unheard = [
        ">",
        "dicast.jobs.>",
        queue.RESULTS_SUBJECT,
        "dicast.deliver.results",
        "dicast.progress.*",
        "_INBOX_catalog.>",
    ]

    async def refusals():
        errors = []

        async def note(error):
            errors.append(str(error))

        connection = await nats.connect(url, error_cb=note)
        for subject in forbidden:
            await connection.publish(subject)
        for subject in (*unheard, queue.WAKE_SUBJECT):
            await connection.subscribe(subject)
        await connection.publish(queue.progress_subject(0))
        for prefix in ("$JS.ACK", "$JS.ACK._.ACCOUNT"):  # the second is the form of js_ack_fc_v2
            await connection.publish(f"{prefix}.{queue.JOBS_STREAM}.unused.1.1.1.0.0")
        await asyncio.to_thread(eventually, lambda: len(errors) >= len(forbidden + unheard), 10)
        await connection.flush()
        await connection.close()
        return errors

    assert [each.split('"')[1].lower() for each in asyncio.run(refusals())] == [
        each.lower() for each in forbidden + unheard
    ]
    assert read_settings(stack.data / "judge.env").keys() == {
        "DICAST_NATS_URL",
        "DICAST_TESTFILES",
        "DICAST_JUDGE_SECRET",
    }


def test_logs_hide_secrets_that_a_library_quotes():
    settings = {
        "DICAST_NATS_URL": "nats://judge:p%40ss-word@a,nats://judge:another-one@b",
        "DICAST_JUDGE_SECRET": "s" * 16,
    }
    assert set(secrets_in(settings | {"DICAST_LISTEN": "127.0.0.1:8080"})) == {
        "p%40ss-word",
        "p@ss-word",
        "another-one",
        "s" * 16,
    }


@pytest.mark.parametrize(("variable", "scheme"), [("DATABASE_URL", "postgresql"), ("NATS_URL", "nats")])
def test_a_password_that_breaks_its_url_is_not_printed(stack, variable, scheme):
    own = {"DICAST_MONITOR": "", f"DICAST_{variable}": f"{scheme}://user:Unescaped/rest@127.0.0.1:1/name"}
    said = dicast("serve", "catalog", **stack.environment_of("catalog") | own).stderr
    assert ("Unescaped" in said, "password" in said) == (False, True), said
