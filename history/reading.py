"""An audit entry in words. An action that is not listed here still reads well: its name is a noun and a verb."""

import json
from typing import Any, NamedTuple

# The target's name goes in place of {}.
PHRASES = {
    "account.changed": "changed the account of {}",
    "account.confirmed": "confirmed the email address of {} by single sign-on",
    "account.deactivated": "deactivated the account of {}",
    "account.link_issued": "made a sign-in link for {}",
    "account.password_changed": "changed the password of {}",
    "account.reactivated": "reactivated the account of {}",
    "cell.commented": "commented on a cell of the experiment {}",
    "cell.overruled": "overruled a grade in the experiment {}",
    "dataset.column_added": "added a column to the dataset {}",
    "dataset.column_removed": "removed a column from the dataset {}",
    "dataset.column_changed": "changed a column of the dataset {}",
    "dataset.imported": "imported rows into the dataset {}",
    "dataset.rows_added": "added rows to the dataset {}",
    "draft.discarded": "discarded a draft of the prompt {}",
    "draft.saved": "saved a draft of the prompt {}",
    "eval.promoted": "promoted the eval {} to production",
    "experiment.rerun": "reran the experiment {}",
    "invitation.withdrawn": "withdrew the invitation of {}",
    "key.created": "created the API key {}",
    "key.revoked": "revoked the API key {}",
    "label.moved": "moved a label of the prompt {}",
    "label.removed": "removed a label from the prompt {}",
    "member.invited": "invited {}",
    "member.joined": "joined the project",
    "member.removed": "removed {} from the project",
    "member.role_changed": "changed the role of {}",
    "policy.changed": "changed the {}",
    "promotion.commented": "commented on a promotion of the prompt {}",
    "promotion.rejected": "rejected a promotion of the prompt {}",
    "promotion.requested": "requested a promotion of the prompt {}",
    "promotion.withdrawn": "withdrew a promotion of the prompt {}",
    "prompt.promoted": "promoted the prompt {} to production",
    "prompt.rolled_back": "rolled back production of the prompt {}",
}


class Fact(NamedTuple):
    name: str
    value: str
    before: str | None = None


def phrase(action: str) -> list[str]:
    """The words before and after the target: `dataset.version_cut` gives “cut a version of the dataset”."""
    kind, _, deed = action.partition(".")
    *things, verb = deed.split("_")
    part = " ".join(things)
    if part:
        part = f"{'' if part.endswith('s') else 'an ' if part[0] in 'aeio' else 'a '}{part} of "
    return PHRASES.get(action, f"{verb} {part}the {kind.replace('_', ' ')} {{}}").split("{}")


def facts(details: dict[str, Any]) -> list[Fact]:
    """What changed between `before` and `after`, then whatever else was noted."""
    rest, changed = dict(details), []
    if isinstance(rest.get("before"), dict) and isinstance(rest.get("after"), dict):
        before, after = rest.pop("before"), rest.pop("after")
        names = [name for name in before | after if before.get(name) != after.get(name)]
        changed = [Fact(_title(name), _words(after.get(name)), _words(before.get(name))) for name in names]
    return changed + [
        Fact(_title(name), _words(value)) for name, value in rest.items() if value not in (None, "", [], {})
    ]


def _title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _words(value: Any) -> str:
    match value:
        case None | "" | []:
            return "none"
        case bool():
            return "yes" if value else "no"
        case str():
            return value
        case list():
            return ", ".join(map(_words, value))
        case dict():
            return "; ".join(f"{name}: {_words(inner)}" for name, inner in value.items()) or "none"
    return json.dumps(value)
