import pytest
from django.core.exceptions import ValidationError

from media import references, store
from media.models import MediaFile
from tests.media.samples import audio, image, stored


def test_a_file_is_kept_once_and_read_back(editor):
    project = editor.actor.project
    first, second = stored(project, audio()), stored(project, audio())
    assert first == second == references.parse(str(first))
    assert MediaFile.objects.count() == 1
    assert store.read(project.pk, first) == audio()


def test_a_reference_does_not_reach_another_projects_file(editor, outsider):
    theirs = stored(outsider.actor.project, image())
    with pytest.raises(ValidationError, match="This project has no PNG image"):
        store.read(editor.actor.project.pk, theirs)
