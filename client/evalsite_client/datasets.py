import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from evalsite_client.connection import given, segment
from evalsite_client.encoding import to_json
from evalsite_client.errors import EvalsiteError
from evalsite_client.media import Media, zipped
from evalsite_client.shapes import Row

EXPECTED = "expected"


class Datasets(Media):
    def push_dataset(
        self,
        name: str,
        rows: Iterable[Mapping[str, Any]] | str | os.PathLike[str] | Any,
        *,
        expected: str | None = None,
        key: str | None = None,
        metadata: Sequence[str] | None = None,
        mode: Literal["append", "replace"] = "append",
        **reading: Any,
    ) -> dict[str, Any]:
        """Import dicts, a pandas DataFrame or a file. Rows that the dataset has already keep their ids.

        Audio and images go as `Path` values in the rows, or in a zip or a folder, beside a table that names them.
        `reading` says how to read a file: `encoding`, `separator`, `sheet`, `header_row`, `columns`.
        """
        if isinstance(rows, str | os.PathLike):
            file = (
                (f"{path.name}.zip", zipped(path)) if (path := Path(rows)).is_dir() else (path.name, path.read_bytes())
            )
        else:
            records = list(_frame_records(rows) if hasattr(rows, "itertuples") else rows)
            if expected is None and any(EXPECTED in record for record in records):
                expected = EXPECTED
            file, reading = ("rows.json", to_json(self._with_references(records)).encode()), {"encoding": "utf-8"}
        form = given(
            name=name, expected=expected, key=key, mode=mode, metadata=metadata and ",".join(metadata), **reading
        )
        # Importing the same rows again changes nothing, so this is safe to repeat.
        return dict(self.connection.call("POST", "/datasets/import", repeatable=True, data=form, files={"file": file}))

    def get_rows(self, dataset: str, *, version: int | None = None) -> list[Row]:
        """The rows of that version, or else the rows as they are now."""
        return list(self._rows(dataset, version))

    def get_frame(self, dataset: str, *, version: int | None = None, expected: str = EXPECTED) -> Any:
        """A pandas DataFrame, indexed by row id, with Expected in the column named `expected`."""
        import pandas

        rows = self.get_rows(dataset, version=version)
        index = pandas.Index([row["id"] for row in rows], name="id")
        # Without `object`, one gap would turn a column's integers into floats.
        return pandas.DataFrame([_flat(row, expected) for row in rows], index=index, dtype=object)

    def save_dataset(self, dataset: str, path: str | os.PathLike[str], *, version: int | None = None) -> None:
        """Write a .csv, .jsonl, .xlsx or .zip file, which imports as the same rows. Only a zip holds their media."""
        file = Path(path)
        query = given(format=file.suffix.lower().removeprefix("."), version=version)
        content = self.connection.call("GET", f"/datasets/{segment(dataset)}/export", params=query, raw=True)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def _rows(self, dataset: str, version: int | None) -> Iterator[Row]:
        return self.connection.pages(f"/datasets/{segment(dataset)}/rows", version=version)


def _flat(row: Row, expected: str) -> dict[str, Any]:
    if expected in row["inputs"]:
        raise EvalsiteError(f"The dataset has a column “{expected}”, so give Expected another name.")
    return row["inputs"] | {expected: row["expected"]}


def _frame_records(frame: Any) -> Iterator[dict[str, Any]]:
    if not frame.columns.is_unique:
        raise EvalsiteError("Two of the DataFrame's columns have the same name.")
    names = [str(name) for name in frame.columns]
    for values in frame.astype(object).where(frame.notna(), None).itertuples(index=False, name=None):
        yield dict(zip(names, values, strict=True))
