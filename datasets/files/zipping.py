"""A table with its audio and images, as a zip that is streamed while it is written."""

import zipfile
from collections.abc import Callable, Iterator
from io import BytesIO

from datasets.files.archive import EXPORT_MARK
from datasets.files.writing import Rows
from datasets.values import with_texts
from media import store
from media.references import Reference, parse

TABLE = "rows.csv"


class Pipe:
    """What zipfile writes to. It cannot seek, so what it has been given can be sent at once."""

    def __init__(self) -> None:
        self.buffer = BytesIO()

    def write(self, content: bytes) -> int:
        return self.buffer.write(content)

    def flush(self) -> None: ...

    def close(self) -> None: ...

    def drain(self) -> bytes:
        written, self.buffer = self.buffer, BytesIO()
        return written.getvalue()


def path_in_zip(reference: Reference) -> str:
    return f"media/{reference.filename}"


def zip_with_media(write: Callable[[Rows], Iterator[bytes]], rows: Rows, project_id: int) -> Iterator[bytes]:
    """The table that `write` makes of the rows, with a file's path in the zip in the place of each reference."""
    held, named = store.held_by(project_id), set[Reference]()

    def as_path(text: str) -> str:
        if (file := parse(text)) is None or file not in held:
            return text
        named.add(file)
        return path_in_zip(file)

    return write_zip(write([with_texts(cell, as_path) for cell in row] for row in rows), project_id, named)


def write_zip(table: Iterator[bytes], project_id: int, files: set[Reference]) -> Iterator[bytes]:
    """`files` is read once the table has ended, so making the table may fill it."""
    pipe = Pipe()
    with zipfile.ZipFile(pipe, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.comment = EXPORT_MARK
        with archive.open(TABLE, "w") as entry:
            for chunk in table:
                entry.write(chunk)
                yield pipe.drain()
        for file in sorted(files, key=str):
            level = 1 if file.suffix == "wav" else 0  # the others are compressed already
            archive.writestr(path_in_zip(file), store.fetch(project_id, file), compresslevel=level)
            yield pipe.drain()
    yield pipe.drain()
