from django import forms
from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.actions.projects import create_project
from accounts.roles import Role
from evalsite.pages.access import MemberRequest
from evalsite.pages.forms import refusals_on


class ProjectForm(forms.Form):
    name = forms.CharField(label="Project name", max_length=120)


@login_required
def start(request: MemberRequest) -> HttpResponse:
    first_two = request.user.projects()[:2]
    return redirect(first_two[0] if len(first_two) == 1 else "projects")


@login_required
def projects(request: MemberRequest) -> HttpResponse:
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with refusals_on(form):
            return redirect(create_project(form.cleaned_data["name"], user=request.user))
    roles = {held.project_id: held.get_role_display() for held in request.user.memberships.all()}
    mine = [(project, roles.get(project.pk, Role.ADMIN.label)) for project in request.user.projects()]
    form.fields["name"].widget.attrs |= {"autofocus": not mine, "placeholder": "Support assistant"}
    return render(request, "accounts/projects.html", {"projects": mine, "form": form})
