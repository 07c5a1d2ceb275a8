"""Wall time of every page, API request, and main command, at three sizes on both databases."""

import re
import time
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import psutil
from django.urls import get_resolver
from tabulate import tabulate

import benchmarks.in_process  # noqa: F401
from benchmarks.answering import ANSWERERS
from benchmarks.beside_raters import slowdowns
from benchmarks.filled_site import DATABASES, PROTOCOLS, SIZES, FilledSite, filled_site
from benchmarks.workload import RATERS, rate
from benchmarks.writes import time_writes
from tests.local_site import LocalSite, Researcher

NOT_A_RESEARCHERS = ("r/", "c/", "s/", "join/", "sign-", "^", "api/v1/task/")
QUERIES = {
    "new-study/": "?protocol=rating",
    "results/items/": "?criterion=empathy",
    "breakdown/": "?by=turns",
}
FURTHER = ["/datasets/1/?search=abc", "/datasets/1/?page=50", "/api/v1/responses/?dataset=1&system=B&page=9"]
WHOLE_STUDY = ("export/", "report/", "download/")  # these are timed for the rating study only
NOTABLE = 0.3  # seconds


def _routes(patterns: Any, prefix: str = "") -> Iterator[str]:
    for one in patterns:
        route = f"{prefix}{one.pattern}"
        yield from _routes(one.url_patterns, route) if hasattr(one, "url_patterns") else [route]


def addresses(study: int | None) -> Iterator[str]:
    """Those of one study, or those of none. Any other id is 1."""
    for route in _routes(get_resolver().url_patterns):
        if not route.startswith(NOT_A_RESEARCHERS) and ("studies/<" in route) == bool(study):
            query = next((query for end, query in QUERIES.items() if route.endswith(end)), "")
            yield "/" + re.sub(r"<[^>]+>", "1", route.replace("<int:pk>", str(study or 1))) + query


def time_pages(made: FilledSite, researcher: Researcher) -> None:
    def visit(name: str, path: str) -> None:
        start, reply = time.perf_counter(), researcher.session.get(researcher.base + path)
        if reply.status_code >= 500:
            raise RuntimeError(f"{path}: {reply.status_code}")
        if reply.ok:  # the others take only POST, or are not for this kind of object
            made.seconds[name] = time.perf_counter() - start

    for number, protocol in enumerate(PROTOCOLS, 1):
        raters = researcher.session.get(f"{researcher.base}/api/v1/raters/?study={number}").json()["results"]
        links = [rater["link"] for rater in raters] * 3
        for page in ("results", "quality", "report"):
            visit(f"{protocol} {page}, first after a start", f"/studies/{number}/{page}/")
        for path in addresses(number):
            if number == 1 or not path.endswith(WHOLE_STUDY):
                if not path.endswith("charts/"):  # they load right after their page
                    rate([links.pop()], 1, ANSWERERS[protocol])
                visit(path.replace(f"studies/{number}", f"studies/{protocol}"), path)
    for path in [*addresses(None), *FURTHER]:
        visit(path, path)


def time_commands(made: FilledSite) -> None:
    folder = made.site.folder
    commands: dict[str, list[object]] = {
        "--help": [],
        "export": ["rating", "--output", folder / "judgments.csv"],
        "export --dataset": ["data", "--output", folder / "responses.parquet"],
        "analyze": [folder / "judgments.csv"],
        "analyze --study": ["rating"],
        "import_judgments": [folder / "judgments.csv", "--study", "again", "--dataset", "data"],
        "plan --pilot": ["rating", "--difference", "0.3"],
        "report": ["rating"],
        "export --raters": ["rating", "--output", folder / "raters.csv"],
        "export --pairs": ["ab", "--output", folder / "pairs.jsonl"],
        "workbook": ["rating", RATERS[0], "--output", folder / "tasks.xlsx"],
        "token": ["another"],
        "sign_in_link": [],
        "doctor": [],
        "backup": [folder / "site.zip"],
    }
    for name, arguments in commands.items():
        made.command(name, *name.split(), *arguments)
    replace(made, site=LocalSite(folder / "restored", **made.new_database())).command(
        "restore", "restore", folder / "site.zip"
    )


def _megabytes(site: LocalSite, listening: bool = False) -> Iterator[float]:
    for one in site.processes():
        with suppress(psutil.NoSuchProcess):  # the worker's look at the devices is a short process
            if not listening or any(c.status == psutil.CONN_LISTEN for c in one.net_connections()):
                yield one.memory_info().rss / 1e6


def measure(size: str, database: str) -> tuple[FilledSite, dict[str, float]]:
    with filled_site(size, database) as made:
        researcher, posts = Researcher(made.sign_in), SIZES[size][0]
        researcher.session.headers["Authorization"] = (
            f"Bearer {made.site.run('token', 'benchmark', '--role', 'owner').stdout.strip()}"
        )
        made.megabytes["the web process, idle"] = max(_megabytes(made.site, listening=True))
        made.command("score --dataset", "score", "--dataset", "data", "--limit", min(posts, 20_000))
        time_pages(made, researcher)
        made.megabytes["the web process, after all pages"] = max(_megabytes(made.site, listening=True))
        made.megabytes["the largest helper, after all pages"] = max(_megabytes(made.site))
        time_commands(made)
        waits = slowdowns(made, researcher) if size == "tenfold" else {}
        time_writes(made, researcher, *SIZES[size])
        return made, waits


def _table(title: str, columns: dict[str, dict[str, float]], least: float, digits: str) -> str:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [[name, *(column.get(name) for column in columns.values())] for name in names]
    shown = [row for row in rows if max(filter(None, row[1:]), default=0) >= least]  # type: ignore[operator]
    rest = f"\n{len(rows) - len(shown)} more stay under {least:g} everywhere." * (len(shown) < len(rows))
    return f"{tabulate(shown, [title, *columns], floatfmt=digits)}{rest}\n"


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs="+", choices=list(SIZES), default=list(SIZES))
    parser.add_argument("--databases", nargs="+", choices=DATABASES, default=DATABASES)
    given = parser.parse_args()
    runs = {
        f"{size}\n{database}": measure(size, database)
        for size, database in product(given.sizes, given.databases)
    }
    print(_table("seconds", {name: made.seconds for name, (made, _) in runs.items()}, NOTABLE, ".2f"))
    print(_table("peak MB", {name: made.megabytes for name, (made, _) in runs.items()}, 0, ".0f"))
    print(_table("raters' p95, ms", {name: waits for name, (_, waits) in runs.items() if waits}, 0, ".1f"))


if __name__ == "__main__":
    main()
