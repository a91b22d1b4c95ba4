"""Experiments made through the API, as a member. All but `start` need the `pump` fixture, and wait for the end."""

from experiments.models import Experiment
from jobs.models import Job
from tests.datasets.factories import make_dataset
from tests.support.pumps import ended

STRONG, WEAK = ({"provider": "local", "model": model} for model in ("strong", "weak"))
NUMBER = {"check": "number"}


def sums(count=10):
    """Rows that the mock's model "strong" gets right. "weak" gets every fifth wrong."""
    return [{"q": f"What is {a} + 1?", "expected": str(a + 1)} for a in range(1, count + 1)]


def make_sums(member, count=10):
    return make_dataset(member.actor, sums(count))


def accepted(response):
    assert response.status_code in (200, 201), response.json()
    return response.json()


def start(member, **spec):
    spec = {"dataset": "qa", "columns": [STRONG], "scorers": [NUMBER]} | spec
    return accepted(member.api.post("/api/v1/experiments", spec))


def finished(member, experiment):
    ended(Job.objects.filter(revision__experiment=experiment["id"]).latest("pk"))
    return accepted(member.api.get(f"/api/v1/experiments/{experiment['id']}"))


def run(member, **spec):
    return finished(member, start(member, **spec))


def ingest(member, outputs, **spec):
    """An output that is not a dict is the answer for the row at its index."""
    outputs = [one if isinstance(one, dict) else {"item_position": at, "output": one} for at, one in enumerate(outputs)]
    request = {"dataset": "qa", "outputs": outputs} | spec
    return finished(member, accepted(member.api.post("/api/v1/experiments/ingest", request)))


def act(member, experiment, action, **body):
    return finished(member, accepted(member.api.post(f"/api/v1/experiments/{experiment['id']}/{action}", body)))


def cells_of(member, experiment, **query):
    page = accepted(member.api.get(f"/api/v1/experiments/{experiment['id']}/cells", query))
    cells = page["results"]
    while page["next"]:
        page = accepted(member.api.get(page["next"]))
        cells += page["results"]
    return cells


def counts(experiment, *names):
    names = names or ("passed", "failed", "errored", "unscored", "missing")
    return [tuple(column[name] for name in names) for column in experiment["columns"]]


def record_of(experiment):
    return Experiment.objects.whole().get(pk=experiment["id"])
