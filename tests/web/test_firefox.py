"""The main paths in Firefox, which Playwright cannot drive as Debian builds it."""

import socket

import pytest

from tests.looking import eventually, keywords, names
from tests.web.driving import CLOSE_UP, INDOOR, OUTDOOR

marionette = pytest.importorskip("marionette_driver.marionette", reason="needs marionette-driver")

OFFLINE = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "dom.push.connection.enabled": False,
    "fission.autostart": False,
}
ENTER, DOWN = "\ue007", "\ue015"


class Firefox:
    def __init__(self, driver, address):
        self.driver, self.address = driver, address

    def visit(self, view):
        self.driver.navigate(f"{self.address}#{view}")

    def ready(self, selector, text=""):
        script = """return [...document.querySelectorAll(arguments[0])].find((each) =>
            each.checkVisibility() && !each.closest('[aria-disabled=true], [aria-busy=true]') &&
            each.textContent.includes(arguments[1]))"""
        return eventually(lambda: self.driver.execute_script(script, [selector, text]), 30)

    def press(self, selector, text=""):
        self.ready(selector, text).send_keys(ENTER)

    def type(self, keys):
        self.driver.actions.sequence("key", "keyboard").send_keys(keys).perform()


@pytest.fixture
def firefox(program, address, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"prefs": OFFLINE, "headless": True, "gecko_log": str(tmp_path / "firefox.log")}
    driver = marionette.Marionette(
        port=port, bin=program("firefox-esr"), workspace=str(tmp_path), **settings
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1000, height=800)
        yield Firefox(driver, address)
    finally:
        driver.quit(in_app=False)


def test_the_main_paths(library, stock, guess, firefox):
    folder = stock(unsure=3, outdoor=2)
    guess("dog", {"outdoor-0": 0.95, "outdoor-1": 0.5})
    firefox.visit("home")
    firefox.ready(".cover img")
    firefox.ready("#view-home input").send_keys("pup", DOWN, ENTER)
    firefox.ready("#found", "1 photo")
    firefox.ready("#tiles .picture").click()
    firefox.press("#viewer .chip", "indoor")
    eventually(lambda: INDOOR in keywords(folder / "outdoor-0.jpg"))
    firefox.driver.go_back()
    firefox.press("#select-all")
    firefox.press("#label-selected")
    firefox.press("#labelling .chip", "close-up")
    eventually(lambda: CLOSE_UP in keywords(folder / "outdoor-0.jpg"))
    firefox.ready("#notices", "Labelled 1 photo")
    firefox.type("u")
    eventually(lambda: INDOOR in keywords(folder / "outdoor-0.jpg"))

    firefox.visit("suggestions")
    firefox.press("#suggested .confirm", "Confirm 1")
    eventually(lambda: len(names(library, "dog")) == 2)

    firefox.visit("queue")
    mouse = firefox.driver.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    mouse.click(firefox.ready(".choice", "indoor")).click().perform()
    firefox.ready("#saving", "Saved")
    assert len(names(library, "state:review")) == 2

    firefox.visit("grid")
    firefox.ready("#sheet .confirm", "Confirm 2 photos")
    firefox.ready("#sheet select").send_keys("c")
    firefox.ready("#grid-empty", "Nothing to review")
    answers = sorted(keywords(folder / f"unsure-{n}.jpg") for n in range(3))
    assert answers == [[INDOOR], [OUTDOOR], [OUTDOOR]]

    for view, shown in (("status", "#plot svg"), ("cleanup", "#no-duplicates")):
        firefox.visit(view)
        firefox.ready(shown)
