from collections.abc import Iterator
from contextlib import contextmanager

from django.core.exceptions import ValidationError
from django.forms import BaseForm


@contextmanager
def refusals_on(form: BaseForm) -> Iterator[None]:
    """Put an action's refusal on the form, so the view goes on to show it with all that was typed."""
    try:
        yield
    except ValidationError as error:
        for field, problems in error.update_error_dict({}).items():
            form.add_error(field if field in form.fields else None, ValidationError(problems))
