from providers.actions import create_provider, delete_provider
from tests.support.pumps import eventually


def test_editing_a_run_asks_for_another_judge_and_picks_none_itself(admin, provider, mock, pump):
    def post(path, **body):
        return admin.api.post(f"/api/v1/{path}", body).json()

    spare = create_provider(name="spare", base_url=mock.url, actor=admin.actor)
    post("datasets", name="sums", columns=["q"])
    post("datasets/sums/rows", rows=[{"inputs": {"q": "What is 1 + 1?"}}])
    judge = {"check": "judge", "provider": "spare", "model": "strong", "rubric": "Is it kind?"}
    run = post("experiments", dataset="sums", columns=[{"provider": provider.name, "model": "strong"}], scorers=[judge])
    address = f"experiments/{run['id']}"
    eventually(lambda: admin.api.get(f"/api/v1/{address}").json()["status"] not in ("pending", "running"))
    delete_provider(spare, actor=admin.actor)

    assert f'"{spare.pk}" selected>Deleted: choose another' in admin.client.get(f"/p/support/{address}/edit/").text
    advice = "The provider “spare” has been deleted. Choose another, or remove what uses it."
    assert post(f"{address}/edit", concurrency=2) == {"scorers[0].provider": [advice]}
