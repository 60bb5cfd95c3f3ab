"""Clutter, duplicates and videos on the page."""

import shutil
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from tests.clips import put_clip
from tests.looking import sidecar, snapshot
from tests.pictures import put
from tests.web.driving import found, open_photo, press


def test_clutter_and_duplicates_are_shown_and_listed_but_never_touched(stock, guess, visit):
    folder = stock.folder
    large = put(folder / "large.jpg", "indoor", size=(960, 640))
    Image.open(large).reduce(2).save(folder / "shrunk.jpg", quality=80)
    for seed in range(13):
        shutil.copy(put(folder / f"{seed:02}.jpg", "outdoor", seed), folder / f"{seed:02} copy.jpg")
    stock(graphic=1)
    guess("screenshot", {"graphic-0": 0.95})
    before, page = snapshot(folder), visit("cleanup")
    expect(page.locator("#clutter .cover")).to_have_text(["screenshot 1"])
    expect(page.locator("#kinds button")).to_have_text(["All14", "Identical13", "Copies1"])
    expect(page.locator("#groups article")).to_have_count(12)
    press(page, "Show more")
    expect(page.locator("#groups article")).to_have_count(14)

    press(page, "Copies 1")
    expect(page.locator("#groups strong")).to_have_text(["large.jpg", "shrunk.jpg"])
    press(page, "Select 1 other")
    expect(page.get_by_label("Select shrunk.jpg")).to_be_checked()
    expect(page.locator("#selected")).to_have_text("1 selected")
    with page.expect_download() as started:
        page.get_by_role("button", name="List spare files").click()
    spare = [*folder.glob("* copy.jpg"), folder / "shrunk.jpg"]
    listed = Path(started.value.path()).read_text().splitlines()
    assert sorted(map(Path, listed)) == sorted([*spare, *map(sidecar, spare)])
    assert snapshot(folder) == before


def test_a_video_plays_where_the_browser_can(stock, visit):
    for name in ("plays.webm", "old.avi"):
        put_clip(stock.folder / name, "outdoor", seconds=2)
    stock()
    page = visit("browse")
    found(page, "2 photos")
    expect(page.locator("#tiles .length")).to_have_text(["0:02", "0:02"])
    open_photo(page, "plays.webm")
    press(page, "Play plays.webm")
    page.wait_for_function("() => document.querySelector('video')?.currentTime > 0")
    press(page, "Close")
    expect(page.locator("video")).to_have_count(0)
    open_photo(page, "old.avi")
    press(page, "Play old.avi")
    expect(page.locator("#viewer")).to_contain_text("This browser cannot play it.")
