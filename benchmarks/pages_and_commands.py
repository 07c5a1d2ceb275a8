"""Wall time of each page and command, at the papers' size and at ten times that."""

from benchmarks.workload import Stopwatch, launch_rating, rate, running_site, write_corpus
from tests.local_site import Researcher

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
    "report": "/studies/1/report/",
    "report as a zip": "/studies/1/report/download/?format=zip",
    "export CSV": "/studies/1/export/",
}
SCORED_PAGES = {
    "jobs": "/projects/1/jobs/",
    "job": "/jobs/1/",
    "score form": "/datasets/1/score/",
    "leaderboard": "/datasets/1/leaderboard/",
    "its chart": "/jobs/1/leaderboard/chart/",
    "its correlations": "/jobs/1/leaderboard/human/",
    "responses by a metric": "/jobs/1/leaderboard/responses/",
    "export their values": "/jobs/1/leaderboard/export/",
}


def measure(items: int, watch: Stopwatch) -> None:
    with running_site() as (site, link):
        corpus, judgments = write_corpus(site.folder / "data.csv", items), site.folder / "judgments.csv"
        with watch.timing("import_data"):
            site.run("import_data", corpus, "--dataset", "data")
        with watch.timing("create_study --launch"):
            links = launch_rating(site, "study", items=items // 10)
        rate(links[1:], items)
        researcher = Researcher(link)
        for path in PAGES.values():  # starts the helper process, which then stays
            researcher.page(path)
        rate(links[:1], items)
        for name, path in PAGES.items():
            with watch.timing(f"page: {name}"):
                researcher.page(path)
        commands: dict[str, list[object]] = {
            "export": ["export", "study", "--output", judgments],
            "analyze --study": ["analyze", "--study", "study"],
            "analyze FILE": ["analyze", judgments],
            "plan": ["plan", "--difference", "0.3", "--pilot", "study"],
            "report": ["report", "study"],
            "score --dataset": ["score", "--dataset", "data"],
            "backup": ["backup", site.folder / "site.zip"],
        }
        for name, arguments in commands.items():
            with watch.timing(name):
                site.run(*arguments)
        for name, path in SCORED_PAGES.items():
            with watch.timing(f"page: {name}"):
                researcher.page(path)


def main() -> None:
    watch = Stopwatch()
    for items in SIZES:
        measure(items, watch)
    print(watch.table(SIZES))


if __name__ == "__main__":
    main()
