"""Labeling in a browser, by keyboard."""

import re

from playwright.sync_api import expect

from judges.labeling.models import Label
from tests.support.fake_model import verdict
from tests.support.samples import ASKS_A_MODEL, numbered_answers, span
from tests.support.server import wait_until


def shown_number(page):
    """Waits until an item has been in sight long enough to be answered."""
    page.wait_for_timeout(300)
    expect(page.locator("[data-item], .empty")).to_be_visible()
    page.wait_for_timeout(300)
    return (
        int(re.search(r"answer (\d+)", page.locator("[data-item]").inner_text())[1])
        if page.locator("[data-item]").count()
        else None
    )


def start_session(api, count, **options):
    api.config(numbered_answers(count), ASKS_A_MODEL | {"name": "Right"}, name="d")
    return api.post("labeling-sessions/", {"dataset": "d", "judges": ["Right"], **options})["id"]


def test_three_people_label_by_keyboard_and_the_lead_adjudicates_and_reads_the_card(open_page, api, model):
    model.script = lambda call: verdict(int(call.prompt[-1]) % 2 == 0)
    session = f"/p/support/labeling/{start_session(api, 6, overlap=2)}/"
    pages = [open_page(role) for role in ("annotator", "editor", "admin")]
    for page in pages:
        page.goto(f"{session}label/")
    answered, working = [], list(pages)
    while working:
        for page in list(working):
            if (number := shown_number(page)) is None:
                working.remove(page)
            else:
                is_contrary = number == 1 and 1 in answered
                page.keyboard.press("y" if number % 2 == 0 or is_contrary else "n")
                answered.append(number)
    assert sorted(answered) == sorted([*range(1, 7)] * 2) and Label.objects.values("rater").distinct().count() == 3

    lead = pages[2]
    lead.goto(session)
    expect(lead.locator("#standing")).to_contain_text("Krippendorff")
    lead.get_by_role("link", name="Adjudicate 1 disagreement").press("Enter")
    expect(lead.locator("main")).to_contain_text("answer 1")
    lead.wait_for_timeout(500)
    lead.keyboard.press("n")
    lead.get_by_role("link", name="Alignment of Right").press("Enter")
    lead.get_by_role("button", name="Run on 6 labelled").press("Enter")
    expect(lead.locator("#figures")).to_contain_text("100%", timeout=20_000)


def test_a_note_survives_fast_keys_label_nothing_unseen_and_a_failure_can_be_retried(open_page, api):
    page = open_page("annotator")
    page.goto(f"/p/support/labeling/{start_session(api, 40)}/label/")
    first = shown_number(page)
    page.keyboard.press("c")
    page.keyboard.type("1 is wrong\nand 2, y or n")
    page.keyboard.press("Escape")
    page.evaluate(
        "for (const key of 'nyy') document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true}))"
    )
    second = shown_number(page)
    assert wait_until(lambda: list(Label.objects.values_list("example_id", "value"))) == [(str(first), False)]

    page.keyboard.press("b")
    page.wait_for_url(re.compile("item="))
    page.reload()
    expect(page.locator("#note")).to_have_value("1 is wrong\nand 2, y or n")
    expect(page.locator("[value=false]")).to_be_checked()
    assert shown_number(page) == first
    page.keyboard.press("ArrowRight")
    assert shown_number(page) == second

    page.context.set_offline(True)
    page.keyboard.press("y")
    expect(page.locator("#failure")).to_contain_text("not saved")
    expect(page.locator("#stage")).not_to_contain_text("All done")
    page.context.set_offline(False)
    page.keyboard.press("Enter")
    expect(page.locator("#count")).to_have_text("2 of 40")
    shown_number(page)
    page.keyboard.press("u")
    expect(page.locator("#count")).to_have_text("1 of 40")
    assert shown_number(page) == second and Label.objects.filter(replaced_at=None).count() == 1


def test_from_raw_traces_through_tags_to_a_judge_with_a_report_card(open_page, api, model):
    model.script = lambda call: verdict("answer 1" not in call.prompt)
    api.send_spans(*(span(n, input="Question", output=f"answer {n}") for n in (1, 2, 3)))
    page = open_page("editor")
    page.goto("/p/support/traces/")
    page.get_by_label("Select all on this page").check()
    page.get_by_role("button", name="Add the selection").click()
    page.get_by_label("Name of the new dataset").fill("seen")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Label or review").click(timeout=20_000)
    page.get_by_label("Mark good or bad").check()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Start the session").click()
    page.get_by_role("link", name="Label", exact=True).click()
    while number := shown_number(page):
        if number < 3:
            page.keyboard.press("t")
            page.keyboard.type(f"{['', 'Made up', 'invented'][number]}\n")
        page.keyboard.press("n" if number < 3 else "y")
    page.get_by_role("link", name="See the session").click()
    for tag in ("made up", "invented"):
        page.get_by_role("checkbox", name=tag).check()
    page.get_by_label("Name for the merged tags").fill("made-up facts")
    page.get_by_role("button", name="Merge").click()
    page.get_by_role("button", name="Make a judge for made-up facts").click()
    page.get_by_role("button", name="Run on 3 labelled").click()
    expect(page.locator("#figures")).to_contain_text("66.7%", timeout=20_000)
