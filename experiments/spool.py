"""Ingested cells wait on disk: none can be written before the last is read, since any of them may add a scorer."""

import json
from collections.abc import Iterable, Iterator
from typing import IO

from experiments.running.cells import Draft

BATCH_BYTES = 2**19


class Spool:
    """One column's cells, a line each, and what is known of them as a whole."""

    def __init__(self, drafts: Iterable[Draft], file: IO[bytes]) -> None:
        self.file = file
        self.count = self.repetitions = 0
        self.scores: dict[str, None] = {}  # the names, in order of first use
        self.metadata: set[str] = set()
        for draft in drafts:
            self.count += 1
            self.repetitions = max(self.repetitions, draft.repetition + 1)
            self.scores |= dict.fromkeys(draft.extras.get("scores", ()))
            self.metadata.update(draft.extras.get("metadata", ()))
            self.column_id, *values = vars(draft).values()
            file.write(json.dumps(values).encode() + b"\n")

    def batches(self) -> Iterator[list[Draft]]:
        self.file.seek(0)
        while lines := self.file.readlines(BATCH_BYTES):
            yield [Draft(self.column_id, *values) for values in json.loads(b"[%b]" % b",".join(lines))]
