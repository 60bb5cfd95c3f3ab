"""Finding photos on the page, and doing something with them."""

import os
import shutil
import sys
import zipfile
from io import BytesIO
from pathlib import Path

from playwright.sync_api import expect

from tests.looking import keywords, names
from tests.pictures import put
from tests.web.driving import (
    found,
    label_selection,
    narrow,
    notices,
    open_photo,
    press,
    saved,
    search,
    tick,
)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def test_subjects_lead_from_the_start_view_to_their_photos(library, stock, guess, visit):
    folder = stock(outdoor=4)
    guess("dog", {"outdoor-0": 0.99, "outdoor-1": 0.95, "outdoor-2": 0.5})
    guess("cat", {"outdoor-3": 0.95})
    page = visit("")
    cards = page.get_by_role("region", name="Subjects").locator(".cover")
    expect(cards).to_have_text(["animal 3", "dog 2", "cat 1"])
    expect(cards.locator("img")).to_have_count(3)
    assert len({image.get_attribute("src") for image in cards.locator("img").all()}) == 3

    page.get_by_role("combobox", name="Search").press_sequentially("outdoor pup")
    expect(page.get_by_role("option")).to_have_text(["dogpuppy2"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    found(page, "2 photos")
    expect(page.get_by_role("combobox", name="Search")).to_have_value("outdoor dog")

    open_photo(page, "outdoor-1.jpg")
    page.get_by_label("Add a subject").fill("Beaches")
    press(page, "Add")
    expect(page.locator("#subject-chips")).to_contain_text("beach ✓")
    press(page, "Not dog")
    expect(page.locator("#subject-chips")).not_to_contain_text("dog")
    page.keyboard.press("Escape")
    found(page, "1 photo")
    assert "photoclass|subject|beach" in keywords(folder / "outdoor-1.jpg")

    tick(page, "outdoor-0.jpg")
    press(page, "Label…")
    page.locator("#labelling").get_by_label("Subject", exact=True).fill("dog")
    press(page, "Remove")
    expect(notices(page)).to_contain_text("Labelled 1 photo as not dog.")
    assert names(library, "dog") == []


def test_suggestions_are_confirmed_and_refused_a_screenful_at_once(library, stock, guess, visit):
    stock(outdoor=18)
    guess("dog", {f"outdoor-{n}": 0.8 - n / 100 for n in range(18)})
    page = visit("home")
    page.get_by_role("navigation", name="Suggestions").get_by_role("link", name="dog 18").click()
    pictures = page.locator("#suggested img")
    expect(pictures).to_have_count(10)
    assert [each.get_attribute("alt") for each in pictures.all()] == [
        f"outdoor-{n}.jpg" for n in range(10)
    ]
    press(page, "outdoor-3.jpg shows dog")
    press(page, "Confirm 9, refuse 1")
    expect(pictures).to_have_count(8)
    press(page, "None")
    press(page, "Refuse 8")
    expect(page.locator("#suggestions-empty")).to_contain_text("No more suggestions for dog")
    assert names(library, "dog") == [f"outdoor-{n}.jpg" for n in range(10) if n != 3]
    assert names(library, "suggested:dog") == []
    press(page, "Undo")
    expect(pictures).to_have_count(8)


def test_filters_narrow_every_alternative_and_the_finds_can_be_taken_out(
    library, stock, visit, home
):
    folder, odd = stock.folder, "Holidays" + "\udce9" * (sys.platform == "linux") + ","
    wanted = [
        put(folder / odd / "a/1.jpg", "indoor", taken="2023-05-01 12:00:00"),
        put(folder / odd / "b/1.jpg", "outdoor", taken="2023-06-01 12:00:00"),
    ]
    put(folder / odd / "b/2.jpg", "indoor", 1, taken="2024-05-01 12:00:00")
    put(folder / "Home/3.jpg", "indoor", 2, taken="2023-05-01 13:00:00")
    stock(graphic=1)
    page = visit("browse", permissions=["clipboard-read", "clipboard-write"])
    found(page, "5 photos")
    search(page, "outdor")
    expect(page.locator("#browse-notes")).to_contain_text("Did you mean outdoor")
    expect(page.locator("#browse-notes")).not_to_contain_text("pip install")
    search(page, "about:dogs")
    expect(page.locator("#browse-notes")).to_have_text("Search by words is off.")
    search(page, "path:Home")
    found(page, "1 photo")
    for partial, remedy in (("path:Holi", "Names that hold"), ("Holidays", "Look in the names")):
        search(page, partial)
        page.get_by_role("link", name=remedy).click()
        found(page, "3 photos")
    search(page, "indoor or outdoor")
    expect(page.locator("#browse-notes")).to_have_text("Searching for: indoor,outdoor")

    search(page, "indoor, outdoor")
    narrow(page, "2023 3")
    found(page, "3 photos")
    narrow(page, "Holidays")
    found(page, "2 photos")
    press(page, "Select all")
    listed = b"".join(os.fsencode(photo) + b"\n" for photo in wanted)
    assert download(page, "Save list") == ("photos.txt", listed)
    with zipfile.ZipFile(BytesIO(download(page, "Download")[1])) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert files == {"a/1.jpg": wanted[0].read_bytes(), "b/1.jpg": wanted[1].read_bytes()}
    press(page, "Copy paths")
    expect(notices(page)).to_contain_text("Copied 2 paths.")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied.splitlines() == listed.decode(errors="replace").splitlines()

    page.get_by_label("Remove the filter Holidays").click()
    open_photo(page, "3.jpg")
    assert download(page, "Download") == ("3.jpg", (folder / "Home/3.jpg").read_bytes())
    visit("browse?order=sideways")
    expect(page.locator("#browse-notes")).to_contain_text("not one that the page makes")


def test_a_long_list_keeps_its_place_its_selection_and_its_next(library, stock, visit):
    for number in range(130):
        put(stock.folder / f"{number:03}.jpg", "outdoor", number)
    stock()
    page = visit("browse?q=outdoor&order=path%2B")
    found(page, "130 photos")
    press(page, "Select all")
    expect(page.locator("#selected")).to_have_text("130 selected")
    tick(page, "000.jpg")
    expect(page.locator("#selected")).to_have_text("129 selected")
    page.keyboard.press("Escape")

    expect(page.locator("#tiles li")).to_have_count(60)
    visit(
        "browse?q=outdoor&order=path%2B&photo="
        + page.locator("#tiles li").last.get_attribute("data-id")
    )
    press(page, "indoor")  # It leaves the search, and the others move up.
    saved(page)
    press(page, "Next photo")
    expect(page.locator("#viewer-name")).to_have_text("060.jpg")
    press(page, "Close")
    found(page, "129 photos")

    open_photo(page, "100.jpg")
    scrolled = page.evaluate("scrollY")
    page.go_back()
    expect(page.locator("#viewer")).to_be_hidden()
    assert "q=outdoor" in page.url and page.evaluate("scrollY") == scrolled > 1000
    for elsewhere in ("status", "browse?q=indoor"):
        visit(elsewhere)
        page.wait_for_function("() => scrollY === 0")
        page.go_back()
        page.wait_for_function("(wanted) => scrollY === wanted", arg=scrolled)

    press(page, "Select all")
    expect(page.locator("#selected")).to_have_text("129 selected")
    page.evaluate("scrollTo(0, 0)")
    press(page, "Undo")  # The list is loaded again.
    found(page, "130 photos")
    press(page, "Label…")
    expect(page.locator("#labelling-title")).to_have_text("Label 129 photos")


def test_similar_photos_start_a_new_selection_and_end_with_the_next_search(
    library, stock, visit, home
):
    (home / "config.toml").unlink()  # Likeness needs the real network.
    stock(outdoor=3)
    page = visit("browse")
    tick(page, "outdoor-0.jpg")
    page.get_by_label("Photos similar to outdoor-0.jpg").click()
    found(page, "Most like outdoor-0.jpg")
    tick(page, "outdoor-1.jpg")
    label_selection(page, "kind", "text")
    saved(page)
    assert names(library, "state:confirmed") == ["outdoor-1.jpg"]
    search(page, "state:confirmed")
    found(page, "1 photo")


def test_only_files_as_they_were_catalogued_are_served(library, stock, client, tmp_path):
    (private := tmp_path / "private.txt").write_text("not a photo")
    shutil.copy(private, stock.folder / "unreadable.jpg")
    folder = stock(outdoor=3)
    ids = {found.path.stem: found.id for found in library.search()}
    (folder / "outdoor-1.jpg").unlink()
    (folder / "outdoor-2.jpg").unlink()
    (os.symlink if os.name != "nt" else shutil.copy)(private, folder / "outdoor-2.jpg")

    part = client.request(f"api/photos/{ids['outdoor-0']}/original", Range="bytes=0-1")
    assert (part.status, part.data) == (206, b"\xff\xd8")
    for at in (ids["outdoor-1"], ids["outdoor-2"], ids["unreadable"], 99):
        assert client.request(f"api/photos/{at}/original").status == 404
    client.ask("downloads", key="k", ids=list(ids.values()), what="files")
    for path in ("api/downloads/k/files", "api/downloads/k/list", "api/photos/1/original"):
        assert client.request(f"/{path}").status == 403
    with zipfile.ZipFile(BytesIO(client.request("api/downloads/k/files").data)) as archive:
        assert archive.namelist() == ["outdoor-0.jpg", "LEFT OUT.txt"]
        assert archive.read("LEFT OUT.txt").count(b".jpg: ") == 3


def test_browse_offers_what_arrived_and_moves_no_tile(stock, visit):
    stock(outdoor=1)
    page = visit("browse?teach=scene:indoor")
    found(page, "1 photo")
    stock(indoor=1)
    press(page, "Learn now")
    expect(page.locator("#browse-notes")).to_contain_text("By now the search finds 2 photos.")
    found(page, "1 photo")
    press(page, "Show them")
    found(page, "2 photos")
