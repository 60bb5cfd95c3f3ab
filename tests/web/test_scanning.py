"""Choosing a folder on the page, and watching a scan."""

import threading
from contextlib import closing
from pathlib import Path

import pytest
from playwright.sync_api import expect
from werkzeug.test import Client

from photoclass_plugin.web.app import create_app
from photoclass_plugin.web.guard import IS_LOCAL, Guard
from photoclass_plugin.web.session import Session
from tests.looking import keywords, snapshot
from tests.pictures import put
from tests.web.driving import OUTDOOR, notices, press


def test_a_folder_is_counted_before_anything_is_written(library, visit, tmp_path, monkeypatch):
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    photo = put(tmp_path / "Pictures/100% sun/a.jpg", "outdoor")
    put(tmp_path / "Pictures/100% sun/more/b.jpg", "indoor")
    put(tmp_path / "Pictures/other.jpg", "indoor", 1)
    before, page = snapshot(tmp_path), visit("home")
    press(page, "Choose a folder…")
    expect(page.locator("#subfolders")).to_have_text("100% sun")
    page.get_by_label("Folder", exact=True).fill(str(tmp_path / "typo"))
    press(page, "Use this folder…")
    expect(page.locator("#chooser .note")).to_contain_text("There is no folder")
    press(page, "100% sun")
    expect(page.locator("#subfolders")).to_have_text("more")
    press(page, "Use this folder…")
    expect(page.locator("#consent-title")).to_have_text("Tag 2 photos?")
    assert snapshot(tmp_path) == before and library.status().folders == []

    press(page, "Tag 2 photos")
    expect(notices(page)).to_contain_text("The scan is done: 2 new or changed photos.")
    expect(page.get_by_role("link", name="outdoor 1")).to_be_visible()
    assert keywords(photo) == [OUTDOOR]


def test_a_scan_from_elsewhere_shows_in_the_queue_and_in_status(library, stock, visit):
    stock(outdoor=1)
    for seed in range(50):
        put(stock.folder / f"new-{seed}.jpg", "unsure", seed)
    (stock.folder / "cut.jpg").write_bytes(b"")
    begun, go_on = threading.Event(), threading.Event()

    def pause(task, done, total):
        if task == "Classifying":
            begun.set()
            go_on.wait()

    (scan := threading.Thread(target=library.reporting_to(pause).scan)).start()
    try:
        assert begun.wait(60)
        page = visit("queue")
        expect(page.locator("#queue-empty")).to_contain_text("A scan is under way")
        visit("status")
        expect(page.locator("#scan")).to_have_text("Classifying: 0 of 51")
        expect(page.locator("#plot")).to_contain_text("scene at 2%: 0")
    finally:
        go_on.set()
        scan.join()
    expect(page.locator("#scan")).to_be_hidden()
    expect(page.locator("#unreadable")).to_contain_text("cut.jpg: the file is empty")
    expect(page.locator("#plot")).to_contain_text("scene at 2%: 50")


@pytest.mark.parametrize(("listen", "is_local"), [("127.0.0.1", True), ("0.0.0.0", False)])
def test_only_a_page_on_loopback_is_local(listen, is_local):
    def app(environ, start):
        start("200 OK", [])
        return [str(environ[IS_LOCAL]).encode()]

    guard = Guard(app, "secret", listen, loopback=is_local)
    reply = Client(guard).post("/secret/", headers={"Origin": "http://localhost"})
    assert reply.text == str(is_local)


def test_from_elsewhere_only_known_folders_can_be_chosen(library, stock, tmp_path):
    outside = put(tmp_path / "photos-private/a.jpg", "outdoor").parent
    inside = put(stock.folder / "trip/b.jpg", "outdoor", 1).parent
    (stock.folder / "link").symlink_to(outside, target_is_directory=True)
    folder = stock()
    with closing(Session(library)) as session:
        client = Client(create_app(session))

        def ask(path, local=False, **message):
            return client.post(f"/api/{path}", json=message, environ_base={IS_LOCAL: local})

        assert [each["path"] for each in ask("folders").json["inside"]] == [str(folder)]
        assert ask("folders", folder=str(folder)).json["parent"] is None
        assert ask("count-files", key="in", folder=str(inside)).status_code == 200
        for way in (outside, folder / "link", folder / "../photos-private", tmp_path / "none"):
            assert ask("folders", folder=str(way)).status_code == 403
            assert ask("count-files", key="out", folder=str(way)).status_code == 403
        while "running" in ask("count-files", local=True, key="out", folder=str(outside)).json:
            pass
        assert ask("scan", key="scan", counted="out").status_code == 403
    assert library.status().folders == [str(folder)]
