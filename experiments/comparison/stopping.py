"""Early stopping: whether the rows so far have settled a run's winner."""

import numpy as np

from evals.statistics import ALPHA, anytime, holm
from experiments.comparison.pairing import sampling_order
from experiments.comparison.scenarios import Array
from experiments.comparison.sides import SharedScorers, Side, align, read_cells, read_edits
from experiments.comparison.verdict import against_baseline_run, against_first_column
from experiments.grading import CellStatus
from experiments.models import Revision

FIRST_LOOK = 256  # rows; each further look reaches twice as far


class StoppingRule:
    """Follows a run whose rows start in `SAMPLING_ORDER`. Keep it between looks: each reads only what is new.

    Several columns are set against the first, and a lone column against the baseline run.
    """

    def __init__(self, revision: Revision, baseline: Revision | None) -> None:
        pairs = against_first_column(revision) or (against_baseline_run(revision, baseline) if baseline else [])
        self.pairs = [_Pair(*pair) for pair in pairs]

    def settled(self) -> bool:
        """True once every difference is certain, by the test and the correction that the verdict will use."""
        return bool(self.pairs) and max(holm([anytime(pair.differences()) for pair in self.pairs])) < ALPHA


class _Pair:
    def __init__(self, baseline: Side, candidate: Side) -> None:
        self.shared = SharedScorers(baseline, candidate)
        alignment = align(baseline.experiment, candidate.experiment)
        positions = np.array(alignment.positions)[:, ~np.logical_or(*read_edits(alignment, self.shared))]
        self.positions = positions[:, sampling_order(alignment.candidate[positions[1]])]
        self.seen = np.empty(0)

    def differences(self) -> Array:
        """Up to the first row that is still under way. Quick answers finish first, and are no fair sample."""
        reach = FIRST_LOOK
        while len(self.seen) < self.positions.shape[1]:
            ahead = self.positions[:, len(self.seen) : len(self.seen) + reach]
            (old, old_done), (new, new_done) = map(self._look, self.shared.sides, ahead)
            done = np.logical_and.accumulate(old_done & new_done)
            self.seen = np.append(self.seen, np.nan_to_num(new - old)[done])
            if not done.all():
                break
            reach *= 2
        return self.seen

    def _look(self, side: Side, positions: Array) -> tuple[Array, Array]:
        finished = side.cells.filter(position__in=positions.tolist()).exclude(status=CellStatus.PENDING)
        cells = read_cells(finished, self.shared.indexes(side)).copy()
        order = np.argsort(positions)
        cells["position"] = order[np.searchsorted(positions[order], cells["position"])]
        done = np.bincount(cells["position"], minlength=len(positions)) == side.experiment.repetitions
        running = side.revision == self.shared.sides[1].revision
        return self.shared.fold(side, cells, len(positions)).even_pass_rate, done | (not running)
