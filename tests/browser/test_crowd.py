"""A crowd rater on a phone. Every page that they see is checked with axe-core."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.browser.actions import keys
from tests.crowds import CODES, CROWD, PERSON, STEPS, known
from tests.factories import POST, corpus_rows, write_csv

WCAG = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"], "resultTypes": ["violations"]}
WCAG["rules"] = {"target-size": {"enabled": True}}


@pytest.fixture(scope="module", autouse=True)
def data(site):
    site.run("import_data", write_csv(site.folder / "data.csv", corpus_rows(4)), "--dataset", "data")


def accessible(page):
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        found = Axe().run(page, options=WCAG).response["violations"]
        assert [(one["id"], [node["html"][:150] for node in one["nodes"][:3]]) for one in found] == []
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def press(page, name, then):
    page.get_by_role("button", name=name).tap()
    expect(page.get_by_text(then).locator("visible=true").first).to_be_visible()


def answer(page):
    """As a careful person: the warm response, or whatever an instruction says."""
    texts = page.locator(".response .text").all_inner_texts()
    asked = re.search("choose “(.*)”", " ".join(texts))
    choice = asked[1] if asked else "First" if texts[0].startswith("warm") else "Second"
    for option in page.get_by_role("radio", name=choice).all():
        option.tap()


def test_from_the_link_to_the_completion_code(site, new_page):
    spec = {
        "steps": STEPS,
        "known": known("practice", "quiz"),
        "checks": {"attention": 0.5, "allowed_failures": 0},
    }
    design = {"dataset": "data", "protocol": "ab", "systems": ["sysA", "sysB"], "raters_per_item": 1}
    link = site.launch(name="phone", crowd=CROWD | CODES, **design, **spec)["crowd_link"]
    page = new_page(f"{link}?PROLIFIC_PID={PERSON}&STUDY_ID=1&SESSION_ID=2", phone=True)
    for other in (
        f"{link}?PROLIFIC_PID={{{{%PROLIFIC_PID%}}}}",
        f"{link}?PROLIFIC_PID=late",
        f"{page.url}withdraw/",
    ):
        accessible(new_page(other, phone=True))
    accessible(page)
    press(page, "I agree", "What you will judge")
    accessible(page)
    press(page, "I have read them", "My cat is ill")
    accessible(page)
    answer(page)
    press(page, "Check", "That is right")
    accessible(page)
    press(page, "Continue", "My cat is ill, day 1")
    answer(page)
    press(page, "Next", "1 of 6")
    press(page, "Next", "rows still need an answer")
    accessible(page)
    press(page, "Skip", "Skip this item")
    accessible(page)
    press(page, "It is broken", "2 of 6")
    answer(page)
    press(page, "Next", "3 of 6")
    expect(page.locator("#saved")).to_have_text("Saved")

    page = new_page(f"{link}?PROLIFIC_PID={PERSON}", phone=True)  # another device
    expect(page.locator("#count")).to_have_text("3 of 6")
    press(page, "Back", "2 of 6")
    press(page, "Back", "2 of 6")  # the skipped item is not shown again
    for number in range(3, 7):
        press(page, "Next", f"{number} of 6")
        answer(page)
    assert "C0DE" not in page.content()
    press(page, "Next", "Before you go")
    accessible(page)
    page.get_by_label("yes").tap()
    press(page, "Finish", "C0DE")
    accessible(page)
    back = page.get_by_role("link", name="Return to Prolific")
    expect(back).to_have_attribute("href", "https://app.prolific.com/submissions/complete?cc=C0DE")
    (row,) = site.export("phone", "--raters", "--platform-ids")
    assert [row[name] for name in ("platform_id", "outcome", "skipped", "survey: Was it clear?")] == [
        PERSON,
        "completed",
        1,
        "yes",
    ]


@pytest.mark.parametrize("phone", [True, False])
@pytest.mark.parametrize("protocol", ["rating", "cause"])
def test_the_other_tasks_are_accessible_too(site, new_page, protocol, phone):
    cause = {"use": "practice", "context": POST, "responses": ["Call me."], "causes": ["Nobody calls."]}
    own = (
        {"systems": ["sysA", "sysB"], "known": known("practice")}
        if protocol == "rating"
        else {"known": [cause]}
    )
    made = site.launch(
        name=f"{protocol} {phone}", dataset="data", protocol=protocol, crowd={"platform": "anonymous"}, **own
    )
    page = new_page(made["crowd_link"], phone)
    accessible(page)
    page.get_by_role("button", name="Begin").click()
    expect(page.get_by_role("button", name="Got it")).to_be_visible()
    accessible(page)
    page.get_by_role("button", name="Got it").click()
    for key in "2" if protocol == "cause" else "3333331":
        page.keyboard.press(key)
    page.keyboard.press("Enter")
    expect(page.locator("#feedback")).to_contain_text("That is right" if protocol == "cause" else "Not quite")
    accessible(page)
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#count")).to_have_text("1 of 4")
    page.keyboard.press("1")
    accessible(page)


def test_a_researcher_sets_up_a_crowd_on_the_pages(site, new_page):
    page = new_page(site.sign_in_link)
    page.goto(f"{site.url}/datasets/1/new-study/?protocol=ab")
    for system in ("sysA", "sysB"):
        page.get_by_role("checkbox", name=system).check()
    page.get_by_role("button", name="Go on to crowd").click()
    page.get_by_label("Recruit from").select_option("prolific")
    page.get_by_label("Consent form").fill("May we?")
    page.get_by_label("Attention checks").fill("0.25")
    page.get_by_label("Exit survey").fill("Was it clear? | yes | no")
    page.get_by_role("button", name="Add an item").click()
    page.get_by_label("Message or conversation").fill("My cat is ill.")
    page.get_by_label("Responses").fill("warm words\ncold words")
    page.get_by_role("button", name="Save the draft").click()
    expect(page.get_by_role("alert")).to_contain_text("Prolific needs a completion")
    page.get_by_label("Completed", exact=True).fill("C0DE")
    page.get_by_role("button", name="Save the draft").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("button", name="Save the draft").click()  # the other form keeps all of it
    expect(page.get_by_text("consent, practice, tasks, survey")).to_be_visible()
    expect(page.get_by_text("It needs 3 crowd raters")).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    link = page.get_by_label("Crowd link").input_value().replace("{{%PROLIFIC_PID%}}", "p1")
    expect(new_page(link).get_by_text("May we?")).to_be_visible()


@pytest.mark.parametrize("phone", [True, False])
def test_an_annotators_dialog_and_discussion_are_accessible(site, rater_page, phone):
    design = {
        "dataset": "data",
        "protocol": "cause",
        "raters": ["ann"],
        "rounds": [{"kind": "shared", "posts": 1}],
    }
    page = rater_page(site.launch(name=f"rounds {phone}", **design)["links"]["ann"], phone)
    keys(page, "1", "s")
    expect(page.get_by_role("heading", name="Fix this sentence")).to_be_visible()
    accessible(page)
    keys(page, "Escape", "Enter")
    expect(page.get_by_text("Thank you!")).to_be_visible()
    accessible(page)
    site.run("shell", "-c", "Round.objects.update(state='closed')")
    page.goto(f"{page.url}rounds/1/")
    expect(page.locator(".post")).to_be_visible()
    accessible(page)
