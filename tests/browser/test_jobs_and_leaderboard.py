from playwright.sync_api import expect

from tests.factories import emotion_rows, write_csv


def test_a_classifier_is_trained_on_the_page_and_scores_a_leaderboard(site, new_page, tiny_encoder):
    rows = [["id", "context", "emotion", "reference", "apt", "off"]]
    rows += [
        [n, "Bad day", "sad", "so sad today", f"i felt sad today {n}", "i felt glad today 1"]
        for n in range(24)
    ]
    site.run("import_data", write_csv(site.folder / "data.csv", rows), "--dataset", "data")
    page = new_page(site.sign_in_link, phone=True)
    page.goto(f"{site.url}/datasets/1/score/")
    expect(page.get_by_role("checkbox", name="Emotion accuracy")).to_be_disabled()

    page.goto(f"{site.url}/projects/1/models/")
    page.get_by_role("link", name="Build the emotion classifier").click()
    page.get_by_label("Data").set_input_files(write_csv(site.folder / "felt.csv", emotion_rows(200)))
    page.get_by_label("Model").fill(tiny_encoder)
    page.get_by_text("Settings", exact=True).click()
    for label, value in {"Epochs": "12", "Learning rate": "0.004", "Batch size": "8"}.items():
        page.get_by_label(label).fill(value)
    page.get_by_label("Run on").select_option("gpu")
    page.get_by_role("button", name="Start training").click()
    expect(page.get_by_text("No worker with a GPU is running")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    page.get_by_role("button", name="Retry").click()
    page.get_by_role("button", name="Run it on a CPU instead").click()
    expect(page.get_by_text("Majority baseline")).to_be_visible(timeout=90_000)
    expect(page.locator(".chart svg")).to_be_visible()
    expect(page.locator(".log")).to_contain_text("Epoch 12")

    page.goto(f"{site.url}/datasets/1/score/")
    page.get_by_role("checkbox", name="Emotion accuracy").check()
    page.get_by_role("button", name="Start scoring").click()
    page.get_by_role("link", name="Open the leaderboard").click(timeout=90_000)
    page.get_by_role("link", name="Emotion accuracy ↑").click()
    expect(page.locator(".chart svg")).to_contain_text("apt: 1.000")
    expect(page.locator(".tests")).to_contain_text("apt − off")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    page.get_by_role("link", name="0.000", exact=True).first.click()
    expect(page.locator(".reply.picked").first).to_contain_text("i felt glad")
