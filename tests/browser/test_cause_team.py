import json

import pytest
from playwright.sync_api import expect

from tests.browser.actions import drag_over, keys, saved
from tests.factories import write_csv

TEAM = ["a1", "a2", "a3"]
AWKWARD = {
    "emoji": ("So tired 😞👩‍💻 my dog died. I miss her.", "my dog died"),
    "combining": ("Cafe\u0301 de\u0301ja\u0300 vu, so ro\u0302le lost. Then more.", "ro\u0302le lost"),
    "rtl": ("אני עצוב מאוד היום 😞 הכלב שלי מת אתמול. قلبي حزين جدا.", "הכלב שלי"),
    "crlf": ("Bad week.\r\nNo sleep.\r\nI lost my job.", "lost my job"),
}


@pytest.fixture
def lead(site, new_page):
    page = new_page(site.run("sign_in_link").stdout.strip())
    page.get_by_role("link", name="My project").click()
    return page


def load(site, name, rows):
    path = write_csv(site.folder / f"{name}.csv", [["id", "post", "reference"], *rows])
    site.run("import_data", path, "--dataset", name)


def work(page, answer):
    """Answers until the page says that nothing is left for now. Returns how many tasks that took."""
    expect(page.locator(".post")).to_be_visible()
    for done in range(100):
        expect(page.locator(".post").or_(page.get_by_text("Thank you"))).to_be_visible()
        if not page.locator(".post").count():
            return done
        keys(page, *answer(done), "Enter")


def test_three_annotators_go_through_all_rounds_to_an_exported_gold_set(site, lead, rater_page):
    text = "I moved in May. Nobody calls, week {}. The flat is cold."
    rows = [[f"p{n}", text.format(n), f"reply {r}"] for n in range(20) for r in range(1 + (n % 10 == 0))]
    load(site, "forum", [*rows, ["silent", "Anyone there?", ""], ["smiley", "😞", "hugs"]])
    lead.reload()
    lead.get_by_role("link", name="New study").first.click()
    lead.get_by_role("link", name="Causes in rounds").click()
    lead.get_by_label("Annotators").fill(", ".join(TEAM))
    lead.get_by_label("Quotas").fill("2:2:1")
    lead.get_by_label("Posts").nth(0).fill("2")
    lead.get_by_label("Posts").nth(1).fill("10")
    lead.get_by_label("Required α").nth(1).fill("0.7")
    lead.get_by_label("% annotated twice").nth(2).fill("25")
    lead.get_by_role("button", name="Save the draft").click()
    expect(lead.get_by_text("2 shared, then 10 shared, then 8 split")).to_be_visible()
    expect(lead.locator("#rule-no_reply")).to_contain_text("caught 1")
    lead.get_by_role("button", name="Launch").click()
    pages = [rater_page(lead.get_by_label(f"Link of {name}").input_value()) for name in TEAM]

    # Round 1: a3 reads it differently, and the team talks.
    pairs = [work(page, lambda _, key=key: key) for page, key in zip(pages, "223", strict=True)]
    lead.reload()
    lead.get_by_role("button", name="Close round 1").click()
    pages[2].get_by_role("link", name="Discuss round 1").click()
    pages[2].get_by_label("Add a comment").fill("The cold seemed worse to me.")
    pages[2].keyboard.press("Enter")
    pages[2].get_by_role("link", name="Your tasks").click()
    lead.get_by_role("link", name="Settle round 1").click()
    expect(lead.locator(".comment")).to_contain_text("The cold seemed worse")
    for left in range(pairs[0], 0, -1):
        expect(lead.locator("#undecided")).to_contain_text(f"{left} of")
        expect(lead.locator("mark")).to_contain_text("Nobody calls")
        lead.keyboard.press("Enter")
    lead.get_by_role("link", name="Back to the study").click()
    lead.get_by_text("Version 1").click()
    lead.get_by_label("Guidelines").fill("Mark loneliness, not the weather.")
    lead.get_by_role("button", name="Publish as a new version").click()

    # Round 2 reaches its alpha. One pair is flagged, and the lead leaves it out.
    lead.get_by_role("button", name="Open round 2").click()
    for page in pages:
        expect(page.locator("#guidelines")).to_contain_text("Mark loneliness")
        page.get_by_role("button", name="Got it").click()
        flags = page is pages[0]
        second = work(page, lambda done, flags=flags: "2fodd" if flags and not done else "2")
    lead.reload()
    lead.get_by_role("button", name="Close round 2").click()
    expect(lead.locator("#round-2 .alpha")).to_have_text("1.000")
    lead.get_by_role("link", name="Settle round 2").click()
    lead.get_by_role("button", name=f"Accept {second - 1} unanimous").click()
    expect(lead.locator("#answers")).to_contain_text("odd")
    expect(lead.locator("mark")).to_be_visible()
    lead.keyboard.press("x")
    lead.get_by_role("link", name="Back to the study").click()

    # The detector learns from both, and helps in round 3, which a3 leaves.
    lead.get_by_role("button", name="Train on the gold set").click()
    lead.get_by_role("button", name="Tag the posts without gold").click(timeout=90_000)
    lead.get_by_role("button", name="Show the detector's suggestions").click(timeout=90_000)
    lead.get_by_role("button", name="Open round 3").click()
    lead.get_by_role("button", name="Take a3 off the team").click()
    for page in pages[:2]:
        page.reload()
        work(page, lambda _, page=page: "a" if page.get_by_text("A detector suggests").count() else "2")
    lead.reload()
    lead.get_by_role("button", name="Close round 3").click()
    expect(lead.locator("#round-3")).to_contain_text("kept out of agreement")
    expect(lead.locator("#trend svg")).to_be_visible()
    lead.get_by_role("link", name="Settle round 3").click()
    lead.get_by_role("button", name="unanimous").click()
    lead.get_by_role("button", name="with one annotator").click()
    lead.get_by_role("link", name="Back to the study").click()

    with lead.expect_download() as download:
        lead.get_by_role("link", name="JSONL with offsets").click()
    gold = [json.loads(line) for line in download.value.path().read_text().splitlines()]
    assert len(gold) == len(rows) - 1
    assert all(
        row["quotes"] == [row["text"][a:b] for a, b in row["spans"]] and row["causes"] == [0, 1, 0]
        for row in gold
    )
    assert {(row["round"], row["method"], row["assisted"]) for row in gold} == {
        (1, "majority", 0),
        (2, "unanimous", 0),
        (3, "unanimous", 0),
        (3, "single", 1),
    }
    assert {(row["round"], row["guidelines"]) for row in site.export("forum Cause annotation")} == {
        (1, 1),
        (2, 2),
        (3, 2),
    }


def start(site, name, post, **spec):
    load(site, name, [["p", post, "hugs"], ["p", post, "more hugs"]])
    return site.launch(
        name=name, dataset=name, protocol="cause", raters=["r"], rounds=[{"kind": "shared"}], **spec
    )["links"]["r"]


def open_consensus(lead, name):
    lead.reload()
    lead.get_by_role("link", name=name, exact=True).first.click()
    lead.get_by_role("button", name="Close round 1").click()
    lead.get_by_role("link", name="Settle round 1").click()
    expect(lead.locator(".post")).to_be_visible()  # its keys work from here on


@pytest.mark.parametrize("name", AWKWARD)
def test_highlights_stay_on_their_words_after_a_reload_and_in_consensus(site, lead, rater_page, name):
    post, words = AWKWARD[name]
    page = rater_page(start(site, name, post))
    drag_over(page, words)
    keys(page, "Enter")
    saved(page)
    keys(page, "1", "Enter")
    expect(page.get_by_text("Thank you")).to_be_visible()
    page.goto(page.url + "#1")
    page.reload()
    expect(page.locator("mark")).to_have_text(words)
    open_consensus(lead, name)
    expect(lead.locator('[data-layers="0"]')).to_have_text(words)
    expect(lead.locator("mark")).to_have_text(words)
    lead.keyboard.press("Enter")
    expect(lead.locator("#undecided")).to_contain_text("1 of 2")
    (row,) = site.export(name, "--gold")
    assert [row["text"][a:b] for a, b in row["spans"]] == [words]


def test_an_annotator_splits_and_joins_sentences_and_says_no_cause(site, rater_page):
    page = rater_page(start(site, "fixing", "so tired 😞 my dog died. She was. Old."))
    keys(page, "2", "ArrowUp", "s")
    page.locator(".words").get_by_role("button", name="my").click()
    expect(page.locator(".sentence")).to_have_count(4)
    page.get_by_role("button", name="Fix sentences").click()
    page.get_by_role("checkbox", name="Old.").click()
    page.get_by_role("button", name="Join to the previous").click()
    sentences = ["so tired 😞", "my dog died.", "She was. Old."]
    expect(page.locator(".sentence")).to_have_text(sentences)
    expect(page.locator("mark")).to_have_text("She was.")
    keys(page, "Enter")
    expect(page.get_by_text("Another reply to the same post")).to_be_visible()
    expect(page.locator(".sentence")).to_have_text(sentences)
    keys(page, "1", "n", "c", *"be glad", "Enter")
    expect(page.get_by_text("Thank you")).to_be_visible()
    found = [(row["cause"], row["no_cause"], row["comment"]) for row in site.export("fixing")]
    assert found == [(0, 0, ""), (0, 0, ""), (1, 0, ""), *[(0, 1, "be glad")] * 3]


def test_corrections_reach_an_open_page_and_a_stale_one_is_refused(site, rater_page):
    load(site, "two", [["p", "One here. Two here. Three here.", reply] for reply in ("hugs", "more hugs")])
    links = site.launch(name="two", dataset="two", protocol="cause", raters=["x", "y", "z"])["links"]
    first, second, third = (rater_page(link) for link in links.values())
    for page in (first, second):
        keys(page, "ArrowDown", "s")
    first.get_by_role("button", name="Join to the previous").click()
    expect(first.locator(".sentence")).to_have_count(2)
    second.get_by_role("button", name="Join to the next").click()
    expect(second.locator("#sentences")).to_contain_text("Someone else has just corrected")
    keys(third, "1", "Enter")
    for page in (second, third):
        expect(page.locator(".sentence")).to_have_text(["One here. Two here.", "Three here."])


def test_a_comment_keeps_the_highlight_and_a_late_answer_is_explained(site, lead, rater_page):
    page = rater_page(start(site, "late", "One here. Two here."))
    keys(page, "1", "Enter")
    saved(page)
    open_consensus(lead, "late")
    keys(page, "1", "Enter")
    expect(page.locator("#hint")).to_contain_text("task 2 was not saved")
    expect(page.get_by_text("Your other answers are saved")).to_be_visible()
    expect(lead.locator("#standing")).to_have_text("unanswered")
    for key in ["2", "c", *"hm", "Enter"]:
        lead.keyboard.press(key)
    expect(lead.locator(".comment")).to_contain_text("hm")
    expect(lead.locator("mark")).to_have_text("Two here.")


def test_a_post_of_35000_words_can_be_marked_at_its_end(site, rater_page):
    post = "".join(
        f"Day {n} went by and I still did not sleep.{' ' if n % 6 else chr(10)}" for n in range(3500)
    )
    page = rater_page(start(site, "long", post, keep=[{"rule": "too_long"}]))
    page.locator(".sentence").last.click()
    expect(page.get_by_text("hugs")).to_be_in_viewport()
    keys(page, "Enter")
    saved(page)
    assert [row["text"] for row in site.export("long") if row["cause"]] == [
        "Day 3499 went by and I still did not sleep."
    ]
