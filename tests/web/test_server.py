"""Who may reach the page, what it does with bad input, and how it starts and stops."""

import json
import os
import socket
import subprocess
import threading
import webbrowser
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import psutil
import pytest
from werkzeug.test import Client as WsgiClient
from werkzeug.wrappers import Response

from photoclass_plugin import Library
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.web import session
from photoclass_plugin.web.guard import Guard
from photoclass_plugin.web.server import serving
from tests.looking import COMMAND, eventually, keywords, names, sidecar
from tests.pictures import put
from tests.web.conftest import Client

ANSWER = {"key": "k", "photos": {"scene:indoor": [1]}}


def test_nothing_is_served_without_the_secret(stock, client):
    stock(unsure=1)
    almost = client.parts.path[:-2] + "%C3%A9/"
    for path in ("", "static/main.js", "api/status", "api/photos/1/small"):
        assert client.request(path).status == 200
        for wrong in ("/", almost):
            refusal = client.request(wrong + path)
            assert refusal.status == 403 and b"whole address" in refusal.data
    assert client.request(client.parts.path[:-1]).headers["Location"] == client.parts.path[1:]


def test_only_the_page_itself_may_change_labels(library, stock, client):
    stock(unsure=1)
    body = json.dumps(ANSWER)
    for headers in (
        {},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1"},
        {"Origin": "http://other.test", "Host": "other.test"},
    ):
        assert client.request("api/answer", body, **headers).status == 403
    assert client.request("api/status", Origin="http://other.test").status == 403
    assert names(library, "indoor") == []
    assert client.order("answer", **ANSWER)["count"] == 1


@pytest.mark.parametrize(
    ("host", "on_loopback", "on_network"),
    [
        ("localhost:8000", True, True),
        ("[::1]:8000", True, True),
        ("192.0.2.7:8000", False, True),
        (socket.gethostname().partition(".")[0] + ".local", False, True),
        ("localhost.other.test", False, False),
        ("[", False, False),
    ],
)
def test_the_names_that_the_page_answers_to(host, on_loopback, on_network):
    for listen, expected in (("127.0.0.1", on_loopback), ("0.0.0.0", on_network)):
        guard = Guard(Response(), "secret", listen, loopback=listen == "127.0.0.1")
        reply = WsgiClient(guard).get("/secret/", environ_overrides={"HTTP_HOST": host})
        assert (reply.status_code == 200) == expected


def test_headers_keep_the_secret_and_the_photos_in(client):
    headers = client.request("").headers
    assert (headers["Referrer-Policy"], headers["Cache-Control"]) == ("no-referrer", "no-store")
    assert "default-src 'none'" in headers["Content-Security-Policy"]
    assert "unsafe" not in headers["Content-Security-Policy"]


def test_photos_go_by_id_and_are_cached_by_content(stock, client):
    folder = stock(unsure=1)
    (photo,) = client.ask("photos", search="")["photos"]
    current = client.request(f"api/photos/{photo['id']}/small?v={photo['checksum']}")
    assert "immutable" in current.headers["Cache-Control"] and current.data[:2] == b"\xff\xd8"
    assert client.request("api/photos/1/small?v=old").headers["Cache-Control"] == "no-store"
    for path in ("2/small", f"{10**30}/small", "1/huge", "unsure-0.jpg/small"):
        assert client.request(f"api/photos/{path}").status == 404
    (folder / "unsure-0.jpg").unlink()
    assert "not there" in client.ask("photos/1/large")["error"]


@pytest.mark.parametrize(
    ("path", "message", "cause"),
    [
        ("answer", ANSWER | {"photos": {"indoor": [1], "attic": [1]}}, "Unknown class 'attic'"),
        ("answer", ANSWER | {"photos": {"indoor": [10**30]}}, "not one that the page makes"),
        ("answer", ANSWER | {"photos": {"^scene:indoor": [1]}}, "Only a subject can be refused"),
        ("scan", {"counted": "never"}, "Make it again"),
        ("check", {"facet": "mood", "photo": 1, "answer": "glad"}, "Unknown facet"),
        ("undo", {"entry": "never"}, "too long ago"),
        ("roll-back", {}, "Nothing has been learnt"),
        ("facets", {"facet": "Scene", "classes": [["a", ""]], "by_words": False}, "already"),
        ("facets", {"facet": "pet", "classes": [], "by_words": False}, "at least one class"),
        ("facets", {"facet": "pet", "classes": [["a", ""]], "by_words": True}, "enabled = true"),
    ],
)
def test_a_bad_order_names_its_cause_and_changes_nothing(
    library, stock, client, home, path, message, cause
):
    stock(unsure=1)
    config = (home / "config.toml").read_text()
    assert cause in client.order(path, **message)["error"]
    assert names(library, "state:confirmed") == []
    assert (home / "config.toml").read_text() == config


def test_an_order_sent_twice_is_carried_out_once(library, stock, client):
    stock(unsure=1)
    assert client.order("answer", **ANSWER) == client.order("answer", **ANSWER)
    client.order("undo", entry="k")
    assert names(library, "state:review") == ["unsure-0.jpg"]


def test_old_answers_make_room_but_the_newest_can_be_undone(library, stock, client, monkeypatch):
    monkeypatch.setattr(session, "UNDOABLE_LABELS", 2)
    stock(unsure=3)
    client.order("answer", key="old", photos={"indoor": [1, 2, 3]})
    client.order("answer", key="new", photos={"outdoor": [1, 2, 3]})
    assert "too long ago" in client.order("undo", entry="old")["error"]
    client.order("undo", entry="new")
    assert len(names(library, "indoor")) == 3


def test_a_keyword_that_cannot_be_written_is_reported(library, stock, client):
    photo = stock(unsure=1) / "unsure-0.jpg"
    sidecar(photo).write_text("<broken")
    assert "not in the XMP of unsure-0.jpg" in client.order("answer", **ANSWER)["warning"]
    assert client.ask("status")["pending"] == 1 and names(library, "indoor") == [photo.name]


@pytest.mark.parametrize("has_snaps", [False, True])
def test_the_browser_is_opened_through_a_private_file(library, monkeypatch, tmp_path, has_snaps):
    opened = []
    monkeypatch.setattr("photoclass_plugin.web.server.SNAPS", [tmp_path] * has_snaps)
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    monkeypatch.setattr(webbrowser, "open", opened.append)
    with serving(library) as page:
        page.open_browser()
        file = Path(url2pathname(urlsplit(opened[0]).path))
        assert urlsplit(page.address).path not in opened[0] and page.address in file.read_text()
        assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
        assert (file.parents[1] == tmp_path) == has_snaps and file.parent.name[0] != "."
    assert not file.exists()


def test_a_port_is_held_while_serving_and_freed_after(library):
    with serving(library) as first:
        port = urlsplit(first.address).port
        assert first.address.startswith("http://127.0.0.1:")
        with pytest.raises(PhotoclassError, match="another --listen or --port"):
            serving(library, port=port).__enter__()
    with serving(library, port=port) as second:
        assert second.address == first.address and Client(second.address).request("").status == 200


def test_waitress_is_stopped_through_its_private_parts(library):
    before = set(threading.enumerate())
    with serving(library) as page:
        assert Client(page.address).request("").status == 200
        started = [t for t in set(threading.enumerate()) - before if "waitress" in t.name]
    for thread in started:
        thread.join(5)
    assert started and not any(thread.is_alive() for thread in started)


def test_an_idle_page_frees_its_workers(configure, tmp_path, monkeypatch):
    monkeypatch.setattr("photoclass_plugin.workers.IDLE_SECONDS", 0.5)
    others = set(psutil.Process().children())
    with Library() as library:
        library.scan(put(tmp_path / "a.jpg", "unsure").parent)
        assert set(psutil.Process().children()) - others
        with serving(library) as page:
            assert Client(page.address).request("api/photos/1/small").status == 200
            eventually(lambda: set(psutil.Process().children()) <= others)


@pytest.mark.parametrize("words", [["review", "--no-browser"], ["watch", "--review"]])
def test_the_commands_print_the_address_and_stop_cleanly(stock, words):
    folder = stock(unsure=1)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *words], **pipes) as child:
        try:
            Client(child.stdout.readline().strip()).order("answer", **ANSWER)
        finally:
            child.terminate()
        rest, said = child.communicate()
    assert keywords(folder / "unsure-0.jpg") == ["photoclass|scene|indoor"]
    assert rest == "" and "Traceback" not in said and (os.name == "nt" or child.returncode == 0)
