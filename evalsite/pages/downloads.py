from collections.abc import Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from datasets.files.writing import Format


def download(name: str, form: Format, content: Iterator[bytes]) -> StreamingHttpResponse:
    """A streamed file. Its first bytes are made now, so that a refusal still comes before the reply has begun."""
    first = next(content, b"")
    filename = "".join(character for character in name if character.isprintable())
    disposition = content_disposition_header(True, f"{filename}.{form.suffix}") or ""

    def pieces() -> Iterator[bytes]:  # a generator, so that Django closes its cursor on the thread that opened it
        yield first
        yield from content

    return StreamingHttpResponse(pieces(), content_type=form.content_type, headers={"Content-Disposition": disposition})
