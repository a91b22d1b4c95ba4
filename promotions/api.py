from collections.abc import Callable
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from experiments.comparison.shapes import ComparisonJson
from promotions.actions import reviews
from promotions.actions.policy import Rules, set_policy
from promotions.models import Event, Policy, PolicyJson, Review
from promotions.proposal import propose
from prompts.models import Prompt


class FiltersIn(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Review.Status.choices, required=False)
    prompt = serializers.CharField(required=False)


class FindingJson(TypedDict):
    state: Literal["passed", "flagged", "failed"]
    name: str
    text: str


class Grounds(TypedDict):
    prompt: str
    version: int
    version_hash: str
    replaces: int | None
    experiment: UUID | None
    revision: int | None
    column: UUID | None
    comparison: ComparisonJson | None
    findings: list[FindingJson]


class PromotionPreviewJson(Grounds):
    needs_review: bool


class ReviewJson(Grounds):
    id: UUID
    status: Review.Status
    note: str
    override_reason: str
    author: str
    created_at: datetime
    decided_at: datetime | None


class ReviewEventJson(TypedDict):
    """`status` is the one that the review took, or empty for a comment."""

    id: int
    status: Review.Status | Literal[""]
    text: str
    author: str
    created_at: datetime


def review_json(review: Review) -> ReviewJson:
    return filled(ReviewJson, review, **_grounds(review), author=review.author_name)


def _grounds(review: Review) -> Grounds:
    version, revision = review.version, review.revision
    return filled(
        Grounds,
        version,
        prompt=version.prompt.name,
        version=version.number,
        replaces=review.replaces and review.replaces.number,
        experiment=revision and revision.experiment_id,
        revision=revision and revision.number,
        column=review.column_id,
        comparison=review.comparison and review.comparison.as_json(),
        findings=review.stored_findings,
    )


def event_json(event: Event) -> ReviewEventJson:
    return filled(ReviewEventJson, event, author=event.author_name)


class Promote(Endpoint):
    def post(self, request: Request, name: str, body: Body[reviews.Request]) -> ReviewJson:
        """Promote a prompt version."""
        review = reviews.request(Prompt.find(self.actor.project, name), body.raw, actor=self.actor)
        return review_json(review)


class Proposal(Endpoint):
    def post(self, request: Request, name: str, body: Body[reviews.Request]) -> PromotionPreviewJson:
        """Preview a promotion.

        What its review would find. Nothing is requested.
        """
        prompt, asked, policy = Prompt.find(self.actor.project, name), body.read(), Policy.of(self.actor.project)
        review = propose(prompt.version(asked.version), policy, asked.experiment, asked.column)
        directly = reviews.promotes_directly(self.actor, policy) and not asked.ask_for_review
        return {**_grounds(review), "needs_review": not directly}


class Reviews(Endpoint):
    def get(self, request: Request, query: Query[FiltersIn]) -> Page[ReviewJson]:
        """List reviews."""
        filters = query.read()
        if name := filters.pop("prompt", None):
            filters["version__prompt"] = Prompt.find(self.actor.project, name, "prompt")
        return self.paged(
            Review.objects.whole().filter(project=self.actor.project, **filters), review_json, "-created_at"
        )


class OfReview(Endpoint):
    def review(self, pk: UUID) -> Review:
        return get_object_or_404(Review.objects.whole(), project=self.actor.project, pk=pk)


class Detail(OfReview):
    def get(self, request: Request, pk: UUID) -> ReviewJson:
        """Get a review."""
        return review_json(self.review(pk))


class Comments(OfReview):
    writer = Role.GRADER

    def get(self, request: Request, pk: UUID) -> Page[ReviewEventJson]:
        """List a review's comments."""
        return self.paged(self.review(pk).events.all(), event_json, "pk")

    def post(self, request: Request, pk: UUID, body: Body[reviews.Remark]) -> Created[ReviewEventJson]:
        """Comment on a review."""
        return event_json(reviews.comment(self.review(pk), body.raw, actor=self.actor))


class Decision(OfReview):
    writer = Role.APPROVER

    def decided(self, decide: Callable[..., None], pk: UUID, body: Body[reviews.Reason]) -> ReviewJson:
        decide(review := self.review(pk), body.raw, actor=self.actor)
        return review_json(review)


class Approve(Decision):
    def post(self, request: Request, pk: UUID, body: Body[reviews.Reason]) -> ReviewJson:
        """Approve a review."""
        return self.decided(reviews.approve, pk, body)


class Reject(Decision):
    def post(self, request: Request, pk: UUID, body: Body[reviews.Reason]) -> ReviewJson:
        """Reject a review."""
        return self.decided(reviews.reject, pk, body)


class Withdraw(Decision):
    writer = Role.EDITOR

    def post(self, request: Request, pk: UUID, body: Body[reviews.Reason]) -> ReviewJson:
        """Withdraw a review."""
        return self.decided(reviews.withdraw, pk, body)


class RollBack(Decision):
    def post(self, request: Request, pk: UUID, body: Body[reviews.Reason]) -> ReviewJson:
        """Roll back a promotion."""
        return self.decided(reviews.roll_back, pk, body)


class OnePolicy(Endpoint):
    writer = Role.ADMIN

    def get(self, request: Request) -> PolicyJson:
        """Get the promotion policy."""
        return Policy.of(self.actor.project).as_json()

    def put(self, request: Request, body: Body[Rules]) -> PolicyJson:
        """Set the promotion policy."""
        return set_policy(body.raw, actor=self.actor).as_json()
