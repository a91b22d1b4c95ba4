from django.contrib.auth.decorators import login_required
from django.http import HttpResponse
from django.shortcuts import redirect, render

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member


@login_required
def home(request: MemberRequest) -> HttpResponse:
    return render(request, "accounts/projects.html", {"projects": request.user.projects()})


@member(Role.VIEWER)
def project_home(request: MemberRequest) -> HttpResponse:
    return redirect(f"{request.path}experiments/")
