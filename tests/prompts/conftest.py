import pytest

from prompts.actions import publish


def saying(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def versions(editor):
    return [publish("qa", saying(f"Answer {how}: {{{{q}}}}"), actor=editor.actor) for how in ("briefly", "fully")]
