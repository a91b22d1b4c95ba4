import pytest
from django.http import QueryDict

from prompts.actions import publish
from prompts.views.forms import PromptForm


@pytest.mark.parametrize(("choice", "picked"), [("required", "required"), ({"function": {"name": "f"}}, None)])
def test_a_choice_of_tool_comes_back_from_the_editor_as_it_was(editor, choice, picked):
    version = publish("ask", [{"role": "user", "content": "Hi"}], params={"tool_choice": choice}, actor=editor.actor)
    shown = PromptForm.showing(version, name="ask", base=1).initial
    typed = QueryDict("role=user&content=Hi", mutable=True)
    typed.update({name: str(value) for name, value in shown.items()})
    form = PromptForm(typed)
    assert form.is_valid()
    assert (shown.get("tool_choice"), form.cleaned_data["params"]) == (picked, {"tool_choice": choice})
