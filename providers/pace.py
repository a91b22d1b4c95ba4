"""Finds the rate that a provider accepts, and spreads requests out at it.

Until a provider throttles, nothing is held back. After that, each second's rate is a little above what it accepted
in the second before. That keeps its limit in full use, whoever else draws on it, for about one request in ten refused.
"""

import asyncio
import random
from collections.abc import Callable

from jobs.gate import Gate, Turn

ROUND_SECONDS = 1.0
CALM_SECONDS = 60  # with no refusal for this long, pacing ends
MARGIN = 0.03
FALL = 0.4  # of the most accepted in a round: below it, slowing down has not helped
OVERRUN = 1.5  # refusals for each request accepted: above it, the limit itself has fallen
EXTRA_PER_SECOND = 0.75  # lets a small rate grow, and evens out the shares of several workers
SHORTEST_PAUSE, FIRST_PAUSE, LONGEST_PAUSE = 0.1, 0.5, 8.0
JITTER = 0.6  # of two workers that send like clockwork, the faster takes nearly every opening
TIMER_SLACK = 0.05  # a busy loop wakes late, and may make up this much


class Pace:
    def __init__(self) -> None:
        self.rate: float | None = None  # requests a second
        self._line = Gate(1, 1)
        self._next_at = self._refused_at = self._round_began = 0.0
        self._sent = self._refused = self._most_accepted = 0
        self._held_back = False
        self._margin = MARGIN
        self._pause = FIRST_PAUSE  # for a provider that does not say how long to wait
        self._wait = 0.0

    async def wait(self, turn: Turn, still_wanted: Callable[[], bool]) -> None:
        """Return when the next request may go. Jobs take turns."""
        clock = asyncio.get_running_loop().time
        if self.rate is None:
            if (now := clock()) - self._round_began >= ROUND_SECONDS:
                self._begin_round(now)
            self._sent += 1
            return
        await self._line.enter(turn)
        try:
            while still_wanted():
                if not (delay := self._take(clock())):
                    break
                await asyncio.sleep(min(delay, ROUND_SECONDS))
        finally:
            self._line.leave()

    def refused(self, asked_wait: float | None) -> float:
        """Note that a request was throttled. Returns how long that request should wait before it lines up again."""
        self._refused_at = now = asyncio.get_running_loop().time()
        self._refused += 1
        self._wait = self._pause if asked_wait is None else max(asked_wait, SHORTEST_PAUSE)
        if self.rate is None:
            # All wait, so that the fate of those already sent is known when the first rate is set.
            self.rate, self._next_at = 0, now + self._wait
        return self._wait

    def _take(self, now: float) -> float:
        """Take the right to send now and return 0, or return how long to wait."""
        if now >= self._next_at and (not self.rate or now - self._round_began >= ROUND_SECONDS):
            self._adjust(now)
        if now < self._next_at:
            self._held_back = True
            return self._next_at - now
        self._sent += 1
        if self.rate:
            due = max(self._next_at, now - TIMER_SLACK) if self._held_back else now
            self._next_at = due + random.uniform(1 - JITTER, 1 + JITTER) / self.rate
        return 0

    def _adjust(self, now: float) -> None:
        accepted = self._sent - self._refused
        overrun = self._refused > OVERRUN * accepted
        self._most_accepted = accepted if overrun else max(self._most_accepted, accepted)
        if now - self._refused_at > CALM_SECONDS and not self._refused:
            self.rate = None
        elif self._refused and accepted <= 0:
            # Shut for now: all wait as long as was asked, and then begin slowly.
            self.rate, self._next_at = max(1 / self._wait, EXTRA_PER_SECOND), self._refused_at + self._wait
            self._pause, self._margin = min(2 * self._pause, LONGEST_PAUSE), 1
        elif self._refused and accepted < FALL * self._most_accepted:
            # A rate limit lets as many through when fewer are sent, so these refusals may come at any rate.
            self.rate = 2 * self._sent / ROUND_SECONDS
        elif self._refused:
            # What passed of a first burst says little if it was small, so the rate then climbs steeply.
            self._pause, self._margin = FIRST_PAUSE, MARGIN if self.rate else min(max(MARGIN, 2 / accepted), 1)
            self.rate = accepted / ROUND_SECONDS * (1 + MARGIN) + EXTRA_PER_SECOND
        elif self._held_back and self.rate:
            self.rate += self.rate * self._margin + EXTRA_PER_SECOND
            self._margin = min(3 * self._margin, 1)
        self._begin_round(now)

    def _begin_round(self, now: float) -> None:
        self._round_began, self._sent, self._refused, self._held_back = now, 0, 0, False


class Paces(dict[str, Pace]):
    """Each provider's pace, shared by all jobs on one event loop."""

    def __missing__(self, provider_id: str) -> Pace:
        return self.setdefault(provider_id, Pace())

    async def aclose(self) -> None:
        self.clear()
