import pytest

from jobs.context import Commons, Context
from jobs.models import Job
from jobs.serving import Serving


@pytest.mark.parametrize(("waiting", "calling", "leased"), [("", 0, 128), ("Throttled", 2, 18), ("Throttled", 60, 64)])
def test_work_that_is_held_up_is_leased_only_a_little_beyond_the_calls_under_way(waiting, calling, leased):
    context = Context(Commons())
    context.waiting, context.commons.sockets.inside = waiting, calling
    serving = Serving(Job(concurrency=64), None, context, lambda: None)
    serving.begin([], [])
    assert serving.appetite(0) == leased


@pytest.mark.parametrize(("concurrency", "leased"), [(64, 32), (1, 1)])
def test_two_pumps_first_leases_fit_the_cap_together_so_the_first_rows_start_first(concurrency, leased):
    assert Serving(Job(concurrency=concurrency), None, Context(Commons()), lambda: None).appetite(0) == leased
