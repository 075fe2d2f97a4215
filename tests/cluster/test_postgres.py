"""PostgreSQL as providers offer it: with TLS, behind PgBouncer, with a limited role, and with libpq's parameters."""

import asyncio
import itertools
import shutil
from urllib.parse import quote, urlsplit

import pytest

from dicast.errors import Invalid
from dicast.v1.judging_pb2 import VERDICT_ACCEPTED
from dicast_catalog.platform.connecting import sessions_last
from dicast_catalog.platform.database import database_url, open_database, own_connection
from tests.running import RIGHT, SUM_TESTS, RunningStack, dicast, eventually, published, second_catalog
from tests.servers import certificate, pgbouncer

PASSWORD = "very-secret"
SETTINGS = """SELECT current_setting('idle_in_transaction_session_timeout'), current_setting('enable_seqscan'),
    current_setting('jit')"""


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """Its PostgreSQL offers TLS, with the certificate `authority`."""
    folder = tmp_path_factory.mktemp("postgres")
    with RunningStack(folder / "data", "--slots", "1") as running:
        running.authority, key = certificate(folder, "postgres")
        running.database = urlsplit(running.environment_of("catalog")["DICAST_DATABASE_URL"])
        data = running.data / "postgres/data"
        for source, name in ((running.authority, "server.crt"), (key, "server.key")):
            shutil.chown(shutil.copy(source, data / name), data.stat().st_uid)
        running.sql("ALTER SYSTEM SET ssl = on")
        running.sql("SELECT pg_reload_conf()")
        eventually(lambda: running.sql("SHOW ssl")[0][0] == "on")
        yield running


@pytest.fixture
def ask(monkeypatch, tmp_path):
    """Opens a URL as the catalog does, and returns the row of a query."""
    monkeypatch.setenv("HOME", str(tmp_path))

    async def fetch(query):
        async with open_database(database_url()) as database:
            return tuple(await database.fetchrow(query))

    def run(url, query="SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"):
        monkeypatch.setenv("DICAST_DATABASE_URL", url)
        return asyncio.run(fetch(query))

    return run


def url_of(stack, query="", address=None):
    netloc = f"dicast:{stack.database.password}@{address}" if address else stack.database.netloc
    return f"postgresql://{netloc}/postgres?{query}"


@pytest.mark.parametrize("query", ["sslmode=verify-full", "sslrootcert=system"])
def test_the_systems_authorities_are_trusted_and_no_others(stack, ask, monkeypatch, query):
    with pytest.raises(Invalid, match=r"certificate is not trusted.*DICAST_TLS_CA"):
        ask(url_of(stack, query))
    monkeypatch.setenv("SSL_CERT_FILE", stack.authority)
    assert ask(url_of(stack, query)) == (True,)


def test_a_trusted_certificate_must_be_for_that_host(stack, ask, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", stack.authority)
    other_name = f"127.1:{stack.database.port}"
    with pytest.raises(Invalid, match="mismatch"):
        ask(url_of(stack, "sslmode=verify-full", other_name))
    assert ask(url_of(stack, f"sslmode=verify-ca&sslrootcert={stack.authority}", other_name)) == (True,)


@pytest.mark.parametrize(
    ("query", "asked", "answer"),
    [
        ("connect_timeout=10", "application_name", "dicast"),
        ("connect_timeout=0&fallback_application_name=spare", "application_name", "spare"),
        ("application_name=judge@school&fallback_application_name=spare", "application_name", "judge@school"),
        ("options=-c%20statement_timeout%3D7s", "statement_timeout", "7s"),
        ("sslmode=require&channel_binding=prefer&gssencmode=disable&sslsni=1", "ssl", "on"),
        ("ssl=true&target_session_attrs=read-write&client_encoding=UTF8", "client_encoding", "UTF8"),
    ],
)
def test_libpqs_parameters_work(stack, ask, query, asked, answer):
    assert ask(url_of(stack, query), f"SHOW {asked}") == (answer,)


@pytest.mark.parametrize(
    ("query", "said"),
    [
        ("sslmode=require&channel_binding=require", "sets channel_binding.*Replace it with sslmode=verify-full"),
        ("keepalives_idle=30", "sets keepalives_idle.*Remove it"),
        ("client_encoding=latin1", "sets client_encoding"),
        ("connect_timeout=soon", "connect_timeout must be a whole number"),
        ("pgbouncer=true", 'parameter "pgbouncer"'),
        ("options=-c%20work_mem%3Dmuch", "work_mem"),
        ("sslmode=verify", "`sslmode` parameter must be one of"),
        ("target_session_attrs=best", "target_session_attrs"),
        ("sslmode=require&sslrootcert=system", "use sslmode=verify-full"),
        ("sslmode=verify-ca", "give your own authority's file"),
        ("sslmode=verify-full&sslrootcert=/nonexistent", "as sslrootcert cannot be read"),
        ("sslmode=verify-full&ssl_min_protocol_version=3", "ssl_min_protocol_version must be"),
    ],
)
def test_other_parameters_are_refused_by_name(stack, ask, query, said):
    with pytest.raises(Invalid, match=said):
        ask(url_of(stack, query))


def test_no_sign_in_a_password_gets_it_printed(stack, ask):
    for first, second in itertools.product("@/?#[:=& ", repeat=2):
        password = f"{stack.database.port}{first}Hidden{second}Hidden=Hidden"
        with pytest.raises(Invalid) as refusal:
            ask(f"postgresql://localhost:{password}@127.0.0.1:{stack.database.port}/postgres")
        assert "Hidden" not in str(refusal.value)


def test_a_role_without_rights_is_told_the_grant_that_lets_it_in(stack, ask):
    def url(role):
        return f"postgresql://{quote(role)}:{PASSWORD}@127.0.0.1:{stack.database.port}/limited"

    def follow_advice(role, expected):
        with pytest.raises(Invalid) as refusal:
            ask(url(role))
        assert str(refusal.value).endswith(expected)
        assert PASSWORD not in str(refusal.value)
        asyncio.run(as_owner(expected))

    async def as_owner(statement):
        async with own_connection(url_of(stack).replace("/postgres?", "/limited?")) as owner:
            await owner.execute(statement)

    stack.sql("CREATE DATABASE limited")
    stack.sql("REVOKE CONNECT ON DATABASE limited FROM PUBLIC")
    asyncio.run(as_owner("REVOKE ALL ON SCHEMA public FROM PUBLIC"))
    for role in ("App", "second"):
        stack.sql(f"""CREATE ROLE "{role}" LOGIN PASSWORD '{PASSWORD}'""")
        follow_advice(role, f'GRANT CONNECT ON DATABASE "limited" TO "{role}";')
    follow_advice("App", 'GRANT USAGE, CREATE ON SCHEMA public TO "App";')
    assert ask(url("App"), "SELECT count(*) FROM problems") == (0,)
    follow_advice("second", "GRANT USAGE, CREATE ON SCHEMA public TO second;")
    follow_advice("second", 'GRANT "App" TO second;')
    assert ask(url("second"), "SELECT count(*) FROM problems") == (0,)


def test_without_a_pooler_the_settings_take_effect_and_sessions_last(stack, ask):
    assert ask(url_of(stack), SETTINGS) == ("30s", "off", "off")
    assert asyncio.run(sessions_last(url_of(stack), 15))


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_behind_pgbouncer_it_judges_and_backs_up_with_its_settings_in_effect(stack, tmp_path, mode):
    async def settings_seen(url):
        async with open_database(url) as database:
            rows = await asyncio.gather(*(database.fetchrow(SETTINGS) for _ in range(30)))
            rows.append(await database.fetch_batched(f"{SETTINGS} WHERE $wanted", wanted=True))
            for begin in (database.transaction, database.snapshot):
                async with begin() as transaction:
                    rows.append(await transaction.fetchrow(SETTINGS))
        async with own_connection(url) as neighbour:
            assert await neighbour.fetchval("SHOW enable_seqscan") == "on"
        return set(map(tuple, rows))

    with pgbouncer(tmp_path, stack.database, mode) as address:
        url = url_of(stack, address=address)
        assert asyncio.run(sessions_last(url, 15)) == (mode == "session")
        assert asyncio.run(settings_seen(url)) == {("30s", "off", "off")}
        with second_catalog(stack, DICAST_DATABASE_URL=url) as client_for:
            client = client_for()
            published(client, mode, SUM_TESTS)
            sent = [client.submit(mode, RIGHT).id for _ in range(5)]
            assert {client.wait(each).judging.verdict for each in sent} == {VERDICT_ACCEPTED}
            assert "Traceback" not in client_for.process.log()
        for name in ("first.zip", "second.zip"):  # the second would meet any statement that the first left prepared
            done = dicast("backup", tmp_path / name, **stack.environment_of("catalog") | {"DICAST_DATABASE_URL": url})
            assert done.returncode == 0, done.stderr


def test_what_pgbouncer_refuses_is_named(stack, ask, tmp_path):
    with pgbouncer(tmp_path, stack.database, "statement") as address:
        with pytest.raises(Invalid, match="pool_mode to session or transaction"):
            ask(url_of(stack, address=address))
        with pytest.raises(Invalid, match=r"unsupported startup parameter.*work_mem"):
            ask(url_of(stack, "work_mem=8MB", address))
        with pytest.raises(Invalid, match="does not offer TLS"):
            ask(url_of(stack, "sslmode=require", address))
        with pytest.raises(Invalid, match="authentication failed"):
            ask(f"postgresql://dicast:wrong@{address}/postgres")
