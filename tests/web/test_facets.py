"""Making a facet on the page, with the shipped model and the real networks."""

import pytest
from playwright.sync_api import expect

from tests.looking import keywords, names
from tests.patterns import LOOKS, paint
from tests.web.driving import found, notices, press, search

EACH = 14


@pytest.fixture
def patterns(stock, home):
    (home / "config.toml").unlink()
    for look in LOOKS:
        for seed in range(EACH):
            paint(look, seed).save(stock.folder / f"{look}-{seed:02}.png")
    return stock.folder


def fill_in(page, name, *classes):
    page.get_by_label("Name", exact=True).fill(name)
    for number, class_name in enumerate(classes, 1):
        page.get_by_label(f"Class {number}", exact=True).fill(class_name)


def looks_of(library, term):
    return [name.partition("-")[0] for name in names(library, [term])]


def test_a_facet_is_made_taught_by_examples_and_rolled_back(library, patterns, visit, home):
    library.scan(patterns)
    page = visit("facets")
    fill_in(page, "pattern", "dots", "a|b")
    press(page, "Create facet")
    expect(page.locator("#facet-fault")).to_contain_text("would split the keyword")
    expect(page.locator("#facet-fault")).not_to_contain_text("facets.")
    fill_in(page, "pattern", "dots", "stripes")
    press(page, "Create facet")
    page.get_by_role("link", name="Pick examples of dots").click()

    for look in ("dots", "stripes"):
        page.locator("#teaching").get_by_role("link", name=f"{look} 0 of 10").click()
        page.get_by_label(f"Photos similar to {look}-00.png").click()
        found(page, f"Most like {look}-00.png")
        page.locator(".tick input").nth(0).click()
        page.locator(".tick input").nth(9).click(modifiers=["Shift"])
        press(page, f"Label as pattern: {look}")
        expect(page.locator("#teaching")).to_contain_text(f"{look}10 of 10")
    assert looks_of(library, "pattern:dots") == ["dots"] * 10
    press(page, "Learn now")
    expect(page.locator("#notices")).to_contain_text("Learnt pattern from 20 answers")

    assert "[facets.pattern]" in (home / "config.toml").read_text()
    for look in ("dots", "stripes"):
        assert set(looks_of(library, f"pattern:{look}")) == {look}
    learnt = set(names(library, "pattern:dots")) - set(names(library, "state:confirmed"))
    assert learnt and all("photoclass|pattern|dots" in keywords(patterns / n) for n in learnt)

    page.get_by_role("link", name="Status").click()
    expect(page.locator("#rounds")).to_contain_text("pattern")
    press(page, "Roll back")
    press(page.get_by_role("dialog"), "Roll back")
    expect(page.locator("#notices")).to_contain_text("Rolled back pattern.")
    assert len(names(library, "pattern:dots")) == 10
    assert not any("photoclass|pattern|dots" in keywords(patterns / name) for name in learnt)


def test_facets_and_subjects_are_renamed_removed_and_keep_offline_examples(
    library, stock, visit, home
):
    photo = stock(outdoor=1) / "outdoor-0.jpg"
    library.add_facet("pet", ["cat", "dog"])
    library.label("pet:cat", photo)
    page = visit("facets")
    expect(page.get_by_label("By words alone")).to_be_disabled()
    expect(page.locator("#view-facets")).not_to_contain_text(str(home))

    def name(button, text, verb):
        expect(page.locator("#naming")).to_be_hidden()
        press(page, button)
        page.locator("#naming input").fill(text)
        press(page.locator("#naming"), verb)

    name("Add a class to pet", "Dog", "Add")
    expect(page.locator("#naming .note")).to_have_text("The class 'dog' is named twice.")
    press(page, "Cancel")
    name("Add a class to pet", "fish", "Add")
    name("Rename cat", "tabby", "Rename")
    name("Rename pet", "pets", "Rename")
    expect(notices(page)).to_contain_text("Renamed pet to pets")
    expect(page.locator("#own-facets strong")).to_have_text(["tabby", "dog", "fish"])
    assert "photoclass|pets|tabby" in keywords(photo)
    name("+ Add a subject", "rex", "Add")
    expect(page.locator("#own-subjects")).to_contain_text("rex 0 of 10 examples")

    away = stock.folder.rename(stock.folder.with_name("unplugged"))
    library.scan()
    page.reload()
    expect(page.locator("#own-facets")).to_contain_text("tabby 1 of 10 examples")
    away.rename(stock.folder)
    library.scan()
    press(page, "Remove pets")
    expect(page.locator("#consent")).to_contain_text("your 1 example forgotten")
    press(page.locator("#consent"), "Remove pets")
    expect(page.locator("#own-facets article")).to_have_count(0)
    assert keywords(photo) == ["photoclass|scene|outdoor"]


@pytest.mark.words
def test_words_search_and_make_a_facet(library, patterns, visit, home):
    (home / "config.toml").write_text("[words]\nenabled = true\n")
    library.scan(patterns)
    page = visit("browse")
    expect(page.locator("#found")).to_have_text("42 photos")
    search(page, "polka dots")
    page.get_by_role("link", name="Look for photos of “polka dots”").click()
    expect(page.locator("#found")).to_have_text("Best matches first")
    assert page.locator("#tiles img").first.get_attribute("alt").startswith("dots")
    search(page, 'about:"a horse in a meadow"')
    expect(page.locator("#browse-notes")).to_contain_text("Nothing matches")

    visit("facets")
    page.get_by_label("By words alone").check()
    fill_in(page, "pattern", "dots")
    page.get_by_label("Description of class 1").fill("a polka dot pattern")
    press(page, "Create facet")
    expect(page.locator("#own-facets")).to_contain_text("in use")
    expect(page.locator("#notices")).to_contain_text("pattern")
    assert set(looks_of(library, "pattern:dots")) == {"dots"}
    assert "photoclass|pattern|dots" in keywords(patterns / names(library, "pattern:dots")[0])
