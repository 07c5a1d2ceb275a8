"""Server CPU per saved answer, and the weight of a first rating page. docs/performance.md has the method."""

import shutil
import time
from statistics import median, quantiles

from playwright.sync_api import Request, sync_playwright
from tabulate import tabulate

from benchmarks.workload import launch_rating, rate, running_site, write_corpus
from tests.local_site import LocalSite

SIZES = (1_000, 20_000)
REPEATS = 3
WARM_UP, MEASURED = 5, 85  # answers per rater; 1,000 items give each of the 32 raters 93


def cpu_seconds(site: LocalSite) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in site.processes())


def measure(site: LocalSite, links: list[str]) -> tuple[float, float, float]:
    rate(links, WARM_UP)
    cpu, start = cpu_seconds(site), time.perf_counter()
    times = rate(links, MEASURED)
    seconds, cpu = time.perf_counter() - start, cpu_seconds(site) - cpu
    return 1000 * cpu / len(times), len(times) / seconds, 1000 * quantiles(times, n=20)[-1]


def page_weight(link: str) -> str:
    if not (chromium := shutil.which("chromium")):
        return "not measured, for lack of Chromium"
    requests: list[Request] = []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.on("requestfinished", lambda request: requests.append(request))
        page.goto(link, wait_until="networkidle")
        page.wait_for_selector(".response")
        sizes = [request.sizes() for request in requests]
    total = sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes)
    return f"{total / 1000:.1f} kB in {len(sizes)} requests, headers included"


def main() -> None:
    rows = []
    for items in SIZES:
        with running_site() as (site, _):
            site.run("import_data", write_corpus(site.folder / "data.csv", items), "--dataset", "data")
            studies = [launch_rating(site, f"run{number}") for number in range(REPEATS)]
            runs = [measure(site, links) for links in studies]
            rows.append([items, *map(median, zip(*runs, strict=True))])
            weight = page_weight(studies[0][0])
    print(tabulate(rows, ["items", "CPU per answer, ms", "answers per second", "p95, ms"], floatfmt=".2f"))
    print(f"\nFirst rating page: {weight}")


if __name__ == "__main__":
    main()
