"""The page in a real browser, with the catalog and the sidecars checked afterwards."""

import os
import re
import shutil
import sys
import webbrowser
from pathlib import Path

from filelock import FileLock
from playwright.sync_api import expect

from photoclass_plugin.web.server import serving
from tests.looking import eventually, keywords, labels, names, sidecar, snapshot
from tests.pictures import put

INDOOR, OUTDOOR, CLOSE_UP = (f"photoclass|scene|{c}" for c in ("indoor", "outdoor", "close-up"))


def on_stage(page):
    return page.locator("#stage img").get_attribute("alt")


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def press(page, name):
    page.get_by_role("button", name=name).click()


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")


def test_the_queue_is_cleared_and_undone_by_keyboard_alone(library, stock, visit):
    folder = stock(unsure=4, outdoor=1)
    page = visit("queue")
    expect(page.locator("#reason")).to_contain_text("70%, is under the threshold for outdoor, 90%")
    expect(page.locator(".choice .share")).to_have_text(["30%", "70%", "0%"])
    seen = []
    for key in "13ns":
        seen.append(folder / on_stage(page))
        page.keyboard.press(key)
    expect(page.locator("#queue-empty")).to_contain_text("You skipped 1 photo.")
    saved(page)
    assert [keywords(photo) for photo in seen] == [[INDOOR], [CLOSE_UP], [], []]
    assert [labels(library, photo)["scene"] for photo in seen] == [
        *((name, "confirmed") for name in ("indoor", "close-up", None)),
        ("outdoor", "review"),
    ]

    for photo in reversed(seen[1:]):
        page.keyboard.press("u")
        assert on_stage(page) == photo.name
    expect(page.locator("#question-count")).to_have_text("3 waiting")
    saved(page)
    assert names(library, "state:confirmed") == [seen[0].name]
    assert not sidecar(seen[1]).exists()
    page.keyboard.press("2")
    saved(page)
    assert keywords(seen[1]) == [OUTDOOR]


def test_a_long_queue_is_asked_once_each_with_spot_checks_mixed_in(library, stock, visit):
    stock(unsure=22, outdoor=2)
    page = visit("queue")
    with page.expect_response("**/api/draw"):
        page.get_by_label("Spot checks").check()
    seen = []
    for _ in range(24):
        expect(page.locator("#question")).to_be_visible()
        seen.append(on_stage(page))
        page.keyboard.press("2")
    expect(page.locator("#queue-empty")).to_contain_text("Nothing to review")
    saved(page)
    assert sorted(seen) == names(library, "state:confirmed")
    assert [at for at, name in enumerate(seen) if name.startswith("outdoor")] == [3, 7]


def test_the_scene_is_asked_once_the_kind_is_known(library, stock, visit):
    folder = stock(unsure_kind=1)
    page = visit("queue")
    expect(page.locator("#question-title")).to_have_text("kind: photo?")
    page.keyboard.press("2")
    expect(page.locator("#queue-empty")).to_contain_text("Nothing to review")
    assert keywords(folder / "unsure_kind-0.jpg") == ["photoclass|kind|graphic"]
    page.keyboard.press("u")
    page.keyboard.press("1")
    eventually(lambda: keywords(folder / "unsure_kind-0.jpg") == [INDOOR])


def test_answers_do_not_wait_for_the_server_and_a_failed_one_is_kept(library, stock, visit):
    folder = stock(unsure=3)
    page = visit("queue")
    first = on_stage(page)
    page.route("**/api/answer", lambda route: route.abort())
    page.keyboard.press("1")
    second = on_stage(page)
    page.keyboard.press("3")
    assert len({first, second, on_stage(page)}) == 3
    expect(page.locator("#unsaved")).to_contain_text(f"Not saved: {first} as scene: indoor.")
    expect(page.locator("#saving")).to_have_text("2 changes not saved")
    assert names(library, "state:confirmed") == []

    press(page, "Drop this change")
    expect(page.locator("#unsaved")).to_contain_text(f"Not saved: {second}")
    assert on_stage(page) == first
    page.unroute("**/api/answer")
    press(page, "Try again")
    saved(page)
    assert (keywords(folder / first), keywords(folder / second)) == ([], [CLOSE_UP])


def test_a_screenful_is_confirmed_after_fixing_the_odd_ones(library, stock, visit):
    folder = stock(unsure=13, unsure_kind=1)
    before, page = snapshot(folder), visit("grid")
    expect(page.locator("#piles .chip")).to_have_text(["kind: photo1", "scene: outdoor13"])
    pictures = page.locator("#sheet-tiles img")
    expect(pictures).to_have_count(10)
    expect(pictures.last).to_be_in_viewport(ratio=1)
    shown = [folder / picture.get_attribute("alt") for picture in pictures.all()]
    for key in ("ArrowRight", "1", "ArrowRight", "s"):
        page.keyboard.press(key)
    page.get_by_label(f"scene of {shown[2].name}").select_option("close-up")
    press(page, "Confirm 9 photos")
    expect(pictures).to_have_count(3)
    assert [keywords(photo) for photo in shown] == [[INDOOR], [], [CLOSE_UP], *[[OUTDOOR]] * 7]
    assert len(names(library, "state:confirmed")) == 9

    press(page, "Undo")
    expect(pictures).to_have_count(10)
    expect(page.get_by_label(f"scene of {shown[0].name}")).to_have_value("indoor")
    assert snapshot(folder) == before and names(library, "state:confirmed") == []


def test_copies_are_one_question_and_a_search_narrows_the_queue(library, stock, visit):
    original = put(stock.folder / "trip/a.jpg", "unsure", seed=50)
    copy = shutil.copy(original, stock.folder / "trip/copy.jpg")
    stock(unsure=2)
    page = visit("queue")
    expect(page.locator("#question-count")).to_have_text("4 waiting")
    search(page, f'path:"{original.parent}"')
    expect(page.locator("#question-count")).to_have_text("2 waiting")
    expect(page.locator("#companions")).to_contain_text("also covers 1 copy")
    page.keyboard.press("1")
    expect(page.locator("#queue-empty")).to_contain_text("Nothing to review for this search")
    assert keywords(original) == keywords(copy) == [INDOOR]


def test_searching_paging_and_relabelling_in_bulk(library, stock, visit):
    folder = stock(outdoor=62, indoor=3)
    page = visit("browse")
    tiles, filters = page.locator("#tiles li"), page.get_by_role("navigation", name="Filters")
    expect(page.locator("#found")).to_have_text("65 photos")
    search(page, "outdor")
    expect(page.locator("#browse-notes")).to_contain_text("Did you mean outdoor?")
    search(page, "^outdoor")
    expect(tiles).to_have_count(3)
    page.get_by_label("Select indoor-2.jpg").click()
    page.get_by_label("Select indoor-1.jpg").click(modifiers=["Shift"])
    page.get_by_label("Label as").select_option("scene:close-up")
    press(page, "Apply")
    expect(filters.get_by_role("link", name="close-up")).to_have_text("close-up2")
    assert [keywords(folder / f"indoor-{n}.jpg") for n in range(3)] == [[INDOOR], *[[CLOSE_UP]] * 2]

    search(page, "photo")
    filters.get_by_role("link", name="outdoor 62").click()
    expect(page.locator("#found")).to_have_text("62 photos")
    page.get_by_role("link", name="Next").click()
    expect(tiles).to_have_count(2)
    press(page, "Select this page")
    press(page, "Select all 62 that match")
    page.get_by_label("Label as").select_option("scene:indoor")
    press(page, "Apply")
    press(page, "Label them all")
    expect(page.locator("#browse-empty")).to_contain_text("No photo matches")
    assert len(names(library, "indoor")) == 63 and keywords(folder / "outdoor-61.jpg") == [INDOOR]
    page.keyboard.press("u")
    expect(page.locator("#found")).to_have_text("62 photos")
    assert labels(library, folder / "outdoor-61.jpg")["scene"] == ("outdoor", "accepted")
    assert keywords(folder / "outdoor-61.jpg") == [OUTDOOR]


def test_names_stay_text_in_every_view(library, stock, visit, configure):
    markup = "<img src=x onerror=alert(1)>" if os.name != "nt" else "&lt;b&gt;"
    # Only Linux lets a name be invalid UTF-8.
    odd = put(stock.folder / (markup + "\udce9" * (sys.platform == "linux") + ".jpg"), "unsure")
    (stock.folder / "broken.jpg").write_text("<script>")
    configure('[facets."<b>f"]', 'classes = ["<script>", "__proto__"]')
    stock()
    page = visit("queue")
    expect(page.locator("#question-caption")).to_contain_text(markup)
    visit("status")
    expect(page.locator("#trouble")).to_contain_text("not a picture")
    expect(page.locator("#classes")).to_contain_text("<script>")
    visit("browse")
    expect(page.locator("#tiles .missing")).to_contain_text("not a picture")
    page.locator("#tiles img").click()
    expect(page.locator("#viewer-name")).to_contain_text(markup)
    expect(page.locator("#viewer img")).to_have_js_property("naturalWidth", 96)
    press(page, "<script>")
    expect(page.get_by_role("button", name="<script>")).to_have_attribute("aria-pressed", "true")
    assert keywords(odd) == ["photoclass|<b>f|<script>"]
    expect(page.locator("body script, body b, img[src=x]")).to_have_count(0)


def test_spot_checks_tighten_and_keywords_go_only_with_a_yes(library, stock, visit, configure):
    configure("max_error = 0.1")
    folder = stock(unsure=8)
    page = visit("queue")
    press(page, "Spot-check accepted photos")
    checked = []
    for key in "e2111":
        expect(page.locator("#question-count")).to_have_text("Spot check")
        checked.append(folder / on_stage(page))
        page.keyboard.press(key)
    saved(page)
    assert labels(library, checked[0])["scene"] == ("outdoor", "accepted")
    assert [keywords(photo) for photo in checked] == [[OUTDOOR]] * 2 + [[INDOOR]] * 3

    page.get_by_role("link", name="Status").click()
    expect(page.locator("#classes")).to_contain_text("3 of 5 wrong")
    expect(page.locator("#classes")).to_contain_text("interval of 14.7% to 94.7%")
    expect(page.locator("#plot polyline")).to_have_count(2)
    press(page, "Take back 4 keywords")
    press(page, "Cancel")
    assert keywords(checked[0]) == [OUTDOOR]
    press(page, "Take back 4 keywords")
    press(page, "Yes, take them back")
    expect(page.locator("#queue-size")).to_have_text("4")
    expect(page.locator("#notices")).to_contain_text("4 photos went back to the queue.")
    assert (keywords(checked[0]), keywords(checked[1])) == ([], [OUTDOOR])


def test_the_private_file_leads_to_the_page(library, browser, monkeypatch):
    with serving(library) as served, browser.new_page() as page:
        monkeypatch.setattr(webbrowser, "open", lambda file: page.goto(file, wait_until="commit"))
        served.open_browser()
        expect(page).to_have_title("Queue · photoclass")


def test_an_empty_library_says_what_to_do_and_then_shows_a_scan(library, stock, visit):
    page = visit("queue")
    expect(page.locator("#queue-empty")).to_contain_text("photoclass scan FOLDER")
    with FileLock(Path(library.status().catalog_file).with_name("scan.lock")):
        visit("status")
        expect(page.locator("#scan")).to_be_visible()
        visit("queue")
    stock(unsure=1)
    expect(page.locator("#question-title")).to_have_text("scene: outdoor?")
    visit("facets")
    expect(page.get_by_label("By words alone")).to_be_disabled()
    expect(page.locator("#words-off")).to_contain_text(re.compile(r"enabled = true\s+under"))
