from tests.support.samples import SAYS_YES


def files(*answers, expected="yes", rate=1, **options):
    return {
        "datasets": [{"name": "d", "examples": [{"answer": each} for each in answers]}],
        "judges": [{"name": "j", "rule": SAYS_YES["rule"] | {"expected": expected}}],
        "configs": [{"name": "config", "dataset": "d", "judges": ["j"], "gate": {"min_pass_rate": rate}}],
        **options,
    }


def on_the_server(api):
    return api.rows("d"), api.get("judges/j/")["rule"]["expected"], api.get("test-configs/config/")["gate"]


def test_pushing_the_same_files_again_makes_no_version(api):
    assert [len(api.post("pushes/", files(*each))["changes"]) for each in (["yes"], ["yes"], ["yes", "no"])] == [
        3,
        0,
        1,
    ]
    assert (api.all("datasets/d/versions/")[0]["note"], len(api.all("judges/j/versions/"))) == ("1 added", 1)


def test_a_push_from_a_branch_affects_only_its_own_run(api):
    api.post("pushes/", files("yes"))
    before, main = on_the_server(api), api.run()
    for _ in range(2):
        run = api.run(push=api.post("pushes/", files("yes", "si", expected="si", rate=0.5, from_branch=True))["id"])
    assert [each["outcome"] for each in api.attempts(run)] == ["failed", "passed"]
    assert api.get(f"runs/{run['id']}/gate/")["outcome"] == "pass"
    assert on_the_server(api) == before and len(api.all("judges/j/versions/")) == 2 and len(api.all("datasets/")) == 1
    assert api.run()["attempts"] == main["attempts"]


def test_a_push_never_overwrites_an_edit_made_in_the_pages(api):
    api.post("pushes/", files("yes"))
    api.patch("judges/j/", {"rule": SAYS_YES["rule"] | {"expected": "edited"}})
    assert api.post("pushes/", files("yes"))["changes"] == []
    assert "edited on the server" in api.post("pushes/", files("yes", expected="si"), 409)["detail"]
    assert on_the_server(api)[1] == "edited"
    api.post("pushes/", files("yes", expected="si", force=True))
    assert on_the_server(api)[1] == "si"
