"""Starts a desk as a user does, and works it in a browser."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager

import pytest
from conftest import ROOT
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


class Desk:
    def __init__(self, book, folder, *options, **popen):
        command = [
            sys.executable,
            "-m",
            "rulelang",
            "desk",
            book,
            "--no-browser",
            *(options or ("--port", "0")),
        ]
        self.process = subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **popen
        )
        found = re.search(r"http://127\.0\.0\.1:(\d+)/\S+/", self.process.stdout.readline())
        assert found, self.process.stderr.read()
        self.address, self.port = found[0], found[1]

    def kill(self):
        """Gives what it has printed as errors."""
        self.process.kill()
        return self.process.communicate()[1]


@contextmanager
def desks_in(folder, browser):
    """Gives a function that starts a desk, and opens a page of it. No page may raise or go elsewhere."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    started, faults = [], []
    context.on("weberror", lambda failure: faults.append(failure.error.stack))
    context.on("request", lambda x: x.url.startswith("http://127.0.0.1:") or faults.append(x.url))
    context.on("response", lambda x: x.status < 500 or faults.append(x.url))

    def start(book, page="", *options, **popen):
        started.append(desk := Desk(book, folder, *options, **popen))
        tab = context.new_page()
        tab.desk = desk
        tab.goto(desk.address + page)
        return tab

    try:
        yield start
    finally:
        context.close()
        faults += filter(None, (desk.kill() for desk in started if desk.process.returncode is None))
        assert not faults, "\n".join(faults)


@pytest.fixture
def desk(browser, folder):
    with desks_in(folder, browser) as start:
        yield start


def go(tab, page):
    tab.goto(tab.desk.address + page)
    return tab


def another_tab(tab):
    other = tab.context.new_page()
    other.desk = tab.desk
    other.goto(tab.url)
    return other


def press(tab, name):
    tab.get_by_role("button", name=name, exact=True).click()


def correct(tab, part, new, **more):
    """Clicks a part of the rules, and types over it."""
    part.click()
    for name, text in {"new": new, **more}.items():
        tab.locator(f"#correction [name={name}]").fill(text)
    tab.locator("#correction button.main").click()


def written(tab, count=1):
    expect(tab.locator("#mine li")).to_have_count(count)
    expect(tab.locator("#correction-dialog")).to_be_hidden()


def type_at_the_end(tab, text):
    expect(tab.locator("#saving")).not_to_be_empty()
    tab.locator(".cm-content").click()
    tab.keyboard.press("Control+End")
    tab.keyboard.insert_text(text)


def centre_of(tab, place, board="table"):
    """On the screen."""
    return tab.evaluate(
        """([board, id]) => {
          const ground = document.getElementById(`${board}-ground`);
          const place = ground.querySelectorAll("[data-place]")[JSON.parse(ground.dataset.ids).indexOf(id)];
          const { x, y, width, height } = place.firstElementChild.nextElementSibling.getBoundingClientRect();
          return [x + width / 2, y + height / 2];
        }""",
        [board, place],
    )


def drag(tab, piece, place):
    tab.locator(f'.piece[data-id="{piece}"]').last.hover()
    tab.mouse.down()
    tab.mouse.move(*centre_of(tab, place), steps=4)
    tab.mouse.up()


def put_the_question(tab, action, *picks):
    for box, value in (("action", action), *((f"step-{x}", pick) for x, pick in enumerate(picks, 1))):
        tab.locator(f"#{box}").select_option(value)
        tab.locator("main[aria-busy=false]").wait_for()


def start_game(tab, *people, seed=1):
    """`people` says for each side whether a person plays it."""
    go(tab, "play")
    for box, is_a_person in zip(tab.locator("[name=human]").all(), people, strict=False):
        box.select_option(label="a person" if is_a_person else "the bot")
    tab.locator("[name=seed]").fill(str(seed))
    press(tab, "Start the game")
    return settled(tab)


def settled(tab):
    expect(tab.locator("#decision:not([data-busy])")).to_be_visible()
    return tab


@contextmanager
def answered(tab):
    """Waits until what is done in it has brought the next decision."""
    tab.locator("#decision").evaluate("x => x.dataset.old = ''")
    yield
    tab.locator("#decision:not([data-old], [data-busy])").wait_for()


def choose(tab, *names):
    for name in names:
        with answered(tab):
            tab.locator("#decision").get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def tannbach(run):
    """The hex starter."""
    run("new", "tannbach", "--kind", "hex")
    return "tannbach.rules"


def faults_for_the_disabled(tab):
    """What axe-core finds against WCAG A and AA, such as a control with no name or too little contrast."""
    if not (axe := ROOT / "node_modules/axe-core/axe.min.js").is_file():
        stop = pytest.fail if os.environ.get("RULELANG_REQUIRE_BROWSER") else pytest.skip
        stop("This needs axe-core: npm ci")
    tab.evaluate(axe.read_text(encoding="utf-8"))
    found = tab.evaluate("axe.run({ runOnly: ['wcag2a', 'wcag2aa'] })")["violations"]
    return [(x["id"], [node["html"][:150] for node in x["nodes"][:3]]) for x in found]
