"""Times the page in Chromium, against a real `photoclass review`.

    python benchmarks/page.py HOME

Each time runs from the key press, or from the start of loading the page, to the first frame in
which every picture on screen is there. "Cold" is with no thumbnail made yet, and "warm" with
thumbnails in photoclass's cache and none in the browser's. The server's CPU time in that span
includes its workers, and is less disturbed by other programs. Answers given here are undone.
"""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, expect, sync_playwright
from timing import COMMAND, table

from photoclass_plugin.config import load_config
from photoclass_plugin.folders import Home

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
WINDOW = {"width": 1280, "height": 800}
DENSITY = 2
PRESSES = 30
PAUSE_MS = 500  # Two answers a second is as fast as anyone can look.
TIMES = 3

VIEWS = {
    "home": "#shelves .frame",
    "browse": "#tiles .frame",
    "browse?q=dog": "#tiles .frame",
    "queue": "#stage .frame",
    "grid": "#sheet .frame",
    "suggestions": "#suggested .frame",
    "cleanup": "#clutter .frame",
    "facets": "#own-subjects-title",
    "status": "#plot svg",
}

# Resolves to when new elements matched the selector, and to when their pictures were there too.
WATCH = """window.watch = async (selector) => {
  const frame = () => new Promise(requestAnimationFrame);
  const all = () => [...document.querySelectorAll(selector)].filter((n) => n.checkVisibility());
  const old = new Set(all());
  while (all().every((node) => old.has(node))) await frame();
  const laidOut = performance.now();
  const inSight = all().filter((node) => node.getBoundingClientRect().top < innerHeight);
  await Promise.all(inSight.map((node) => node.loaded));
  await frame();
  return [laidOut, performance.now()];
};
addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);"""


def measure(home: Path) -> dict[str, float]:
    """Seconds, as medians unless the name says otherwise."""
    place, found = Home.locate(home), {}
    with sync_playwright() as driver, _served(home) as (address, server):
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)

        def opening(view: str, cold: bool) -> list[float]:
            if cold:
                shutil.rmtree(place.cache / "thumbnails", ignore_errors=True)
            with _opened(browser, server, f"{address}#{view}", VIEWS[view]) as (_, *seconds):
                return seconds

        found["queue, just after start-up"] = opening("queue", cold=True)[0]
        for view, (state, cold) in product(VIEWS, {"cold": True, "warm": False}.items()):
            runs = zip(*(opening(view, cold) for _ in range(TIMES)), strict=True)
            name = f"{view}, {state}"
            found[name], found[f"{name}: the server's CPU"] = map(statistics.median, runs)
        with _opened(browser, server, address + "#queue", VIEWS["queue"]) as (page, *_):
            presses = _answering(page)
        found["key press to next photo"] = statistics.median(presses)
        found[f"key press to next photo, slowest of {len(presses)}"] = max(presses)
        with _opened(browser, server, address + "#browse", VIEWS["browse"]) as (page, *_):
            found |= _searching(page, load_config(place.config_file).words.enabled)
    return found


def _answering(page: Page) -> list[float]:
    page.wait_for_timeout(2 * PAUSE_MS)
    taken = []
    for _ in range(min(PRESSES, int(page.inner_text("#queue-size").replace(",", "")) // 2)):
        expect(page.locator(".choice").first).to_be_enabled(timeout=60_000)
        taken.append(_after_key(page, "1", VIEWS["queue"])[1])
        page.wait_for_timeout(PAUSE_MS)
    for _ in taken:
        page.keyboard.press("u")
    expect(page.locator("#saving")).to_be_empty(timeout=60_000)
    return taken


def _searching(page: Page, words: bool) -> dict[str, float]:
    """To the grid laid out: these thumbnails are cold, which is measured above."""

    def search(text: str) -> float:
        page.wait_for_timeout(4 * PAUSE_MS)
        page.fill("#view-browse .search input", text)
        return _after_key(page, "Enter", "#tiles li")[0]

    def similar() -> float:
        page.wait_for_timeout(4 * PAUSE_MS)
        page.locator("#tiles .alike").nth(1).focus()
        return _after_key(page, "Enter", "#tiles li")[0]

    found = {"search by class": statistics.median(map(search, ("indoor", "outdoor", "close-up")))}
    if words:
        found["search by words, the first"] = search("about:sky")
        queries = ('about:"a dog on a beach"', 'about:"red car"', "about:snow")
        found["search by words"] = statistics.median(map(search, queries))
    search("photo")
    found["similar photos"] = statistics.median(similar() for _ in range(TIMES))
    return found


def _after_key(page: Page, key: str, selector: str) -> list[float]:
    page.evaluate("(selector) => { window.shown = watch(selector) }", selector)
    page.keyboard.press(key)
    return page.evaluate("shown.then((times) => times.map((time) => (time - pressed) / 1000))")


@contextmanager
def _opened(
    browser: Browser, server: psutil.Process, address: str, selector: str
) -> Iterator[tuple[Page, float, float]]:
    with browser.new_context(viewport=WINDOW, device_scale_factor=DENSITY) as context:
        page = context.new_page()
        page.add_init_script(f"{WATCH}; window.shown = watch({selector!r})")
        page.wait_for_timeout(2 * PAUSE_MS)  # A new tab's own start is not the page's.
        before = _cpu_seconds(server)
        page.goto(address, wait_until="commit")
        yield page, page.evaluate("shown")[1] / 1000, _cpu_seconds(server) - before


def _cpu_seconds(server: psutil.Process) -> float:
    return sum(sum(each.cpu_times()[:4]) for each in (server, *server.children(recursive=True)))


@contextmanager
def _served(home: Path) -> Iterator[tuple[str, psutil.Process]]:
    environment = os.environ | {"PHOTOCLASS_HOME": str(home)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with subprocess.Popen([*COMMAND, "review", "--no-browser"], env=environment, **pipes) as server:
        try:
            yield server.stdout.readline().strip(), psutil.Process(server.pid)
        finally:
            server.terminate()


if __name__ == "__main__":
    table("The page", ["", "s"], measure(Path(sys.argv[1])).items())
