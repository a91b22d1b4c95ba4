"""An audit entry in words. An action that is not listed here still reads well: its name is a noun and a verb."""

import json
import re
from typing import Any, NamedTuple

# The target's name goes in place of {}.
PHRASES = {
    "account.changed": "changed the account of {}",
    "account.confirmed": "confirmed the email address of {} by single sign-on",
    "account.deactivated": "deactivated the account of {}",
    "account.link_issued": "made a sign-in link for {}",
    "account.password_changed": "changed the password of {}",
    "account.reactivated": "reactivated the account of {}",
    "alert.channel_created": "created the alert channel {}",
    "alert.channel_deleted": "deleted the alert channel {}",
    "alert.channel_tested": "tested the alert channel {}",
    "alert.channel_updated": "changed the alert channel {}",
    "alert.rule_created": "created the alert rule {}",
    "alert.rule_deleted": "deleted the alert rule {}",
    "alert.rule_updated": "changed the alert rule {}",
    "cell.commented": "commented on a cell of the experiment {}",
    "cell.overruled": "overruled a grade in the experiment {}",
    "dataset.column_added": "added a column to the dataset {}",
    "dataset.column_changed": "changed a column of the dataset {}",
    "dataset.column_removed": "removed a column from the dataset {}",
    "dataset.imported": "imported rows into the dataset {}",
    "dataset.labels_saved": "saved answers as Expected in the dataset {}",
    "dataset.proposal_confirmed": "confirmed a proposed Expected in the dataset {}",
    "dataset.proposal_rejected": "rejected a proposed Expected in the dataset {}",
    "dataset.row_erased": "erased a row from every version of the dataset {}",
    "dataset.rows_added": "added rows to the dataset {}",
    "dataset.rows_deleted": "deleted rows from the dataset {}",
    "dataset.version_cut": "saved a version of the dataset {}",
    "draft.discarded": "discarded a draft of the prompt {}",
    "draft.saved": "saved a draft of the prompt {}",
    "eval.authored": "had a model write a version of the eval {}",
    "eval.correction_withdrawn": "withdrew a correction of a result of the eval {}",
    "eval.go_ahead_given": "gave the go-ahead for live scoring by the eval {}",
    "eval.live_settings_changed": "changed the live settings of the eval {}",
    "eval.promoted": "set a version of the eval {} as production",
    "eval.question_answered": "graded an item for the eval {}",
    "eval.rescored": "re-scored history with the eval {}",
    "eval.rescoring_cancelled": "cancelled re-scoring with the eval {}",
    "eval.sample_drawn": "drew a sample to grade for the eval {}",
    "experiment.judging_stopped": "stopped the judging of pairs in the experiment {}",
    "experiment.pairs_judged": "had a model judge pairs in the experiment {}",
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
    "prompt.published": "published a version of the prompt {}",
    "prompt.rolled_back": "rolled back production of the prompt {}",
    "provider.price_removed": "removed a price from the provider {}",
    "provider.updated": "changed the provider {}",
    "traces.settings_changed": "changed the trace settings",
}
TITLES = {"ok": "succeeded"}
IDS = ("review", "experiment")  # for programs: the page links to the review, which names the experiment


class Fact(NamedTuple):
    name: str
    value: str
    before: str | None = None


def phrase(action: str) -> list[str]:
    """The words before and after the target: `dataset.rows_edited` gives “edited rows of the dataset”."""
    kind, _, deed = action.partition(".")
    *things, verb = deed.split("_")
    part = " ".join(things)
    if part:
        part = f"{'' if part.endswith('s') else 'an ' if part[0] in 'aeio' else 'a '}{part} of "
    return PHRASES.get(action, f"{verb} {part}the {kind.replace('_', ' ')} {{}}").split("{}")


def facts(details: dict[str, Any]) -> list[Fact]:
    """What changed between `before` and `after`, then whatever else was noted."""
    rest, changed = {name: value for name, value in details.items() if name not in IDS}, []
    if isinstance(rest.get("before"), dict) and isinstance(rest.get("after"), dict):
        before, after = rest.pop("before"), rest.pop("after")
        names = [name for name in before | after if before.get(name) != after.get(name)]
        changed = [Fact(_title(name), _words(after.get(name)), _words(before.get(name))) for name in names]
    return changed + [
        Fact(_title(name), _words(value)) for name, value in rest.items() if value not in (None, "", [], {})
    ]


def _title(name: str) -> str:
    return re.sub(r"(?i)\burl\b", "URL", TITLES.get(name, name).replace("_", " ").capitalize())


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


def signer(signature: str) -> dict[str, str]:
    """The `name` in an actor's signature, and the `key` that they used, if any."""
    found = re.fullmatch(r"(?P<name>.*) (?P<key>es_\S+…)", signature)
    return found.groupdict() if found else {"name": signature}
