"""Judges and providers in the admin, and judges as files."""

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from judges.models import Judge, Provider
from judges.starters import STARTERS
from judgeval_site.projects.models import User
from tests.support.fake_model import Answer
from tests.support.samples import ASKS_A_MODEL, SAYS_YES, answers


def exported(door):
    return door.send("GET", "judge-file/").text


def test_judges_export_and_import_as_yaml_with_no_needless_version(api, outsider_api):
    for name, starter in STARTERS.items():
        api.post("judges/", {"name": name, **starter})
    for _ in range(2):
        assert {each["version"] for each in outsider_api.post("judge-file/", {"yaml": exported(api)})} == {"0.0"}
    assert exported(outsider_api) == exported(api)


@settings(suppress_health_check=list(HealthCheck), max_examples=40)
@given(
    st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), min_size=1).filter(str.strip)
    | st.sampled_from(["1e3", "no", "007", "null"])
)
def test_any_rubric_survives_yaml(api, prompt):
    Judge.objects.all().delete()
    api.post("judges/", {"name": "j", "prompt": prompt})
    assert [(each["prompt"], each["version"]) for each in api.post("judge-file/", {"yaml": exported(api)})] == [
        (prompt, "0.0")
    ]


def test_history_shows_who_changed_what_and_rolls_back_and_a_run_compares_two_versions(api, signed_in):
    api.config(answers("yes"), SAYS_YES | {"name": "j"})
    judge = api.patch("judges/j/", {"rule": SAYS_YES["rule"] | {"expected": "no"}})
    client, history = signed_in("admin"), f"/admin/judges/judge/{judge['id']}/history/"
    page = client.post(history, {"promote": "0.0"}, follow=True).text
    assert all(
        part in page
        for part in ["<del>yes</del><ins>no</ins>", "<b>editor</b> saved v0.1", "<b>admin</b> rolled back to v0.0"]
    )
    run = api.run(judges=[{"name": "j", "version": each} for each in ("0.0", "0.1")])
    assert [(each["version"], each["value"]) for each in api.scores(run)] == [("0.0", True), ("0.1", False)]
    assert signed_in("outsider").get(history).status_code == 404

    client.post("/admin/judges/judge/", {"action": "clone", "_selected_action": judge["id"]})
    client.post("/admin/judges/judge/", {"action": "archive", "_selected_action": api.get("judges/j (copy)/")["id"]})
    assert [each["name"] for each in api.all("judges/")] == ["j"] and Judge.objects.count() == 2


@pytest.fixture
def superuser(db):
    client = Client()
    client.force_login(User.objects.create_superuser("root"))
    return client


def test_a_provider_is_for_superusers_and_its_key_stays_in_the_environment(
    api, model, superuser, signed_in, monkeypatch
):
    monkeypatch.setenv("TEAM_KEY", "dummy-team-key")
    form = {
        "name": "team",
        "protocol": "openai",
        "url": f"{model.url}/v1",
        "key_name": "TEAM_KEY",
        "prices": '{"*": {"input": 1, "output": 5}}',
    }
    assert signed_in("admin").post("/admin/judges/provider/add/", form).status_code == 403
    assert "never the key" in superuser.post("/admin/judges/provider/add/", form | {"key_name": "sk-abc"}).text
    superuser.post("/admin/judges/provider/add/", form)
    change = f"/admin/judges/provider/{Provider.objects.get(name='team').pk}/change/"
    assert "The connection works" in superuser.post(change, form | {"_test": "1"}, follow=True).text

    api.config(answers("a"), ASKS_A_MODEL | {"model": "team/own"})
    assert api.run()["judging"]["cost"] == pytest.approx(200 / 1e6)
    assert {call.headers["Authorization"] for call in model.calls} == {"Bearer dummy-team-key"}
    model.script = lambda call: Answer("Wrong key dummy-team-key", 401)
    page = superuser.post(change, form | {"_test": "1"}, follow=True).text
    assert "HTTP 401" in page and "dummy-team-key" not in page


def test_a_route_that_is_not_served_names_the_alternative(sdk):
    assert "client.evaluation.run" in sdk.post("scorers/custom/bundle", {}, 404)["detail"]
    assert "/api/docs/" in sdk.post("sql", {}, 404)["detail"]
