from playwright.sync_api import expect

from tests.support.fake_model import verdict
from tests.support.samples import ASKS_A_MODEL, numbered_answers


def test_rows_arrive_with_no_reload_and_a_score_opens_by_keyboard(open_page, api, model):
    model.script = lambda call: verdict(True, "<b>Right</b>.", delay=float(call.prompt.split()[-1]) * 1.5)
    api.config(numbered_answers(3), ASKS_A_MODEL)
    page = open_page("editor")
    page.goto("/p/support/configs/")
    page.get_by_role("link", name="Run config").click()
    page.get_by_role("button", name="Start run").click()
    expect(page.locator("#attempts")).to_be_visible()
    page.evaluate("window.notReloaded = true")

    passed = page.locator("#attempts .badge.passed")
    expect(passed).to_have_count(1, timeout=20_000)
    expect(page.locator("#status")).to_have_text("Running")
    expect(passed).to_have_count(3, timeout=20_000)
    expect(page.locator("#status")).to_have_text("Completed")
    expect(page.locator("#pass-rate")).to_contain_text("3 of 3 passed")
    assert page.evaluate("window.notReloaded")
    assert page.locator("#live").get_attribute("hx-trigger") is None

    score = page.locator("#attempts a").first
    score.press("Enter")
    drawer = page.get_by_role("dialog")
    expect(drawer).to_contain_text("<b>Right</b>.")
    drawer.get_by_text("Rendered prompt").press("Enter")
    expect(drawer.locator("#prompt")).to_have_text("Is this right? answer 1")
    page.keyboard.press("Escape")
    expect(score).to_be_focused()


def test_a_page_that_loses_the_server_says_so(open_page, api, model):
    model.script = lambda call: verdict(True, delay=3)
    api.config(numbered_answers(1), ASKS_A_MODEL)
    page = open_page("viewer")
    page.goto(f"/p/support/runs/{api.start()['id']}/")

    page.context.set_offline(True)
    expect(page.locator("#trouble")).to_be_visible()
    page.context.set_offline(False)
    expect(page.locator("#trouble")).to_be_hidden()
