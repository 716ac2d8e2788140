from playwright.sync_api import expect

from tests.support.samples import answers

# For each kind: what to fill in, what trying it shows, and a change to make.
KINDS = {
    "prompt": ({"prompt": "Is {{answer}} right?"}, "100 tokens in", {"prompt": "Is {{answer}} true?"}),
    "rule": ({"rule_text": "{{answer}}", "rule_expected": "Paris"}, "equals “Paris”", {"rule_expected": "Lyon"}),
    "code": (
        {"code": "def judge(example, trace):\n    return {'value': True, 'reason': example['answer'] * 2}"},
        "ParisParis",
        {"focus": "step"},
    ),
    "external": ({}, "nothing to try", {"note": "Now counts words."}),
}


def test_a_judge_of_each_kind_is_made_tried_changed_and_promoted_in_the_admin(open_page, api):
    api.post("datasets/", {"name": "capitals", "examples": answers("Paris")})
    page = open_page("admin")
    for kind, (values, tried, change) in KINDS.items():
        page.goto("/admin/judges/judge/add/")
        page.fill("#id_name", kind)
        page.select_option("#id_kind", kind)
        for name, value in values.items():
            page.fill(f"#id_{name}", value)
        expect(page.locator("#fit")).to_contain_text("Fits: capitals")
        page.wait_for_timeout(700)
        page.click("#try")
        expect(page.locator("#trial")).to_contain_text(tried, timeout=20_000)
        assert kind not in [each["name"] for each in api.all("judges/")]

        page.click("[name=_continue]")
        for name, value in change.items():
            page.fill(f"#id_{name}", value)
        page.uncheck("#id_promote")
        page.click("[name=_continue]")
        page.get_by_role("link", name="All versions").click()
        assert api.get(f"judges/{kind}/")["version"] == "0.0"
        page.get_by_role("button", name="Promote v0.1").click()
        expect(page.locator(".messagelist")).to_contain_text("v0.1 is now prod")


def test_saving_a_judge_that_was_opened_from_the_site_leads_back_to_it(open_page):
    page = open_page("editor")
    page.goto("/p/support/judges/")
    page.get_by_role("link", name="New judge").first.click()
    page.get_by_role("link", name="Helpfulness").click()
    page.click("[name=_save]")
    expect(page.locator("h1")).to_contain_text("Helpfulness v0.0")
    page.get_by_role("link", name="Edit in admin").click()
    page.fill("#id_prompt", "Is it of any help?")
    page.click("[name=_save]")
    expect(page.locator("h1")).to_contain_text("Helpfulness v0.1")
