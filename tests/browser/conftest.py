import pytest
from playwright.sync_api import expect, sync_playwright

from tests.local_site import LocalSite

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):
    site = LocalSite(tmp_path_factory.mktemp("site"))
    site.sign_in_link = site.start()
    yield site
    site.kill()
    assert "Traceback" not in site.log.read_text()


@pytest.fixture
def new_page(browser, site):
    """Opens a link in a browser of its own. A script error, a request to another host or a breach of the
    content security policy fails the test."""
    contexts, problems = [], []

    def open_page(url, phone=False):
        contexts.append(context := browser.new_context(**(PHONE if phone else {})))
        context.on("weberror", lambda error: problems.append(error.error))
        context.on(
            "request", lambda request: request.url.startswith(site.url) or problems.append(request.url)
        )
        context.on(
            "console",
            lambda line: (
                "Content Security Policy" in line.text and problems.append((line.page.url, line.text))
            ),
        )
        context.on("dialog", lambda dialog: dialog.accept())
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def rater_page(new_page):
    """A rater's link, with the guidelines read."""

    def open_page(url, phone=False):
        page = new_page(url, phone)
        page.get_by_role("button", name="Got it").click()
        return page

    return open_page
