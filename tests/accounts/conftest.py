import pytest

PASSWORD = "correct horse battery"


@pytest.fixture
def known(editor):
    """An editor who has a password."""
    editor.user.set_password(PASSWORD)
    editor.user.save()
    return editor


@pytest.fixture
def sends_email(settings):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "https://evals.example.com"


def signed_in(client):
    return "_auth_user_id" in client.session
