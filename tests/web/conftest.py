import http.client
import json
import secrets
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.labels import revise
from photoclass_plugin.labels import Prediction
from photoclass_plugin.web.server import serving
from tests.pictures import put

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PATIENCE_MS = 60_000


@pytest.fixture
def library(hue_library):
    return hue_library


@pytest.fixture
def stock(library, tmp_path):
    """Scans so many new pictures of each look, and returns their folder."""
    folder = tmp_path.resolve() / "photos"
    folder.mkdir()

    def add(**counts):
        for look, count in counts.items():
            for seed in range(count):
                put(folder / f"{look}-{seed}.jpg", look.replace("_", " "), seed)
        library.scan(folder)
        return folder

    add.folder = folder
    return add


@pytest.fixture
def guess(library, home):
    """Stores guesses of a subject, which the model of hues cannot make. 0.9 is accepted."""

    def store(word, confidences):
        by_id = {
            r.id: confidences[r.path.stem] for r in library.search() if r.path.stem in confidences
        }

        def add(photo_id, photo):
            sure = by_id[photo_id]
            photo.predictions[f"subject:{word}"] = Prediction(word, sure, sure >= 0.9, "", {}, None)

        with closing(Catalog(home / "catalog.sqlite")) as catalog, catalog.write() as db:
            revise(db, by_id, add)

    return store


@pytest.fixture
def address(library):
    with serving(library) as served:
        yield served.address


class Client:
    def __init__(self, address):
        self.parts = urlsplit(address)
        self.origin = f"http://{self.parts.netloc}"

    def request(self, path, body=None, **headers):
        """A path that starts with / is taken as it is, without the secret."""
        path = path if path.startswith("/") else self.parts.path + path
        with closing(http.client.HTTPConnection("127.0.0.1", self.parts.port)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.data = response.read()
        return response

    def ask(self, path, **message):
        body = json.dumps(message) if message else None
        return json.loads(self.request(f"api/{path}", body, Origin=self.origin).data)

    def order(self, path, **message):
        message.setdefault("key", secrets.token_hex())
        while "running" in (reply := self.ask(path, **message)):
            pass
        return reply


@pytest.fixture
def client(address):
    return Client(address)


@pytest.fixture(scope="package")
def browser(program):
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program("chromium"), args=FLAGS)


@pytest.fixture
def new_tab(browser, address):
    """A script error, or a request to anywhere else, fails the test."""
    faults = []

    def open_tab(**device):
        settings = {"viewport": {"width": 1000, "height": 700}, "reduced_motion": "reduce"}
        context = contexts.enter_context(browser.new_context(**settings | device))
        context.set_default_timeout(PATIENCE_MS)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda said: "Security Policy" in said.text and faults.append(said.text))
        page.on("request", lambda sent: sent.url.startswith(address) or faults.append(sent.url))
        return page

    with ExitStack() as contexts:
        yield open_tab
    assert faults == []


@pytest.fixture
def visit(new_tab, address):
    """Opens a view, always in the same tab. The first call may describe the device."""
    tabs = []

    def open_view(view, **device):
        tabs[:] = tabs or [new_tab(**device)]
        tabs[0].goto(f"{address}#{view}")
        return tabs[0]

    return open_view
