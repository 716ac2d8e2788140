"""An offline test through each unmodified SDK."""

import json

import pytest

from tests.support.fake_model import Answer, verdict
from tests.support.sdks import run_with_sdk

pytestmark = pytest.mark.installs

PYTHON = """
import json
from judgeval import Judgeval, Tracer
from judgeval.data import Example

client = Judgeval(project_name="support")
topics = ["refunds", "seats", "invoices"]
schema = {"type": "object", "properties": {"topic": {"type": "string"}}}
client.datasets.create(name="topics", schema=schema, examples=[Example.create(topic=each) for each in topics])
client.offline_tests.create_config(name="nightly", dataset="topics", judges=["Helpful"])

@Tracer.observe(span_type="agent")
def agent(topic: str) -> str:
    if topic == CRASHES_ON:
        raise RuntimeError("no route [/INST]")
    return f"All about {topic}"

result = client.offline_tests.run(
    test_config="nightly",
    agent_function=agent,
    pass_condition_fn=lambda fields, scorers: all(each.value == "Yes" for each in scorers),
)
values = [[each.value for each in row.scorers_data] for row in result.results]
print(json.dumps({"url": result.ui_results_url, "passed": result.passed, "values": values}))
"""

TYPESCRIPT = """
import { Example, Judgeval, Tracer } from "judgeval";

const client = await Judgeval.create({ projectName: "support" });
await client.datasets.create("topics", {
  schema: { type: "object", properties: { topic: { type: "string" } } },
  examples: ["refunds", "seats", "invoices"].map((topic) => Example.create({ topic })),
});
await client.offlineTests.createConfig("nightly", "topics", ["Helpful"]);

const agentFunction = Tracer.observe(async function agent({ topic }: Record<string, unknown>) {
  if (topic === CRASHES_ON) throw new Error("no route [/INST]");
  return `All about ${topic}`;
}, { spanType: "agent" });

const result = await client.offlineTests.run("nightly", {
  agentFunction,
  passConditionFn: (fields, scorers) => scorers.every((each) => each.value === "Yes"),
});
const values = result.results.map((row) => row.scorers.map((each) => each.value));
console.log(JSON.stringify({ url: result.uiResultsUrl, passed: result.passed, values }));
"""


@pytest.fixture(params=["python", "typescript"])
def offline_test(request, server, api):
    """Gives what the SDK reported, and the run as the server holds it."""
    api.post("judges/", {"name": "Helpful", "prompt": "Is the answer helpful?"})

    def run(crashes_on=""):
        source = {"python": PYTHON, "typescript": TYPESCRIPT}[request.param].replace("CRASHES_ON", repr(crashes_on))
        reported = json.loads(run_with_sdk(request.param, source, server, api.key).stdout.splitlines()[-1])
        (stored,) = api.all("runs/")
        assert reported["url"] == f"{server.url}/p/support/runs/{stored['id']}/"
        return reported, stored

    return run


def test_an_agent_is_run_and_each_of_its_traces_is_judged(offline_test, model):
    model.script = lambda call: verdict("All about seats" not in call.prompt)

    reported, stored = offline_test()

    assert (reported["values"], reported["passed"]) == ([["Yes"], ["No"], ["Yes"]], False)
    assert (stored["counts"]["scored"], stored["attempts"]["passed"], stored["attempts"]["failed"]) == (3, 2, 1)


def test_a_crashed_agent_fails_its_row_and_a_failed_judge_is_no_verdict(offline_test, model):
    model.script = lambda call: Answer("Sure. [/INST]") if "All about seats" in call.prompt else verdict(True)

    reported, stored = offline_test(crashes_on="invoices")

    assert (reported["values"], reported["passed"]) == ([["Yes"], [None], [None]], False)
    assert stored["attempts"] == {"total": 3, "pending": 0, "passed": 1, "failed": 1, "undetermined": 1}


JUDGES_IN_PYTHON = """
import json
from judgeval import Judgeval
from judgeval.data import Example
from judgeval.judges import Judge, NumericResponse

client = Judgeval(project_name="support")
made = client.agent_judges.create(name="Tone", prompt="Is {{answer}} kind?",
    model="claude-haiku-5-5", score_type="binary")
client.agent_judges.update(judge_id=made.judge_id, prompt="Is {{answer}} polite?")

class Length(Judge[NumericResponse]):
    async def score(self, data):
        return NumericResponse(value=1 / len(data["answer"]), reason="Short is good.")

examples = [Example.create(answer=each) for each in ("Hi", "")]
runs = [client.evaluation.create().run(examples=examples, scorers=each, eval_run_name="loose")
    for each in (["Tone"], [Length()])]
print(json.dumps([[row.scorers_data[0].value for row in rows] for rows in runs]))
"""

JUDGES_IN_TYPESCRIPT = """
import { Example, Judge, Judgeval } from "judgeval";

const client = await Judgeval.create({ projectName: "support" });
const made = await client.agentJudges.create({ name: "Tone", prompt: "Is {{answer}} kind?",
  model: "claude-haiku-5-5", scoreType: "binary" });
await client.agentJudges.update({ judgeId: made.judgeId, prompt: "Is {{answer}} polite?" });

class Length extends Judge {
  async score(data) {
    if (!data.get("answer")) throw new Error("empty");
    return { value: 1 / data.get("answer").length, reason: "Short is good." };
  }
}

const examples = ["Hi", ""].map((answer) => Example.create({ answer }));
const runs = [];
for (const scorers of [["Tone"], [new Length()]])
  runs.push(await client.evaluation.create().run({ examples, scorers, evalRunName: "loose" }));
console.log(JSON.stringify(runs.map((rows) => rows.map((row) => row.scorers[0].score))));
"""


@pytest.mark.parametrize(
    ("language", "source", "passing", "shown"),
    [("python", JUDGES_IN_PYTHON, "Pass", "Pass"), ("typescript", JUDGES_IN_TYPESCRIPT, True, 1)],
    ids=["python", "typescript"],
)
def test_judges_are_made_and_updated_and_loose_examples_are_evaluated(
    server, api, model, language, source, passing, shown
):
    model.script = lambda call: verdict(passing)
    printed = json.loads(run_with_sdk(language, source, server, api.key).stdout.splitlines()[-1])
    assert printed == [[shown, shown], [0.5, None]]
    assert api.all("judges/Tone/versions/")[0]["prompt"] == "Is {{answer}} polite?"
    assert [run["counts"]["error"] for run in api.all("runs/")] == [1, 0]
