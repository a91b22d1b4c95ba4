from django.http import HttpResponse
from django.shortcuts import get_object_or_404

from accounts.roles import Role
from evalsite.pages.access import MemberRequest, member
from media import store
from media.models import MediaFile


@member(Role.VIEWER)
def file(request: MemberRequest, name: str) -> HttpResponse:
    held = get_object_or_404(MediaFile, project=request.actor.project, digest=name.partition(".")[0])
    return HttpResponse(store.read(held.project_id, held.reference), content_type=held.content_type)
