"""A project's file as an HTTP reply, for pages and the API alike."""

import re

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.http import Http404, HttpRequest, HttpResponse
from django.utils.cache import get_conditional_response

from accounts.models import Project
from media import store, thumbnails
from media.models import MediaFile
from media.references import IMAGE

RANGE = re.compile(r"bytes=([0-9]{0,18})-([0-9]{0,18})", re.IGNORECASE)
HEADERS = {
    "Cache-Control": "private, no-cache",  # a browser asks each time, so it never shows an erased file
    "Vary": "Authorization, Cookie",
    # The inline style is the browser's own, around an image that is opened by itself.
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def serve(request: HttpRequest, project: Project, name: str, thumbnail: bool = False) -> HttpResponse:
    """`name` is a digest, with or without its suffix.

    A reply is sent whole: a stream would hold one of the server's threads for as long as a player is paused.
    """
    held = MediaFile.objects.filter(project=project, digest=name.partition(".")[0]).first()
    if not held or name not in (held.digest, held.reference.filename) or (thumbnail and held.reference.kind != IMAGE):
        raise Http404("This project has no such file.")
    tag = f'"{held.digest}{"-thumbnail" * thumbnail}"'
    try:
        reply = get_conditional_response(request, tag) or (_thumbnail(held) if thumbnail else _file(request, held, tag))
    except (FileNotFoundError, ValidationError):
        raise Http404("The storage no longer has this file.") from None
    for header, value in (HEADERS | {"ETag": tag}).items():
        reply[header] = value
    return reply


def span_of(header: str, size: int) -> range | None:
    """The bytes that a Range asks for, which may be none. None for a header to ignore, as one of several ranges."""
    first, last = match.groups() if (match := RANGE.fullmatch(header)) else ("", "")
    if not first:
        return range(max(size - int(last), 0), size) if last else None
    if last and int(last) < int(first):
        return None
    return range(int(first), min(int(last) + 1, size) if last else size)


def _thumbnail(held: MediaFile) -> HttpResponse:
    if small := thumbnails.thumbnail_of(held):
        return HttpResponse(small, content_type=thumbnails.CONTENT_TYPE)
    return HttpResponse(store.fetch(held.project_id, held.reference), content_type=held.content_type)


def _file(request: HttpRequest, held: MediaFile, tag: str) -> HttpResponse:
    ranged = request.method == "GET" and request.headers.get("If-Range", tag) == tag
    span = span_of(request.headers.get("Range", ""), held.size) if ranged else None
    reply = HttpResponse(content_type=held.content_type, headers={"Accept-Ranges": "bytes"})
    if span is None:
        span = range(held.size)
    elif span:
        reply.status_code, reply["Content-Range"] = 206, f"bytes {span[0]}-{span[-1]}/{held.size}"
    else:
        reply.status_code, reply["Content-Range"] = 416, f"bytes */{held.size}"
    reply["Content-Length"] = len(span)
    reply["Content-Disposition"] = f'inline; filename="{held.reference.filename}"'
    if span and request.method == "GET":
        path = store.path_of(held.project_id, held.digest)
        reply.content = default_storage.read_span(path, span)  # type: ignore[attr-defined]
    return reply
