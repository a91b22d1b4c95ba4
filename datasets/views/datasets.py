from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role
from datasets.models import Dataset
from evalsite.pages.access import MemberRequest, member


@member(Role.VIEWER)
def dataset_list(request: MemberRequest) -> HttpResponse:
    return render(request, "datasets/list.html", {"datasets": Dataset.objects.filter(project=request.actor.project)})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    dataset = get_object_or_404(Dataset, project=request.actor.project, pk=pk)
    return render(request, "datasets/list.html", {"datasets": [dataset]})
