"""One of each kind of object in a project, by the names that routes.txt uses."""

from urllib.parse import quote

from django.utils import timezone
from django.utils.text import slugify

from accounts.actions.invitations import invite
from accounts.models import ApiKey
from accounts.roles import Role
from agents.actions import drafts
from agents.actions.services import create_service
from agents.actions.versions import create_agent
from agents.models import Agent
from datasets.actions.uploads import stage
from experiments.models import Judging
from monitoring.models import Question, Result
from prompts.actions import move_label, publish, save_draft
from providers.actions import create_provider, set_price
from tests.access.table import ANY_ID
from tests.alerts.steps import add_channel, add_rule
from tests.datasets.factories import make_dataset
from tests.evals.support import ending, step
from tests.experiments.factories import accepted, cells_of, run, sums
from tests.media.samples import image, stored
from tests.monitoring.support import approve, at_rest
from tests.monitoring.support import publish as go_live
from tests.support.pumps import ended, eventually
from tests.support.team import Member
from tests.traces.sending import START, said, send, span, trace_id
from traces.models import Conversation, Run, Span

MESSAGES = [{"role": "user", "content": "{{q}}"}]


def furnish(admin, mock, word):
    """Everything is named `word`, so that a page that shows any of it can be told."""
    actor, project, named = admin.actor, admin.actor.project, quote(word)

    def post(path, **body):
        return accepted(admin.api.post(f"/api/v1/{path}", body))

    provider = create_provider(name=word, base_url=mock.url, actor=actor)
    set_price(provider, "strong", input=1, output=2, actor=actor)
    dataset = make_dataset(actor, sums(2), word)
    versions = [publish(word, MESSAGES, params={"seed": seed}, actor=actor) for seed in range(3)]
    move_label("staging", versions[0], actor=actor)
    columns = [{"provider": word, "model": "strong", "prompt": word, "version": number} for number in (1, 3)]
    experiment = run(admin, dataset=word, columns=columns)
    baseline, candidate = (column["id"] for column in experiment["columns"])
    pair = f"baseline={baseline}&candidate={candidate}"
    judging = post(f"compare/pairwise?{pair}", provider=word, model="strong")
    ended(Judging.objects.get(pk=judging["id"]).job)
    promotions = [post(f"prompts/{named}/promote", version=number, override_reason=word) for number in (1, 2)]
    cell = cells_of(admin, experiment)[0]
    steps = [
        step("ask", "human", {"fine": "pass", "rude": "fail"}, choices=["fine", "rude"]),
        *map(ending, ["pass", "fail"]),
    ]
    asking = approve(admin, go_live(admin, f"{word} by hand", "span", graph={"steps": steps})).eval
    checking = go_live(admin, word, "span", check={"check": "json_valid"})
    send(
        admin,
        span(
            1,
            attributes=said(word, word, session_id=word),
            trace=project.pk,
            start=(timezone.now() - START).total_seconds() - 60,
        ),
    )
    question = eventually(Question.objects.filter(result__eval=asking).first)
    at_rest()
    return {
        "project": project.slug,
        "unknown": ANY_ID,
        "channel": add_channel(admin, mock.url, name=word)["id"],
        "person": Member(project, Role.VIEWER, word).user.pk,
        "invitation": invite(f"{slugify(word)}@example.org", Role.VIEWER, actor=actor)[0].pk,
        "provider": provider.pk,
        "dataset": dataset.pk,
        "upload": stage(b"q\nHello", f"{word}.csv", actor=actor).pk,
        "row": cell["row"],
        "image": stored(project, image(word)).filename,
        "prompt": versions[0].prompt_id,
        "agent": create_agent(word, _agent(word), actor=actor).pk,
        "service": create_service(name=word, url=mock.url, actor=actor).pk,
        "eval": checking.pk,
        "result": Result.objects.get(eval=checking).pk,
        "question": question.pk,
        "exam": post(f"evals/{named}/exams", dataset=word, output="q", passing="2")["id"],
        "rule": add_rule(admin, name=word, eval=word, channels=[word])["id"],
        "experiment": experiment["id"],
        "cell": cell["id"],
        "baseline": baseline,
        "candidate": candidate,
        "pair": pair,
        "judging": judging["id"],
        "promotion": promotions[-1]["id"],
        "review": post(f"prompts/{named}/promote", version=3, experiment=experiment["id"], ask_for_review=True)["id"],
        "trace": trace_id(project.pk),
        "run": Run.objects.get(project=project).pk,
        "span": Span.objects.get(run__project=project).pk,
        "conversation": Conversation.objects.get(project=project).pk,
    }


def belongings(member, word):
    """What only its owner may change. Someone below an editor has only a key."""
    own = {"own_key": member.key and ApiKey.objects.get(user=member.user, name="tests").pk}
    if member.actor.can["editor"]:
        own["own_draft"] = save_draft(word, MESSAGES, actor=member.actor).pk
        drafts.save_draft(Agent.find(member.actor.project, word), _agent(word), actor=member.actor)
        asked = {"version": 3, "override_reason": word, "ask_for_review": True}
        own["own_review"] = accepted(member.api.post(f"/api/v1/prompts/{quote(word)}/promote", asked))["id"]
    return own


def _agent(word):
    return {"steps": [{"name": "answer", "messages": MESSAGES, "provider": word, "model": "strong"}]}
