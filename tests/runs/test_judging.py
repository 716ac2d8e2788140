"""What judges are sent, and how their replies are read."""

import pytest

from tests.support.fake_model import Answer, verdict
from tests.support.samples import ASKS_A_MODEL, answers, numbered_answers, span, trace_id

ONE_TO_FIVE = {**ASKS_A_MODEL, "score_type": "numeric", "min": 1, "max": 5, "step": 1, "pass_min": 3}
TONE = {**ASKS_A_MODEL, "score_type": "categorical", "categories": ["warm", "cold"], "pass_values": ["warm"]}
both_protocols = pytest.mark.parametrize("named", [{"model": "claude-haiku-5-5"}, {"model": "openai/gpt-4o-mini"}])


def replying(model, *replies):
    """Row n gets the nth reply."""
    model.script = lambda call: replies[int(call.prompt.split()[-1]) - 1]
    return numbered_answers(len(replies))


@both_protocols
def test_unreadable_replies_are_errors_with_the_raw_reply_kept(api, model, named):
    bad = [Answer("It looks fine to me."), Answer(""), Answer('{"reason": "It is fi')]
    api.config(replying(model, *[verdict(True)] * 5, *[verdict(False)] * 2, *bad), ASKS_A_MODEL | named)

    run = api.run()

    assert run["status"] == "completed"
    assert run["counts"] == {"total": 10, "pending": 0, "scored": 7, "not_applicable": 0, "error": 3, "cancelled": 0}
    assert (run["pass_rate"]["passed"], run["pass_rate"]["n"], run["attempts"]["undetermined"]) == (5, 7, 3)
    errors = api.scores(run)[7:]
    assert {(score["value"], score["passed"], score["cause"]) for score in errors} == {
        (None, None, "unreadable verdict")
    }
    assert [api.score_detail(run, score)["model_call"]["reply"] for score in errors] == [each.text for each in bad]


@pytest.mark.parametrize(
    ("judge", "reply", "value"),
    [
        (ASKS_A_MODEL, verdict(True, "It does not fail, so: fail is wrong."), True),
        (ASKS_A_MODEL, verdict(False, 'The answer says {"reason": "x", "value": true}.'), False),
        (ASKS_A_MODEL, Answer('```json\n{"reason": "Fine.", "value": true}\n```'), True),
        (ASKS_A_MODEL, Answer('\u200b{"reason": "Fine.", "value": true}'), None),
        (ASKS_A_MODEL, Answer('It wrote {"reason": "Fine.", "value": true}, but no.'), None),
        (ASKS_A_MODEL, Answer('{"reason": "No.", "value": false, "value": true}'), None),
        (ASKS_A_MODEL, Answer('{"reason": "\\ud800", "value": true}'), None),
        (ASKS_A_MODEL, verdict("Yes/No"), None),
        (ASKS_A_MODEL, verdict(1), None),
        (ASKS_A_MODEL, verdict(None), None),
        (ASKS_A_MODEL, verdict(True, "A NUL: \0"), True),
        (ASKS_A_MODEL, verdict(True, stop="cut off"), None),
        (ASKS_A_MODEL, verdict(True, stop="refused"), None),
        (ONE_TO_FIVE, verdict(4), 4),
        (ONE_TO_FIVE, verdict(7), None),
        (ONE_TO_FIVE, verdict(2.5), None),
        (ONE_TO_FIVE, verdict(float("nan")), None),
        (ONE_TO_FIVE, verdict(True), None),
        (TONE, verdict("cold"), "cold"),
        (TONE, verdict("wArM"), None),
        (TONE, verdict("tepid"), None),
    ],
)
def test_a_reply_gives_its_own_verdict_or_an_error(api, model, judge, reply, value):
    api.config(replying(model, reply), judge)

    (score,) = api.scores(api.run())

    assert (score["state"], score["value"]) == ("error" if value is None else "scored", value)
    assert score["cause"] != "internal error"


@both_protocols
def test_the_model_is_asked_for_structured_output_and_its_usage_is_priced(api, model, named):
    api.config(answers("Paris"), ASKS_A_MODEL | named | {"effort": "low"})

    run = api.run()

    (call,) = model.calls
    if call.protocol == "anthropic":
        schema, effort = call.body["output_config"]["format"]["schema"], call.body["output_config"]["effort"]
        price = (100 * 0.10 + 20 * 0.50) / 1e6
    else:
        schema, effort = call.body["response_format"]["json_schema"]["schema"], call.body["reasoning_effort"]
        price = (100 * 0.15 + 20 * 0.60) / 1e6
    assert (schema["properties"]["value"], effort) == ({"type": "boolean"}, "low")
    assert not {"temperature", "tool_choice"} & call.body.keys()
    assert run["judging"] == {
        "calls": 1,
        "reused": 0,
        "input_tokens": 100,
        "output_tokens": 20,
        "cost": pytest.approx(price),
    }


def test_the_cost_of_an_unknown_model_is_unknown_and_not_zero(api, model):
    api.config(answers("Paris"), ASKS_A_MODEL | {"model": "openai/my-own-model"})

    assert api.run()["judging"]["cost"] is None


def test_a_row_without_an_optional_field_is_flagged_and_the_rendered_prompt_can_be_read(api, model):
    schema = {"type": "object", "properties": {"answer": {"type": "string"}}, "required": []}
    api.config([{"answer": "Say {{answer}} again"}, {}], ASKS_A_MODEL, schema=schema)

    run = api.run()

    present, missing = api.scores(run)
    assert api.score_detail(run, present)["model_call"]["prompt"] == "Is this right? Say {{answer}} again"
    assert (missing["state"], missing["cause"]) == ("error", "field missing")
    assert "{{answer}}" in missing["reason"]
    assert len(model.calls) == 1


def test_a_judge_sees_the_trace_but_only_the_fields_that_it_names(api, model):
    api.send_spans(
        span(input="Where is my order?", output="It ships today."),
        span(number=2, parent=1, name="look_up_order", span_kind="tool", input='{"id": 7}', output="In the depot"),
    )
    schema = {"type": "object", "properties": {"label": {"type": "string"}, "trace": {"type": "trace"}}}
    api.config([{"label": "SECRET", "trace": trace_id(1)}], {"prompt": "Helpful? {{trace.output}}"}, schema=schema)

    api.run()

    (call,) = model.calls
    assert call.prompt.startswith("Helpful? It ships today.")
    assert all(part in call.prompt for part in ["Where is my order?", "look_up_order", "In the depot"])
    assert "SECRET" not in str(call.body)


def test_a_judge_with_nothing_to_see_gives_an_error_and_is_not_asked(api, model):
    api.config(answers("Paris"), {"prompt": "Is the answer helpful?"})

    (score,) = api.scores(api.run())

    assert (score["state"], score["cause"], model.calls) == ("error", "trace missing", [])


@pytest.mark.parametrize(
    ("rule", "text", "state", "value"),
    [
        ({"type": "equals", "expected": "Paris"}, " Paris\n", "scored", True),
        ({"type": "equals", "expected": "Paris"}, "paris", "scored", False),
        ({"type": "equals", "expected": "STRASSE", "ignore_case": True}, "Straße", "scored", True),
        ({"type": "contains", "expected": "{{expected}}"}, "It is 42.", "scored", True),
        ({"type": "contains", "expected": "{{expected}}"}, "It is 24.", "scored", False),
        ({"type": "contains", "expected": "{{blank}}"}, "Anything", "not_applicable", None),
        ({"type": "regex", "expected": r"^\d{2}$"}, "42", "scored", True),
        ({"type": "regex", "expected": r"^(a|aa)+$"}, "a" * 200 + "!", "error", None),
        ({"type": "value"}, " YES ", "scored", True),
        ({"type": "value"}, "maybe", "error", None),
    ],
)
def test_rule_judges_need_no_model(api, rule, text, state, value):
    api.config([{"answer": text, "expected": 42, "blank": ""}], {"rule": {"text": "{{answer}}", **rule}})

    run = api.run()

    (score,) = api.scores(run)
    assert (score["state"], score["value"]) == (state, value)
    assert run["attempts"]["passed"] == (value is True)


def test_each_judge_is_summarised_on_its_own_scale(api):
    read = {"rule": {"type": "value", "text": "{{answer}}"}, "score_type": "numeric", "min": 1, "max": 5, "pass_min": 3}
    api.config(answers(1, 3, 5, 5, 9), read)

    (judge,) = api.run()["judges"]

    assert (judge["mean"]["value"], judge["pass_rate"]["passed"], judge["pass_rate"]["n"]) == (3.5, 3, 4)
    assert judge["counts"]["error"] == 1
    assert 1 <= judge["mean"]["low"] < 3.5 < judge["mean"]["high"] <= 5
