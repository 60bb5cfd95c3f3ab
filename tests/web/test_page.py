"""The queue and Status in a real browser, with the catalog and the sidecars checked afterwards."""

import os
import shutil
import sys
import webbrowser

from playwright.sync_api import expect

from photoclass_plugin.web.server import serving
from tests.looking import eventually, keywords, labels, names, sidecar, snapshot
from tests.pictures import put
from tests.web.driving import CLOSE_UP, INDOOR, OUTDOOR, answer, on_stage, press, saved, search


def test_the_queue_is_cleared_and_undone_by_keyboard_alone(library, stock, visit):
    folder = stock(unsure=4, outdoor=1)
    page = visit("queue")
    expect(page.locator("#reason")).to_contain_text("70%, is under the threshold for outdoor, 90%")
    expect(page.locator(".choice .share")).to_have_text(["30%", "70%", "0%"])
    expect(page.locator("#question")).to_contain_text("Where a photo was taken")
    expect(page.get_by_role("button", name="close-up")).to_contain_text("Too near to tell where")
    seen = [folder / answer(page, key) for key in "13ns"]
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
    answer(page, "2")
    saved(page)
    assert keywords(seen[1]) == [OUTDOOR]


def test_a_long_queue_is_asked_once_each_with_spot_checks_mixed_in(library, stock, visit):
    stock(unsure=22, outdoor=2)
    page = visit("queue")
    on_stage(page)
    with page.expect_response("**/api/draw"):
        page.get_by_label("Spot checks").check()
    seen = []
    for _ in range(24):
        expect(page.locator("#question")).to_be_visible()
        seen.append(page.locator("#question-caption strong").inner_text())
        page.keyboard.press("s")
    expect(page.locator("#queue-empty")).to_contain_text("You skipped 22 photos.")
    assert sorted(seen) == names(library)
    assert [at for at, name in enumerate(seen) if name.startswith("outdoor")] == [4, 8]


def test_the_scene_is_asked_once_the_kind_is_known(library, stock, visit):
    folder = stock(unsure_kind=1)
    page = visit("queue")
    expect(page.locator("#question-title")).to_have_text("kind: photo?")
    answer(page, "2")
    expect(page.locator("#queue-empty")).to_contain_text("Nothing to review")
    assert keywords(folder / "unsure_kind-0.jpg") == ["photoclass|kind|graphic"]
    page.keyboard.press("u")
    answer(page, "1")
    eventually(lambda: keywords(folder / "unsure_kind-0.jpg") == [INDOOR])


def test_a_screenful_is_confirmed_after_fixing_the_odd_ones(library, stock, visit):
    folder = stock(unsure=13, unsure_kind=1)
    before, page = snapshot(folder), visit("grid")
    expect(page.locator("#piles .chip")).to_have_text(["kind: photo1", "scene: outdoor13"])
    pictures = page.locator("#sheet img")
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
    answer(page, "1")
    expect(page.locator("#queue-empty")).to_contain_text("Nothing to review for this search")
    assert keywords(original) == keywords(copy) == [INDOOR]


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
    expect(page.locator("#unreadable")).to_contain_text("broken.jpg: not a picture")
    expect(page.locator("#classes")).to_contain_text("<script>")
    visit("browse")
    expect(page.locator("#tiles .missing")).to_contain_text("not a picture")
    page.locator("#tiles img").click()
    expect(page.locator("#viewer-name")).to_contain_text(markup)
    expect(page.locator("#viewer img")).to_have_js_property("naturalWidth", 96)
    press(page, "<script>")
    expect(page.get_by_role("button", name="<script>", exact=True)).to_have_attribute(
        "aria-pressed", "true"
    )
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
        checked.append(folder / answer(page, key))
    expect(page.locator("#check-results")).to_have_text("Spot checks: scene 3 wrong of 5")
    assert labels(library, checked[0])["scene"] == ("outdoor", "accepted")
    assert [keywords(photo) for photo in checked] == [[OUTDOOR]] * 2 + [[INDOOR]] * 3

    page.get_by_role("link", name="Status").click()
    expect(page.locator("#classes")).to_contain_text("3 of 5 wrong")
    expect(page.locator("#classes")).to_contain_text("interval of 14.7% to 94.7%")
    expect(page.locator("#plot polyline")).to_have_count(2)
    press(page, "Take back 4 keywords…")
    press(page, "Cancel")
    assert keywords(checked[0]) == [OUTDOOR]
    press(page, "Take back 4 keywords…")
    press(page, "Yes, take them back")
    expect(page.locator("#queue-size")).to_have_text("4")
    expect(page.locator("#notices")).to_contain_text("4 photos went back to the queue.")
    assert (keywords(checked[0]), keywords(checked[1])) == ([], [OUTDOOR])


def test_the_private_file_leads_to_the_page(library, browser, monkeypatch):
    with serving(library) as served, browser.new_page() as page:
        monkeypatch.setattr(webbrowser, "open", lambda file: page.goto(file, wait_until="commit"))
        served.open_browser()
        expect(page).to_have_title("Home · photoclass")
