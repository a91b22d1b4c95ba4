"""No page, admin page or API list asks the database more often for having more to show."""

from django.test import Client

from accounts.actions.people import ensure_owner
from benchmarks.large import growing
from benchmarks.large.addresses import addresses
from benchmarks.large.visiting import visits
from datasets.actions.rows import Change, add_rows
from datasets.models import Dataset
from evals.models import Eval
from experiments.models import Experiment
from prompts.models import Prompt
from tests.access.samples import belongings, furnish

COPIES = 3


def test_every_address_takes_as_many_queries_in_a_fuller_project(pump, mock, admin):
    samples = furnish(admin, mock, "zebra") | belongings(admin, "zebra")
    dataset, saved = Dataset.objects.get(pk=samples["dataset"]), Eval.objects.get(pk=samples["eval"])
    add_rows(dataset, [Change(inputs={"q": "Why?"})], actor=admin.actor)
    client = Client(headers={"Authorization": f"Bearer {admin.key}"})
    client.force_login(ensure_owner())
    # A filter's own count follows what it finds, so only addresses that need their query keep it.
    plain = list({address.partition("?")[0]: address for address in addresses(admin.actor.project)[::-1]}.values())
    list(visits(client, [address for address in plain if "compare" in address]))  # the first look stores it
    before = {visit.address: visit for visit in visits(client, plain)}

    add_rows(dataset, [Change(inputs={"q": f"Why {n}?"}) for n in range(COPIES)], actor=admin.actor)
    growing.grow_experiments(COPIES, Experiment.objects.get(pk=samples["experiment"]))
    growing.grow_lists(COPIES, Prompt.objects.get(pk=samples["prompt"]), saved, dataset)
    growing.grow_traffic(COPIES, saved)
    after = [visit for visit in visits(client, plain) if visit.address in before]

    assert len(after) > 200
    faults = [f"{visit.address} answered {visit.status}" for visit in after if visit.status >= 400]
    faults += [
        f"{visit.address} took {before[visit.address].queries} queries, and then {visit.queries}"
        for visit in after
        if visit.queries > before[visit.address].queries
    ]
    assert not faults, "\n".join(["A new route may need a sample or a query in benchmarks/large/.", *faults])
