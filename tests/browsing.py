"""Opens pages in headless Chromium, and reads them."""

import os
import shutil
from contextlib import contextmanager
from fractions import Fraction

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium") or shutil.which("chromium-browser")):
        stop = pytest.fail if os.environ.get("RULELANG_REQUIRE_BROWSER") else pytest.skip
        stop("The tests of pages need Chromium on the path: apt-get install chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


@contextmanager
def watched(page):
    """The page must raise and fetch nothing."""
    faults = []
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.endswith("/page.html") or faults.append(request.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    yield page
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    assert faults == []


@pytest.fixture
def show(tab, run, folder):
    """Runs a command that writes a page, and opens it."""

    def show(command, *args, exit=0):
        run(command, *args, "--html" if command == "diff" else "-o", "page.html", exit=exit)
        tab.mouse.move(0, 0)
        tab.emulate_media(media="screen")
        tab.set_viewport_size({"width": 1280, "height": 900})
        tab.goto("about:blank")  # Or it would be a reload, and its controls would keep their state.
        tab.goto((folder / "page.html").as_uri())
        return tab

    with watched(tab):
        yield show


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_text_contents()]


def boxes(page, selector):
    return page.eval_on_selector_all(selector, "xs => xs.map(x => x.getBoundingClientRect().toJSON())")


def odds(page, chart):
    pairs = page.eval_on_selector_all(
        f"#chart-{chart} .outcome", "rows => rows.map(row => [row.firstChild.textContent, row.title])"
    )
    return {result: Fraction(share) for result, share in pairs}


def sixths(**shares):
    return {result: Fraction(share, 6) for result, share in shares.items()}


def modify(page, chart, modifier):
    page.locator(f"#chart-{chart} input").fill(str(modifier))
