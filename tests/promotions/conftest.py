import pytest

from prompts.actions import publish
from tests.experiments.factories import make_sums


@pytest.fixture
def versions(editor):
    """Three versions of the prompt "qa", and a dataset of that name with ten sums."""
    make_sums(editor)
    texts = ["{{q}}", "Answer: {{q}}", "Think, then answer: {{q}}"]
    return [publish("qa", [{"role": "user", "content": text}], actor=editor.actor) for text in texts]
