import socket

import pytest

from datasets import drafts
from tests.support.samples import answers, numbered_answers

WHOLE_NUMBERS = {"type": "object", "properties": {"n": {"type": "integer"}}}


def test_a_bad_row_is_named_and_nothing_of_the_request_is_stored(api, monkeypatch):
    monkeypatch.setattr(drafts, "CHUNK_ROWS", 2)
    rows = [{"n": 1}, {"n": 2}, {"n": "three"}, {}]
    refusal = api.post("datasets/", {"name": "d", "schema": WHOLE_NUMBERS, "examples": rows}, 422)
    assert [(each["position"], each["field"]) for each in refusal["problems"]] == [(3, "n"), (4, "n")]
    assert api.all("datasets/") == []

    api.post("datasets/", {"name": "d", "schema": WHOLE_NUMBERS})
    api.post("datasets/d/examples/", {"examples": rows}, 422)
    assert api.post("datasets/d/examples/", {"examples": [{"n": 9}]})["version"] == 2
    assert [each["fields"] for each in api.all("datasets/d/examples/")] == [{"n": 9}]


def test_every_version_keeps_its_examples_and_no_change_makes_no_version(api):
    api.post("datasets/", {"name": "d", "examples": numbered_answers(2)})
    assert api.post("datasets/d/examples/", {"examples": numbered_answers(2)})["version"] == 1
    api.post("datasets/d/examples/", {"examples": answers("edited")})
    api.post("datasets/d/examples/remove/", {"ids": ["2"]})
    versions = [[each["fields"]["answer"] for each in api.all(f"datasets/d/examples/?version={n}")] for n in (1, 2, 3)]
    assert versions == [["answer 1", "answer 2"], ["edited", "answer 2"], ["edited"]]


@pytest.mark.parametrize("keyword", ["$ref", "$schema"])
def test_a_schema_never_makes_the_server_fetch_anything(api, keyword):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        schema = WHOLE_NUMBERS | {keyword: f"http://127.0.0.1:{listener.getsockname()[1]}/other.json"}
        api.post("datasets/", {"name": "d", "schema": schema, "examples": [{"n": 1}]}, 422)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_trace_column_takes_only_trace_ids(api):
    schema = {"type": "object", "properties": {"trace": {"type": "trace"}}}
    refusal = api.post("datasets/", {"name": "d", "schema": schema, "examples": [{"trace": "abc"}]}, 422)
    assert "not a trace id" in refusal["detail"]
