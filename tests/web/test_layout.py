"""The page on a phone, and for those who use a screen reader."""

import os
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.pictures import put
from tests.web.driving import PHONE, answer, notices, on_stage, open_photo, press, saved, tick

# The words in these elements that do not fit on one line.
BROKEN_WORDS = """(elements) => elements.flatMap((element) => {
  const texts = document.createTreeWalker(element, NodeFilter.SHOW_TEXT), broken = [];
  while (texts.nextNode()) for (const word of texts.currentNode.data.matchAll(/\\w+/g)) {
    const range = new Range();
    range.setStart(texts.currentNode, word.index);
    range.setEnd(texts.currentNode, word.index + word[0].length);
    if (range.getClientRects().length > 1) broken.push(word[0]);
  }
  return broken;
})"""


@pytest.fixture(scope="module")
def axe():
    places = [Path(sys.prefix, "node_modules"), *os.getenv("NODE_PATH", "").split(os.pathsep)]
    for place in places:
        if (script := Path(place, "axe-core/axe.min.js")).exists():
            return script.read_text(encoding="utf-8")
    pytest.skip("needs axe-core: npm install --prefix .venv axe-core")


def test_on_a_phone_the_buttons_are_in_view_uncovered_and_stay_put(stock, visit):
    for name in (
        "a.jpg",
        "its copy with a very long name that cannot possibly fit in one line.jpg",
    ):
        put(stock.folder / name, "unsure", 9, size=(64, 96))
    stock(unsure=2, unsure_kind=1)
    page, seen = visit("queue", **PHONE), []
    buttons = page.locator(".choice, #skip, #undo")

    def look():
        on_stage(page)
        for button in buttons.all():
            expect(button).to_be_in_viewport(ratio=1)
        seen.append([button.bounding_box() for button in buttons.all()])

    for key in "2s2":
        look()
        answer(page, key)
    look()
    saved(page)
    press(page, "Undo")
    expect(notices(page)).to_contain_text("Undone")
    look()
    assert all(boxes == seen[0] for boxes in seen)
    notice = notices(page).bounding_box()
    assert notice["y"] + notice["height"] < page.locator("#choices").bounding_box()["y"]
    assert page.locator("#stage").bounding_box()["height"] > 200

    visit("grid")
    expect(page.locator("#sheet .confirm")).to_be_enabled()
    expect(page.locator("#sheet .confirm")).to_be_in_viewport(ratio=1)
    assert (
        page.locator("header :is(nav, button), #view-grid :is(nav, .chips, .actions)").evaluate_all(
            BROKEN_WORDS
        )
        == []
    )


@pytest.mark.parametrize("device", [{"color_scheme": "light"}, PHONE | {"color_scheme": "dark"}])
def test_every_view_fits_and_has_no_serious_fault_of_accessibility(
    library, stock, guess, visit, axe, device
):
    put(stock.folder / "copy.jpg", "outdoor")
    (stock.folder / "broken.jpg").write_text("")
    stock(outdoor=2, unsure=2)
    guess("dog", {"outdoor-0": 0.95, "outdoor-1": 0.5})
    guess("cat", {"outdoor-0": 0.5})
    library.add_facet("pet", ["tabby"])
    page = visit("home", **device)
    page.evaluate(axe)

    def check(ready):
        expect(page.locator(ready).first).to_be_enabled()
        expect(page.locator(ready).first).to_be_visible()
        found = page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")[
            "violations"
        ]
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], node["html"]) for each in serious for node in each["nodes"]] == []
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    expect(page.locator(".cover img").first).to_be_visible()
    page.get_by_role("combobox").press_sequentially("do")
    check("#view-home .offers li")
    for view, ready in {
        "queue": ".choice",
        "grid": "#sheet .confirm",
        "suggestions": "#suggested .confirm",
        "cleanup": "#groups .others",
        "facets": "#own-facets .button",
        "status": "#plot svg",
    }.items():
        visit(view)
        check(ready)
    press(page, "Add…")
    check("#chooser input")
    visit("browse")
    tick(page, "outdoor-0.jpg")
    check("#select-all")
    press(page, "Label…")
    check("#labelling .chip")
    page.keyboard.press("Escape")
    open_photo(page, "outdoor-0.jpg")
    check("#viewer .chip")
    page.keyboard.press("?")
    check("#meanings")


def test_a_swipe_goes_to_the_next_photo(stock, visit):
    stock(outdoor=2)
    page = visit("browse?order=path%2B", **PHONE)
    open_photo(page, "outdoor-0.jpg")
    screen = page.context.new_cdp_session(page)
    for kind, places in (("Start", [300]), ("Move", [200]), ("Move", [100]), ("End", [])):
        points = [{"x": x, "y": 200} for x in places]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})
    expect(page.locator("#viewer-name")).to_have_text("outdoor-1.jpg")
