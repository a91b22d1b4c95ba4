"""A review as it would be if requested now. The page shows one, and a request saves one."""

from uuid import UUID

from django.core.exceptions import ValidationError

from history.fingerprint import fingerprint
from promotions.evidence import Evidence, find_run
from promotions.findings import NO_EVIDENCE
from promotions.models import Policy, Review
from prompts.models import PRODUCTION, PromptVersion


def propose(version: PromptVersion, policy: Policy, experiment: UUID | None, column: UUID | None = None) -> Review:
    production = version.prompt.labelled(PRODUCTION)
    review = Review(project=version.prompt.project, version=version, replaces=production)
    found = [NO_EVIDENCE]
    if experiment:
        evidence = Evidence.gather(version, production, find_run(review.project_id, experiment), column)
        review.column, review.revision = evidence.candidate.column, evidence.candidate.revision
        if evidence.baseline:
            review.baseline_column, review.baseline_revision = evidence.baseline.column, evidence.baseline.revision
        review.comparison = evidence.comparison
        found = list(evidence.findings(production, policy))
    elif column:
        raise ValidationError({"column": "A column needs an experiment."})
    review.stored_findings = [finding._asdict() for finding in found]
    return review


def seal(review: Review) -> str:
    """Changes if production, the evidence or the findings do, so nobody requests other than what they saw."""
    parts = (review.replaces_id, review.column_id, review.revision_id, review.comparison_id)
    return fingerprint([*map(str, parts), review.stored_findings])
