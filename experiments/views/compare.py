"""The compare page, and the verdict that leads an experiment's page."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.models import Project
from accounts.roles import Role
from datasets.models import Snapshot
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from experiments.comparison.drawing import Gap
from experiments.comparison.rows import FILTERS, matches, paired_rows
from experiments.comparison.setups import matching
from experiments.comparison.sides import Side
from experiments.comparison.slices import MAX_SLICES, finding, in_slice, slices, ways_to_slice
from experiments.comparison.stored import compare
from experiments.comparison.verdict import Against, verdicts_of
from experiments.lookup import find_revision
from experiments.models import Column, Comparison, Experiment, Revision
from experiments.models.experiment import comparable_types
from experiments.preview import SAMPLE_ROWS
from experiments.views.compare_display import Shown, query_for
from experiments.views.listing import summaries
from history.diff import word_diff
from media.references import parse

OUTPUT_LENGTH = 20_000  # of an opened row's answers


def verdict_context(revision: Revision) -> dict[str, Any]:
    """For experiments/comparison/verdict.html."""
    own: dict[UUID | None, Side] = {column.pk: Side(column, revision) for column in revision.columns}
    runs, columns = (verdicts_of(revision, against) for against in Against)
    baseline = runs and runs[0].baseline_revision
    theirs: dict[UUID | None, Side] = (
        {column.pk: Side(column, baseline) for column in baseline.columns} if baseline else {}
    )
    return {
        name: Shown.together(*((one, sides.get(one.baseline_column_id), own[one.column_id]) for one in comparisons))
        for name, comparisons, sides in (("against_run", runs, theirs), ("against_column", columns, own))
    }


def find_sides(project: Project, query: QueryDict) -> tuple[Side, Side]:
    sides = []
    for name in ("baseline", "candidate"):
        column = Column.objects.filter(experiment__project=project, pk=_id(query.get(name))).first()
        if column is None:
            raise Http404("This project has no such column.")
        last = column.valid_to and str(column.valid_to - 1)
        revision = find_revision(project, column.experiment_id, query.get(f"{name}_revision") or last or None)
        if column not in revision.columns:
            raise Http404("The column is not in that revision.")
        sides.append(Side(revision.columns[revision.columns.index(column)], revision))
    return sides[0], sides[1]


def page_context(request: MemberRequest, tab: str) -> dict[str, Any]:
    """What every tab of the compare page has."""
    baseline, candidate = find_sides(request.actor.project, request.GET)
    comparison = compare(baseline, candidate)
    comparison.revision = candidate.revision
    (shown,) = Shown.together((comparison, baseline, candidate))
    sides = {"baseline": baseline, "candidate": candidate}
    return {
        "shown": shown,
        "tab": tab,
        "sides": sides,
        "swapped": query_for(candidate, baseline),
        "pairs": _matching_pairs(baseline, candidate),
        "running": baseline.revision.job.active or candidate.revision.job.active,
    }


@member(Role.VIEWER)
def compare_page(request: MemberRequest) -> HttpResponse:
    if "candidate" not in request.GET:
        return _from_runs(request)
    context = page_context(request, "rows")
    shown: Shown = context["shown"]
    lines, by, value = shown.comparison.lines, request.GET.get("by", ""), request.GET.get("value")
    if value is not None and by in (ways := ways_to_slice(shown.candidate.experiment.snapshot)):
        lines = lines[in_slice(shown.comparison, by, value)]
        context["slice"] = {"label": ways[by], "value": value}
    show = request.GET["show"] if request.GET.get("show") in FILTERS else ""
    counts = {name: int(matches(lines, name).sum()) for name in FILTERS}
    picked = matches(lines, show).nonzero()[0]
    window = Window.of(len(picked), request.GET, size=30)
    context |= {
        # The first five are always there, so that a zero can be seen.
        "filters": [(name, FILTERS[name], counts[name]) for n, name in enumerate(FILTERS) if n < 5 or counts[name]],
        "show": show,
        "window": window,
        "rows": paired_rows(context["sides"]["baseline"], shown.candidate, lines[picked[window.slice]]),
    }
    return render(request, "experiments/comparison/rows.html", context)


@member(Role.VIEWER)
def compare_slices(request: MemberRequest) -> HttpResponse:
    context = page_context(request, "slices")
    comparison: Comparison = context["shown"].comparison
    snapshot = comparison.revision.experiment.snapshot
    ways = ways_to_slice(snapshot)
    for by in [request.GET["by"]] if request.GET.get("by") in ways else _likely_ways(snapshot):
        if found := slices(comparison, by):
            break
    gaps = Gap.together(one.difference for one in found)
    context |= {"ways": ways, "by": by, "slices": list(zip(found, gaps, strict=True)), "finding": finding(found)}
    return render(request, "experiments/comparison/slices.html", context | {"most": MAX_SLICES})


@member(Role.VIEWER)
def compare_row(request: MemberRequest, scenario: int) -> HttpResponse:
    baseline, candidate = find_sides(request.actor.project, request.GET)
    lines = compare(baseline, candidate).lines
    rows = paired_rows(baseline, candidate, lines[lines["scenario"] == scenario], OUTPUT_LENGTH)
    if not rows:
        raise Http404("Neither run has that row.")
    context = {"row": rows[0], "query": query_for(baseline, candidate), "length": OUTPUT_LENGTH}
    texts = [answers.text for answers in rows[0].sides]
    context["can_diff"] = None not in texts and not any(map(parse, texts))
    context["diffed"] = context["can_diff"] and request.GET.get("view") == "diff"
    if context["diffed"]:
        context["diff"] = word_diff(*map(str, texts))
    return render(request, "experiments/comparison/row.html", context)


def _likely_ways(snapshot: Snapshot) -> list[str]:
    """Tags, and the first column whose values repeat in the first rows. Trying each in full would be slow."""
    rows = list(snapshot.rows.values_list("values", flat=True)[:SAMPLE_ROWS])
    kinds = {f"column:{one['name']}": len({str(row.get(one["key"])) for row in rows}) for one in snapshot.fields}
    tags, *columns = ways_to_slice(snapshot)
    return [tags, *sorted(columns, key=lambda way: not 1 < kinds[way] < len(rows))[:1]]


def _from_runs(request: MemberRequest) -> HttpResponse:
    project = request.actor.project
    runs = [find_revision(project, _id(run)) for run in list(dict.fromkeys(request.GET.getlist("runs")))[:3]]
    if len(runs) == 1:
        return _picker(request, runs[0].experiment)
    if len(runs) != 2:
        messages.error(request, "Select exactly two runs to compare.")
        return redirect("experiments:list", project.slug)
    # A rescored copy is as old as the answers in it.
    older, newer = sorted(runs, key=lambda run: (run.experiment.copy_of or run.experiment).created_at)
    query = query_for(Side(matching(newer.columns[0], older.columns), older), Side(newer.columns[0], newer))
    return redirect(f"{reverse('experiments:compare', args=[project.slug])}?{query}")


def _picker(request: MemberRequest, experiment: Experiment) -> HttpResponse:
    others = Experiment.objects.filter(dataset=experiment.dataset, archived_at=None).exclude(pk=experiment.pk)
    others = others.filter(type__in=comparable_types(experiment.type))
    window = Window.of(others.count(), request.GET, size=30)
    context = {"experiment": experiment, "window": window}
    context["others"] = summaries(others.whole().order_by("-number")[window.slice])
    return render(request, "experiments/comparison/picker.html", context)


def _matching_pairs(baseline: Side, candidate: Side) -> list[tuple[Column, str, bool]]:
    """For two runs with several columns each: a column, the query of it and its match, and whether they are shown."""
    olds, news = baseline.revision.columns, candidate.revision.columns
    if baseline.revision == candidate.revision or min(len(olds), len(news)) < 2:
        return []
    pairs = [(Side(matching(new, olds), baseline.revision), Side(new, candidate.revision)) for new in news]
    return [(pair[1].column, query_for(*pair), pair == (baseline, candidate)) for pair in pairs]


def _id(text: str | None) -> UUID:
    try:
        return UUID(text or "")
    except ValueError:
        raise Http404("That is not the id of a run or of a column.") from None
