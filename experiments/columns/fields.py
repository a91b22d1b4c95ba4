"""From the names of a dataset's columns to their keys, which a rename does not change."""

from collections.abc import Iterable

from django.core.exceptions import ValidationError

from datasets.models import Table


def keys_of(names: Iterable[str], table: Table, blamed: str) -> list[str]:
    keys = {field["name"]: field["key"] for field in table.fields}
    if unknown := [name for name in names if name not in keys]:
        raise ValidationError({blamed: f"The dataset has no column {listed(unknown)}. It has {listed(keys)}."})
    return [keys[name] for name in names]


def variable_keys(user: object, names: list[str], table: Table, blamed: str) -> list[str]:
    """Of the columns that fill the variables of a prompt or an agent."""
    known = [field["name"] for field in table.fields]
    if missing := [f"{{{{{name}}}}}" for name in names if name not in known]:
        problem = f"{user} uses {listed(missing)}, but the dataset's columns are {listed(known)}."
        raise ValidationError({blamed: f"{problem} Expected is never sent to a model."})
    return keys_of(names, table, blamed)


def input_names(table: Table, base: str) -> list[str]:
    return [field["name"] for field in table.fields if field["role"] == "input" and field["key"] != base]


def listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
