"""A real `evalsite serve` that keeps its media on a real S3 server: SeaweedFS, from conda-forge."""

import asyncio
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import boto3
import pytest
import rattler
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from tests.datasets.factories import zip_of
from tests.media.samples import audio, image
from tests.support.pumps import eventually
from tests.support.server import Server

KEY = {"AWS_ACCESS_KEY_ID": "tests", "AWS_SECRET_ACCESS_KEY": "tests-secret", "AWS_DEFAULT_REGION": "us-east-1"}
PORTS = [f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")]


async def install(prefix):
    packages = await rattler.solve(["conda-forge"], ["seaweedfs 4.*"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(packages, prefix, show_progress=False)


@pytest.fixture
def bucket(tmp_path):
    with ThreadPoolExecutor() as aside:  # Playwright may have a loop running on this thread
        aside.submit(asyncio.run, install(tmp_path / "seaweedfs")).result()
    with ExitStack() as held:
        ports = {name: held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in PORTS}
    options = ports | {"ip": "127.0.0.1", "dir": tmp_path, "s3.port.iceberg": 0, "master.volumeSizeLimitMB": 50}
    command = [tmp_path / "seaweedfs/bin/weed", "server", "-s3", *(f"-{name}={one}" for name, one in options.items())]
    with (tmp_path / "weed.log").open("w") as log, subprocess.Popen(command, env=KEY, stdout=log, stderr=log) as weed:
        session = boto3.Session(KEY["AWS_ACCESS_KEY_ID"], KEY["AWS_SECRET_ACCESS_KEY"], region_name="us-east-1")
        once = Config(retries={"total_max_attempts": 1})
        bucket = session.resource("s3", endpoint_url=f"http://127.0.0.1:{ports['s3.port']}", config=once).Bucket("team")

        def create():
            with suppress(BotoCoreError, ClientError):
                return bucket.create()

        try:
            eventually(create, 90)
            yield bucket
        finally:
            weed.kill()


@pytest.mark.slow
def test_media_is_stored_served_restored_and_erased_in_a_bucket(bucket, own_server, page, tmp_path):
    address = bucket.meta.client.meta.endpoint_url
    own_server.environment |= KEY | {"EVALSITE_S3_BUCKET": "team/evalsite", "EVALSITE_S3_URL": address}
    api = own_server.start().api("calls")
    long = audio(0, 100)  # so that a worker imports it
    content = zip_of({"rows.csv": "clip,photo\na.wav,a.png", "a.wav": long, "a.png": image(size=(640, 480))})
    upload = api.post("/datasets/uploads", data={"name": "calls"}, files={"file": ("calls.zip", content)}).json()
    assert upload["status"] == "importing"
    eventually(lambda: api.get(f"/datasets/uploads/{upload['id']}").json()["status"] == "done", 60)
    (row,) = api.get("/datasets/calls/rows").json()["results"]
    clip, photo = (row["inputs"][name][-64:] for name in ("clip", "photo"))

    assert api.get(f"/media/{clip}", headers={"Range": "bytes=1000-1999"}).content == long[1000:2000]
    own_server.sign_in(page)
    assert page.request.get(f"{own_server.url}/p/calls/media/{photo}/thumbnail").body()[8:12] == b"WEBP"
    keys = {one.key for one in bucket.objects.all()}
    assert keys == {f"evalsite/media/1/{name[:2]}/{name}" for name in (clip, photo, f"{photo}.thumbnail")}
    assert not (own_server.data / "files").exists()

    backup, copy = tmp_path / "evalsite.zip", Server(tmp_path / "copy")
    assert own_server.command("backup", backup).returncode == 0
    copy.environment = own_server.environment | {"EVALSITE_DATA_DIR": str(copy.data)}
    assert "holds media already" in copy.command("restore", backup).stderr
    copy.environment["EVALSITE_S3_BUCKET"] = "team/copy"
    assert copy.command("restore", backup).returncode == 0

    assert api.post(f"/datasets/calls/rows/{row['id']}/erase").is_success
    left = {one.key for one in bucket.objects.all() if not one.key.endswith("/")}
    assert left == {f"copy/media/1/{name[:2]}/{name}" for name in (clip, photo)}
    assert api.get(f"/media/{clip}").status_code == 404
