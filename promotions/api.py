from collections.abc import Callable
from typing import Any, ClassVar
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.roles import Role
from evalsite.api.endpoint import Endpoint
from promotions.actions import reviews
from promotions.actions.policy import set_policy
from promotions.models import Event, Policy, Review
from prompts.models import Prompt


class ReviewOut(serializers.BaseSerializer[Review]):
    def to_representation(self, review: Review) -> dict[str, Any]:
        return {
            "id": review.pk,
            "status": review.status,
            "prompt": review.version.prompt.name,
            "version": review.version.number,
            "version_hash": review.version.version_hash,
            "replaces": review.replaces and review.replaces.number,
            "experiment": review.revision and review.revision.experiment_id,
            "revision": review.revision and review.revision.number,
            "column": review.column_id,
            "comparison": review.comparison and review.comparison.as_json(),
            "findings": review.stored_findings,
            "note": review.note,
            "override_reason": review.override_reason,
            "author": review.author_name,
            "created_at": review.created_at,
            "decided_at": review.decided_at,
        }


class EventOut(serializers.ModelSerializer[Event]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Event
        fields = ["id", "status", "text", "author", "created_at"]


class FiltersIn(serializers.Serializer[Any]):
    status = serializers.ChoiceField(Review.Status.choices, required=False)
    prompt = serializers.CharField(required=False)


class Promote(Endpoint):
    def post(self, request: Request, name: str) -> Response:
        review = reviews.request(Prompt.find(self.actor.project, name), request.data, actor=self.actor)
        return Response(ReviewOut(review).data)


class Reviews(Endpoint):
    def get(self, request: Request) -> Response:
        filters = self.read(FiltersIn, request.query_params)
        if name := filters.pop("prompt", None):
            filters["version__prompt"] = Prompt.find(self.actor.project, name, "prompt")
        return self.page(Review.objects.whole().filter(project=self.actor.project, **filters), ReviewOut, "-created_at")


class OfReview(Endpoint):
    def review(self, pk: UUID) -> Review:
        return get_object_or_404(Review.objects.whole(), project=self.actor.project, pk=pk)


class Detail(OfReview):
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(ReviewOut(self.review(pk)).data)


class Comments(OfReview):
    writer = Role.GRADER

    def get(self, request: Request, pk: UUID) -> Response:
        return self.page(self.review(pk).events.all(), EventOut, "pk")

    def post(self, request: Request, pk: UUID) -> Response:
        return Response(EventOut(reviews.comment(self.review(pk), request.data, actor=self.actor)).data, status=201)


class Decision(OfReview):
    writer = Role.APPROVER
    decide: ClassVar[Callable[..., None]]

    def post(self, request: Request, pk: UUID) -> Response:
        review = self.review(pk)
        type(self).decide(review, request.data, actor=self.actor)
        return Response(ReviewOut(review).data)


class Approve(Decision):
    decide = reviews.approve


class Reject(Decision):
    decide = reviews.reject


class Withdraw(Decision):
    writer = Role.EDITOR
    decide = reviews.withdraw


class RollBack(Decision):
    decide = reviews.roll_back


class OnePolicy(Endpoint):
    writer = Role.ADMIN

    def get(self, request: Request) -> Response:
        return Response(Policy.of(self.actor.project).as_json())

    def put(self, request: Request) -> Response:
        return Response(set_policy(request.data, actor=self.actor).as_json())
