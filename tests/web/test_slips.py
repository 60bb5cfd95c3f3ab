"""Only what the user saw and meant is recorded."""

import shutil

from playwright.sync_api import expect

from tests.looking import edit, keywords, labels, names, sidecar
from tests.pictures import put
from tests.web.driving import (
    CLOSE_UP,
    INDOOR,
    OUTDOOR,
    PHONE,
    answer,
    found,
    label_selection,
    notices,
    on_stage,
    open_photo,
    press,
    saved,
    search,
    tick,
)


def confirmed(library):
    return names(library, "state:confirmed")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_a_double_click_and_a_held_key_give_one_answer(library, stock, visit):
    stock(unsure=30)
    page = visit("queue")
    first, indoor = on_stage(page), page.get_by_role("button", name="indoor")
    page.mouse.click(*middle(indoor))
    second = on_stage(page)  # However slow the double click, the next photo is spared.
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    saved(page)
    assert confirmed(library) == [first] and on_stage(page) == second

    def hold_enter_on(button):
        expect(button).to_be_enabled()
        button.focus()
        for _ in range(3):
            page.keyboard.down("Enter")
            saved(page)
            expect(button).to_be_enabled()
        page.keyboard.up("Enter")

    hold_enter_on(indoor)
    assert confirmed(library) == sorted([first, second])
    visit("grid")
    hold_enter_on(page.get_by_role("button", name="Confirm 10 photos"))
    assert len(confirmed(library)) == 12


def test_a_double_tap_gives_one_answer_and_a_blank_picture_takes_none(library, stock, visit):
    stock(unsure=3)
    page, held = visit("status", **PHONE), []
    page.route("**/large?*", lambda route: held.append(route))
    with page.expect_request("**/large?*"):
        visit("queue")
    page.wait_for_timeout(500)
    place = middle(page.get_by_role("button", name="indoor"))
    page.keyboard.press("1")
    page.touchscreen.tap(*place)
    expect(page.locator("#question-count")).to_have_text("3 waiting")

    held[0].continue_()
    page.unroute("**/large?*")
    first = on_stage(page)
    # In one go, since a busy computer could put a second between two taps.
    page.evaluate("[1, 2].forEach(() => document.querySelector('.choice').click())")
    saved(page)
    assert confirmed(library) == [first]


def test_the_photo_stays_when_learning_ends(library, stock, visit):
    folder = stock(unsure=3)
    page = visit("queue")
    answer(page, "s")
    answer(page, "s")
    last = on_stage(page)
    with page.expect_response("**/api/queue"):
        press(page, "Learn now")
    assert answer(page, "1") == last
    saved(page)
    assert keywords(folder / last) == [INDOOR]

    visit("grid")
    expect(page.locator("#sheet img")).to_have_count(2)
    put(folder / "new.jpg", "unsure", 9)
    library.scan()
    with page.expect_response("**/api/learn"):
        press(page, "Learn now")
    expect(page.locator("#queue-size")).to_have_text("3")
    press(page, "Confirm 2 photos")
    saved(page)
    assert names(library, "state:review") == ["new.jpg"]


def test_c_in_a_tiles_menu_confirms_and_picks_no_class(stock, visit):
    folder = stock(unsure=2)
    page = visit("grid")
    menu = page.get_by_label("scene of unsure-0.jpg")
    menu.focus()
    menu.select_option("indoor")
    page.keyboard.press("o")
    expect(page.get_by_role("button", name="Confirm 2 photos")).to_be_enabled()
    page.keyboard.press("c")
    expect(page.locator("#grid-empty")).to_be_visible()
    saved(page)
    assert [keywords(folder / f"unsure-{n}.jpg") for n in (0, 1)] == [[INDOOR], [OUTDOOR]]


def test_a_label_reaches_just_the_selection(library, stock, visit):
    folder = stock.folder
    put(folder / "trip/drawn.jpg", "graphic")
    for seed in range(3):
        put(folder / f"trip/{seed}.jpg", "outdoor", seed)
    copy = shutil.copy(folder / "trip/0.jpg", folder / "copy.jpg")
    stock(indoor=2)
    library.label("graphic", folder / "trip/drawn.jpg")
    page = visit("browse?order=path%2B")
    found(page, "7 photos")
    tick(page, "copy.jpg")
    search(page, f'path:"{folder / "trip"}"')
    found(page, "4 photos")
    expect(page.locator("#selection")).to_be_hidden()
    tick(page, "2.jpg", modifiers=["Shift"])
    expect(page.locator("#selected")).to_have_text("1 selected")

    late = put(folder / "trip/late.jpg", "outdoor", 9)
    library.scan()
    press(page, "Select all")
    expect(page.locator("#selected")).to_have_text("4 selected")
    label_selection(page, "scene", "close-up")
    expect(notices(page)).to_contain_text(
        "Labelled 3 photos as scene: close-up. Left out 1 graphic or page: only a photo has a"
        " scene. 1 identical copy elsewhere was left unchanged."
    )
    assert names(library, "close-up") == ["0.jpg", "1.jpg", "2.jpg"]
    assert labels(library, folder / "trip/drawn.jpg") == {"kind": ("graphic", "confirmed")}
    assert keywords(late) == keywords(copy) == [OUTDOOR]
    press(page, "Label those too")
    expect(notices(page)).to_contain_text("Labelled 1 copy.")
    assert keywords(copy) == [CLOSE_UP]

    found(page, "5 photos")
    open_photo(page, "drawn.jpg")
    expect(page.locator("#viewer").get_by_role("group", name="scene")).to_have_text(
        "scene only for kind: photo"
    )


def test_typing_on_is_no_command_and_an_undo_can_be_redone(library, stock, visit):
    photo = stock(outdoor=1) / "outdoor-0.jpg"
    page = visit("browse")
    tick(page, photo.name)
    label_selection(page, "scene", "indoor")
    saved(page)
    visit("home")
    page.locator("#view-home .search input").fill("photo")
    page.keyboard.press("Enter")
    found(page, "1 photo")
    page.keyboard.type(" sunset")
    expect(page.locator("#view-browse .search input")).to_have_value("photo sunset")
    assert keywords(photo) == [INDOOR]

    press(page, "Undo")
    expect(notices(page)).to_contain_text("Undone")
    assert keywords(photo) == [OUTDOOR]
    press(page, "Redo")
    expect(notices(page)).to_contain_text("Redone")
    assert keywords(photo) == [INDOOR]


def test_a_search_typed_where_there_is_no_box_answers_nothing(library, stock, guess, visit):
    stock(unsure=3)
    guess("dog", {"unsure-0": 0.6})
    page = visit("queue", viewport={"width": 600, "height": 700})
    first = answer(page, "1")
    on_stage(page)
    page.keyboard.press("z")
    page.evaluate("""[..."august 2"].forEach((key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))""")
    page.wait_for_timeout(700)
    page.keyboard.type("/2")
    expect(page.locator("#view-queue .search input")).to_have_value("2")

    visit("suggestions")
    page.locator("#suggested .picture").dblclick()
    expect(page.get_by_role("button", name="Refuse 1")).to_be_enabled()
    page.evaluate("""[..."cat"].forEach((key) =>
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true })))""")
    page.wait_for_timeout(700)
    page.keyboard.type("/cat")
    visit("facets")
    page.keyboard.type("/sun")
    expect(page.locator("#view-browse .search input")).to_have_value("sun")
    saved(page)
    assert confirmed(library) == [first] and names(library, "suggested:dog") == ["unsure-0.jpg"]


def test_a_key_means_the_class_on_its_button(stock, visit):
    folder = stock(unsure=1)
    page = visit("queue")
    on_stage(page)

    def reorder(route):  # As removing one of the owner's classes in another tab does.
        status = route.fetch().json()
        for facet in status["facets"]:
            facet["classes"].reverse()
        route.fulfill(json=status | {"review": 7})

    page.route("**/api/status", reorder)
    expect(page.locator("#queue-size")).to_have_text("7")
    page.unroute_all(behavior="wait")
    answer(page, "1")
    saved(page)
    assert keywords(folder / "unsure-0.jpg") == [INDOOR]

    press(page, "Undo")
    expect(notices(page)).to_contain_text("Redo")
    answer(page, "s")
    assert notices(page).inner_text() == ""


def test_a_typed_subject_is_not_taken_for_a_plural(library, stock, guess, visit):
    stock(outdoor=2)
    guess("car", {"outdoor-0": 0.9})
    library.add_subject("Cares")
    page = visit("browse")
    tick(page, "outdoor-1.jpg")
    page.keyboard.type("lCares")
    expect(page.get_by_role("button", name="Add", exact=True)).to_be_enabled()
    page.keyboard.press("Enter")
    expect(notices(page)).to_contain_text("Labelled 1 photo as Cares.")


def test_the_viewer_makes_one_undo_step_and_leaves_undo_and_warnings_in_reach(
    library, stock, visit, client
):
    photo = stock(outdoor=1) / "outdoor-0.jpg"
    page = visit("browse")
    open_photo(page, photo.name)
    indoor = page.locator("#viewer").get_by_role("button", name="indoor")
    indoor.dblclick()
    expect(indoor).to_have_attribute("aria-pressed", "true")
    page.get_by_role("button", name="Undo").click()
    expect(indoor).to_have_attribute("aria-pressed", "false")
    expect(page.locator("#undo")).to_be_disabled()

    press(page, "indoor")
    saved(page)
    client.order("answer", photos={"scene:close-up": [1]})  # As another tab does.
    press(page, "Undo")
    expect(notices(page)).to_contain_text("One photo keeps an answer that was given later.")
    assert keywords(photo) == [CLOSE_UP]
    expect(indoor).to_have_attribute("aria-pressed", "false")

    sidecar(photo).write_text("<broken")
    press(page, "indoor")
    page.locator("#notices .warning", has_text="not in the XMP").click()


def test_undo_spares_a_later_answer_from_anywhere(library, stock, client):
    folder = stock(unsure=4)
    ids = {found.path.stem[-1]: found.id for found in library.search()}
    client.order("answer", key="first", photos={"indoor": list(ids.values())})
    client.order("answer", photos={"indoor": [ids["0"]]})
    library.label("outdoor", folder / "unsure-1.jpg")
    edit(folder / "unsure-2.jpg", "indoor", "close-up")
    assert "3 photos keep" in client.order("undo", entry="first")["notes"][0]
    now = [keywords(folder / f"unsure-{n}.jpg") for n in range(4)]
    assert now == [[INDOOR], [OUTDOOR], [CLOSE_UP], []]


def test_with_the_server_down_no_more_answers_are_taken(library, stock, visit):
    folder = stock(unsure=3)
    page = visit("queue")
    page.route("**/api/answer", lambda route: route.abort())
    first = answer(page, "1")
    expect(page.locator("#unsaved")).to_contain_text(f"Not saved: {first} as scene: indoor.")
    page.wait_for_timeout(500)
    page.keyboard.press("3")
    expect(page.locator("#saving")).to_have_text("1 change not saved")
    press(page, "Drop this change")
    assert answer(page, "3") == first and confirmed(library) == []
    expect(page.locator("#unsaved")).to_be_visible()
    page.unroute("**/api/answer")
    press(page, "Try again")
    saved(page)
    assert keywords(folder / first) == [CLOSE_UP]

    on_stage(page)
    page.route("**/api/status", lambda route: route.abort())
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    expect(page.locator("#lost")).to_contain_text("photoclass does not answer")
    expect(page.locator(".choice").first).to_be_disabled()


def test_a_spot_check_changes_no_copy_unasked(library, stock, visit):
    shutil.copy(put(stock.folder / "one.jpg", "outdoor"), stock.folder / "two.jpg")
    stock()
    page = visit("queue")
    press(page, "Spot-check accepted photos")
    checked = answer(page, "1")
    expect(notices(page)).to_contain_text("1 identical copy elsewhere was left unchanged.")
    assert confirmed(library) == [checked]
