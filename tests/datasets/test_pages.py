"""Browsing and changing a dataset."""

from urllib.parse import urlencode

from datasets.models import Revision
from tests.support.samples import SAYS_YES, answers, numbered_answers, span, trace_id


def test_an_example_is_added_edited_and_removed_in_forms_made_from_the_schema(api, signed_in):
    first = {"_id": "a", "text": "one\r\ntwo", "n": 9007199254740993, "ok": True}
    api.post("datasets/", {"name": "d", "examples": [first]})
    client, edit = signed_in("editor"), f"/p/support/datasets/d/examples/{Revision.objects.get().pk}/edit/"
    form = {"field-0": "one\r\ntwo", "field-1": "9007199254740993", "field-2": "false"}
    assert "is not a whole number" in client.post(edit, form | {"field-1": "1.5"}).text
    client.post(edit, form)
    assert "Someone changed" in client.post(edit, form | {"field-0": "late"}).text
    assert api.rows("d") == [{"text": "one\r\ntwo", "n": 9007199254740993, "ok": False}]
    client.post("/p/support/datasets/d/examples/new/", form | {"field-0": "<b>new</b>"})
    page = client.post("/p/support/datasets/d/change/", {"remove": "a"}, follow=True)
    assert "&lt;b&gt;new" in page.text and len(api.rows("d")) == 1


def test_any_two_versions_can_be_compared_and_one_restored(api, signed_in):
    api.post("datasets/", {"name": "d", "examples": numbered_answers(2)})
    api.post("datasets/d/examples/", {"examples": [*answers("answer one"), {"_id": "3", "answer": "new"}]})
    api.post("datasets/d/examples/remove/", {"ids": ["2"]})
    assert api.get("datasets/d/diff/?from=1&to=3") == {
        "added": ["3"],
        "changed": ["1"],
        "removed": ["2"],
        "schema_changed": False,
    }
    assert "<del> 1</del><ins> one</ins>" in signed_in("viewer").get("/p/support/datasets/d/diff/?from=1&to=3").text
    assert api.post("datasets/d/restore/", {"version": 1})["version"] == 4
    assert not any(api.get("datasets/d/diff/?from=1&to=4").values())


def test_a_schema_change_is_checked_against_the_rows_and_the_configs(api, signed_in):
    api.config(answers("yes"), SAYS_YES)

    def change(properties, status, **more):
        body = {"schema": {"type": "object", "properties": properties}, **more}
        return api.call("PUT", "datasets/config/schema/", body, status)

    assert "do not fit" in change({"answer": {"type": "integer"}}, 422)["detail"]
    assert "would break the test config" in change({}, 422)["detail"]
    change({"answer": {"type": "string"}, "n": {"type": "integer"}}, 200, fill={"n": 1})
    signed_in("editor").post("/p/support/datasets/config/schema/", {"name": "ok", "kind": "boolean", "fill": "yes"})
    assert api.rows("config") == [{"answer": "yes", "n": 1, "ok": True}]


def test_a_search_takes_no_character_as_a_pattern(api):
    texts = ["a.c", "abc", "a_c", "a%c", "a\\c", "(a[c", "a*c+", "^a$c"]
    api.post("datasets/", {"name": "d", "examples": [{"q": text} for text in texts]})
    for text in texts:
        found = api.all(f"datasets/d/examples/?{urlencode({'q': text.upper()})}")
        assert [each["fields"]["q"] for each in found] == [text]


def test_examples_are_searched_and_sliced(api, signed_in):
    rows = [
        {"q": text, "_metadata": {"topic": topic, "inner": {"topic": "a"}}}
        for text, topic in [('Say "50%"', "a"), ("500", "b")]
    ]
    api.post("datasets/", {"name": "d", "examples": rows})
    for query in ['q=say "50%25', "where=topic=a"]:
        assert [each["fields"]["q"] for each in api.all(f"datasets/d/examples/?{query}")] == ['Say "50%"']
        assert len(signed_in("viewer").get(f"/p/support/datasets/d/?{query}").context["rows"]) == 1


def test_quality_checks_name_the_examples(api, signed_in):
    schema = {"type": "object", "properties": {"q": {"type": "string"}, "trace": {"type": "trace"}}}
    rows = [
        {"_id": str(n), "q": q, "trace": trace_id(1), "_metadata": {"topic": "a"}}
        for n, q in enumerate(["Hi", "hi ", " "])
    ]
    api.post("datasets/", {"name": "d", "schema": schema, "examples": rows})
    found = {each["check"]: each["examples"] + each["slices"] for each in api.get("datasets/d/quality/")["findings"]}
    assert found == {
        "duplicates": ["1"],
        "empty_fields": ["2"],
        "dangling_traces": ["0", "1", "2"],
        "stale": [],
        "thin_slices": ["topic=a"],
    }
    assert api.get("datasets/d/quality/?stale_days=0")["findings"][3]["count"] == 3
    assert "topic=a" in signed_in("viewer").get("/p/support/datasets/d/quality/").text


def test_an_example_that_is_only_a_trace_is_listed_with_its_input(api, signed_in):
    api.send_spans(span(input="Where is my order?"))
    api.post("traces/collect/", {"dataset": "d"})
    assert "Where is my order?" in signed_in("viewer").get("/p/support/datasets/d/").text
