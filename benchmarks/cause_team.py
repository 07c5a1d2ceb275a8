"""Wall time of a lead's steps through the paper's rounds, and how a post of 35,000 words handles."""

import csv
import json
import re
import time
from http.client import HTTPException
from pathlib import Path
from random import Random
from string import ascii_lowercase

from benchmarks.answering import mark
from benchmarks.in_browser import chromium
from benchmarks.timing import Stopwatch
from benchmarks.workload import rate, running_site
from tests.local_site import Researcher

SIZES = (1_202, 12_020)
TEAM = {"a": 476, "b": 476, "c": 150}

# In milliseconds: the slowest of 20 clicks, each up to its painted frame, and the slowest frame of a scroll.
HANDLING = """async () => {
  const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const slowest = async (count, step) => {
    let worst = 0;
    for (let n = 0; n < count; n++) {
      const start = performance.now();
      step(n);
      await frame();
      worst = Math.max(worst, performance.now() - start);
    }
    return Math.round(worst);
  };
  const sentences = document.querySelectorAll(".sentence");
  await frame();
  return [await slowest(20, (n) => sentences[n * 150].click()), await slowest(200, () => scrollBy(0, 300))];
}"""


def write_posts(path: Path, posts: int, sentences: int) -> Path:
    """Each has two replies, and sentences of ten words with no line break."""
    random = Random(posts)
    words = ["".join(random.choices(ascii_lowercase, k=random.randint(5, 8))) for _ in range(5000)]

    def text(count: int) -> str:
        return " ".join(" ".join(random.choices(words, k=10)).capitalize() + "." for _ in range(count))

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["item_id", "post", "reference"])
        for number in range(posts):
            post = text(sentences)
            writer.writerows([number, post, text(3)] for _ in range(2))
    return path


def answer_all(links: list[str]) -> None:
    """Scripted annotators reach the limit on one link's requests, and then wait."""
    while True:
        try:
            rate(links, 10**6, mark)
            return
        except HTTPException as error:
            if "too_many" not in str(error):
                raise
            time.sleep(5)


def measure(posts: int, watch: Stopwatch) -> None:
    with running_site() as (site, link):
        site.run("import_data", write_posts(site.folder / "posts.csv", posts, 10), "--dataset", "data")
        design = {"dataset": "data", "protocol": "cause", "raters": list(TEAM), "quotas": TEAM}
        with watch.timing("create_study --launch"):
            links = list(site.launch(name="team", rounds="paper", **design)["links"].values())
        lead, act = Researcher(link), "/studies/1/lead"
        for number in (1, 2):
            answer_all(links)
            lead.submit(f"{act}/close/", round=number)
            if number == 1:
                lead.submit(f"{act}/open/", round=2)
        with watch.timing("open the split round"):
            page = lead.submit(f"{act}/open/", round=3)
        rate(links, posts // 10, mark)
        with watch.timing("change the quotas"):
            lead.submit(f"{act}/team/", **dict.fromkeys(re.findall(r'name="(quota-\d+)"', page), 1))
        answer_all(links)
        with watch.timing("the lead's page, after new answers"):
            lead.page("/studies/1/")
        with watch.timing("close the split round"):
            lead.submit(f"{act}/close/", round=3)
        with watch.timing("consensus screen"):
            lead.page("/studies/1/rounds/3/")
        with watch.timing("decide one pair"):
            marks = json.dumps({"spans": [], "quotes": []})
            lead.submit("/studies/1/rounds/3/", outcome="no_cause", revision=0, marks=marks)
        with watch.timing("accept the rest in one step"):
            lead.submit("/studies/1/rounds/3/", accept="single")
        with watch.timing("export the gold set"):
            lead.page("/studies/1/gold/?format=jsonl")
        with watch.timing("results page"):
            lead.page("/studies/1/results/")
        with watch.timing("train"):
            site.run("train", "--method", "cause-detector", "--study", "team")
        site.run("import_data", site.folder / "posts.csv", "--dataset", "fresh")
        with watch.timing("tag"):
            site.run("tag", "--dataset", "fresh")


def long_post() -> str:
    with running_site() as (site, _), chromium() as browser:
        site.run("import_data", write_posts(site.folder / "posts.csv", 1, 3500), "--dataset", "data")
        made = site.launch(name="long", dataset="data", protocol="cause", keep=[{"rule": "too_long"}])
        page = browser.new_page()
        page.goto(made["links"]["rater-1"])
        page.wait_for_selector("dialog[open]")
        shown = page.evaluate("performance.now()")
        page.keyboard.press("Escape")
        click, scroll = page.evaluate(HANDLING)
    return f"shown after {shown:.0f} ms; slowest mark {click} ms; slowest frame of a scroll {scroll} ms"


def main() -> None:
    watch = Stopwatch()
    for posts in SIZES:
        measure(posts, watch)
    print(f"{watch.table(SIZES)}\n\nA post of 35,000 words: {long_post()}")


if __name__ == "__main__":
    main()
