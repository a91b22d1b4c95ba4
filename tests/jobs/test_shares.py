import asyncio
from concurrent.futures import ThreadPoolExecutor

from hypothesis import given
from hypothesis import strategies as st

from jobs.gate import Gate
from jobs.shares import fair_split


@given(st.integers(0, 300), st.lists(st.integers(0, 300), max_size=8))
def test_a_split_uses_all_that_is_wanted_and_favours_nobody(cap, wants):
    parts = fair_split(cap, wants)
    assert sum(parts) == min(cap, sum(wants))
    for part, wanted in zip(parts, wants, strict=True):
        assert part == wanted or max(parts) - 1 <= part < wanted


def test_jobs_take_turns_and_a_higher_priority_goes_first():
    async def admitted():
        gate, order = Gate(cap=1), []

        async def visit(name, turn):
            await gate.enter(turn)
            order.append(name)
            gate.leave()

        turns = {"large": (0, 1), "small": (0, 2), "urgent": (1, 3)}
        names = ["large", "large", "large", "small", "small", "urgent", "small"]
        visits = [asyncio.create_task(visit(name, turns[name])) for name in names]
        await asyncio.sleep(0)
        visits.pop().cancel()
        gate.resize(1)
        await asyncio.gather(*visits)
        return order, gate.inside

    with ThreadPoolExecutor() as thread:  # Playwright may have a loop on this one
        order, inside = thread.submit(asyncio.run, admitted()).result()
    assert (order, inside) == (["urgent", "large", "small", "large", "small", "large"], 0)
