import pytest
from django.contrib import admin
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from judgeval_site.projects.admin_bases import ReadOnlyAdmin
from judgeval_site.projects.models import ApiKey
from runs.models import Score
from tests.support.samples import SAYS_YES, answers, span


def list_paths(kind=admin.ModelAdmin):
    admins = [each for each in admin.site._registry.values() if isinstance(each, kind)]
    return [reverse(f"admin:{each.opts.app_label}_{each.opts.model_name}_changelist") for each in admins]


def fill(door, number):
    door.send_spans(span(number, name=f"kept-{number}"))
    door.config(answers("yes"), SAYS_YES, name=f"kept-{number}")
    door.run(f"kept-{number}")


def test_lists_show_no_other_project_and_cost_no_query_per_row(api, outsider_api, signed_in):
    client = signed_in("admin")

    def query_counts():
        counts = {}
        for path in list_paths():
            with CaptureQueriesContext(connection) as queries:
                page = client.get(path, {"q": "e"})
            assert page.status_code in (200, 403) and "kept-9" not in page.text
            counts[path] = len(queries)
        return counts

    fill(outsider_api, 9)
    fill(api, 1)
    few = query_counts()
    for number in (2, 3, 4):
        fill(api, number)
    assert query_counts() == few


def test_history_cannot_be_added_changed_or_deleted(api, signed_in):
    fill(api, 1)
    client, score = signed_in("admin"), Score.objects.get()
    for path in list_paths(ReadOnlyAdmin):
        assert client.get(f"{path}add/").status_code == 403
        assert "delete_selected" not in client.get(path).text
    client.post("/admin/runs/score/", {"action": "delete_selected", "_selected_action": score.pk, "post": "yes"})
    assert client.post(f"/admin/runs/score/{score.pk}/change/", {"reason": "edited"}).status_code == 403
    assert Score.objects.get().reason == score.reason


def test_a_refusal_appears_on_the_form_and_nothing_is_stored(api, project, signed_in):
    schema = '{"type": "object", "properties": {"n": {"type": "integer"}}}'
    form = {"project": project.pk, "name": "d", "schema": schema, "examples": '[{"n": 1}, {"n": "two"}]'}
    assert "Example 2, field" in signed_in("editor").post("/admin/datasets/dataset/add/", form).text
    assert api.all("datasets/") == []


def test_a_key_is_shown_once_and_stored_as_a_hash(project, signed_in):
    client = signed_in("editor")
    secret = client.post("/admin/projects/apikey/add/", {"name": "CI", "project": project.pk}).context["key"].secret
    assert secret not in str(list(ApiKey.objects.values())) + client.get("/admin/projects/apikey/").text
    assert client.get("/api/projects/", headers={"Authorization": f"Bearer {secret}"}).status_code == 200


@pytest.mark.parametrize("role", ["viewer", "annotator"])
def test_the_admin_is_closed_to_those_who_edit_nothing(signed_in, role):
    assert signed_in(role).get("/admin/", follow=True).status_code == 403
