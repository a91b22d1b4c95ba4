"""The form's parts as they come and go. All of this works on what was posted."""

import re
from typing import Any

from datasets.models import Dataset, Table
from evals.checks import CHECKS
from evals.views.parts import Data, put
from evals.views.scorer_form import ScorerForm
from experiments.spec import MAX_COLUMNS, MAX_SCORERS
from experiments.views.setup.agent_form import AgentForm, ServiceForm
from experiments.views.setup.column_form import ColumnForm
from experiments.views.setup.inline_form import OF_PROMPT, SETTINGS, InlineModel
from experiments.views.setup.run_form import RunForm
from experiments.views.setup.shelf import Shelf, version_choices
from experiments.views.setup.starting import first_column, first_scorers

LIMITS = {"columns": MAX_COLUMNS, "prompts": MAX_COLUMNS, "scorers": MAX_SCORERS}
FORMS: dict[str, type[ColumnForm | AgentForm | ServiceForm]] = {
    "llm": ColumnForm,
    "agent": AgentForm,
    "service": ServiceForm,
}


def fill(spec: dict[str, Any], shelf: Shelf) -> Data:
    """The form as it would be after typing in a spec."""
    data = Data()
    RunForm.fill(data, spec)
    _fill_parts(data, spec, shelf)
    return data


def follow_type(data: Data, type_: str, shelf: Shelf, dataset: Dataset) -> bool:
    """Another type has other columns and scorers, so choosing one starts those afresh. Returns whether it did."""
    if data.get("arranged-for", "llm") == type_:
        return False
    old = {group: prefixes_of(data, group) for group in LIMITS}
    columns, scorers = [first_column(type_, dataset, shelf)], first_scorers(type_, dataset, shelf)
    _fill_parts(data, {"type": type_, "columns": columns, "scorers": scorers}, shelf)
    for group, prefixes in old.items():
        data.setlist(group, [prefix for prefix in data.getlist(group) if prefix not in prefixes])
    return True


def rearrange(data: Data, wish: str, shelf: Shelf, type_: str = "llm", table: Table | None = None) -> str:
    """Carry out a button's wish to add, copy or remove a part. Returns the prefix of a new one."""
    verb, _, what = wish.partition(":")
    for group in LIMITS if verb == "remove" else []:
        kept = [prefix for prefix in prefixes_of(data, group) if what not in (prefix, data.get(f"{prefix}-of"))]
        data.setlist(group, kept)
    if verb == "score" and (what in CHECKS or what in shelf.evals):
        prefix = append_part(data, "scorers")
        ScorerForm.fill(data, prefix, {"check" if what in CHECKS else "eval": what}, shelf)
        return prefix
    if verb == "add" and table and type_ == "llm" and what in addable(shelf):
        prefix = append_part(data, "columns")
        FORMS[what].fill(data, prefix, first_column(what, table, shelf))
        return prefix
    if verb in ("compare", "copy", "reprompt", "reword") and what in prefixes_of(data, "columns"):
        prefix = _copy(data, "columns", what)
        if verb == "compare":
            _choose_another_model(data, prefix, shelf, type_)
        if verb == "reprompt":
            _choose_another_prompt(data, prefix, shelf)
        if verb == "reword":
            data[f"{prefix}-of"] = prompt = _copy(data, "prompts", str(data.get(f"{what}-of")))
            return prompt
        return prefix
    return ""


def addable(shelf: Shelf) -> list[str]:
    """The kinds of column that the project has the makings of."""
    return [kind for kind, stock in zip(FORMS, (shelf.providers, shelf.agents, shelf.services), strict=True) if stock]


def prefixes_of(data: Data, group: str) -> list[str]:
    """Each part keeps its prefix while others come and go."""
    named = (prefix for prefix in data.getlist(group) if re.fullmatch(rf"{group}[0-9]{{1,6}}", prefix))
    return list(dict.fromkeys(named))[: LIMITS[group]]


def append_part(data: Data, group: str) -> str:
    taken = prefixes_of(data, group)
    prefix = f"{group}{max((int(one.removeprefix(group)) for one in taken), default=0) + 1}"
    data.setlist(group, [*taken, prefix])
    return prefix


def _fill_parts(data: Data, spec: dict[str, Any], shelf: Shelf) -> None:
    data["arranged-for"] = type_ = spec.get("type", "llm")
    prompts: dict[tuple[str, ...], str] = {}
    for column in spec["columns"]:
        prefix = append_part(data, "columns")
        if type_ not in SETTINGS:
            FORMS[next((kind for kind in FORMS if kind in column), "llm")].fill(data, prefix, column)
            continue
        wording = tuple(column.get(name, "") for name in OF_PROMPT)
        if wording not in prompts:
            prompts[wording] = append_part(data, "prompts")
            put(data, prompts[wording], dict(zip(OF_PROMPT, wording, strict=True)))
        InlineModel.fill(data, prefix, column, type_, prompts[wording])
    for scorer in spec["scorers"]:
        ScorerForm.fill(data, append_part(data, "scorers"), scorer, shelf)


def _copy(data: Data, group: str, source: str) -> str:
    prefix = append_part(data, group)
    for name, values in list(data.lists()):
        if name.startswith(f"{source}-"):
            data.setlist(prefix + name.removeprefix(source), values)
    return prefix


def _choose_another_model(data: Data, prefix: str, shelf: Shelf, type_: str) -> None:
    """The one that is left, if there is just one."""
    siblings = [one for one in prefixes_of(data, "columns") if data.get(f"{one}-of") == data.get(f"{prefix}-of")]
    used = {str(data.get(f"{one}-model", "")).strip() for one in siblings}
    others = [model for model in shelf.models_of(str(data.get(f"{prefix}-provider")), type_) if model not in used]
    data[f"{prefix}-model"] = others[0] if len(others) == 1 else ""


def _choose_another_prompt(data: Data, prefix: str, shelf: Shelf) -> None:
    """The newest version that no column has, of the same prompt if one is left."""
    used = {data.get(f"{one}-prompt") for one in prefixes_of(data, "columns")}
    own = str(data.get(f"{prefix}-prompt", "")).partition(":")[0]
    unused = [value for value, _ in version_choices(shelf.prompts, own) if value not in used]
    if unused:
        data[f"{prefix}-prompt"] = max(unused, key=lambda value: value.partition(":")[0] == own)
