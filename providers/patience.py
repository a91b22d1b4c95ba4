"""When to try again and when to give up, for one job's calls to one model."""

import random
from dataclasses import dataclass

from providers.failures import Cause, RequestError

BACKOFF = (0.25, 0.5, 1, 2, 4, 4, 4)  # eight attempts: at 5% faults, one call in 25 billion runs out of them
MAX_TIMEOUTS = 2
FIRST_CONTACT_SECONDS = 1.5
OUTAGE_SECONDS = 45
LONGEST_WAIT = 120
THROTTLED_SECONDS = 180
# Calls lost in a row. The model may be broken or the rows may be at fault, so the next rows get one attempt each.
DOUBTFUL_AFTER = 3
HOPELESS_AFTER = 100
HOPELESS_SECONDS = 120


@dataclass(slots=True)
class Attempts:
    """One call's record."""

    began: float = 0  # when the first failed
    failed: int = 0
    timeouts: int = 0


class Patience:
    def __init__(self, *, was_up: bool = False) -> None:
        """`was_up` says that the provider has answered this job before, in another worker."""
        self.final: RequestError | None = None  # once set, it is the answer to every call, and nothing is sent
        self._reached = self._was_up = was_up
        self._answered = False
        self._answered_at = 0.0
        self._trouble_since: float | None = None
        self._lost = self._lost_since_doubt = 0

    def answered(self, now: float) -> None:
        self._reached = self._was_up = self._answered = True
        self._answered_at, self._trouble_since = now, None
        self._lost = self._lost_since_doubt = 0

    def retry_in(self, error: RequestError, attempts: Attempts, now: float) -> float | None:
        """The seconds until the next attempt, or None to give up. A throttled call's wait is for the pace to set."""
        if self.final or error.cause is Cause.REQUEST or (error.cause is Cause.DENIED and self._answered):
            return None
        if self._trouble_since is None:
            self._trouble_since = now
        trouble = now - self._trouble_since
        self._reached |= error.cause is not Cause.UNREACHABLE
        self.final = self._hopeless(error, trouble)
        if self.final:
            return None
        if error.cause is Cause.THROTTLED:
            return 0

        if not attempts.failed:
            attempts.began = now
        attempts.failed += 1
        attempts.timeouts += error.cause is Cause.TIMEOUT
        outage = self._was_up and error.cause in (Cause.UNREACHABLE, Cause.UNAVAILABLE)
        riding_out = outage and max(trouble, now - attempts.began) < OUTAGE_SECONDS
        doubtful = self._lost >= DOUBTFUL_AFTER and attempts.failed == 1
        if riding_out or not (doubtful or attempts.failed > len(BACKOFF) or attempts.timeouts >= MAX_TIMEOUTS):
            return max(error.wait or 0, BACKOFF[min(attempts.failed, len(BACKOFF)) - 1] * random.uniform(0.8, 1))

        self._lost += attempts.began >= self._answered_at
        self._lost_since_doubt += doubtful
        if doubtful and (self._lost_since_doubt >= HOPELESS_AFTER or trouble >= HOPELESS_SECONDS):
            self.final = error
        return None

    def _hopeless(self, error: RequestError, trouble: float) -> RequestError | None:
        if error.cause in (Cause.SETUP, Cause.DENIED):
            return error
        if (error.wait or 0) > LONGEST_WAIT:
            return RequestError(Cause.SETUP, f"asks for a wait of over {LONGEST_WAIT // 60} minutes. Try again later.")
        if error.cause is Cause.THROTTLED and trouble >= THROTTLED_SECONDS:
            problem = f"let no request through its rate limit for {THROTTLED_SECONDS // 60} minutes. Try again later."
            return RequestError(Cause.SETUP, problem)
        if error.cause is Cause.UNREACHABLE and trouble >= (OUTAGE_SECONDS if self._reached else FIRST_CONTACT_SECONDS):
            return error
        return None
