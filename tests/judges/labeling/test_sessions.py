from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.db.models import F
from django.test import Client

from judges.labeling import queue
from judges.labeling.models import Assignment
from tests.support.fake_model import verdict


def test_with_overlap_everyone_is_served_every_item_and_none_twice(new_session, annotator):
    session = new_session(5, overlap=2)
    for name in "ab":
        assert sorted(item["fields"]["answer"] for item in annotator(name).label_all(session)) == [
            f"answer {n}" for n in range(5)
        ]
    assert annotator("c").next(session) is None


def test_a_share_of_a_sample_gets_one_more_label(new_session, annotator):
    session = new_session(20, size=10, extra_share=0.3)
    assert [len(annotator(name).label_all(session)) for name in "abc"] == [10, 3, 0]


def test_an_annotator_reaches_no_verdict_and_nobody_elses_label_or_item(api, model, new_session, annotator):
    model.script = lambda call: verdict(False, "SECRET verdict")
    session, first, second = new_session(2, overlap=2), annotator("a"), annotator("b")
    run = api.run("d")
    mine, other = first.label_all(session)
    first.label(mine, False, note="SECRET note")

    item, screen = second.next(session), f"/p/support/labeling/{session['id']}/label/"
    seen = [str(item), second.send("GET", f"labeling-items/{item['id']}/").text, second.client.get(screen).text]
    seen.append(second.client.post(screen, {"lease": True}, "application/json").text)
    assert item["id"] == mine["id"] and item["fields"].keys() == {"answer"} and "SECRET" not in "".join(seen)
    second.label(other, True, 404)
    assert second.client.post(screen, {"show": other["id"]}, "application/json").status_code == 404
    closed = [
        "judges/Right/labels/?dataset=d",
        "datasets/d/export/",
        f"runs/{run['id']}/attempts/",
        f"labeling-sessions/{session['id']}/progress/",
    ]
    assert {second.send("GET", path).status_code for path in [*closed, session["url"], run["url"]]} == {403}


def test_disagreements_go_to_an_adjudicator_and_the_votes_survive_the_ruling(api, new_session, annotator):
    session = new_session(10, overlap=2)
    for name, noes in (("a", "0123"), ("b", "0124")):
        annotator(name).label_all(session, lambda item, noes=noes: item["fields"]["answer"][-1] not in noes)
    (standing,) = api.get(f"labeling-sessions/{session['id']}/progress/")["judges"]
    assert (len(standing["disputed_items"]), round(standing["agreement"]["pairs"][0]["kappa"], 4)) == (2, 0.5833)
    for item in standing["disputed_items"]:
        api.post(f"labeling-items/{item}/ruling/", {"judge": "Right", "value": False})
    assert api.get(f"labeling-sessions/{session['id']}/progress/")["judges"][0]["disputed_items"] == []
    assert sorted(each["is_ruling"] for each in api.all("judges/Right/labels/?dataset=d")) == [False] * 20 + [True] * 2
    assert api.download("datasets/d/export/").count(b'"_label:Right":false') == 5


def test_ten_people_asking_together_get_ten_items_and_an_abandoned_one_returns(
    transactional_db, new_session, annotator
):
    session, people = new_session(10), [annotator(f"person-{n}") for n in range(11)]

    def ask(person):
        try:
            return person.next(session)["id"]
        finally:
            connection.close()

    with ThreadPoolExecutor(10) as pool:
        ids = list(pool.map(ask, people[:10]))
    assert len(set(ids)) == 10
    assert people[10].post(f"labeling-sessions/{session['id']}/next/") == {"item": None, "others_hold_items": True}
    Assignment.objects.filter(item=ids[0]).update(changed_at=F("changed_at") - queue.LEASE)
    assert people[10].next(session)["id"] == ids[0]
    people[0].label({"id": ids[0]}, True)


def test_opposite_labels_from_two_open_pages_are_stored_under_the_right_names(api, new_session, annotator):
    session, first, second = new_session(1, overlap=2), annotator("a"), annotator("b")
    items = first.next(session), second.next(session)
    for _ in range(2):
        first.label(items[0], True)
        second.label(items[1], False)
    first.label(items[0], "maybe", 422)
    history = api.all("judges/Right/labels/?dataset=d&history=true")
    assert [(each["annotator"], each["value"], each["blind"]) for each in history] == [
        ("a", True, True),
        ("b", False, True),
    ]


def test_an_invite_link_admits_a_new_annotator_until_the_session_closes(new_session, annotator, signed_in):
    stranger, lead = annotator("a"), signed_in("editor")
    session = new_session(1, people=["annotator"])
    stranger.post(f"labeling-sessions/{session['id']}/next/", status=404)
    link = lead.post(f"{session['url']}manage/", {"invite": ""}, follow=True).context["invite"].get_absolute_url()
    account = {"username": "new", "password1": "a-long-enough-one", "password2": "a-long-enough-one"}
    assert Client().post(link, account, follow=True).request["PATH_INFO"].endswith(f"{session['id']}/label/")
    lead.post(f"{session['url']}manage/", {"close": ""})
    assert Client().get(link).status_code == 404


def test_only_a_change_to_what_was_seen_makes_a_label_stale(api, new_session, annotator):
    annotator("a").label_all(new_session(3))
    base = {"verdict": "No", "verdict_reason": ""}
    edits = [{"_id": 0, "answer": "other"}, {"_id": 1, "answer": "answer 1", "new": 1, "_metadata": {"a": 1}}]
    api.post("datasets/d/examples/", {"examples": [base | each for each in edits]})
    assert {each["example_id"]: each["stale"] for each in api.all("judges/Right/labels/?dataset=d")} == {
        "0": True,
        "1": False,
        "2": False,
    }


def test_labels_from_a_file_are_all_or_nothing(api, new_session):
    new_session(2)
    options = {"dataset": "d", "column": "label"}
    assert (
        "Row 3"
        in api.upload("judges/Right/labels/import/", "ID;label\n0;yes\n1;perhaps\n", "a.csv", 422, **options)["detail"]
    )
    assert api.all("judges/Right/labels/?dataset=d") == []
    content = "id,annotator,label\n0,first,YES\n0,second,no\n1,first,\n"
    assert api.upload("judges/Right/labels/import/", content, "a.csv", **options) == {"imported": 2}


def test_approved_corrections_become_one_dataset_version(api, new_session, signed_in):
    session = new_session(2, kind="correct", judges=[], corrected_field="expected")
    expert, screen = signed_in("annotator"), f"{session['url']}label/"
    for text in ("first", "second"):
        item = expert.post(screen, {"lease": True}, "application/json").json()["item"]
        expert.post(screen, {"save": item["id"], "answer": {"correction": text}}, "application/json")
    signed_in("editor").post(
        f"{session['url']}manage/", {"approve": "", "answer": list(Assignment.objects.values_list("pk", flat=True))}
    )
    assert sorted(row["expected"] for row in api.rows("d")) == ["first", "second"]
    assert api.get("datasets/d/")["version"] == 2
