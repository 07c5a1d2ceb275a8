import itertools
import json
import sys

import pytest
from playwright.sync_api import expect

from benchmarks.harm import no_room
from tests.browser.actions import SELECT, drag_over, keys, saved
from tests.factories import corpus_rows, write_csv
from tests.programs import need

REPLY = "ok</form></script><!--"
POSTS = {
    "emoji": "So tired 😞😞 my dog died.",
    "html": "Tom &amp; I split <b>today</b> <3",
    "crlf": "Bad week.\r\nNo sleep.\r\nI lost my job.",
}


@pytest.fixture(scope="module")
def launch(site):
    """Launches a study for one rater. Returns the link, and a function that exports the answers."""
    header, *rows = corpus_rows(5, 6)
    rows += [[key, text, *[REPLY] * 7] for key, text in POSTS.items()]
    rows += [["long", "\n".join(["A long turn of the conversation. " * 6] * 9), *["warm " + "x" * 80] * 7]]
    site.run("import_data", write_csv(site.folder / "data.csv", [header, *rows]), "--dataset", "data")
    numbers = itertools.count()

    def launch(protocol, item="", **spec):
        name = f"study{next(numbers)}"
        spec = {
            "raters": ["r"],
            "filter": {"where": {"item_id": item}} if item else {"search": "Bad week "},
        } | spec
        spec = spec if protocol == "cause" else {"systems": ["sysA", "sysB"]} | spec
        made = site.launch(name=name, dataset="data", protocol=protocol, **spec)
        return made.get("crowd_link") or made["links"]["r"], lambda: site.export(name)

    return launch


def checked(page):
    return page.locator("input:checked").evaluate_all("inputs => inputs.map(input => input.ariaLabel)")


@pytest.mark.parametrize(
    ("item", "words", "span"),
    [("emoji", "my dog died", [12, 23]), ("html", "split", [12, 17]), ("crlf", "I lost my job", [20, 33])],
)
def test_a_dragged_span_has_code_point_offsets_and_survives_a_reload(launch, rater_page, item, words, span):
    link, export = launch("cause", item)
    page = rater_page(link)
    assert page.locator(".post").text_content() == POSTS[item].replace("\r", "")
    drag_over(page, words)
    page.reload()
    expect(page.locator("mark")).to_have_text(words)
    keys(page, "Enter")
    saved(page)
    assert [json.loads(row["spans"]) for row in export() if row["cause"]] == [[span]]


def test_sentences_are_marked_by_click_or_key_and_one_is_needed(launch, rater_page):
    page = rater_page(launch("cause", "crlf")[0])
    keys(page, "Enter")
    expect(page.locator("#hint")).to_have_text("Mark at least one sentence.")
    page.get_by_role("checkbox", name="No sleep.").click()
    keys(page, "1", "2", "ArrowDown", " ")
    expect(page.locator("mark")).to_have_text(["Bad week.", "I lost my job."])


@pytest.mark.parametrize(("protocol", "answer"), [("ab", "12t"), ("rating", "1234552"), ("cause", "1")])
def test_markup_is_shown_literally_and_the_page_still_submits(launch, rater_page, protocol, answer):
    page = rater_page(launch(protocol, "html", guidelines=REPLY)[0])
    assert POSTS["html"] in page.locator("#stage").text_content()
    expect(page.locator(".response > .text").first).to_have_text(REPLY)
    expect(page.locator("b")).to_have_count(0)
    keys(page, *answer, "Enter")
    expect(page.get_by_text("All done")).to_be_visible()


def test_reloads_keep_answers_the_order_and_a_half_filled_task(launch, rater_page, new_page):
    link, export = launch("rating")
    page = rater_page(link)
    for _ in range(2):
        keys(page, *"4444441", "Enter")
    saved(page)
    with page.expect_response("**/draft/"):
        keys(page, "2", "4")
    order = page.locator(".response > .text").all_text_contents()
    for _ in range(3):
        page.reload()
        expect(page.locator(".response > .text")).to_have_text(order)
        assert (page.locator("#count").text_content(), checked(page)) == ("3 of 5", ["2", "4"])
    keys(other_device := new_page(link))
    assert checked(other_device) == ["2", "4"]
    assert len({row["item_id"] for row in export()}) == 2


def test_an_incomplete_answer_is_pointed_out_and_guidelines_are_one_key_away(launch, rater_page):
    page = rater_page(launch("rating")[0])
    keys(page, "5", "Enter")
    expect(page.locator("#hint")).to_have_text("6 rows still need an answer.")
    expect(page.locator(".aside .help h3")).to_have_text("Relevance")
    keys(page, "g", "3")
    expect(page.locator("#guidelines")).to_be_visible()
    keys(page, "g")
    expect(page.locator("#guidelines")).to_be_hidden()
    assert len(checked(page)) == 1


def test_a_score_of_two_digits_is_typed_in_full(launch, rater_page):
    criteria = [{"key": "safety", "low": 0, "high": 10}, {"key": "tone", "low": -2, "high": 2}]
    page = rater_page(launch("rating", criteria=criteria)[0])
    keys(page, *"10-211")
    assert checked(page) == ["10", "-2", "1", "1"]
    keys(page, "ArrowUp", "ArrowUp", "1")
    expect(page.locator(".choice.active")).to_contain_text("Tone")  # after a moment, a lone 1 is a 1
    keys(page, "0")
    assert checked(page) == ["10", "-2", "1", "0"]


def test_going_back_revises_an_answer_even_from_the_end(launch, rater_page):
    link, export = launch("ab", items=2)
    page = rater_page(link)
    keys(page, *"111", "Enter")
    keys(page, *"111", "Enter")
    expect(page.get_by_text("All done")).to_be_visible()
    page.reload()
    expect(page.get_by_text("All done")).to_be_visible()
    page.keyboard.press("b")
    keys(page, "b")
    keys(page, "t")
    page.reload()
    keys(page)
    assert (page.locator("#count").text_content(), checked(page)) == ("1 of 2", ["Tie", "First", "First"])
    keys(page, "Enter")
    keys(page, "Enter")
    expect(page.get_by_text("All done")).to_be_visible()
    assert sorted(
        (row["revision"], row["winner"] == "tie") for row in export() if row["criterion"] == "empathy"
    ) == [(1, False), (2, True)]


def test_a_dropped_connection_says_so_retries_and_loses_nothing(launch, rater_page):
    link, export = launch("ab", items=2)
    page = rater_page(link)
    page.route("**/task/*/", lambda route: route.abort())
    keys(page, *"111", "Enter")
    expect(page.locator("#connection")).to_contain_text("No connection")
    page.reload()
    expect(page.locator("#count")).to_have_text("2 of 2")
    keys(page, *"222", "Enter")
    expect(page.locator("#saved")).to_have_text("2 not saved yet")
    assert (export(), page.get_by_text("All done").count()) == ([], 0)
    page.unroute("**/task/*/")
    expect(page.get_by_text("All done")).to_be_visible()
    expect(page.locator("#connection")).to_be_hidden()
    assert len(export()) == 6


def test_an_answer_whose_reply_was_lost_is_stored_once(launch, rater_page):
    link, export = launch("ab", items=1)
    page = rater_page(link)
    page.route("**/task/*/", lambda route: (route.fetch(), route.abort()), times=1)
    keys(page, *"111", "Enter")
    expect(page.get_by_text("All done")).to_be_visible()
    assert [row["revision"] for row in export()] == [1] * 3


@pytest.mark.parametrize(("choice", "causes"), [("Keep that answer", [1, 0, 0]), ("Replace it", [0, 1, 0])])
def test_a_stale_tab_is_asked_before_anything_is_overwritten(launch, rater_page, choice, causes):
    link, export = launch("cause", "crlf")
    first = rater_page(link)
    (second := first.context.new_page()).goto(link)
    keys(second)
    keys(first, "1", "Enter")
    saved(first)
    keys(second, "2", "Enter")
    second.get_by_role("button", name=choice).click()
    expect(second.get_by_text("All done")).to_be_visible()
    assert [row["cause"] for row in export()] == causes


def test_a_pause_saves_the_tasks_in_hand_so_that_closing_loses_nothing(site, launch, rater_page, new_page):
    link, export = launch("ab", items=5)
    page, researcher = rater_page(link), new_page(site.run("sign_in_link").stdout.strip())
    researcher.get_by_role("link", name="My project").click()
    researcher.locator(".list a").first.click()
    researcher.get_by_role("button", name="Pause").click()
    expect(researcher.get_by_role("button", name="Resume")).to_be_visible()
    for _ in range(2):
        keys(page, *"111", "Enter")
        saved(page)
    expect(page.locator("#connection")).to_contain_text("paused")
    expect(page.locator("#next")).to_be_hidden()
    researcher.get_by_role("button", name="Resume").click()
    keys(page)
    researcher.get_by_role("button", name="Close").click()
    expect(researcher.get_by_role("button", name="Close")).to_be_hidden()
    keys(page, *"111", "Enter")
    expect(page.get_by_text("This study has closed")).to_contain_text("could not be saved: 1")
    assert len(export()) == 2 * 3


def test_a_full_disk_is_said_aloud_and_the_answer_is_saved_once_there_is_room(site, launch, rater_page):
    need(sys.platform == "linux", "Linux, to limit the file size of a running process")
    link, export = launch("ab", items=1)
    keys(page := rater_page(link))
    with no_room(site.server.pid):
        keys(page, *"111", "Enter")
        expect(page.locator("#connection")).to_contain_text("cannot save just now")
        expect(page.locator("#saved")).to_have_text("1 not saved yet")
        expect(page.get_by_text("Please keep this page open")).to_be_visible()
    expect(page.get_by_text("All done")).to_be_visible()
    assert len(export()) == 3


@pytest.mark.parametrize("protocol", ["ab", "rating", "cause"])
def test_a_crowd_rater_finishes_by_touch_on_a_phone(launch, rater_page, protocol):
    six = {"systems": [f"sys{letter}" for letter in "ABCDEF"]} if protocol == "rating" else {}
    link, export = launch(protocol, "long", raters=[], crowd={"completion_code": "C0DE"}, **six)
    page = rater_page(f"{link}?PROLIFIC_PID=p1", phone=True)
    for row in page.get_by_role("radiogroup").all():
        row.get_by_role("radio").last.tap()
    if protocol == "cause":
        page.locator(".sentence").last.tap()
        page.evaluate_handle(SELECT, ["long turn"]).evaluate(
            "range => { getSelection().empty(); getSelection().addRange(range) }"
        )
        page.get_by_role("button", name="Mark the selected words").tap()
        expect(page.locator("mark")).to_have_count(2)
    if protocol == "rating":
        expect(page.locator(".turn").last).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("button", name="Next").tap()
    expect(page.locator(".completion")).to_have_text("C0DE")
    assert export()
