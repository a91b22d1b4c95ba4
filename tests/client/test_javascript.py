"""The JavaScript client, in Node."""

import json

import pytest

from prompts.templating import compile_messages
from tests.support.examples import ROOT
from traces.spans import CLIENT_PARENT, is_trial


@pytest.fixture
def node(reader, relay):
    """Runs the body of an async function that has `evalsite`, and gives what it returns."""
    reader.environment["EVALSITE_URL"] = relay.url
    module = json.dumps((ROOT / "client/js/evalsite.js").as_uri())

    def run(body, **values):
        constants = "".join(f"const {name} = {json.dumps(value)};" for name, value in values.items())
        start = f"import {{ Evalsite, experimentTrace }} from {module}; const evalsite = new Evalsite(); {constants}"
        ran = reader.run(f"{start} console.log(JSON.stringify(await (async () => {{ {body} }})()));", "js")
        assert ran.returncode == 0, ran.stdout
        return json.loads(ran.stdout)

    return run


def test_an_experiments_trace_has_ids_that_the_server_knows(node):
    one, other = node("return [experimentTrace(), experimentTrace()];")
    assert is_trial(one["traceId"])
    assert (len(one["traceId"]), one["spanId"], one == other) == (32, CLIENT_PARENT, False)


def test_a_big_ingest_goes_in_parts_and_lost_replies_make_one_experiment(node, relay, evalsite, sums):
    relay.loses_first_replies = True
    body = """
        const outputs = (await evalsite.datasets.rows(dataset)).map((row) => ({
            scenarioId: row.id,
            output: Promise.resolve(row.inputs.a + 1),
            latencyMs: 5,
            scores: { myScore: true },
            metadata: { longText: "é".repeat(50_000) },
        }));
        return evalsite.experiments.ingest({ dataset, outputs, scorers: [{ check: "latency", max_ms: 9 }] });
    """
    experiment = node(body, dataset=sums)
    assert (experiment["columns"][0]["passRate"], experiment["scorers"][1]["name"]) == (1, "myScore")
    assert [method for method, _ in relay.requests].count("PUT") == 4
    assert len(evalsite.request("GET", "/experiments", dataset=sums)["results"]) == 1
    assert [(cell["output"], *cell["metadata"]) for cell in evalsite.get_cells(experiment)][11] == ("12", "longText")


@pytest.mark.parametrize(
    ("output", "status", "message"),
    [
        ("itemPosition: 12", 400, "outputs[0].item_position: 12 is not a position from 0 to 11."),
        ("itemPosition: 0, scores: { a: NaN }", None, "outputs[0].scores: A score must be a number from 0 to 1."),
    ],
)
def test_a_refusal_is_thrown_with_its_cause(node, sums, output, status, message):
    call = f"evalsite.experiments.ingest({{ dataset, outputs: [{{ output: 'x', {output} }}] }})"
    assert node(f"return {call}.catch((error) => [error.status, error.message])", dataset=sums) == [status, message]


def test_rows_keep_their_own_keys_over_several_pages(node, evalsite):
    evalsite.push_dataset("long", [{"user_id": at, "expected": {"a_b": at}} for at in range(1001)])
    rows = node("return evalsite.datasets.rows('long', { version: 1 })")
    assert (len(rows), rows[-1]["inputs"], rows[-1]["expected"]) == (1001, {"user_id": 1000}, {"a_b": 1000})


def test_a_prompt_compiles_as_on_the_server_and_is_served_while_it_is_down(node, evalsite):
    text = '{{ a }} {{Best answer}} {{"json": 1}} {{{a}}}'
    messages = [{"role": "system", "content": text}, {"role": "user", "content": [{"type": "text", "text": text}]}]
    values = {"a": "$& {{Best answer}}", "Best answer": {"paid": True, "x": [None, 1.5, "é,\n y", [], {}]}}
    evalsite.push_prompt("js", messages)
    body = """
        await evalsite.prompts.get("js", { version: 1 });
        let asked = 0;
        globalThis.fetch = async () => (asked++, new Response("Bad gateway", { status: 502 }));
        const prompt = await evalsite.prompts.get("js", { version: 1, maxAgeMs: 0 });
        await evalsite.prompts.get("js", { version: 1 });
        globalThis.fetch = async () => new Response("404 page not found", { status: 404 });
        await evalsite.prompts.get("js", { version: 1, maxAgeMs: 0 });
        globalThis.fetch = async () => Response.json({ detail: "Revoked." }, { status: 401 });
        const refusal = await evalsite.prompts.get("js", { version: 1, maxAgeMs: 0 }).catch((error) => error.message);
        return [asked, prompt.compile(values), refusal];
    """
    assert node(body, values=values) == [1, compile_messages(messages, values), "Revoked."]
