"""A study is planned and checked on the pages, stopped by the worker, and shared as a report."""

import zipfile

import requests
from playwright.sync_api import expect

from tests.factories import answer_for, corpus_rows, write_csv


def test_from_the_plan_to_a_shared_report(site, new_page):
    rows = corpus_rows(200, 2)
    rows[1][4] = " "
    rows[2][3] += "</idiom>"
    site.run("import_data", write_csv(site.folder / "data.csv", rows), "--dataset", "data")
    page = new_page(site.sign_in_link)
    page.goto(f"{site.url}/datasets/1/new-study/?protocol=ab")
    for system in ("sysA", "sysB"):
        page.get_by_role("checkbox", name=system).check()
    page.get_by_label("Smallest difference").fill("0.25")
    page.get_by_role("button", name="Work out the size").click()
    expect(page.get_by_text("More items cannot help")).to_be_visible()
    page.get_by_label("Named raters").fill(", ".join("abcdefghijkl"))
    page.get_by_role("button", name="Work out the size").click()
    page.get_by_role("button", name="Use 1 rater per item, 20% double-rated, five looks").click()
    expect(page.get_by_text("this study has 80% power")).to_be_visible()
    page.get_by_label("Sample size").fill("")
    page.get_by_role("button", name="Save the draft").click()

    page.get_by_role("button", name="Clean these responses").click()
    expect(page.get_by_text("The draft now shows “sysA (fixed)”")).to_be_visible()
    page.get_by_role("button", name="Leave such items out").click()
    expect(page.get_by_text("nothing found")).to_be_visible()
    page.get_by_role("button", name="Launch").click()
    expect(page.get_by_text("Frozen at launch")).to_be_visible()
    tokens = [page.get_by_label(f"Link of {name}").input_value().split("/")[-2] for name in "abcdefghijkl"]

    def everyone_answers(most):
        for token in tokens:
            url, headers = f"{site.url}/api/v1/task/", {"Authorization": f"Bearer {token}"}
            for _ in range(most):
                if task := requests.get(url, headers=headers).json()["task"]:
                    body = answer_for("ab", task, task["id"])
                    requests.put(f"{url}{task['id']}/", json=body, headers=headers).raise_for_status()

    everyone_answers(4)
    expect(page.get_by_text("stopped at look 1")).to_be_visible()
    everyone_answers(9)
    expect(page.get_by_text("72 of 239 answers")).to_be_visible()
    expect(page.get_by_text("Nobody new is admitted")).to_be_hidden()
    page.get_by_role("link", name="Report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Everything, as a zip").click()
    assert "tables/ab.tex" in zipfile.ZipFile(download.value.path()).namelist()
    page.get_by_role("button", name="Share with a read-only link").click()
    shared = new_page(page.get_by_label("Read-only link").input_value(), phone=True)
    expect(shared.get_by_text("Primary comparison: sysA (fixed) beats sysB on empathy")).to_be_visible()
    assert shared.evaluate("document.documentElement.scrollWidth <= innerWidth")
