"""From a file to results, through the pages alone."""

import csv

from playwright.sync_api import expect

from tests.factories import corpus_rows, write_csv

ITEMS = 20


def press(page, keys):
    for key in [*keys, "Enter"]:
        page.keyboard.press(key)


def choose(page, number):
    first = page.locator(".response .text").first.text_content().startswith("warm")
    press(page, ["t" if number % 7 == 0 else "1" if first else "2", "t", "1"])


def rate(page, number):
    warm = [text.startswith("warm") for text in page.locator(".response > .text").all_text_contents()]
    scores = "".join(f"{5 - number % 2}44" if is_warm else "244" for is_warm in warm)
    press(page, f"{scores}{warm.index(True) + 1}")


def mark(page, number):
    press(page, "3")


def run_study(page, rater_page, kind, systems, answer):
    page.get_by_role("link", name="New study").click()
    page.get_by_role("link", name=kind).click()
    for system in systems:
        page.get_by_role("checkbox", name=system).check()
    if systems:
        page.get_by_label("System", exact=True).select_option("sysA")
        page.get_by_label("against").select_option(systems[-1])
    page.get_by_label("Saved sample").select_option("twenty")
    page.get_by_label("Named raters").fill("r1, r2")
    page.get_by_label("Raters per item").fill("2")
    page.get_by_role("button", name="Save the draft").click()

    page.get_by_role("link", name="Preview as a rater").click()
    page.get_by_role("button", name="Got it").click()
    answer(page, 1)
    expect(page.locator("#count")).to_have_text("2 of 10")
    page.get_by_role("link", name="Back to the study").click()
    page.get_by_role("button", name="Launch").click()
    expect(page.locator("#total")).to_contain_text(f"0 of {2 * ITEMS} answers")

    for name in ("r1", "r2"):
        rater = rater_page(page.get_by_label(f"Link of {name}").input_value())
        loads = []
        rater.on("load", loads.append)
        for number in range(1, ITEMS + 1):
            expect(rater.locator("#count")).to_have_text(f"{number} of {ITEMS}")
            expect(rater.locator("#next")).to_be_visible()
            answer(rater, number)
        expect(rater.get_by_text("All done")).to_be_visible()
        assert loads == []

    expect(page.locator("#total")).to_contain_text("complete")  # without a reload
    with page.expect_download() as download:
        page.get_by_role("button", name="CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
    page.get_by_role("link", name="See results").click()
    return rows


def test_import_generate_score_three_studies_and_their_results(
    site, new_page, rater_page, tiny_model, tmp_path
):
    page = new_page(site.sign_in_link)
    page.get_by_role("link", name="My project").click()
    page.get_by_label("Upload items and responses").set_input_files(
        write_csv(tmp_path / "run.csv", corpus_rows(30, 2))
    )
    page.get_by_role("button", name="Preview").first.click()
    expect(page.get_by_text("30 items in 30 rows")).to_be_visible()
    page.get_by_role("button", name="Import").click()

    page.get_by_label("Sample size").fill(str(ITEMS))
    page.get_by_role("button", name="Filter").click()
    page.get_by_label("Sample name").fill("twenty")
    page.get_by_role("button", name="Save as a sample").click()

    page.get_by_role("link", name="Generate and score").click()
    page.get_by_role("link", name="Generate a system").click()
    page.get_by_label("Name of the new system").fill("tiny")
    page.get_by_label("Model", exact=True).fill(tiny_model)
    page.get_by_label("Saved sample").select_option("twenty")
    page.get_by_role("button", name="Start generating").click()
    expect(page.get_by_text("tiny is ready for studies")).to_be_visible(timeout=120_000)
    page.get_by_role("link", name="Score", exact=True).click()
    page.get_by_role("button", name="Start scoring").click()
    expect(page.locator("tbody th")).to_contain_text(["sysA", "sysB", "tiny", "References"])

    rows = run_study(page, rater_page, "A/B test", ["sysA", "tiny"], choose)
    assert {row["winner"] for row in rows if row["criterion"] == "empathy"} == {"sysA", "tie"}
    expect(page.locator(".headline summary")).to_contain_text(
        "sysA beats tiny on empathy by 90.0 percentage points"
    )
    page.locator("#chart-judgments-0 a").first.click()
    expect(page.get_by_text("a rater chose sysA")).to_be_visible()

    page.get_by_role("link", name="run", exact=True).click()
    rows = run_study(page, rater_page, "ERF rating", ["sysA", "reference", "tiny"], rate)
    assert len(rows) == ITEMS * 2 * 3 * 4
    expect(page.locator("#results tbody tr").first).to_contain_text("4.50")
    expect(page.locator("#results tbody tr").first).to_contain_text("100.0%")
    expect(page.locator(".chart svg")).to_have_count(7)

    page.get_by_role("link", name="run", exact=True).click()
    rows = run_study(page, rater_page, "Cause annotation", [], mark)
    assert {row["text"] for row in rows if row["cause"] == "1"} == {"I lost my job."}
    expect(page.locator("#agreement tbody tr").first).to_contain_text("1.000")
