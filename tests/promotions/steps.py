from prompts.models import Prompt
from tests.experiments.factories import accepted, ingest


def evidence(member, version, wrong=(), rows=10, **spec):
    """An ingested run of that version, with a wrong answer at each position in `wrong`."""
    outputs = ["no" if position in wrong else str(position + 2) for position in range(rows)]
    return ingest(member, outputs, prompt="qa", version=version, **spec)


def promote(member, version, run=None, **body):
    return member.api.post("/api/v1/prompts/qa/promote", {"version": version, "experiment": run and run["id"]} | body)


def forced(member, version):
    return accepted(promote(member, version, override_reason="Needed now"))


def decide(member, review, verb, **body):
    return member.api.post(f"/api/v1/reviews/{review['id']}/{verb}", body)


def reread(member, review):
    return accepted(member.api.get(f"/api/v1/reviews/{review['id']}"))


def set_rules(admin, **rules):
    return accepted(admin.api.put("/api/v1/promotion-policy", rules))


def in_production():
    version = Prompt.objects.get(name="qa").labelled("production")
    return version and version.number


def found(review, state):
    return [finding["name"] for finding in review["findings"] if finding["state"] == state]
