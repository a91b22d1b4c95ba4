"""Requesting, discussing and deciding a promotion. Each holds the prompt's lock, so they happen one at a time."""

from typing import Annotated, Any
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.utils import timezone
from pydantic import StringConstraints

from accounts.actor import Actor
from accounts.roles import Role
from experiments.spec import Number
from history.audit import authorship, record
from history.news import News, tell
from history.validating import Shape
from promotions.evidence import against_policy
from promotions.findings import Finding, failures
from promotions.models import Event, Policy, Review
from promotions.proposal import propose, seal
from prompts.actions import move_production
from prompts.actions.versions import locked_prompt
from prompts.models import Prompt

Status = Review.Status
Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=10_000)]
NOBODYS_KEY = "This project requires a second person, and a key made in the terminal is nobody’s. Use a person’s key."


class Request(Shape):
    version: Number
    experiment: UUID | None = None
    column: UUID | None = None
    override_reason: Text = ""
    note: Text = ""
    ask_for_review: bool = False


class Reason(Shape):
    reason: Text = ""


class Remark(Shape):
    text: Text


@transaction.atomic
def request(prompt: Prompt, data: Any, *, actor: Actor, seen: str | None = None) -> Review:
    """Open a review, which someone who may promote directly also approves. `seen` is the seal of what a page showed."""
    actor.require(Role.EDITOR, prompt.project_id)
    asked, policy = Request.read(data), Policy.of(actor.project)
    if policy.second_person and actor.user is None:
        raise PermissionDenied(NOBODYS_KEY)
    version = locked_prompt(prompt.name, actor).version(asked.version)
    review = propose(version, policy, asked.experiment, asked.column)
    if review.replaces == version:
        raise ValidationError({"version": f"{version} is in production already."})
    if seen is not None and seen != seal(review):
        raise ValidationError("Production or the evidence changed while you were looking. This is how it stands now.")
    if (failed := failures(review.findings)) and not asked.override_reason:
        raise ValidationError({"override_reason": f"{_listed(failed)} Give an override reason to go ahead."})

    review.note, review.override_reason = asked.note, asked.override_reason
    review.author, review.author_name = actor.user, actor.name
    review.save()
    if promotes_directly(actor, policy) and not asked.ask_for_review:
        _promote(review, "", actor)
    else:
        record(actor, "promotion.requested", prompt, version=version.number, **_grounds(review))
        tell(_news_of(review))
    return review


@transaction.atomic
def approve(review: Review, data: Any, *, actor: Actor) -> None:
    actor.require(Role.APPROVER, review.project_id)
    reason, policy = Reason.read(data).reason, Policy.of(actor.project)
    _lock_pending(review, actor)
    if obstacle := bars_approval(review, policy, actor):
        raise PermissionDenied(obstacle)
    if failed := newly_failed(review, policy):
        if not reason:
            raise ValidationError({"reason": f"{_listed(failed)} Give an override reason to go ahead."})
        review.override_reason = review.override_reason or reason
        review.stored_findings += [finding._asdict() for finding in failed]
    _promote(review, reason, actor)


@transaction.atomic
def reject(review: Review, data: Any, *, actor: Actor) -> None:
    actor.require(Role.APPROVER, review.project_id)
    if not (reason := Reason.read(data).reason):
        raise ValidationError({"reason": "Say why, so that the author knows what to change."})
    _close(review, Status.REJECTED, reason, actor)


@transaction.atomic
def withdraw(review: Review, data: Any, *, actor: Actor) -> None:
    actor.require(Role.EDITOR, review.project_id)
    if review.author != actor.user:
        raise PermissionDenied("Only its author withdraws a request. An approver can reject it.")
    _close(review, Status.WITHDRAWN, Reason.read(data).reason, actor)


@transaction.atomic
def roll_back(review: Review, data: Any, *, actor: Actor) -> None:
    """Undo the promotion that stands. The one before it then stands again, so each rollback goes further back."""
    actor.require(Role.APPROVER, review.project_id)
    reason, prompt = Reason.read(data).reason, locked_prompt(review.version.prompt.name, actor)
    if Review.objects.standing(prompt) != review:
        raise ValidationError("This is not the promotion that stands: production has moved since, or never had it.")
    if review.replaces is None:
        raise ValidationError("No version was in production before this one.")
    grounds = {"review": str(review.pk), "reason": reason}
    move_production(review.replaces, replacing=review.version, actor=actor, action="prompt.rolled_back", **grounds)
    _turn(review, Status.ROLLED_BACK, reason, actor)
    _outdate_requests(prompt, f"Production was rolled back to v{review.replaces.number}.", actor)


@transaction.atomic
def comment(review: Review, data: Any, *, actor: Actor) -> Event:
    actor.require(Role.GRADER, review.project_id)
    if not (text := Remark.read(data).text):
        raise ValidationError({"text": "Write a comment."})
    record(actor, "promotion.commented", review.version.prompt, version=review.version.number, review=str(review.pk))
    return review.events.create(text=text, **authorship(actor))


def promotes_directly(actor: Actor, policy: Policy) -> bool:
    return actor.role.includes(Role.APPROVER) and not policy.second_person


def bars_approval(review: Review, policy: Policy, actor: Actor) -> str | None:
    """Why this approver may not approve. Nobody can tell who holds a terminal's key, so it is neither person."""
    if not policy.second_person:
        return None
    if actor.user is None or review.author_id is None:
        return NOBODYS_KEY
    return "This project requires a second person to approve." if review.author_id == actor.user.pk else None


def newly_failed(review: Review, policy: Policy) -> list[Finding]:
    """The rules of today's policy that the evidence misses, and did not when it was attached."""
    known = {finding.name for finding in failures(review.findings)}
    now = list(against_policy(review.candidate, policy)) if review.candidate else []
    return [finding for finding in failures(now) if finding.name not in known]


def _promote(review: Review, reason: str, actor: Actor) -> None:
    grounds = _grounds(review) | {"requested_by": review.author_name} | ({"reason": reason} if reason else {})
    move_production(review.version, replacing=review.replaces, actor=actor, **grounds)
    _turn(review, Status.PROMOTED, reason, actor)
    _outdate_requests(review.version.prompt, f"Production moved to v{review.version.number}.", actor)


def _close(review: Review, status: Status, reason: str, actor: Actor) -> None:
    _lock_pending(review, actor)
    _turn(review, status, reason, actor)
    details = {"version": review.version.number, "review": str(review.pk), "reason": reason}
    record(actor, f"promotion.{status}", review.version.prompt, **details)


def _outdate_requests(prompt: Prompt, why: str, actor: Actor) -> None:
    """For good: were production to come back, their evidence would still not have seen what made it leave."""
    for waiting in Review.objects.filter(project=actor.project, version__prompt=prompt, status=Status.PENDING):
        _turn(waiting, Status.STALE, why, actor)


def _turn(review: Review, status: Status, text: str, actor: Actor) -> None:
    review.status, review.decided_at = status, timezone.now()
    review.save(update_fields=["status", "decided_at", "override_reason", "stored_findings"])
    review.events.create(status=status, text=text, **authorship(actor))


def _lock_pending(review: Review, actor: Actor) -> None:
    locked_prompt(review.version.prompt.name, actor)
    review.refresh_from_db(fields=["status"])
    if review.status == Status.STALE:
        raise ValidationError({"status": "This request is stale: production has moved since. Request it again."})
    if review.status != Status.PENDING:
        raise ValidationError({"status": f"This request has been {review.get_status_display().lower()} already."})


def _grounds(review: Review) -> dict[str, Any]:
    grounds = {
        "review": str(review.pk),
        "version_hash": review.version.version_hash,
        "experiment": review.revision and str(review.revision.experiment_id),
        "evidence": review.revision and review.revision.experiment.name,
        "revision": review.revision and review.revision.number,
        "grade": review.comparison and review.comparison.summary.grade,
        "override_reason": review.override_reason,
        "overridden": [finding.text for finding in failures(review.findings)],
    }
    return {name: value for name, value in grounds.items() if value}


def _listed(findings: list[Finding]) -> str:
    return " ".join(finding.text for finding in findings)


def _news_of(review: Review) -> News:
    override = review.override_reason and f"Override: {review.override_reason}"
    return News(
        review.project_id,
        "promotion.requested",
        f"Approval needed: promote {review.version}",
        "\n".join(filter(None, [f"{review.author_name} asks for approval.", review.note, override])),
        review.get_absolute_url(),
        {"review": str(review.pk), "prompt": review.version.prompt.name, "version": review.version.number},
    )
