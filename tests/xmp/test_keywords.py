"""The lists, our namespace, and undo."""

import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from photoclass_plugin.errors import XmpError
from photoclass_plugin.records import State, Tag
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    MARKER,
    OUTDOOR,
    PATH,
    TAGS,
    TREE,
    Library,
    host_edits,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    snapshot,
    subject,
    tag,
    text,
    title,
    values,
)

MICROSOFT = "MicrosoftPhoto:LastKeywordXMP"


def test_two_lists_are_written_and_the_change_says_so(library, photo, sidecar):
    [change] = library.write(photo, OUTDOOR)
    assert change.added == {FLAT: [MARKER, "outdoor"], TREE: [MARKER, PATH]}
    assert [items(sidecar, name) for name in (FLAT, TREE, TAGS)] == [["outdoor"], [PATH], None]
    assert photo.stem not in change.last_written
    [change] = library.write(photo, INDOOR)
    assert (change.before, change.removed) == ((OUTDOOR,), {FLAT: ["outdoor"], TREE: [PATH]})


def test_flat_keywords_stay_visible_under_a_new_hierarchy(library, photo, sidecar):
    sidecar.write_bytes(packet({FLAT: ["beach", "2024"]}))
    library.write(photo, OUTDOOR)
    assert items(sidecar, TREE) == ["beach", "2024", PATH]


def test_a_new_flat_list_starts_with_the_users_leaves(library, photo, sidecar):
    sidecar.write_bytes(packet({TREE: ["places|Paris"]}))
    library.write(photo, OUTDOOR)
    assert items(sidecar, FLAT) == ["Paris", "outdoor"]


@pytest.mark.parametrize("trigger", [TAGS, MICROSOFT])
def test_tags_list_is_written_where_it_would_hide_us(library, photo, sidecar, trigger):
    sidecar.write_bytes(packet({trigger: ["places/Paris"], FLAT: ["Paris"]}))
    library.write(photo, OUTDOOR)
    assert items(sidecar, TAGS) == ["places/Paris", "photoclass/scene/outdoor"]


@pytest.mark.parametrize(
    ("host", "expected"),
    [("immich", ["beach", "Ann", "photoclass/scene/outdoor"]), ("darktable", None)],
)
def test_an_embedded_tags_list_is_outranked_for_hosts_that_read_it(tmp_path, host, expected):
    photo = picture(tmp_path / "a.jpg", xmp=packet({TAGS: ["Ann"]}))
    sidecar_of(photo).write_bytes(packet({FLAT: ["beach"]}))
    Library(host).write(photo, OUTDOOR)
    assert items(sidecar_of(photo), TAGS) == expected
    assert items(sidecar_of(photo), FLAT) == ["beach", "outdoor"]


@pytest.mark.parametrize("word", ["tabby, cat", "a/b", "a|b", "a\nb", " a", ""])
def test_a_word_that_hosts_would_split_is_refused(library, photo, word):
    with pytest.raises(XmpError, match="commas, slashes"):
        library.plan(photo, tag(word))


def test_accents_cjk_and_markup_come_back_unchanged(library, photo, sidecar):
    theirs, ours = ["e\u0301te\u0301", "été", "写真", "1.10"], '<b>&"extérieur" 屋外'
    sidecar.write_bytes(packet({FLAT: theirs}))
    library.write(photo, tag(ours))
    assert items(sidecar, FLAT) == [*theirs, ours]
    assert library.read(photo).tags == [tag(ours)]


def test_a_second_run_or_a_new_model_changes_no_byte_and_no_mtime(library, photo):
    library.write(photo, OUTDOOR)
    before = snapshot(photo.parent)
    assert library.write(photo, OUTDOOR) == []
    assert library.write(photo, replace(OUTDOOR, confidence=0.7, model="other")) == []
    assert snapshot(photo.parent) == before


def test_a_confirmation_is_recorded(library, photo):
    library.write(photo, OUTDOOR)
    library.write(photo, confirmed := replace(OUTDOOR, state=State.CONFIRMED, confidence=1.0))
    assert Library().read(photo).tags == [confirmed]


def test_a_tag_without_a_keyword_goes_in_our_namespace_only(library, photo, sidecar):
    library.write(photo, plain := tag("photo", "kind", keyword=None, state=State.CONFIRMED))
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (None, None)
    assert Library().read(photo).tags == [plain]


def test_the_review_marker_comes_and_goes(library, photo, sidecar):
    library.write(photo, Tag("review", None, 0.0, State.REVIEW, "", ("photoclass", "review")))
    assert (items(sidecar, TREE), library.edits(photo)) == (["photoclass|review"], [])
    library.write(photo, OUTDOOR)
    assert (items(sidecar, TREE), items(sidecar, FLAT)) == ([PATH], ["outdoor"])


def test_renamed_words_replace_the_old_ones(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    host_edits(sidecar, {FLAT: ["outdoor", "photoclass", "scene"]})
    library.write(photo, tag("outdoor", keyword=("auto", "Szene", "draußen")))
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (
        ["auto", "draußen"],
        ["auto", "auto|Szene|draußen"],
    )
    assert b">photoclass<" not in sidecar.read_bytes()


def test_the_same_labels_give_the_same_bytes(tmp_path):
    one, two = picture(tmp_path / "1.jpg"), picture(tmp_path / "2.jpg")
    Library().write(one, OUTDOOR, tag("text", "kind"))
    Library().write(two, tag("text", "kind"), OUTDOOR)
    assert sidecar_of(one).read_bytes() == sidecar_of(two).read_bytes()


@pytest.mark.parametrize(
    "lists",
    [
        {},
        {FLAT: []},
        {FLAT: ["beach"]},
        {FLAT: ["outdoor", "scene", "photoclass"]},
        {FLAT: ["beach"], TREE: []},
        {FLAT: ["outdoor"], TREE: [PATH]},
        {TREE: ["places|outdoor"]},
        {FLAT: ["beach"], TREE: ["places|outdoor"], TAGS: []},
        {MICROSOFT: ["a/b"]},
    ],
    ids=str,
)
def test_undo_leaves_exactly_what_was_there(library, photo, sidecar, lists):
    sidecar.write_bytes(original := packet(lists, title("Dawn")))
    library.write(photo, OUTDOOR)
    library.write(photo, tag("photo", "kind", keyword=None))
    library.write(photo, INDOOR, tag("text", "kind"))
    [change] = library.write(photo)
    assert not change.after
    assert values(sidecar.read_bytes()) == values(original)
    assert library.plan(photo) == []


def test_undo_deletes_a_sidecar_that_only_we_wrote(library, photo):
    library.write(photo, OUTDOOR)
    library.write(photo, INDOOR)
    [change] = library.write(photo)
    assert change.deleted
    assert names(photo.parent) == [photo.name]


def test_undo_keeps_a_sidecar_that_anyone_else_has_changed(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    sidecar.write_bytes(sidecar.read_bytes() + b"<!-- mine -->")
    library.write(photo, INDOOR)
    library.write(photo)
    assert b"mine" in sidecar.read_bytes()
    assert b"photoclass" not in sidecar.read_bytes()


def test_undo_removes_the_copies_that_hosts_made(library, photo, sidecar):
    sidecar.write_bytes(packet({FLAT: ["beach"], TREE: ["beach"]}))
    library.write(photo, OUTDOOR)
    slashed = PATH.replace("|", "/")
    host_edits(
        sidecar,
        {
            FLAT: ["beach", "outdoor", "photoclass", "scene"],
            TREE: ["beach", "photoclass", "photoclass|scene", PATH],
            TAGS: ["beach", slashed],
            MICROSOFT: [slashed],
            "mediapro:CatalogSets": ["beach", PATH],
        },
    )
    library.write(photo)
    lists = {name: ["beach"] for name in (FLAT, TREE, TAGS, "mediapro:CatalogSets")}
    assert values(sidecar.read_bytes()) == values(packet(lists))


def test_undo_removes_digikams_copy_in_the_acdsee_tree(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    theirs = '<Category Assigned="1">beach</Category>'
    ours = '<Category Assigned="0">photoclass<Category Assigned="0">scene<Category Assigned="1">'
    tree = f"<![CDATA[<Categories>{theirs}{ours}outdoor{'</Category>' * 3}</Categories>]]>"
    element = f'<a:categories xmlns:a="http://ns.acdsee.com/iptc/1.0/">{tree}</a:categories>'
    sidecar.write_text(sidecar.read_text().replace("</rdf:Desc", element + "</rdf:Desc"))
    library.write(photo)
    assert text(sidecar, "acdsee:categories") == f"<Categories>{theirs}</Categories>"


@pytest.mark.parametrize(
    ("before", "later", "left"),
    [
        (["scene"], {FLAT: ["scene", "outdoor", "photoclass"]}, ["scene"]),
        ([], {FLAT: ["outdoor", "scene"]}, ["scene"]),
        ([], {FLAT: [MARKER, "outdoor", "scene"]}, ["scene"]),
        (["sea"], {FLAT: ["sea", MARKER, "scene", "outdoor"]}, ["sea"]),
        ([], {TREE: [PATH, "sport|outdoor"]}, ["outdoor"]),
    ],
)
def test_undo_keeps_the_users_keywords_of_the_same_name(
    library, photo, sidecar, before, later, left
):
    sidecar.write_bytes(packet({FLAT: before}))
    library.write(photo, OUTDOOR)
    host_edits(sidecar, later)
    library.write(photo)
    assert items(sidecar, FLAT) == left


@pytest.mark.parametrize(
    ("later", "left"),
    [
        ({FLAT: ["beach", "outdoor", "sea"]}, None),
        ({TREE: ["beach", PATH, "sea"]}, ["beach", "sea"]),
        ({FLAT: []}, ["beach"]),
    ],
)
def test_a_list_made_to_carry_copies_goes_unless_it_matters(library, photo, sidecar, later, left):
    sidecar.write_bytes(packet({FLAT: ["beach"]}))
    library.write(photo, OUTDOOR)
    host_edits(sidecar, later)
    library.write(photo)
    assert items(sidecar, TREE) == left


def test_a_copy_or_a_lost_catalog_works_from_the_namespace_alone(library, photo, sidecar):
    sidecar.write_bytes(original := packet({FLAT: ["beach"]}))
    library.write(photo, OUTDOOR)
    copy = shutil.copy(photo, photo.with_name("copy.jpg"))
    shutil.copy(sidecar, sidecar_of(copy))
    assert Library().read(copy).tags == [OUTDOOR]
    [change] = Library().plan(copy, OUTDOOR)
    assert (change.writes, change.last_written) == (False, library.last_written(photo)[sidecar])
    Library().write(copy)
    assert values(sidecar_of(copy).read_bytes()) == values(original)


def test_the_last_write_stands_in_for_a_dropped_namespace(library, photo, sidecar):
    sidecar.write_bytes(original := packet({FLAT: ["beach"]}))
    library.write(photo, OUTDOOR)
    host_edits(sidecar, drop=["photoclass:Record"])
    assert (library.read(photo).tags, library.edits(photo)) == ([OUTDOOR], [])
    library.write(photo)
    assert values(sidecar.read_bytes()) == values(original)


@pytest.mark.parametrize("next_tags", [[INDOOR], []])
@pytest.mark.parametrize("theirs", [False, True])
def test_a_write_that_the_journal_missed_is_not_made_twice(
    library, photo, sidecar, next_tags, theirs
):
    if theirs:
        sidecar.write_bytes(packet({FLAT: ["beach"]}))
    library.write(photo, OUTDOOR)
    [missed] = library.plan(photo, *next_tags)
    library.editor.apply(missed)
    before = snapshot(photo.parent)
    [again] = library.write(photo, *next_tags)
    assert (again.last_written, snapshot(photo.parent)) == (missed.last_written, before)


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [('"version": 2', '"version": 3', "newer photoclass"), ('"accepted"', "7", "damaged")],
)
def test_a_record_that_is_not_understood_is_left_alone(library, photo, sidecar, old, new, reason):
    library.write(photo, OUTDOOR)
    sidecar.write_text(sidecar.read_text().replace(old, new))
    with pytest.raises(XmpError, match=reason):
        library.plan(photo, INDOOR)


def test_a_sidecar_of_format_version_1_is_still_understood(library, photo, sidecar):
    shutil.copyfile(Path(__file__).with_name("version-1.xmp"), sidecar)
    assert library.read(photo).tags == [
        tag("photo", "kind", keyword=None, state="confirmed"),
        OUTDOOR,
    ]
    [undo] = library.plan(photo)
    assert (undo.deleted, undo.removed) == (True, {FLAT: ["outdoor"], TREE: [PATH]})


def test_a_sidecar_of_version_1_gets_its_marker_with_the_next_change(library, photo, sidecar):
    shutil.copyfile(Path(__file__).with_name("version-1.xmp"), sidecar)
    sidecar.write_bytes(sidecar.read_bytes() + b" ")
    kind, _ = library.read(photo).tags
    assert not any(change.writes for change in library.write(photo, kind, OUTDOOR))
    library.write(photo, kind, OUTDOOR, subject("beach"))
    assert b">photoclass<" in sidecar.read_bytes()


VERSION_2 = [
    tag("photo", "kind", keyword=None, state=State.CONFIRMED, answered_at=1_800_000_000.5),
    tag(None, "pet", keyword=None, state=State.REVIEW, answered_at=1_800_000_001),
    OUTDOOR,
    subject("animal"),
    subject("beach", keyword=None, withheld=True),
    subject("cat", keyword=None, negative=True, state=State.CONFIRMED, answered_at=1_800_000_002),
    subject("dog"),
]


def test_a_sidecar_of_format_version_2_is_still_understood(library, photo, sidecar):
    shutil.copyfile(Path(__file__).with_name("version-2.xmp"), sidecar)
    reading = library.read(photo)
    assert reading.tags == [replace(each, picture="a1b2") for each in VERSION_2]
    assert (reading.picture, reading.edits) == ("a1b2", [])
    library.write(photo)
    assert values(sidecar.read_bytes()) == values(packet({FLAT: ["dog", "sea"]}))


def test_the_record_of_ten_tags_is_small(library, photo, sidecar):
    library.write(photo, *(tag(f"word{n}", "subject", picture="p" * 32) for n in range(10)))
    record = text(sidecar, "photoclass:Record")
    assert len(record) < 1200 and record.count("p" * 32) == 1
