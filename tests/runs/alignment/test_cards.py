import pytest

from tests.support.fake_model import Answer, verdict
from tests.support.samples import ASKS_A_MODEL, REFERENCE_DATA, needs_reference_data, recorded

ONE_TO_FIVE = {"score_type": "numeric", "min": 1, "max": 5}


def card_from(api, judge, *columns, **options):
    """Imports labels from the dataset `d`, runs the judge on them, and gives its card."""
    name = api.post("judges/", {"name": f"judge {len(api.all('judges/'))}", **judge})["name"]
    for column in columns:
        api.post(f"judges/{name}/labels/import/", {"dataset": "d", "column": column, **options})
    run = api.finish(api.post(f"judges/{name}/alignment/", {"dataset": "d"}))
    return api.get(f"judges/{name}/alignment/?run={run['id']}")


def import_reference(api, name):
    api.upload("datasets/", (REFERENCE_DATA / "judges" / name).read_bytes(), name, name="d")


def figures(card, *names):
    return [round(card[name], 4) for name in names]


@needs_reference_data
def test_nq301_gives_the_published_figures(api, signed_in):
    import_reference(api, "nq301-binary.jsonl")
    card = card_from(api, recorded("gpt4"), "human")
    names = ("n", "accuracy", "accuracy_low", "accuracy_high", "kappa", "sensitivity", "specificity")
    assert figures(card, *names) == [1488, 0.8481, 0.8290, 0.8655, 0.6953, 0.8321, 0.8676]
    assert (card["confusion"], card["left_out"]["judge_errors"]) == ([[679, 137], [89, 583]], 2)
    assert figures(card["classes"][0], "precision", "f1") == [0.8841, 0.8573]
    assert card["tuning"]["n"] + card["held_out"]["n"] == 1488
    assert "84.8%" in signed_in("viewer").get("/p/support/judges/judge 0/alignment/").text
    people = card_from(api, recorded("bem"), "annotator1", "annotator2", "annotator3")["people"]
    assert figures(people, "alpha") + figures(people["pairs"][0], "n", "kappa") == [0.7312, 1483, 0.7347]


@needs_reference_data
def test_pandalm_gives_the_published_figures(api):
    import_reference(api, "pandalm-categorical.jsonl")
    scale = {"score_type": "categorical", "categories": ["response1", "response2", "tie"]}
    card = card_from(api, recorded("gpt35", **scale), "annotator1", "annotator2", "annotator3")
    assert figures(card, "n", "accuracy", "kappa", "macro_f1") == [974, 0.7156, 0.4929, 0.5331]
    assert card["confusion"] == [[332, 71, 13], [86, 360, 20], [42, 45, 5]]
    assert [round(pair["kappa"], 4) for pair in card["people"]["pairs"]] + figures(card["people"], "alpha") == [
        0.8520,
        0.8789,
        0.8617,
        0.8642,
    ]


@needs_reference_data
@pytest.mark.parametrize(
    ("criterion", "judge", "expected", "interval_alpha"),
    [
        ("relevance", "chatgpt", [1056, 0.3655, 1.2161, 0.3390, 0.1074, 0.3726], 0.1375),
        ("coherence", "mistral7b", [1028, 0.4293, 0.9560, 0.3006, 0.0367, 0.2693], -0.0547),
    ],
)
def test_hanna_gives_the_published_figures(api, signed_in, criterion, judge, expected, interval_alpha):
    import_reference(api, "hanna-ordinal-1to5.csv")
    card = card_from(
        api, recorded(f"{criterion}_{judge}", **ONE_TO_FIVE), *(f"{criterion}_human{n}" for n in (1, 2, 3))
    )
    assert figures(card, "n", "spearman", "mae", "accuracy", "kappa", "weighted_kappa") == expected
    assert figures(card["people"], "interval_alpha") == [interval_alpha]
    assert "<circle" in signed_in("viewer").get("/p/support/judges/judge 0/alignment/").text


@needs_reference_data
def test_mtrag_gives_the_published_alphas(api):
    import_reference(api, "mtrag-ordinal-1to4.jsonl")
    for name, expected in {"faithfulness": [0.4700, 0.5502], "appropriateness": [0.0639, 0.0504]}.items():
        api.post("judges/", {"name": name, "kind": "external", "score_type": "numeric", "min": 1, "max": 4, "step": 1})
        api.post(f"judges/{name}/labels/import/", {"dataset": "d", "column": name})
        assert figures(api.get(f"judges/{name}/agreement/?dataset=d"), "alpha", "interval_alpha") == expected


def test_an_undefined_figure_reads_undefined(api, signed_in):
    api.post("datasets/", {"name": "d", "examples": [{"n": n, "human": True, "said": True} for n in range(5)]})
    card = card_from(api, recorded("said"), "human")
    assert (card["accuracy"], card["kappa"], card["specificity"]) == (1, None, None)
    assert "undefined" in signed_in("viewer").get("/p/support/judges/judge 0/alignment/").text


@pytest.fixture
def card(api, model):
    """Of a judge that says Yes to all but one of 60 examples, half of which people say No to."""
    model.script = lambda call: (
        Answer("Hmm")
        if call.prompt.endswith(" 0")
        else verdict("Strict" not in call.prompt or int(call.prompt[-1]) % 2 == 0)
    )
    rows = [
        {"_id": n, "answer": f"answer {n}", "human": n % 2 == 0, "_metadata": {"odd": n % 2, "group": n // 6}}
        for n in range(60)
    ]
    api.post("datasets/", {"name": "d", "examples": rows})
    return card_from(api, ASKS_A_MODEL, "human", group_column="group")


def test_errors_count_apart_and_the_card_can_be_sliced(api, card):
    assert (card["n"], card["left_out"]["judge_errors"], card["confusion"]) == (59, 1, [[29, 0], [30, 0]])
    assert api.get("judges/judge 0/alignment/?where=odd=1")["accuracy"] == 0
    parts = {(int(each["example_id"]) // 6, each["held_out"]) for each in api.all("judges/judge 0/labels/?dataset=d")}
    assert len(parts) == 10 and {held_out for _, held_out in parts} == {True, False}


def test_a_label_corrected_in_sight_of_the_verdict_leaves_the_held_out_figure(api, card, signed_in):
    client, tab = signed_in("editor"), "/p/support/judges/judge 0/alignment/"
    assert client.get(tab).context["page"].paginator.count == card["tuning"]["confusion"][1][0]
    score = client.get(f"{tab}?part=held_out").context["rows"][0]["score"]
    page = client.post(f"{tab}act/", {"score": score.pk, "value": "true"}, follow=True)
    after = api.get("judges/judge 0/alignment/")
    assert (after["held_out"]["n"], after["left_out"]["no_longer_held_out"]) == (card["held_out"]["n"] - 1, 1)
    assert after["confusion"] == [[30, 0], [29, 0]] and page.context["consulted"] == {"scored": 1, "opened": 1}
    run_page = client.get(f"/p/support/runs/{card['run']}/?outcome=disagreements")
    assert len(run_page.context["rows"]) == 29 and "expected No" in run_page.text and "agreement, n =" in run_page.text


def test_an_edited_rubric_runs_again_and_shows_what_it_fixed(api, card, signed_in):
    client, tab = signed_in("editor"), "/p/support/judges/judge 0/alignment/"
    shown = client.post(f"{tab}act/", {"prompt": "Strict. {{answer}}"}).url
    api.finish({"id": card["run"]})
    assert "Agreement by version" in client.get(shown).text
    shifts = dict(client.get(f"{tab}versions/?from=0.0&to=0.1").context["shifts"])
    assert sum(len(each.fixed) for each in shifts.values()) == 30 and not any(each.broken for each in shifts.values())
    assert api.get("judges/judge 0/")["version"] == "0.0"


def test_after_a_change_of_meaning_labels_count_apart_and_are_queued(api, card, signed_in):
    api.patch("judges/judge 0/", {"prompt": "Is it kind? {{answer}}", "meaning_changed": True})
    client = signed_in("editor")
    page = client.get("/p/support/judges/judge 0/alignment/")
    assert page.context["label_counts"] == {"labelled": 0, "stale": 0, "earlier": 60}
    client.post("/p/support/judges/judge 0/label/", {"dataset": page.context["dataset"].pk, "confirm": ""})
    assert api.all("labeling-sessions/")[0]["item_count"] == 60
    assert api.get("judges/judge 0/alignment/?version=0.0")["n"] == 59


def test_a_rubric_edit_that_is_refused_is_offered_again(api, model, signed_in):
    api.post("datasets/", {"name": "d", "examples": [{"answer": "Paris", "human": True}]})
    api.post("judges/", {"name": "j", "prompt": "Is {{answer}} right?"})
    api.post("judges/j/labels/import/", {"dataset": "d", "column": "human"})
    api.finish(api.post("judges/j/alignment/", {"dataset": "d"}))
    client, act = signed_in("editor"), "/p/support/judges/j/alignment/act/"
    page = client.post(act, {"prompt": "Is {{anser}} true?"}, follow=True).text
    assert "not a field of the dataset" in page and "Is {{anser}} true?</textarea>" in page
    assert len(api.all("judges/j/versions/")) == 1
    page = client.post(act, {"prompt": "Is {{answer}} true?"}, follow=True)
    assert (page.context["version"].number, page.context["rubric"]) == ("0.1", "Is {{answer}} true?")
