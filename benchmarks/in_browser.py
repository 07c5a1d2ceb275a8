"""In Chromium: the weight of a first rating page, and the wait between submitting and the next item."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median
from typing import NamedTuple

from playwright.sync_api import Browser, sync_playwright

from benchmarks.tools.base import CLICKED, Tool, require_stored
from benchmarks.tools.label_studio import TIPS
from benchmarks.workload import CRITERIA, SYSTEMS

DELAY = 150  # milliseconds added to each round trip
SUBMITS = 3
PAUSE = 700  # milliseconds on each item, far fewer than a person's; whatever loads ahead can arrive
# It keeps its notes in sessionStorage, because one tool loads a new document for each item.
# A timer set in an animation frame fires once that frame is painted.
WATCH = """(selector) => {
  const shown = () => {
    const post = document.querySelector(selector);
    return post?.checkVisibility({ opacityProperty: true, visibilityProperty: true }) && post.textContent;
  };
  addEventListener("click", ({ timeStamp }) => {
    if (!window.armed) return;
    Object.assign(sessionStorage, { before: shown(), since: performance.timeOrigin + timeStamp });
    window.armed = false;
  }, true);
  (function look() {
    requestAnimationFrame(look);
    const post = sessionStorage.before && shown();
    if (!post || post.length < 500 || post === sessionStorage.before) return;
    delete sessionStorage.before;
    const since = sessionStorage.since - performance.timeOrigin;
    setTimeout(() => (sessionStorage.waited = performance.now() - since));
  })();
}"""


class Visit(NamedTuple):
    kilobytes: float
    wait: float  # milliseconds


@contextmanager
def chromium() -> Iterator[Browser]:
    if not (program := shutil.which("chromium")):
        raise SystemExit("This benchmark needs chromium on the path.")
    with sync_playwright() as playwright:
        only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(executable_path=program, args=[only_loopback])


def visit(browser: Browser, tool: Tool, rater: str) -> Visit:
    """A new rater, with an empty cache."""
    url, cookies = tool.enter(rater)
    with browser.new_context() as context:
        context.add_cookies([{"name": name, "value": value, "url": url} for name, value in cookies.items()])
        context.add_init_script(f"({WATCH})({json.dumps(tool.post_selector)})")
        page, sizes, waits = context.new_page(), [], []
        network = context.new_cdp_session(page)
        network.send("Network.enable")
        # Playwright's routes would disable the cache.
        network.send("Network.setBlockedURLs", {"urls": [TIPS]})
        network.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
        page.goto(url)
        page.wait_for_selector(tool.post_selector)
        page.wait_for_timeout(PAUSE)
        kilobytes = sum(sizes) / 1000

        tool.prepare_page(page)
        slow = {"offline": False, "latency": DELAY, "downloadThroughput": -1, "uploadThroughput": -1}
        network.send("Network.emulateNetworkConditions", slow)
        for _ in range(SUBMITS):
            tool.fill(page)
            page.wait_for_timeout(PAUSE)
            page.evaluate("delete sessionStorage.waited; window.armed = true")
            page.click(tool.submit_selector)
            waits.append(float(page.wait_for_function("sessionStorage.waited", polling=100).json_value()))
        page.wait_for_timeout(PAUSE)
    return Visit(kilobytes, median(waits))


def verify_visits(tool: Tool, raters: list[str]) -> None:
    answer = [((CLICKED,) * len(CRITERIA), place == 0) for place in range(len(SYSTEMS))]
    clicked = [(rater, *rating) for rater in raters for rating in answer * SUBMITS]
    require_stored(tool.name, clicked, ((one.rater, one.scores, one.best) for one in tool.stored()))
