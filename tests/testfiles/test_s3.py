import asyncio
import contextlib
import datetime
from unittest import mock
from urllib.parse import urlsplit

import httpx
import minio.time
import pytest
import urllib3

from dicast.errors import Invalid, Unavailable
from dicast.limits import MB
from dicast_rules.digests import digest_of
from dicast_testfiles.bucket import Bucket
from dicast_testfiles.s3 import s3_client
from tests.running import dicast, free_address, replica
from tests.servers import certificate, nginx


@pytest.fixture
def settings(stack):
    return stack.environment_of("testfiles")


@pytest.fixture
def proxying(settings):
    return f"location / {{ proxy_pass {settings['DICAST_S3_URL']}; proxy_set_header Host $http_host; }}"


@pytest.fixture
def bucket(settings, monkeypatch):
    """Opens the stack's bucket, with some settings changed."""

    def opened(**changes):
        for name, value in (settings | changes).items():
            monkeypatch.setenv(name, value)
        return contextlib.closing(Bucket())

    return opened


def test_blobs_are_written_and_read_through_nginx(bucket, proxying, tmp_path):
    async def use(store):
        await store.check()
        await store.write(digest_of(b"by proxy"), b"by proxy")
        start = [piece async for piece in store.stream(digest_of(b"by proxy"), 2)]
        return await store.read(digest_of(b"by proxy")), start

    with nginx(tmp_path, proxying) as address, bucket(DICAST_S3_URL=f"http://{address}") as store:
        assert asyncio.run(use(store)) == (b"by proxy", [b"by"])
        with pytest.raises(Unavailable, match="client_max_body_size"):
            asyncio.run(store.write(digest_of(bytes(2 * MB)), bytes(2 * MB)))


def test_reads_ask_to_close_the_connection_without_signing_that(bucket):
    with bucket() as store, mock.patch("urllib3.PoolManager.urlopen", side_effect=InterruptedError) as send:
        with pytest.raises(InterruptedError):
            asyncio.run(store.read(digest_of(b"")))
        headers = send.call_args.kwargs["headers"]
    assert (headers["Connection"], "connection" in headers["Authorization"]) == ("close", False)


@pytest.mark.parametrize("failing", ["$request_method = GET", "$http_range"])
def test_it_is_not_ready_while_reads_fail(stack, proxying, tmp_path, failing):
    directives = f"set $flag none; if ({failing}) {{ set $flag broken; }} if (-f {tmp_path}/$flag) {{ return 403; }}"
    monitor = free_address()
    with (
        nginx(tmp_path, f"{directives} {proxying}") as address,
        replica(stack, "testfiles", DICAST_S3_URL=f"http://{address}", DICAST_MONITOR=monitor),
    ):
        assert httpx.get(f"http://{monitor}/readyz", trust_env=False).status_code == 200
        (tmp_path / "broken").touch()
        answer = httpx.get(f"http://{monitor}/readyz", trust_env=False)
    assert (answer.status_code, "HTTP 403" in answer.text) == (503, True)


@pytest.mark.parametrize(
    ("variable", "value", "said"),
    [
        ("ACCESS_KEY", "GK" + "0" * 24, "does not know the access key. Check DICAST_S3_ACCESS_KEY."),
        ("SECRET_KEY", "0" * 64, "refused the signature. Check DICAST_S3_SECRET_KEY."),
        ("BUCKET", "other", "has no bucket other. Create it"),
        ("BUCKET", "s3://dicast", "must be only the name of a bucket"),
        ("REGION", "", "Set DICAST_S3_REGION to garage"),
        ("URL", "http://127.0.0.1:port", "invalid port"),
    ],
)
def test_a_wrong_setting_stops_the_start_with_its_cause(settings, variable, value, said):
    done = dicast("serve", "testfiles", **settings | {"DICAST_MONITOR": "", f"DICAST_S3_{variable}": value})
    assert (done.returncode, said in done.stderr.splitlines()[-1]) == (2, True), done.stderr


def test_a_wrong_clock_is_named_and_is_an_outage_to_callers(bucket, monkeypatch):
    monkeypatch.setattr(minio.time, "utcnow", lambda: datetime.datetime(2020, 1, 1, tzinfo=datetime.UTC))
    with bucket() as store, pytest.raises(Unavailable, match="Set both clocks"):
        asyncio.run(store.check())


def test_a_certificate_must_be_trusted(bucket, settings, proxying, tmp_path):
    cert, key = certificate(tmp_path, "s3")
    with nginx(tmp_path, f"ssl_certificate {cert}; ssl_certificate_key {key}; {proxying}", "ssl") as address:
        with bucket(DICAST_S3_URL=f"https://{address}") as store, pytest.raises(Unavailable, match="DICAST_TLS_CA"):
            asyncio.run(store.check())
        with bucket(DICAST_S3_URL=f"https://{address}", SSL_CERT_FILE=cert) as store:
            asyncio.run(store.check())
    plain_port = settings["DICAST_S3_URL"].replace("http:", "https:")
    with bucket(DICAST_S3_URL=plain_port) as store, pytest.raises(Unavailable, match="does not speak TLS"):
        asyncio.run(store.check())


def request_for(host, region, monkeypatch):
    """Returns the host and the signed region of a read, which is built but never sent."""
    for name, value in {"URL": f"https://{host}", "REGION": region, "ACCESS_KEY": "a", "SECRET_KEY": "s"}.items():
        monkeypatch.setenv(f"DICAST_S3_{name}", value)
    connections = mock.Mock(spec=urllib3.PoolManager)
    connections.urlopen.return_value.status = 200
    s3_client(connections).get_object("dicast", "blob")
    [call] = connections.urlopen.call_args_list
    return urlsplit(call.args[1]).hostname, call.kwargs["headers"]["Authorization"].split("/")[2]


@pytest.mark.parametrize(
    ("host", "setting", "sent_to", "region"),
    [
        ("s3.eu-north-1.amazonaws.com", "", "dicast.s3.eu-north-1.amazonaws.com", "eu-north-1"),
        ("s3.eu-north-1.amazonaws.com", "eu-north-1", "dicast.s3.eu-north-1.amazonaws.com", "eu-north-1"),
        ("s3-eu-west-1.amazonaws.com", "", "dicast.s3.eu-west-1.amazonaws.com", "eu-west-1"),
        ("s3.dualstack.us-west-2.amazonaws.com", "", "dicast.s3.dualstack.us-west-2.amazonaws.com", "us-west-2"),
        ("s3-fips.us-gov-east-1.amazonaws.com", "", "dicast.s3-fips.us-gov-east-1.amazonaws.com", "us-gov-east-1"),
        ("s3.cn-north-1.amazonaws.com.cn", "", "dicast.s3.cn-north-1.amazonaws.com.cn", "cn-north-1"),
        ("s3.amazonaws.com", "", "dicast.s3.us-east-1.amazonaws.com", "us-east-1"),
        ("s3.amazonaws.com", "eu-west-2", "dicast.s3.eu-west-2.amazonaws.com", "eu-west-2"),
        ("s3.example", "", "s3.example", "us-east-1"),
    ],
)
def test_requests_go_to_the_region_of_the_url(host, setting, sent_to, region, monkeypatch):
    assert request_for(host, setting, monkeypatch) == (sent_to, region)


def test_a_region_that_contradicts_the_url_is_refused(monkeypatch):
    with pytest.raises(Invalid, match="is in the region eu-north-1"):
        request_for("s3.eu-north-1.amazonaws.com", "garage", monkeypatch)
