import re
import subprocess

from django.test import Client

from judgeval_site import limits
from judgeval_site.projects.models import Member
from tests.support.samples import SAYS_YES, answers
from tests.support.server import MANAGE

MEMBERS = "/p/support/settings/members/"
PASSWORD = "a-long-enough-one"


def member_id(name):
    return Member.objects.get(user__username=name, project__name="support").pk


def test_an_invite_works_once_and_changes_are_audited(api, signed_in):
    admin = signed_in("admin")
    link = admin.post(MEMBERS, {"invite": "viewer"}, follow=True).context["invites"][0].get_absolute_url()
    assert [
        Client().post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD}).status_code
        for name in "ab"
    ] == [302, 404]
    admin.post(MEMBERS, {"member": member_id("a"), "role": "editor"})
    api.config(answers("a"), SAYS_YES)
    trail = admin.get("/p/support/settings/audit/").text
    assert all(
        each in trail for each in ["joined as viewer", "made editor", "saved v0.0", "saved version 1", "API key"]
    )
    assert "last admin" in admin.post(MEMBERS, {"member": member_id("admin"), "role": "viewer"}, follow=True).text


def test_deactivating_or_revoking_ends_access_at_once(api, signed_in):
    admin, editor = signed_in("admin"), signed_in("editor")
    made = admin.post("/p/support/settings/", {"name": "CI"})
    headers = {"Authorization": f"Bearer {made.context['secret']}"}
    assert Client().get("/metrics", headers=headers).text.count("judgeval_pending_scores 0") == 1
    admin.post("/p/support/settings/", {"revoke": made.context["keys"][0].pk})
    admin.post(MEMBERS, {"member": member_id("editor"), "active": "false"})
    assert [Client().get("/metrics", headers=headers).status_code, editor.get("/p/support/runs/").status_code] == [
        401,
        302,
    ]
    api.get("runs/", 401)


def test_a_reset_link_works_once_and_never_for_someone_with_access_elsewhere(project, people, signed_in):
    admin, person = signed_in("admin"), Client()
    link = admin.post(MEMBERS, {"member": member_id("viewer"), "reset": ""}).context["reset_link"]
    person.post(person.get(link).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert person.get("/p/support/runs/").status_code == 200 and "used or has expired" in Client().get(link).text
    Member.objects.create(project=project, user=people["outsider"], role="viewer")
    assert "Ask a superuser" in admin.post(MEMBERS, {"member": member_id("outsider"), "reset": ""}, follow=True).text


def test_guessing_a_password_is_throttled(people):
    people["admin"].set_password(PASSWORD)
    people["admin"].save()
    tries = [
        Client().post("/sign-in/", {"username": "admin", "password": each}) for each in ["wrong"] * 10 + [PASSWORD]
    ]
    assert [each.status_code for each in tries] == [200] * 10 + [429] and tries[-1]["Retry-After"]


def test_a_key_past_its_rate_is_told_when_to_try_again(api, monkeypatch):
    monkeypatch.setattr(limits, "REQUESTS_A_MINUTE", 0)
    response = api.send("GET", "runs/")
    assert response.status_code == 429 and int(response["Retry-After"]) <= 60


def test_pages_run_no_inline_script_and_load_nothing_from_elsewhere(api, signed_in):
    api.post("judges/", {"name": "j", **SAYS_YES})
    api.post(
        "datasets/",
        {"name": "d", "examples": answers("![x](http://127.0.0.1:9/a.png) <script>1</script> [y](javascript:1)")},
    )
    session, client = api.post("labeling-sessions/", {"dataset": "d", "judges": ["j"]}), signed_in("annotator")
    response = client.post(f"{session['url']}label/", {"lease": True}, "application/json")
    assert not re.search('<img|<script|href="javascript', response.json()["item"]["html"])
    assert response["Content-Security-Policy"].startswith("default-src 'self';")


def test_behind_tls_the_deployment_checks_are_clean(tmp_path):
    environment = {"JUDGEVAL_PUBLIC_URL": "https://evals.example", "JUDGEVAL_DATA_DIR": str(tmp_path)}
    done = subprocess.run(
        [*MANAGE, "check", "--deploy", "--fail-level", "WARNING"], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
