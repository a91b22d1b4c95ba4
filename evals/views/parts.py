"""Forms that are drawn again as they are filled in (static/js/liveform.js). All their state is in what was posted."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django import forms
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.http import QueryDict
from django.utils.datastructures import MultiValueDict

from history.crowding import check_containers
from history.fields import indented
from history.storable import storable

Data = MultiValueDict[str, Any]


def posted(query: QueryDict) -> Data:
    return MultiValueDict({name: storable(values)[0] for name, values in query.lists()})


def put(data: Data, prefix: str, values: Mapping[str, Any]) -> None:
    """Write values as if they had been typed."""
    for name, value in values.items():
        if isinstance(value, dict):
            value = indented(value)
        elif isinstance(value, float) and value.is_integer():
            value = int(value)
        data.setlist(f"{prefix}-{name}", value if isinstance(value, list) else ["" if value is None else value])


class TextField(forms.CharField):
    """Keeps its spaces, and reads a browser's line breaks as plain ones."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


class ObjectField(forms.CharField):
    widget = forms.Textarea({"class": "mono", "spellcheck": "false"})

    def to_python(self, value: Any) -> Any:
        if not (text := super().to_python(value)):
            return None
        try:
            check_containers(text)
            parsed = storable(json.loads(text))[0]
        except (ValueError, RecursionError) as error:
            raise ValidationError(f"This is not valid JSON. {error}") from None
        if not isinstance(parsed, dict):
            raise ValidationError("This must be a JSON object, in braces.")
        return parsed


class Part(forms.Form):
    """One part of such a form. It only converts text: the action that takes the values is what judges them."""

    use_required_attribute = False
    data: Data

    def __init__(self, data: Data, prefix: str) -> None:
        super().__init__(data, prefix=prefix)

    def add(self, name: str, kind: type[forms.Field], label: str, hint: object = "", **options: Any) -> None:
        """`hint` is shown in the empty field, and says what leaving it empty means."""
        options.setdefault("required", False)
        field = self.fields[name] = kind(label=label, **options)
        if isinstance(field, TextField) and isinstance(field.widget, forms.TextInput) and "\n" in self.typed(name):
            field.widget = forms.Textarea()  # a one-line control would drop the break
        if isinstance(field.widget, forms.TextInput | forms.Textarea):
            field.widget.attrs |= {"dir": "auto", "autocomplete": "off"}
        if hint != "":
            field.widget.attrs["placeholder"] = str(hint)

    def add_choice(self, name: str, label: str, choices: Sequence[tuple[str, str]], usual: str, **options: Any) -> None:
        """For choices that depend on another field. One that is no longer offered gives way to the usual one."""
        if self.typed(name) not in dict(choices) or self.add_prefix(name) not in self.data:
            self.put({name: usual if usual in dict(choices) else ""})
        self.add(name, forms.ChoiceField, label, choices=choices, **options)

    def typed(self, name: str) -> str:
        return str(self.data.get(self.add_prefix(name), ""))

    def put(self, values: Mapping[str, Any]) -> None:
        put(self.data, self.prefix or "", values)

    def value(self, name: str) -> Any:
        """None if the field is empty, wrong or not there."""
        self.is_valid()
        value = self.cleaned_data.get(name)
        return None if value in ("", []) else value

    def values(self, names: Iterable[str]) -> dict[str, Any]:
        return {name: value for name in names if (value := self.value(name)) is not None}

    def shown(self, names: Iterable[str]) -> list[forms.BoundField]:
        return [self[name] for name in names if name in self.fields]

    def blame(self, path: str, messages: list[str]) -> None:
        """Put a refusal at the field that caused it, unless that has one already."""
        name = self.field_at(path)
        if name not in self.fields or self[name].is_hidden:
            name = NON_FIELD_ERRORS
        if name not in self.errors:
            self.errors[name] = self.error_class(messages)

    def problems_of(self, step: str) -> list[str]:
        """Its errors as sentences, for a list that stands away from the fields."""
        problems, where = [], f"“{step}”" if step else "the one with no name"
        for name, errors in self.errors.items():
            said, label = " ".join(map(str, errors)), self[name].label if name in self.fields else ""
            if label and said == forms.Field.default_error_messages["required"]:
                problems.append(f"Fill in {label} for {where}.")
            else:
                problems.append(f"Check {label} in {where}. {said}" if label else f"Check {where}. {said}")
        return problems

    def field_at(self, path: str) -> str:
        return path.partition(".")[0].partition("[")[0]

    def hush(self) -> None:
        """A field that has yet to be filled in is not wrong."""
        for name in [name for name in self.errors if name in self.fields and not self.typed(name)]:
            del self.errors[name]
