import pytest

from jobs.context import Commons, Context
from jobs.models import Job
from jobs.serving import Serving


@pytest.mark.parametrize(("waiting", "calling", "leased"), [("", 0, 128), ("Throttled", 2, 18), ("Throttled", 60, 64)])
def test_work_that_is_held_up_is_leased_only_a_little_beyond_the_calls_under_way(waiting, calling, leased):
    context = Context(Commons())
    context.waiting, context.commons.sockets.inside = waiting, calling
    assert Serving(Job(concurrency=64), None, context, lambda: None).appetite(0) == leased
