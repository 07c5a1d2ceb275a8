"""Wall time of each page and command, at the papers' size and at ten times that."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial

import requests
from tabulate import tabulate

from benchmarks.workload import launch_rating, rate, running_site, write_corpus

SIZES = (1_110, 11_100)  # posts; a tenth of them are rated, by three raters each
PAGES = {
    "project": "/projects/1/",
    "browse": "/datasets/1/",
    "search": "/datasets/1/?search=abc",
    "study form": "/datasets/1/new-study/?protocol=rating",
    "study": "/studies/1/",
    "preview": "/studies/1/preview/",
    "results, after a new answer": "/studies/1/results/",
    "results, unchanged": "/studies/1/results/",
    "their charts": "/studies/1/results/charts/",
    "items behind a figure": "/studies/1/results/items/?criterion=empathy&system=A&score=5",
    "export CSV": "/studies/1/export/",
}


def measure(items: int, seconds: dict[str, list[float]]) -> None:
    def timed(name: str, work: Callable[[], object]) -> None:
        start = time.perf_counter()
        work()
        seconds[name].append(time.perf_counter() - start)

    with running_site() as (site, link), requests.Session() as researcher:
        corpus, judgments = write_corpus(site.folder / "data.csv", items), site.folder / "judgments.csv"
        timed("import_data", partial(site.run, "import_data", corpus, "--dataset", "data"))
        links: list[str] = []
        timed("create_study --launch", lambda: links.extend(launch_rating(site, "study", items=items // 10)))
        rate(links[1:], items)

        def open_page(path: str) -> None:
            researcher.get(site.url + path).raise_for_status()

        researcher.get(link)
        for path in PAGES.values():  # starts the helper process, which then stays
            open_page(path)
        rate(links[:1], items)
        for name, path in PAGES.items():
            timed(f"page: {name}", partial(open_page, path))
        timed("export", partial(site.run, "export", "study", "--output", judgments))
        timed("analyze --study", partial(site.run, "analyze", "--study", "study"))
        timed("analyze FILE", partial(site.run, "analyze", judgments))
        timed("score --dataset", partial(site.run, "score", "--dataset", "data"))
        timed("backup", partial(site.run, "backup", site.folder / "site.zip"))


def main() -> None:
    seconds: dict[str, list[float]] = defaultdict(list)
    for items in SIZES:
        measure(items, seconds)
    headers = ["seconds", *(f"{items:,} posts" for items in SIZES)]
    print(tabulate([[name, *times] for name, times in seconds.items()], headers, floatfmt=".2f"))


if __name__ == "__main__":
    main()
