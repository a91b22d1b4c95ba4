from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from benchmarks.machines import CALLS, CAP, Fleet, capped, spread


@pytest.mark.slow
def test_workers_add_their_room_for_calls_and_keep_one_cap_and_both_webs_stay_live(browser_type_launch_args):
    with ExitStack() as stack, ThreadPoolExecutor(1) as thread:  # this thread may have Playwright's loop on it
        fleet = Fleet(stack)
        assert spread(fleet, latency=1, rounds=2)[:2] == (CALLS, 0)
        fleet.add_worker()
        fleet.add_worker()
        assert spread(fleet, latency=1, rounds=5)[:2] == (3 * CALLS, 0)
        assert thread.submit(capped, fleet, latency=0.1).result() == (CAP, 2)
