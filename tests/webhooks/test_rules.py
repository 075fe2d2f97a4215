"""When a delivery is tried again."""

from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dicast_catalog.webhooks.rules import HOUR, MAX_TRIES, retry_after_seconds, seconds_to_next_try

NOW = datetime(2027, 1, 4, 12, tzinfo=UTC)


def test_the_waits_grow_over_days_and_then_end():
    *waits, last = (seconds_to_next_try(tries, 0) for tries in range(1, MAX_TRIES + 1))
    assert 5 <= waits[0] <= 6
    assert waits[:-1] == sorted(waits[:-1])
    assert 65 * HOUR < sum(waits) < 79 * HOUR
    assert last is None


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("9" * 5000, HOUR),
        ("Mon, 04 Jan 2027 12:01:00 GMT", 60),
        ("Mon, 04 Jan 2027 11:00:00 GMT", 0),
        ("Fri, 31 Dec 9999 23:59:59 -2300", HOUR),
        ("-5", 0),
        ("nan", 0),
        ("", 0),
    ],
    ids=lambda value: str(value)[:30],
)
def test_retry_after_is_seconds_or_a_date(header, seconds):
    assert retry_after_seconds(header, NOW) == seconds


numbers = st.integers(0, 40) | st.integers(0, 10**20)


@given(st.text() | st.builds("{} Jan {} {}:{} +{:04}".format, *[numbers] * 5))
def test_no_retry_after_is_more_than_an_hour(header):
    assert 0 <= retry_after_seconds(header, NOW) <= HOUR
