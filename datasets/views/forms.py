"""The forms for rows, which the portal and the admin share."""

import json
from collections.abc import Mapping
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from accounts.actor import Actor
from datasets.actions.rows import UNCHANGED, Change
from datasets.files.sheet import names_in
from datasets.models import Dataset, Row
from datasets.selection import SHOWS, Selection
from datasets.values import is_chat
from datasets.views.chat_field import ChatField, plain_lines
from history.fields import indented
from media import references
from media.actions import upload
from media.content import FORMATS_TAKEN, MAX_BYTES


class ValueField(forms.CharField):
    """Text stays text. A value that is something else is edited as JSON, and so is a blank that `usually` is."""

    def __init__(self, label: str, value: Any, help_text: str = "", usually: Any = "") -> None:
        self.is_json = not isinstance(value, str) or (not value and isinstance(usually, list | dict))
        text = value if isinstance(value, str) else indented(value)
        super().__init__(
            label=label,
            initial=text,
            required=False,
            strip=False,
            help_text=" ".join(filter(None, [help_text, "As JSON." * self.is_json])),
            widget=forms.Textarea({"rows": 1, "dir": "auto", "class": "mono" * self.is_json}),
        )

    def clean(self, value: Any) -> Any:
        """UNCHANGED, unless it was edited: a browser rewrites line endings, which is no edit."""
        text = plain_lines(super().clean(value))
        if text == plain_lines(self.initial):
            return UNCHANGED
        try:
            return json.loads(text) if self.is_json and text.strip() else text
        except (ValueError, RecursionError) as error:
            raise ValidationError(f"This is not valid JSON: {error}.") from None


class MediaField(ValueField):
    """Its value is a reference. datasets/media_field.html draws it as a player or a picture, with a file input."""

    def __init__(self, label: str, value: Any, help_text: str, kind: references.Kind) -> None:
        super().__init__(label, value, help_text)
        self.kind, self.accept = kind, f"{kind}/*"
        self.takes = f"{FORMATS_TAKEN[kind]}, up to {MAX_BYTES >> 20} MB."
        self.refusal = ""

    def clean(self, value: Any) -> Any:
        if self.refusal:
            raise ValidationError(self.refusal)
        return super().clean(value)


class RowForm(forms.Form):
    """A field for each of the dataset's columns, and for the label and tags. Only what was edited is written."""

    def __init__(self, data: Any, dataset: Dataset, row: Row, *, lists_chats: bool = False) -> None:
        super().__init__(data)
        self.names = {field["key"]: field["name"] for field in dataset.fields}
        usual = dataset.rows.values_list("values", flat=True).first() or {}
        for field in dataset.fields:
            key, hint = field["key"], "Metadata." * (field["role"] == "metadata")
            value = row.values.get(key, "")
            holds_chat = is_chat(usual.get(key) if value == "" else value)
            # A form is read as it was drawn, whatever the cell has come to hold since.
            if f"{key}-listed" in data if data else lists_chats and holds_chat:
                self.fields[key] = ChatField(field["name"], value, hint)
            else:
                self.fields[key] = _field(field["name"], value, hint, usual.get(key), field.get("media"))
        self.fields["expected"] = _field("Expected", "" if row.expected is None else row.expected)
        weight = row.origin["weight"] if row.origin else 1
        self.fields["weight"] = forms.FloatField(
            initial=weight, required=False, min_value=0, max_value=1, help_text="How far the label is trusted, 0 to 1."
        )
        self.fields["tags"] = forms.CharField(initial=", ".join(row.tags), required=False, help_text="With commas.")
        self.is_new = row.pk is None
        # A form that was refused as stale is drawn again with the row's latest revision, beside what it now says.
        self.is_stale = bool(data) and not self.is_new and data.get("revision") != str(row.pk)
        self.revision = 0 if self.is_stale else row.pk

    def take_files(self, files: Mapping[str, Any], actor: Actor) -> None:
        """Store the files that were sent, and put their references in the data. A form that is refused keeps them."""
        data: Any = self.data
        for key, field in self.fields.items():
            if not isinstance(field, MediaField):
                continue
            if f"{key}_remove" in data:
                data[key] = ""
            if file := files.get(f"{key}_file"):
                try:
                    data[key] = str(upload(file, field.kind, actor=actor).reference)
                except ValidationError as error:
                    field.refusal = f"{file.name}: {error.messages[0]}"

    def change(self) -> Change:
        data = self.cleaned_data
        inputs = {name: data[key] for key, name in self.names.items() if data[key] is not UNCHANGED}
        return Change(
            inputs=dict.fromkeys(self.names.values(), "") | inputs if self.is_new else inputs,
            expected=data["expected"],
            weight=data["weight"] if "weight" in self.changed_data else None,
            tags=data["tags"].split(","),
        )


class BulkForm(forms.Form):
    what = forms.ChoiceField(label="Change", widget=forms.Select({"aria-label": "What to do"}))
    value = forms.CharField(required=False, strip=False, widget=forms.TextInput({"aria-label": "Tag or value"}))

    def __init__(self, data: Any, dataset: Dataset) -> None:
        super().__init__(data)
        settable = {f"set:{field['name']}": f"Set {field['name']} to" for field in dataset.fields}
        choices = {"tag": "Add the tag", "untag": "Remove the tag", "expected": "Set Expected to"} | settable
        self.fields["what"].choices = choices  # type: ignore[attr-defined]

    def change(self) -> Change:
        what, value = self.cleaned_data["what"], self.cleaned_data["value"]
        if what in ("tag", "untag"):
            if not (tags := [tag for tag in names_in(value) if tag]):
                raise ValidationError({"value": "Type a tag."})
            return Change(add_tags=tags) if what == "tag" else Change(remove_tags=tags)
        return Change(expected=value) if what == "expected" else Change(inputs={what.removeprefix("set:"): value})


class FilterForm(forms.Form):
    q = forms.CharField(required=False, max_length=200)
    column = forms.CharField(required=False, strip=False)
    tag = forms.CharField(required=False)
    show = forms.ChoiceField(required=False, choices=SHOWS, widget=forms.Select({"aria-label": "Show"}))

    def selection(self) -> Selection:
        """A bulk edit acts on this, so a filter that cannot be read is refused, not dropped."""
        if not self.is_valid():
            raise ValidationError("These filters cannot be read.")
        return Selection(**self.cleaned_data)


def revisions_in(ticks: list[str]) -> list[int]:
    return [forms.IntegerField(min_value=1, max_value=2**62).clean(tick) for tick in ticks]


def _field(label: str, value: Any, hint: str = "", usual: Any = "", kind: references.Kind | None = None) -> ValueField:
    kind = file.kind if (file := references.parse(value)) else kind
    if kind and isinstance(value, str | None):
        return MediaField(label, value or "", hint, kind)
    return ValueField(label, value, hint, usual)
