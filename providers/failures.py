"""Why one request failed, in terms that say what to do next, whatever the wire format."""

from enum import Enum, auto


class Cause(Enum):
    REQUEST = auto()  # this request would fail again, and others may not
    SETUP = auto()  # every request will fail: the key, the model, the URL or the quota
    DENIED = auto()  # the set-up, unless other requests have been answered
    THROTTLED = auto()
    FAULT = auto()  # may pass
    TIMEOUT = auto()
    UNAVAILABLE = auto()  # the endpoint says that it is down
    UNREACHABLE = auto()


class RequestError(Exception):
    """`problem` goes on from the provider's name. `quote` is in the provider's own words, so it may hold the key."""

    def __init__(self, cause: Cause, problem: str, quote: str = "", wait: float | None = None) -> None:
        super().__init__(problem)
        self.cause = cause
        self.problem = problem
        self.quote = quote
        self.wait = wait  # the seconds that the provider asked for
