from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from evals.mapping import default_source
from evals.models import Eval, EvalVersion
from evals.options import within
from evals.scoring import resolve, resolve_graph
from history.audit import authorship, record
from history.storable import storable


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
    saved = _locked(name, level, actor)
    version = EvalVersion.objects.create(
        eval=saved,
        number=saved.versions.count() + 1,
        note=storable(note)[0],
        fingerprint=scoring.fingerprint,
        graph=scoring.graph,
        defaults={
            "threshold": scoring.threshold,
            "required": scoring.required,
            "mapping": {name: source for name, source in scoring.mapping.items() if source != default_source(name)},
        },
        **authorship(actor),
    )
    record(actor, "eval.saved", saved, version=version.number, fingerprint=version.fingerprint, note=version.note)
    return version


@transaction.atomic
def set_production(version: EvalVersion, *, actor: Actor) -> Eval:
    """Make this the version that a scorer gets when it names none."""
    actor.require(Role.EDITOR, version.eval.project_id)
    saved = Eval.objects.select_for_update(no_key=True).get(pk=version.eval_id)
    before = saved.production
    if before != version:
        saved.production = version
        saved.save(update_fields=["production"])
        change = {"before": {"version": before and before.number}, "after": {"version": version.number}}
        record(actor, "eval.promoted", saved, **change)
    return saved


def _locked(name: str, level: str | None, actor: Actor) -> Eval:
    wanted = Eval(name=storable(name)[0].strip(), level=level or Eval.Level.SPAN)
    wanted.clean_fields(exclude=["project"])
    saved, _ = Eval.objects.select_for_update(no_key=True).get_or_create(
        project=actor.project, name=wanted.name, defaults={"level": wanted.level}
    )
    if level and level != saved.level:
        raise ValidationError(
            {"level": f"“{saved}” scores a {saved.level}, and all its versions must. Use a new name."}
        )
    return saved
