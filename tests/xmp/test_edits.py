"""What comes back from other programs, and what happens when photos move."""

import pytest

from photoclass_plugin.export.xmp.files.moving import follow
from photoclass_plugin.export.xmp.keywords.user_edits import Edit
from photoclass_plugin.records import State
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TAGS,
    TREE,
    WITHHELD,
    Library,
    host_edits,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    subject,
    tag,
    user_edits,
)

SIBLING = "photoclass|scene|indoor"
REMOVED, SWAPPED = [("outdoor", None)], [("outdoor", "indoor")]


@pytest.mark.parametrize(
    ("later", "edits"),
    [
        ({FLAT: ["outdoor", "scene", "sea"], TREE: [PATH, "sea"]}, []),
        ({FLAT: ["Outdoor"]}, []),
        ({TREE: [PATH, SIBLING]}, [(None, "indoor")]),
        ({FLAT: [], TREE: []}, REMOVED),
        ({TREE: ["sea"]}, REMOVED),
        ({FLAT: ["sea"]}, REMOVED),
        ({TAGS: ["sea"]}, REMOVED),
        ({TREE: ["pool|indoor"], FLAT: ["pool", "indoor"]}, REMOVED),
        ({TREE: [SIBLING, "photoclass|scene|close-up"]}, REMOVED),
        ({TREE: [SIBLING], FLAT: ["scene", "indoor"]}, SWAPPED),
        ({TAGS: ["photoclass/scene/indoor"]}, SWAPPED),
        ({FLAT: ["indoor"]}, SWAPPED),
    ],
    ids=str,
)
def test_edits_are_told_apart(library, photo, sidecar, later, edits):
    library.write(photo, OUTDOOR)
    user_edits(sidecar, later)
    assert library.edits(photo) == edits


def test_a_tags_list_that_the_host_never_reads_says_nothing(photo, sidecar):
    library = Library("darktable")
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {TAGS: ["sea"]})
    assert library.edits(photo) == []


@pytest.mark.parametrize("before", [{FLAT: ["indoor"]}, {TREE: [SIBLING]}, {TREE: ["pool|indoor"]}])
def test_a_sibling_that_was_there_before_us_is_no_swap(library, photo, sidecar, before):
    sidecar.write_bytes(packet(before))
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {FLAT: ["indoor"]})
    assert library.edits(photo) == REMOVED


def test_a_program_that_drops_what_it_does_not_know_has_removed_nothing(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    sidecar.write_bytes(packet({FLAT: ["photoclass", "outdoor"]}))
    assert library.edits(photo) == []
    library.write(photo, OUTDOOR)
    assert (items(sidecar, TREE), Library().read(photo).tags) == ([PATH], [OUTDOOR])


def test_a_removed_keyword_is_not_written_back_until_it_is_restored(library, photo, sidecar):
    sidecar.write_bytes(packet({TAGS: ["sea"]}))
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {TAGS: ["sea"]})
    library.write(photo, WITHHELD)
    assert [items(sidecar, name) for name in (TAGS, TREE, FLAT)] == [["sea"], None, None]
    assert (Library().read(photo).tags, library.edits(photo)) == ([WITHHELD], [])
    library.write(photo, OUTDOOR)
    assert items(sidecar, FLAT) == ["sea", "outdoor"]


def test_a_deleted_sidecar_is_reported_and_not_made_again(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    sidecar.unlink()
    assert library.read(photo).edits == [Edit("scene", "outdoor", None, file_gone=True)]
    library.write(photo, WITHHELD)
    assert (sidecar.exists(), library.edits(photo)) == (False, [])


def test_a_sidecar_given_its_other_name_is_not_gone(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    sidecar.rename(photo.with_name("IMG.xmp"))
    assert library.edits(photo) == []


def test_an_edit_in_one_of_two_sidecars_counts(library, photo, sidecar):
    for file in (sidecar, short := photo.with_name("IMG.xmp")):
        file.write_bytes(packet())
    library.write(photo, OUTDOOR)
    user_edits(short, {FLAT: ["indoor"]})
    assert library.edits(photo) == SWAPPED


def test_the_owners_swap_is_theirs_until_they_decide_otherwise(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {TREE: [SIBLING]})
    library.write(photo, tag("indoor", state=State.CONFIRMED))
    assert (items(sidecar, FLAT), library.edits(photo)) == (["indoor"], [])
    assert library.plan(photo)[0].removed == {FLAT: ["photoclass", "indoor"], TREE: ["photoclass"]}
    library.write(photo, tag("close-up", state=State.CONFIRMED))
    assert items(sidecar, TREE) == ["photoclass|scene|close-up"]


def test_a_keyword_that_darktable_writes_back_is_still_ours(library, photo, sidecar):
    library.write(photo, INDOOR)
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {TREE: [SIBLING], FLAT: ["scene", "indoor"]})
    assert library.edits(photo) == []
    library.write(photo)
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (None, None)


def test_a_word_that_we_once_wrote_is_the_users_when_they_type_it(library, photo, sidecar):
    library.write(photo, INDOOR)
    library.write(photo, OUTDOOR)
    user_edits(sidecar, {FLAT: ["outdoor", "indoor"]})
    library.write(photo)
    assert items(sidecar, FLAT) == ["indoor"]


ANIMAL, DOG = "photoclass|subject|animal", "photoclass|subject|animal|dog"


def test_each_subject_comes_and_goes_by_itself(library, photo, sidecar):
    library.write(photo, subject("animal"), subject("dog"), subject("beach"))
    assert items(sidecar, FLAT) == ["animal", "beach", "dog"]
    user_edits(sidecar, {TREE: [ANIMAL, "photoclass|subject|animal|cat"]})
    assert set(library.edits(photo)) == {("dog", None), ("beach", None), (None, "cat")}


def test_a_removed_subject_can_be_put_back(library, photo, sidecar):
    library.write(photo, subject("animal"), subject("dog"))
    user_edits(sidecar, {TREE: [ANIMAL]})
    no = subject("dog", keyword=None, negative=True, state=State.CONFIRMED, answered_at=1)
    library.write(photo, subject("animal"), no)
    assert (items(sidecar, FLAT), library.edits(photo)) == (["animal"], [])
    user_edits(sidecar, {TREE: [ANIMAL, DOG]})
    assert library.edits(photo) == [(None, "dog")]


def test_a_parent_goes_without_its_child(library, photo, sidecar):
    library.write(photo, subject("animal"), subject("dog"))
    library.write(photo, subject("dog"))
    assert (items(sidecar, FLAT), items(sidecar, TREE)) == (["dog"], [DOG])


def test_not_this_takes_out_the_path_that_the_user_once_added(library, photo, sidecar):
    sidecar.write_bytes(packet({TREE: [DOG]}))
    library.write(photo, subject("dog", state=State.CONFIRMED, answered_at=1))
    library.write(photo, subject("dog", keyword=None, negative=True, state=State.CONFIRMED))
    assert items(sidecar, TREE) == []


@pytest.mark.parametrize("once_tagged", [False, True])
def test_a_path_added_to_a_photo_with_no_record_is_an_edit(library, photo, sidecar, once_tagged):
    if once_tagged:
        library.write(photo, INDOOR)
        library.write(photo)
    sidecar.write_bytes(packet({TREE: [SIBLING, DOG], FLAT: ["cat"]}))
    assert library.edits(photo) == [(None, "indoor"), (None, "dog")]
    assert library.read(photo).edits[0].answered_at == pytest.approx(sidecar.stat().st_mtime, abs=1)


@pytest.mark.parametrize("other", [[], [tag("dog", "pet")]])
def test_another_dog_survives_ours(library, photo, sidecar, other):
    sidecar.write_bytes(packet({} if other else {FLAT: ["dog"]}))
    for tags in ([subject("dog")], [], [subject("dog")], []):
        library.write(photo, OUTDOOR, *other, *tags)
        assert items(sidecar, FLAT).count("dog") == 1


def test_removing_one_dog_leaves_the_other(library, photo, sidecar):
    library.write(photo, tag("dog", "pet"), subject("dog"))
    user_edits(sidecar, {TREE: ["photoclass|pet|dog"], FLAT: []})
    assert library.read(photo).edits == [Edit("subject", "dog", None)]


@pytest.fixture
def move(library, photo):
    def move(name="new.jpg"):
        new = photo.rename(photo.with_name(name))
        return new, follow(photo, new, library.last_written(photo))

    return move


@pytest.mark.parametrize("moved_by_user", [False, True])
def test_our_sidecar_follows_its_photo(library, photo, sidecar, move, moved_by_user):
    library.write(photo, OUTDOOR)
    host_edits(sidecar, {FLAT: ["outdoor", "sea"]})
    content = sidecar.read_bytes()
    if moved_by_user:
        sidecar.rename(photo.with_name("new.jpg.xmp"))
    new, files = move()
    assert (files, sidecar_of(new).read_bytes()) == ({sidecar: sidecar_of(new)}, content)
    assert names(photo.parent) == ["new.jpg", "new.jpg.xmp"]


def test_following_finishes_after_a_kill_half_way(library, photo, sidecar, move):
    library.write(photo, OUTDOOR)
    photo.with_name("new.jpg.xmp").write_bytes(sidecar.read_bytes())
    new, files = move()
    assert (files, sidecar.exists()) == ({sidecar: sidecar_of(new)}, False)


@pytest.mark.parametrize("there", ["new.jpg.xmp", "new.xmp"])
def test_following_neither_overwrites_nor_hides_a_sidecar(library, photo, sidecar, move, there):
    library.write(photo, OUTDOOR)
    photo.with_name(there).write_bytes(theirs := packet({FLAT: ["sea"]}))
    assert move()[1] == {}
    assert (photo.with_name(there).read_bytes(), sidecar.exists()) == (theirs, True)


def test_the_users_sidecar_stays_behind_and_undo_still_cleans_it(library, photo, sidecar, move):
    sidecar.write_bytes(packet({FLAT: ["sea"]}))
    library.write(photo, OUTDOOR)
    new, files = move()
    library.last_written_by_photo[new] = library.last_written(photo)
    assert (files, library.edits(new)) == ({}, [])
    library.write(new)
    assert items(sidecar, FLAT) == ["sea"]


def test_a_short_sidecar_takes_the_long_name_where_another_photo_has_the_short(photo):
    library = Library("captureone")
    library.write(photo, OUTDOOR)
    picture(photo.with_name("new.nef"))
    photo.with_name("new.xmp").write_bytes(packet())
    new = photo.rename(photo.with_name("new.jpeg"))
    files = follow(photo, new, library.last_written(photo))
    assert files == {photo.with_name("IMG.xmp"): sidecar_of(new)}
    assert library.read(new).tags == [OUTDOOR]
