import io
import json
import zipfile

from django.core.files.uploadedfile import SimpleUploadedFile

from datasets.actions.importing import import_file
from datasets.examples import Options


def make_dataset(actor, rows, name="qa", expected="expected", **options):
    """Import the rows as a file. With a known name, they replace that dataset's as its next version."""
    content = "\n".join(map(json.dumps, rows)).encode()
    options = {"expected": expected if any(expected in row for row in rows) else None, "mode": "replace"} | options
    return import_file(content, "rows.jsonl", name, Options(**options), actor=actor).dataset


def post_file(member, content, filename="rows.csv", name="qa", to="import", **fields):
    file = SimpleUploadedFile(filename, content.encode() if isinstance(content, str) else content)
    return member.api.post(f"/api/v1/datasets/{to}", {"file": file, "name": name, **fields}, format="multipart")


def rows_of(member, name="qa", **query):
    page = member.api.get(f"/api/v1/datasets/{name}/rows", {"limit": 1000, **query}).json()
    rows = page["results"]
    while page["next"]:
        page = member.api.get(page["next"]).json()
        rows += page["results"]
    return rows


def zip_of(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", compression) as archive:
        for name, file in files.items():
            archive.writestr(zipfile.ZipInfo(name), file, compression)
    return content.getvalue()
