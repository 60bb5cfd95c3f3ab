import json
import shutil

import pytest

from photoclass_plugin import Library, PhotoclassError
from tests.looking import names, run
from tests.pictures import put

CASES = {
    "": "abcde",
    "outdoor": "a",
    "scene:outdoor": "a",
    "PHOTO": "abc",
    "^outdoor": "bcde",
    "^scene:indoor ^text": "ace",
    "indoor , outdoor": "ab",
    "indoor, text": "bd",
    "scene:indoor,outdoor": "ab",
    "^indoor,outdoor": "cde",
    "state:review": "c",
    "state:confirmed": "b",
    "state:error": "e",
    "state:gone": "f",
    "state:gone,error": "fe",
    "confidence:..0.8": "c",
    "confidence:70%": "c",
    "confidence:0.9..": "abcd",
    "taken:2024": "ab",
    "taken:2024-6": "a",
    "taken:2024/06/30": "a",
    "taken:2023..2024-06": "ac",
    "taken:2024-07..": "b",
    "taken:-99y..": "abc",
    "^taken:2024": "cde",
    "path:trip": "cd",
    "path:trip/": "cd",
    "path:trip/c.jpg": "c",
    '^path:"trip 2" photo': "abc",
    "taken:none": "de",
    "not:taken:none": "abc",
    "NOT:indoor,outdoor": "cde",
    "name:A.JPG": "a",
    "name:.jp": "abcde",
    "name:?.jpg not:name:b*,c*": "ade",
    "name:[ab]*": "",
    "path:deep": "d",
    "path:eep": "",
    "path:TRIP*": "cde",
    "path:trip/*/d.jpg": "d",
    "path:./*s/": "e",
    "path:./deep": "",
    "photo taken-": "bac",
    "photo taken+": "cab",
    "photo confidence+": "cab",
    "path-": "edcba",
}


@pytest.fixture
def filled(library, photos, monkeypatch):
    put(photos / "a.jpg", "outdoor", taken="2024-06-30 23:59:59")
    put(photos / "b.jpg", "close-up", taken="2024-07-01 00:00:00")
    put(photos / "trip/c.jpg", "unsure", taken="2023-01-05 10:00:00")
    put(photos / "trip/deep/d.jpg", "text")
    put(photos / "trips/e.jpg", "text").write_text("no picture")
    gone = put(photos / "f.jpg", "outdoor", seed=1)
    library.scan(photos)
    library.label("indoor", photos / "b.jpg")
    gone.unlink()
    library.scan()
    monkeypatch.chdir(photos)
    return library


@pytest.mark.parametrize("rare", [0, 20_000])
def test_terms(filled, monkeypatch, rare):
    monkeypatch.setattr("photoclass_plugin.catalog.search.RARE", rare)  # Both query plans.
    found = {terms: "".join(name[0] for name in names(filled, terms)) for terms in CASES}
    assert found == CASES


def test_paging_and_counts(filled):
    assert [result.path.name for result in filled.search(limit=2, offset=1)] == ["b.jpg", "c.jpg"]
    total, by_label = filled.count("taken:2024")
    assert (total, by_label["kind", "photo", "accepted"]) == (2, 2)
    status = filled.status()
    assert (status.photos, status.review, status.errors, status.gone) == (4, 1, 1, 1)
    assert status.facets["scene"].classes["outdoor"] == {"accepted": 1, "confirmed": 0, "review": 1}


def test_a_class_that_two_facets_share_must_name_one(filled, configure):
    configure("[facets.sport]", "classes = ['indoor']")
    with pytest.raises(PhotoclassError, match="scene:indoor or sport:indoor"):
        filled.search("indoor")
    assert names(filled, "scene:indoor") == ["b.jpg"]


@pytest.mark.parametrize("name", ["name", "tag", "match", "not"])
def test_a_facet_keeps_the_name_of_a_later_term(filled, configure, photos, name):
    configure(f"[facets.{name}]", "classes = ['ours']")
    filled.label(f"{name}:ours", photos / "b.jpg")
    assert names(filled, f"{name}:ours") == ["b.jpg"]


def test_json_has_sizes_and_a_scan_its_counts(filled, photos):
    (found,) = map(
        json.loads, run("search", "--json", "--companions", "outdoor").stdout.splitlines()
    )
    assert (found["width"], found["height"], found["type"]) == (96, 64, "image")
    assert found["size"] == (photos / "a.jpg").stat().st_size
    assert found["companions"] == [str(photos / "a.jpg.xmp")]
    report = json.loads(run("scan", "--json").stdout)
    assert (report["found"], report["classified"], report["unreadable"]["count"]) == (5, 0, 1)


def test_match_narrows_a_ranking(photos, shared):
    first, other = sorted((shared / "corpus/bsds500").rglob("*.jpg"))[:2]
    shutil.copy(first, photos / "a.jpg")
    shutil.copy(other, photos / "b.jpg")
    with Library() as library:
        library.scan(photos)
        for wanted, name in {"0.9..": "a.jpg", "0.9..1": "a.jpg", "..90%": "b.jpg"}.items():
            assert names(library, [f"like:{first}", f"match:{wanted}"]) == [name]
        with pytest.raises(PhotoclassError, match="narrows a like:"):
            library.search("match:0.9..")


def test_words_that_are_off_say_how_to_turn_them_on(filled):
    with pytest.raises(PhotoclassError, match=r'pip install "\.\[words\]"'):
        names(filled, 'about:"a dog"')
