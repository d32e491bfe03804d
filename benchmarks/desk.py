"""The desk in headless Chromium, by the clock: from a click until its answer has been drawn.

Each book is played to its end by clicking, against the bot. The player chooses at random, and passes
about one time in three. A click that sets the bot going is answered when the page says so.
"""

from __future__ import annotations

import os
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles
from typing import TYPE_CHECKING

from timing import ROOT, Line

if TYPE_CHECKING:
    from playwright.sync_api import Page

_TARGET = 200
_CLICK = """async ([button, changing]) => {
  const start = performance.now();
  const changed = new Promise((done) => new MutationObserver((_, watcher) => {
    watcher.disconnect();
    done();
  }).observe(document.querySelector(changing), { childList: true, subtree: true, attributes: true }));
  button.click();
  await changed;
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  return performance.now() - start;
}"""
_COUNT_FRAMES = """() => {
  window.frames_ = [];
  const count = (now) => frames_.push(now) && requestAnimationFrame(count);
  requestAnimationFrame(count);
}"""


@contextmanager
def _desk(book: str, text: str = "") -> Iterator[tuple[Page, str]]:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        if text:
            Path(folder, book).write_text(text, encoding="utf-8")
        command = [sys.executable, "-m", "rulelang", "desk", book, "--no-browser", "--port", "0"]
        settings = os.environ | {"PYTHONPATH": str(ROOT)}
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True, env=settings) as desk:
            try:
                assert desk.stdout
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                yield page, desk.stdout.readline().split()[-1]
            finally:
                desk.kill()


def _time(page: Page, button: str, changing: str, choose: random.Random) -> float:
    found = page.locator(button)
    handle = found.nth(choose.randrange(found.count())).element_handle()
    return float(page.evaluate(_CLICK, [handle, changing]))


def _line(work: str, times: list[float]) -> Line:
    usual, slow = median(times), quantiles(times, n=20)[-1]
    late = sum(time > _TARGET for time in times)
    figures = f"median {usual:.0f} ms, 95% within {slow:.0f}, slowest {max(times):.0f}"
    return Line(work, figures, f"{late} of {len(times):,} late", "", f"{_TARGET} ms", slow <= _TARGET)


def _game(page: Page, address: str, choose: random.Random) -> list[float]:
    page.goto(f"{address}play")
    page.fill("[name=seed]", "1")
    page.click("button.main")
    times = []
    while page.wait_for_selector("#decision:not([data-busy])") and page.locator("[data-option]").count():
        passes = page.locator(".main[data-option]").count() and choose.random() < 1 / 3
        times.append(_time(page, ".main[data-option]" if passes else "[data-option]", ".panel", choose))
    if "The game is over" not in page.inner_html("#decision"):
        raise RuntimeError(page.inner_text("#decision"))
    return times


def _others(page: Page, address: str, choose: random.Random) -> list[float]:
    """On the time line of that game, on the cells of a roster, and in a question."""
    page.get_by_text("Time line").click()
    page.wait_for_selector("#step")
    times = [_time(page, "[data-by='-1']", ".panel", choose) for _ in range(10)]
    page.goto(f"{address}rules?view=rosters")
    page.wait_for_selector("#problems > *")
    for _ in range(10):
        times.append(_time(page, "[data-correct]", "#correction-dialog", choose))
        page.keyboard.press("Escape")
    page.goto(f"{address}question")
    page.select_option("#action", index=1)
    page.wait_for_selector("#verdict p")
    for _ in range(10):
        times.append(_time(page, ".boxes .piece", "#question", choose))
    return times


def _frame_times(columns: int, rows: int) -> list[float]:
    """While the whole map is dragged about, and zoomed in and out."""
    grounds = [" ".join("cw"[x * y % 3 == 1] for x in range(columns)) for y in range(rows)]
    lines = [f"    | {row:02} | {ground} |" for row, ground in enumerate(grounds, 1)]
    heading = f"    |    | {' '.join(f'{x:02}' for x in range(1, columns + 1))} |"
    text = "\n".join(
        [
            'rulebook "Plain":\nrule 1 "The map":\n  enum Terrain: clear, woods',
            "  kind Hex:\n    hexes even columns low\n    terrain: Terrain",
            "  map Hex.terrain(c = clear, w = woods):",
            heading,
            *lines,
        ]
    )
    with _desk("plain.rules", text) as (page, address):
        page.goto(f"{address}rules?view=map")
        page.wait_for_selector("#problems > *")
        page.mouse.move(600, 450)
        page.evaluate(_COUNT_FRAMES)
        for way in (-1, 1, -1):
            for _ in range(20):
                page.mouse.wheel(0, 50 * way)
            page.mouse.down()
            page.mouse.move(600 + 250 * way, 450 + 150 * way, steps=30)
            page.mouse.move(600, 450, steps=30)
            page.mouse.up()
        frames = page.evaluate("frames_")
    return [later - earlier for earlier, later in pairwise(frames)]


def measure(books: list[str]) -> Iterator[Line]:
    for book in books:
        with _desk(book) as (page, address):
            yield _line(f"A click in a game of {book}", _game(page, address, random.Random(1)))
            yield _line(f"Other clicks on {book}", _others(page, address, random.Random(1)))
    large, small = (quantiles(_frame_times(*size), n=20)[-1] for size in ((70, 50), (10, 10)))
    yield Line(
        "A frame while 3,500 hexes pan and zoom",
        f"95% within {large:.0f} ms",
        f"100 hexes {small:.0f} ms",
        f"{large / small:.1f}x",
        "2x",
        large <= 2.05 * small,
    )
