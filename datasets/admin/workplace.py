from typing import Any

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from datasets.models import Dataset
from evalsite.admin.records import ProjectRecords


class Workplace(ProjectRecords):
    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    def datasets(self, request: HttpRequest) -> QuerySet[Dataset]:
        return Dataset.objects.filter(project__in=self.projects(request)).select_related("project")

    def form_page(self, request: HttpRequest, title: str, form: forms.Form, **more: Any) -> HttpResponse:
        context = self.admin_site.each_context(request) | {"title": title, "form": form, "opts": self.opts}
        return render(request, "admin/datasets/form.html", context | more)
