"""The rule of which addresses may be called. Nothing here makes a connection or looks up a name."""

import contextlib
import ipaddress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast.errors import Invalid
from dicast_catalog.platform.destinations import allowed_networks, check_url, is_allowed

NOT_PUBLIC = {
    "loopback": "127.0.0.1 127.255.255.254 ::1",
    "unspecified": "0.0.0.0 0.1.2.3 ::",
    "private": "10.0.0.1 172.16.0.1 172.31.255.255 192.168.1.1 fc00::1 fd12::1 fec0::1",
    "link-local": "169.254.0.1 169.254.169.254 fe80::1 fe80::1%eth0",
    "shared by a carrier or a cloud": "100.64.0.1 100.127.255.255 168.63.129.16 192.0.0.192",
    "multicast and broadcast": "224.0.0.1 239.1.1.1 255.255.255.255 ff02::1 ff0e::1",
    "reserved": "192.0.2.1 198.18.0.1 240.0.0.1 2001:db8::1 3fff::1",
    "IPv4 inside IPv6": "::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:7f00:1:: 2001::1",
    "not an address": "localhost 127.1 0x7f000001 010.0.0.1",
}
PUBLIC = "1.2.3.4 172.15.255.255 172.32.0.0 100.128.0.0 2a00::1 ::ffff:1.2.3.4 64:ff9b::1.2.3.4"


@pytest.mark.parametrize("kind", NOT_PUBLIC)
def test_by_default_no_such_address_is_allowed(kind):
    assert [address for address in NOT_PUBLIC[kind].split() if is_allowed(address, [])] == []


def test_public_addresses_are_allowed():
    assert [address for address in PUBLIC.split() if not is_allowed(address, [])] == []


@given(st.ip_addresses(v=4))
def test_an_address_is_judged_alike_inside_ipv6(address):
    assert is_allowed(f"::ffff:{address}", []) == is_allowed(f"64:ff9b::{address}", []) == is_allowed(str(address), [])


def test_an_operator_allows_only_the_networks_named(monkeypatch):
    monkeypatch.setenv("DICAST_WEBHOOK_NETWORKS", "10.1.0.0/16, 127.0.0.2 fd00::/8")
    asked = ["10.1.2.3", "10.2.0.0", "127.0.0.2", "127.0.0.1", "fd00::1", "::1", "::ffff:10.1.0.1"]
    allowed = [address for address in asked if is_allowed(address, allowed_networks())]
    assert allowed == ["10.1.2.3", "127.0.0.2", "fd00::1", "::ffff:10.1.0.1"]


@pytest.mark.parametrize("value", ["lms.test", "10.1.2.3/16", "*"])
def test_a_setting_that_names_no_network_is_refused(monkeypatch, value):
    monkeypatch.setenv("DICAST_WEBHOOK_NETWORKS", value)
    with pytest.raises(Invalid, match="DICAST_WEBHOOK_NETWORKS must be a list like"):
        allowed_networks()


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "is not a URL"),
        ("lms.test/hook", "is not a URL"),
        ("ftp://lms.test/", "is not a URL"),
        ("file:///etc/passwd", "is not a URL"),
        ("http://", "is not a URL"),
        ("http://lms.test:0/", "is not a URL"),
        ("http://lms.test:65536/", "is not a URL"),
        ("http://lms.test/a\r\nHost: b", "is not a URL"),
        ("http://lms.test\\@127.0.0.1/", "is not a URL"),
        ("http://lms.test/" + "x" * 2000, "the limit is 2,000"),
        ("http://2130706433/", "its usual form"),
        ("http://0x7f.1/", "its usual form"),
        ("http://0177.0.0.1/", "its usual form"),
        ("http://127.0.0.1./", "its usual form"),
        ("http://127.0.0.1:8080/", "DICAST_WEBHOOK_NETWORKS"),
        ("http://lms.test@127.0.0.1/", "DICAST_WEBHOOK_NETWORKS"),
        ("http://\uff11\uff12\uff17.0.0.1/", "DICAST_WEBHOOK_NETWORKS"),
        ("https://[::ffff:7f00:1]/", "DICAST_WEBHOOK_NETWORKS"),
    ],
    ids=lambda value: value[:30],
)
def test_a_url_that_cannot_be_called_is_refused(url, cause):
    with pytest.raises(Invalid, match=cause):
        check_url(url, [], "url")


@pytest.mark.parametrize("url", ["https://lms.test", "HTTP://LMS:8080/é?a=b", "http://bücher.test/", "http://10.0.0.1"])
def test_a_usual_url_is_taken(url):
    assert check_url(url, [ipaddress.ip_network("10.0.0.0/8")], "url") is None


@given(st.text("[]:@/.%#?-1af é\u2100", max_size=20) | st.text(max_size=20))
def test_no_url_raises_anything_but_a_refusal(rest):
    with contextlib.suppress(Invalid):
        assert check_url(f"http://{rest}", [], "url") is None
