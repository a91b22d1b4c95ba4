from collections.abc import Callable, Sequence
from typing import Any

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from django.db import transaction
from django.template.defaultfilters import pluralize

from accounts.actor import Actor
from accounts.roles import Role
from evals.authoring import MAX_CASES, Case, brief, propose
from evals.mapping import default_source
from evals.models import AUTHORING, Eval, EvalVersion
from evals.scoring import Scoring, drawing_of, resolve, resolve_graph
from evals.trial import asking
from history.audit import authorship, record
from history.storable import storable
from history.validating import within
from providers.chat import CallError, Chat
from providers.models import Provider
from traces.spans import Level

AUTHORED = "eval.authored"
AFTER_PRODUCTION: list[Callable[[Eval, Actor, bool], None]] = []  # run in its transaction; True to go live


@transaction.atomic
def save_eval(
    name: str, *, actor: Actor, check: Any = None, graph: Any = None, level: str | None = None, note: str = ""
) -> EvalVersion:
    """Write the next version of the eval with this name, which is made if missing. `check` is a scorer's spec."""
    actor.require(Role.EDITOR)
    if (check is None) == (graph is None):
        raise ValidationError({"check": "Give either “check” or “graph”."})
    with within("check" if graph is None else "graph"):
        scoring = resolve(actor.project, check, None) if graph is None else resolve_graph(actor.project, graph)
    return _append(_locked(name, level, actor), _content(scoring), note, "eval.saved", actor)


@transaction.atomic
def restore_version(version: EvalVersion, *, actor: Actor) -> EvalVersion:
    """Write the next version, equal to this one. It is not in production."""
    actor.require(Role.EDITOR, version.eval.project_id)
    content = {"graph": version.graph, "defaults": version.defaults, "fingerprint": version.fingerprint}
    saved = _locked(version.eval.name, None, actor)
    return _append(saved, content, f"Restored v{version.number}", "eval.restored", actor, restored=version.number)


def author_eval(
    name: str,
    *,
    actor: Actor,
    provider: str,
    model: str,
    description: str = "",
    cases: Sequence[Case] = (),
    level: str | None = None,
) -> EvalVersion:
    """Have a model propose the eval, or a change to its latest version, and save that as a draft."""
    actor.require(Role.EDITOR)
    description, model = storable([description.strip(), model.strip()])[0]
    if not (description or cases):
        raise ValidationError({"description": "Say what the eval should check, or give example cases."})
    if len(cases) > MAX_CASES:
        raise ValidationError({"cases": f"Give up to {MAX_CASES} cases."})
    wanted = _wanted(name, level)
    known = Eval.objects.filter(project=actor.project, name=wanted.name).first()
    if known:
        _require_level(known, level)
    current, author = drawing_of(known.latest) if known else None, Provider.find(actor.project, provider, "provider")
    ask = async_to_sync(asking([author]))
    chat = Chat(model, brief((known or wanted).level, description, current, cases))
    kept = {"required": current["required"]} if current else {}
    try:
        scoring = propose(
            chat,
            str(author.pk),
            lambda chat: storable(ask(str(author.pk), chat).text)[0],
            lambda graph: resolve_graph(actor.project, graph | kept),
            current,
        )
    except CallError as error:
        raise ValidationError({"provider": str(error)}) from None
    content = _content(scoring) | {"author": None, "author_name": AUTHORING}
    note = description or f"From {len(cases)} example case{pluralize(cases)}"
    with transaction.atomic():
        saved = _locked(name, level, actor)
        return _append(saved, content, note, AUTHORED, actor, provider=author.name, model=model)


@transaction.atomic
def set_production(version: EvalVersion, *, actor: Actor, go_live: bool = True) -> Eval:
    """Make this the version that scores new traffic, and that a scorer gets when it names none.

    An eval's first production version also switches live scoring on, unless `go_live` is False.
    """
    actor.require(Role.EDITOR, version.eval.project_id)
    saved = Eval.objects.select_for_update(no_key=True).get(pk=version.eval_id)
    before = saved.production
    if before != version:
        saved.production = version
        saved.save(update_fields=["production"])
        change = {"before": {"version": before and before.number}, "after": {"version": version.number}}
        record(actor, "eval.promoted", saved, **change)
        for follow in AFTER_PRODUCTION:
            follow(saved, actor, go_live and before is None)
    return saved


def _content(scoring: Scoring) -> dict[str, Any]:
    mapping = {name: source for name, source in scoring.mapping.items() if source != default_source(name)}
    defaults = {"threshold": scoring.threshold, "required": scoring.required, "mapping": mapping}
    return {"graph": scoring.graph, "defaults": defaults, "fingerprint": scoring.fingerprint}


def _append(saved: Eval, content: dict[str, Any], note: str, action: str, actor: Actor, **details: Any) -> EvalVersion:
    number, note = saved.versions.count() + 1, storable(note)[0]
    version = EvalVersion.objects.create(eval=saved, number=number, note=note, **authorship(actor) | content)
    record(actor, action, saved, version=number, fingerprint=version.fingerprint, note=note, **details)
    return version


def _wanted(name: str, level: str | None) -> Eval:
    wanted = Eval(name=storable(name)[0].strip(), level=level or Level.SPAN)
    wanted.clean_fields(exclude=["project"])
    return wanted


def _locked(name: str, level: str | None, actor: Actor) -> Eval:
    wanted = _wanted(name, level)
    saved, _ = Eval.objects.select_for_update(no_key=True).get_or_create(
        project=actor.project, name=wanted.name, defaults={"level": wanted.level}
    )
    _require_level(saved, level)
    return saved


def _require_level(saved: Eval, level: str | None) -> None:
    if level and level != saved.level:
        raise ValidationError(
            {"level": f"“{saved}” scores a {saved.level}, and all its versions must. Use a new name."}
        )
