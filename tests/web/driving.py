"""Using the page as a person does."""

from playwright.sync_api import expect

INDOOR, OUTDOOR, CLOSE_UP = (f"photoclass|scene|{c}" for c in ("indoor", "outdoor", "close-up"))
PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}
DOUBLE_CLICK_MS = 400


def on_stage(page):
    """The name of the queue's photo, once it has been there long enough to be answered."""
    expect(page.locator(".choice").first).to_be_enabled()
    return page.locator("#stage img").get_attribute("alt")


def answer(page, key):
    name = on_stage(page)
    page.keyboard.press(key)
    return name


def saved(page):
    expect(page.locator("#saving")).to_have_text("Saved")


def notices(page):
    return page.locator("#notices")


def press(page, name):
    """By keyboard, as two clicks that follow at a test's speed may be one double click."""
    button = page.get_by_role("button", name=name, exact=True)
    expect(button).to_be_enabled()
    button.press("Enter")


def search(page, text):
    page.keyboard.press("/")
    page.keyboard.insert_text(text)
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")


def found(page, text):
    expect(page.locator("#found")).to_have_text(text)
    expect(page.locator("#tiles")).to_have_attribute("aria-busy", "false")


def tick(page, name, **options):
    page.get_by_label(f"Select {name}", exact=True).click(**options)


def label_selection(page, facet, name):
    press(page, "Label…")
    press(page.locator("#labelling").get_by_role("group", name=facet), name)


def open_photo(page, name):
    press(page, name)
    expect(page.locator("#viewer-name")).to_have_text(name)


def narrow(page, name):
    page.get_by_role("navigation", name="Filters").get_by_role("link", name=name).click()
