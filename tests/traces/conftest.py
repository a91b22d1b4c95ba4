import pytest

from tests.traces.sending import call, said, send, span
from traces.listeners import LISTENERS, Listener, Score


@pytest.fixture
def traffic(editor):
    """Two runs of the agent "support" in one conversation, and a failed one of "billing" in none."""
    agent = {"openinference.span.kind": "AGENT", "session.id": "chat-1", "user.id": "ada"}
    tool = {"openinference.span.kind": "TOOL", "retries": 3, "cached": True, "load": 0.5}
    send(
        editor,
        span(1, 0, said("Where is my parcel?", "In Oslo.") | agent, name="support", end=4),
        span(2, 1, call(1000, 100) | said("Find it", "Calling"), name="think", start=1),
        span(3, 1, said('{"order": 1234}', "Oslo") | tool, name="track", start=2),
        span(4, 0, said("我要退款", "Refunds take a week.") | agent, name="support", trace=2, start=10),
        span(5, 0, said("Invoice", "") | {"service.name": "billing"}, name="bill", trace=3, start=20),
        span(6, 5, call(10, 1, "local"), name="write", trace=3, start=21, error="Upstream timeout"),
    )


class Recorder(Listener):
    def __init__(self):
        self.quiet, self.deleted = [], []

    def went_quiet(self, project_id, level, ids):
        self.quiet += [level] * len(ids)

    def deleting(self, level, ids):
        self.deleted += [level] * len(ids)

    def scores(self, level, ids):
        return {pk: [Score(f"Polite {level}", 2, "passed", 1.0)] for pk in ids}


@pytest.fixture
def listener():
    LISTENERS.append(recorder := Recorder())
    yield recorder
    LISTENERS.remove(recorder)
