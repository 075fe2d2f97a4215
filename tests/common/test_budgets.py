import asyncio
import contextlib
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dicast.errors import TooMuch
from dicast_server.budgets import Budget
from tests.strategies import jumbles


@settings(max_examples=20)
@given(
    claims=st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=20, max_size=20),
    cancelled=jumbles(range(20), min_size=5, max_size=15),
)
def test_no_holder_gets_more_than_its_share_and_cancelled_claims_leak_nothing(claims, cancelled):
    budget = Budget(total=10, share=6, max_waiting=1000, refusal="")
    held = Counter()

    async def use(holder, amount):
        async with budget.hold(holder, amount):
            held[holder] += amount
            try:
                assert held[holder] <= max(6, amount)
                assert held.total() <= max(10, amount)
                await asyncio.sleep(0)
            finally:
                held[holder] -= amount

    async def run():
        tasks = [asyncio.create_task(use(holder, amount)) for holder, amount in claims]
        for index in cancelled:
            await asyncio.sleep(0)
            tasks[index].cancel()
        for task in tasks:
            with contextlib.suppress(asyncio.CancelledError):
                await task
        await use("d", 11)

    asyncio.run(run())


def test_holders_are_served_in_rotation():
    budget = Budget(total=1, share=1, max_waiting=10, refusal="")
    order = []

    async def use(holder):
        async with budget.hold(holder):
            order.append(holder)
            await asyncio.sleep(0)

    async def run():
        await asyncio.gather(*map(use, "aaaab"))

    asyncio.run(run())
    assert "".join(order) == "abaaa"


@pytest.mark.parametrize("bounds", [{"max_waiting": 0}, {"max_waiting": 1, "wait_seconds": 0}])
def test_a_claim_waits_only_so_long_and_behind_so_many(bounds):
    budget = Budget(total=2, share=1, refusal="Wait.", **bounds)

    async def run():
        async with budget.hold("a"), budget.hold("b"), budget.hold("a"):
            pass

    with pytest.raises(TooMuch, match="Wait"):
        asyncio.run(run())


def test_a_pause_delays_only_the_holders_own_next_turn():
    budget = Budget(share=1)
    order = []

    async def use(holder):
        async with budget.hold(holder) as grant:
            order.append(holder)
            grant.pause_seconds = 0.01

    async def run():
        await asyncio.gather(*map(use, "aabb"))

    asyncio.run(run())
    assert "".join(order) == "abab"


@pytest.mark.parametrize("slows_backlog", [False, True])
def test_only_a_holder_with_a_backlog_is_slowed(slows_backlog):
    budget = Budget(share=1, slows_backlog=slows_backlog)
    paused = set()

    async def use(holder):
        async with budget.hold(holder) as grant:
            await asyncio.sleep(0)
            if grant.pause_seconds:
                paused.add(holder)

    async def run():
        await asyncio.gather(*map(use, "aaaab"))

    asyncio.run(run())
    assert paused == ({"a"} if slows_backlog else set())
