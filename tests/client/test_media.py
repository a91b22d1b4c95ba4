import pytest
from evalsite_client import EvalsiteError
from evalsite_client.cli.main import main

from tests.media.samples import audio, image


def test_paths_in_rows_are_uploaded(evalsite, tmp_path):
    (clip := tmp_path / "a.wav").write_bytes(audio())
    evalsite.push_dataset("clips", [{"clip": clip, "name": "a.wav"}])
    (row,) = evalsite.get_rows("clips")
    assert row["inputs"] == {"clip": evalsite.upload_media(audio()), "name": "a.wav"}
    assert evalsite.get_media(row["inputs"]["clip"]) == audio()

    clip.write_text("words")
    with pytest.raises(EvalsiteError, match=r"a\.wav: file: It is neither audio"):
        evalsite.push_dataset("clips", [{"clip": clip}])


def test_the_command_pushes_a_folder_and_pulls_a_zip(evalsite, server, key, tmp_path, monkeypatch):
    monkeypatch.setenv("EVALSITE_URL", server.url)
    monkeypatch.setenv("EVALSITE_API_KEY", key)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos/all").mkdir(parents=True)
    (tmp_path / "photos/all/a.png").write_bytes(image())
    (tmp_path / "photos/rows.csv").write_text("photo,animal\nall/a.png,cat")
    for command in ("push dataset photos", "pull dataset photos copy.zip", "push dataset copy.zip"):
        assert main(command.split()) == 0
    (first,), (second,) = map(evalsite.get_rows, ["photos", "copy"])
    assert first["inputs"] == second["inputs"]
    assert evalsite.get_media(second["inputs"]["photo"]) == image()
