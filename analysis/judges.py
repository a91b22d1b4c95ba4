"""The standing of each judge that an experiment used."""

from typing import NamedTuple

from analysis.standing import Evidence, standings
from evals.models import EvalVersion
from experiments.models import Revision, Scorer


class Judge(NamedTuple):
    scorer: Scorer
    version: EvalVersion | None  # the saved eval that does exactly what this scorer does
    evidence: Evidence | None


def judges_of(revision: Revision) -> list[Judge]:
    """By fingerprint: under another threshold or mapping an eval gives other verdicts, and its standing is void."""
    found = []
    for scorer in revision.scorers:
        if scorer.judge:
            alike = EvalVersion.objects.filter(
                eval__project=revision.experiment.project_id, fingerprint=scorer.fingerprint
            ).select_related("eval")
            judges = [Judge(scorer, one, standings(one.eval_id, [one])[0].best) for one in alike[:5]]
            unproven = judges[0] if judges else Judge(scorer, None, None)
            found.append(next((judge for judge in judges if judge.evidence), unproven))
    return found
