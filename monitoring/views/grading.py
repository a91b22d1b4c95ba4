"""The grading queue. Looking at it claims nothing: an item is claimed by a button, or by answering the one before."""

from django.core.exceptions import ValidationError
from django.db.models import Count, Min
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse

from accounts.roles import Role
from evals.models import Eval
from evals.reach import judges_of
from evalsite.pages.access import MemberRequest, member
from monitoring.actions.grading import MAX_NOTE, answer, claim, open_questions
from monitoring.listing import entries
from monitoring.models import Question
from monitoring.views.results import content_of


@member(Role.VIEWER)
def queue(request: MemberRequest) -> HttpResponse:
    if request.method == "POST":
        return _next(request)
    by_eval = open_questions(request.actor).values("result__eval", "result__eval__name")
    lines = list(by_eval.annotate(count=Count("pk"), oldest=Min("asked_at")).order_by("oldest"))
    context = {"lines": lines, "total": sum(line["count"] for line in lines), "finished": "finished" in request.GET}
    if (last := request.GET.get("finished", "")).isdecimal():
        spot_check = Question.objects.filter(project=request.actor.project, pk=last[:18], key="")
        context["sampled"] = Eval.objects.filter(pk__in=spot_check.values("result__eval")).first()
    return render(request, "monitoring/queue.html", context)


@member(Role.GRADER)
def item(request: MemberRequest, pk: int) -> HttpResponse:
    questions = Question.objects.select_related("result__eval__project")
    question, problem = get_object_or_404(questions, pk=pk, project=request.actor.project), ""
    if request.method == "POST":
        try:
            if "answer" in request.POST:
                answer(question, request.POST["answer"], request.POST.get("note", ""), actor=request.actor)
            return _next(request, after=question.pk)
        except ValidationError as error:
            problem = " ".join(error.messages)
    result, left = question.result, open_questions(request.actor)
    if "eval" in request.GET:
        left = left.filter(result__eval=result.eval)
    context = {
        "question": question,
        "entry": entries(result.eval, [result])[0],
        "content": content_of(result),
        "rubrics": [] if question.key else [judge.rubric for judge in judges_of(result.version.graph) if judge.rubric],
        "left": left.count(),
        "problem": problem,
        "max_note": MAX_NOTE,
    }
    return render(request, "monitoring/question.html", context)


def _next(request: MemberRequest, after: int = 0) -> HttpResponse:
    project, name = request.actor.project, request.GET.get("eval")
    saved = get_object_or_404(Eval, project=project, name=name) if name else None
    if question := claim(actor=request.actor, saved=saved, after=after):
        query = {"eval": name} if name else QueryDict()
        return redirect(reverse("monitoring:question", args=[project.slug, question.pk], query=query))
    return redirect(reverse("monitoring:queue", args=[project.slug], query={"finished": after}))
