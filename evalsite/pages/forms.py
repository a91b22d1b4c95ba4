from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.forms import BaseForm
from django.http import HttpRequest


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Put an action's refusal on the form, so the view goes on to show it with all that was typed."""
    try:
        yield
    except ValidationError as error:
        for field, problems in error.update_error_dict({}).items():
            form.add_error(field if field in form.fields else None, ValidationError(problems))


@contextmanager
def refusals_as_messages(request: HttpRequest) -> Iterator[None]:
    """For a button with no form to go back to: the next page shows the action's refusal."""
    try:
        yield
    except ValidationError as error:
        messages.error(request, " ".join(error.messages))
