from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.forms import refusals_as_messages, refusals_on
from promotions.actions import reviews
from promotions.models import Policy, Review
from promotions.views.showing import review_context

DECISIONS = {"approve": reviews.approve, "reject": reviews.reject, "withdraw": reviews.withdraw}


class ResponseForm(forms.Form):
    text = forms.CharField(label="Comment or reason", required=False, widget=forms.Textarea({"rows": 3, "dir": "auto"}))


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    return _show(request, _review(request, pk), ResponseForm())


@require_POST
@member(Role.GRADER)
def respond(request: MemberRequest, pk: UUID) -> HttpResponse:
    review, form = _review(request, pk), ResponseForm(request.POST)
    if form.is_valid():
        with refusals_on(form):
            if decide := DECISIONS.get(request.POST.get("do", "")):
                decide(review, {"reason": form.cleaned_data["text"]}, actor=request.actor)
                return redirect(review)
            reviews.comment(review, form.cleaned_data, actor=request.actor)
            return redirect(f"{review.get_absolute_url()}#conversation")
    return _show(request, _review(request, pk), form)


@require_POST
@member(Role.APPROVER)
def roll_back(request: MemberRequest, pk: UUID) -> HttpResponse:
    review = _review(request, pk)
    with refusals_as_messages(request):
        reviews.roll_back(review, {}, actor=request.actor)
        messages.success(request, f"Rolled back. Applications get {review.replaces} again.")
    return redirect(review)


def _review(request: MemberRequest, pk: UUID) -> Review:
    runs = [f"{side}revision__{part}" for side in ("", "baseline_") for part in ("experiment__dataset", "job")]
    related = ["project", "version__prompt__project", "replaces", "comparison", "column", "baseline_column", *runs]
    return get_object_or_404(Review.objects.select_related(*related), project=request.actor.project, pk=pk)


def _show(request: MemberRequest, review: Review, form: ResponseForm) -> HttpResponse:
    context = review_context(request, review) | {"form": form, "events": review.events.all()}
    if review.status == Review.Status.PENDING:
        policy = Policy.of(review.project)
        context["barred"] = reviews.bars_approval(review, policy, request.actor)
        context["newly_failed"] = reviews.newly_failed(review, policy)
    else:
        form.fields["text"].label = "Comment"
    if review.status in (Review.Status.REJECTED, Review.Status.WITHDRAWN):
        context["ending"] = review.events.filter(status=review.status).last()
    context["stands"] = Review.objects.standing(review.version.prompt) == review
    return render(request, "promotions/detail.html", context)
