"""Guessing is slow, and locks nobody out."""

import itertools
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import grpc
import httpx
import pytest

from dicast.v1.token_pb2 import SignInRequest
from dicast.v1.token_pb2_grpc import TokenServiceStub
from dicast_catalog.accounts.authentication import network_of

CHOSEN = "my own password"
addresses = (f"2001:db8:{number:x}::1" for number in itertools.count(1))


@pytest.fixture
def sign_in(http):
    """Gives the status. Without an address, it comes from one that was never used."""

    def send(name="", password="", address="", **more):
        headers = {"X-Forwarded-For": address or next(addresses)}
        body = {"name": name, "password": password, **more}
        return http.post("/v1/tokens:signIn", json=body, headers=headers).status_code

    return send


@pytest.fixture
def guess(sign_in):
    """Makes 30 guesses at once, and counts the statuses."""

    def send(name, address=""):
        origins = [address or next(addresses) for _ in range(30)]
        with ThreadPoolExecutor(30) as threads:
            return Counter(threads.map(lambda origin: sign_in(name, "a guess", origin), origins))

    return send


@pytest.fixture
def chooser(teacher):
    teacher.change_password(teacher.password, CHOSEN)
    return teacher


def use_up(sql, address):
    key = f"address {network_of(address)}"
    assert sql("UPDATE rates SET full_at = now() + interval '600 s' WHERE key = $1 RETURNING key", key)


def test_guesses_look_the_same_whatever_the_account_is(guess, chooser, student, slug):
    for name in (chooser.name, student.name, f"nobody-{slug}"):
        assert guess(name) == {401: 20, 429: 10}


def test_a_made_up_password_and_a_code_always_work(admin, sql, sign_in, guess, student):
    address = next(addresses)
    guess(student.name, address)
    use_up(sql, address)
    assert sign_in(student.name, "another guess", address) == 429
    assert sign_in(code="wrong", address=address) == 401
    assert sign_in(student.name, student.password, address) == 200
    assert sign_in(code=admin.create_sign_in_code(student.name).secret, address=address) == 200


def test_a_chosen_password_works_from_a_familiar_address_or_device_and_helps_no_guesser(sign_in, guess, chooser):
    home = next(addresses)
    assert sign_in(chooser.name, CHOSEN, home, device="a" * 16) == 200
    guess(chooser.name)
    assert sign_in(chooser.name, CHOSEN, home.replace("::1", "::2")) == 200
    assert sign_in(chooser.name, CHOSEN, device="a" * 16) == 200
    assert sign_in(chooser.name, CHOSEN, device="b" * 16) == 429
    assert sign_in(chooser.name, CHOSEN, device="short") == 400


def test_a_guesser_at_the_same_address_is_slowed_and_the_browser_still_signs_in(stack, guess, sign_in, chooser):
    school = next(addresses)
    headers = {"X-Forwarded-For": school, "Sec-Fetch-Site": "same-origin"}
    form = {"name": (None, chooser.name), "password": (None, CHOSEN)}
    with httpx.Client(base_url=stack.url, headers=headers, trust_env=False) as browser:
        assert browser.post("/sign-in", files=form).status_code == 200
        assert browser.post("/sign-out", files=form).status_code == 200
        assert guess(chooser.name, school) == {401: 20, 429: 10}
        assert browser.post("/sign-in", files=form).status_code == 200
    assert sign_in(chooser.name, CHOSEN, school) == 429


def test_guesses_at_other_accounts_refuse_nobody_but_leave_few_for_each_account(sql, sign_in, guess, chooser, account):
    school = next(addresses)
    assert sign_in("somebody", "a guess", school) == 401
    use_up(sql, school)
    assert guess(account().name, school) == {401: 3, 429: 27}
    assert sign_in(chooser.name, CHOSEN, school) == 200


def test_guesses_do_not_stop_a_change_of_password_and_a_reset_starts_afresh(admin, sign_in, guess, chooser):
    stolen = next(addresses)
    assert sign_in(chooser.name, CHOSEN, stolen) == 200
    guess(chooser.name)
    chooser.change_password(CHOSEN, "another password")
    admin.reset_password(chooser.name)
    assert guess(chooser.name) == {401: 20, 429: 10}
    assert sign_in(chooser.name, "a guess", stolen) == 429


def test_only_the_gateway_can_name_an_address(stack, sign_in, guess, chooser):
    home = next(addresses)
    assert sign_in(chooser.name, CHOSEN, home) == 200
    guess(chooser.name)
    with grpc.insecure_channel(stack.settings["DICAST_GRPC"], [("grpc.enable_http_proxy", 0)]) as channel:
        request = SignInRequest(name=chooser.name, password=CHOSEN)
        with pytest.raises(grpc.RpcError, match="too many wrong passwords"):
            TokenServiceStub(channel).SignIn(request, metadata=[("dicast-client-address", home)])


@pytest.mark.parametrize(
    ("address", "network"),
    [("192.0.2.1", "192.0.2.1"), ("::ffff:192.0.2.1", "192.0.2.1"), ("2001:db8::1:2", "2001:db8::/64"), ("", "")],
)
def test_an_ipv6_network_counts_as_one_address(address, network):
    assert network_of(address) == network
