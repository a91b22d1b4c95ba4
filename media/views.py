from django.http import HttpResponse
from django.views.decorators.http import require_safe

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from media.serving import serve


@member(Role.VIEWER)
@require_safe
def file(request: MemberRequest, name: str, thumbnail: bool = False) -> HttpResponse:
    return serve(request, request.actor.project, name, thumbnail)
