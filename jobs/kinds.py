"""A kind of job is a subclass of `Work`, which registers under its name: `class Examine(Work, kind="exam")`."""

from abc import ABC, abstractmethod
from typing import Any, Generic, TypeVar

from jobs.context import Context
from jobs.models import Job

Key = list[int]
Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

KINDS: dict[str, type["Work[Any, Any]"]] = {}


class Work(ABC, Generic[Item, Outcome]):
    """One job, as one pump serves it. `ready`, `perform` and `give_up` run on the event loop: no database there."""

    def __init_subclass__(cls, kind: str) -> None:
        super().__init_subclass__()
        KINDS[kind] = cls

    @abstractmethod
    def __init__(self, job: Job, context: Context) -> None: ...

    @abstractmethod
    def load(self, keys: list[Key]) -> list[Item]:
        """Read what the units need: one item for each key, in their order."""

    async def ready(self) -> None:
        """Wait until another item may start. If the job stops meanwhile, that item counts as never started."""

    @abstractmethod
    async def perform(self, item: Item) -> Outcome:
        """Do the work. After a crash it may be done again, but only one outcome is ever stored."""

    @abstractmethod
    def give_up(self, item: Item, reason: str) -> Outcome:
        """The outcome of an item that was interrupted, or that `perform` could not handle."""

    @abstractmethod
    def store(self, outcomes: list[Outcome]) -> None:
        """Write outcomes, in a transaction that holds the job's row lock."""

    @classmethod
    @abstractmethod
    def finish(cls, job: Job) -> None:
        """Called once no unit is left, also of a stopped job, in the transaction that ends it.

        To fail the job, set `job.error`. To go on with another phase, set `job.kind` and add units.
        """

    @classmethod
    def broke(cls, job: Job) -> None:
        """Called in place of `finish`, in the transaction that fails a job whose own code broke."""
