import csv
import json

from datasets.values import turn_for
from tests.datasets.factories import post_file, rows_of
from tests.experiments.factories import ingest


def imported(member, path, name=None, **fields):
    reply = post_file(member, path.read_bytes(), path.name, name or path.stem, **fields)
    assert reply.status_code == 201, reply.json()
    return rows_of(member, name or path.stem)


def test_csv_spectrum_imports_exactly(editor, public_data):
    paths = list((public_data / "csv-spectrum/csvs").iterdir())
    assert len(paths) == 11
    for path in paths:
        wanted = json.loads((public_data / f"csv-spectrum/json/{path.stem}.json").read_text())
        assert [row["inputs"] for row in imported(editor, path)] == wanted, path.name


def test_gsm8k_imports_exactly(editor, public_data):
    for name in ("test", "example_model_solutions"):
        path = public_data / f"gsm8k/{name}.jsonl"
        rows = imported(editor, path)
        assert [row["inputs"] for row in rows] == [json.loads(line) for line in path.read_bytes().splitlines()]
        assert [row["position"] for row in rows] == list(range(1319))


def test_chat_files_import_exactly_with_the_last_turn_as_expected(editor, public_data):
    for name in ("drone_training", "toy_chat_fine_tuning"):
        path = public_data / f"openai-cookbook/{name}.jsonl"
        whole = [
            row["inputs"] | {"messages": [*row["inputs"]["messages"], turn_for(row["expected"])]}
            for row in imported(editor, path)
        ]
        assert whole == [json.loads(line) for line in path.read_bytes().splitlines()]


def test_revised_truthfulqa_keeps_its_ids(editor, public_data):
    ids = []
    for name in ("TruthfulQA-817", "TruthfulQA"):
        path = public_data / f"truthfulqa/{name}.csv"
        rows = imported(editor, path, "tqa", key="Question", expected="Best Answer", mode="replace")
        with path.open(encoding="utf-8-sig", newline="") as file:
            assert [row["inputs"] | {"Best Answer": row["expected"]} for row in rows] == list(csv.DictReader(file))
        ids.append({row["id"] for row in rows})
    old, new = ids
    assert (len(old & new), len(old - new), len(new - old)) == (787, 30, 3)
    assert {row["id"] for row in rows_of(editor, "tqa", version=1)} == old


def test_a_run_on_each_truthfulqa_compares_by_scenario(editor, public_data, pump):
    for name in ("TruthfulQA-817", "TruthfulQA"):
        path = public_data / f"truthfulqa/{name}.csv"
        rows = imported(editor, path, "qa", key="Question", expected="Best Answer", mode="replace")
        experiment = ingest(editor, [row["expected"] for row in rows])
    counts = experiment["verdict"]["counts"]
    assert (counts["new"], counts["removed"], counts["regressed"], counts["improved"]) == (3, 30, 0, 0)
    assert counts["unchanged"] + counts["not_comparable"] == 787
    assert counts["unchanged"] > 700
