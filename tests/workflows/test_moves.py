"""Any mix of moves between two scans leaves each photo its own sidecar, and strands none."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin import Library
from photoclass_plugin.export.xmp.files import moving
from photoclass_plugin.workflows import tag
from tests.looking import edit, keywords, names, sidecar
from tests.pictures import put

SCENES = ("indoor", "outdoor", "close-up")


def sign(photo, note):
    """An edit that only the sidecar holds."""
    sidecar(photo).write_bytes(sidecar(photo).read_bytes() + f"<!--{note}-->".encode())


def signed(photo, note):
    return f"<!--{note}-->" in sidecar(photo).read_text()


def files(folder):
    return {file for file in folder.rglob("*") if file.is_file()}


steps = st.tuples(
    st.sampled_from(["folder", "photo", "both", "rewrite", "swap"]),
    st.integers(0, 2),
    st.integers(0, 3),
    st.integers(0, 1),
)


@settings(max_examples=max(25, settings().max_examples // 2000))
@given(st.lists(steps, min_size=2, max_size=6))
def test_any_moves(library, tmp_path_factory, monkeypatch, history):
    monkeypatch.setattr(tag, "BATCH", 1)
    work = tmp_path_factory.mktemp("moves").resolve()
    at = [put(work / f"photos/{'aab'[n]}/{n % 2}.jpg", scene) for n, scene in enumerate(SCENES)]
    with Library(work / "home", model=library.status().model) as fresh:
        fresh.scan(work / "photos")
        for photo, scene in zip(at, SCENES, strict=True):
            sign(photo, scene)
        for step, (what, which, name, side) in enumerate(history):
            photo, other = at[which], at[which - 1 - side]
            to = (other if side else photo).with_name(f"{name}.jpg")
            if what == "folder":
                folder = photo.parent.rename(photo.parent.with_name(f"renamed {step}"))
                at = [folder / each.name if each.parent == photo.parent else each for each in at]
            elif what == "rewrite":
                photo.write_bytes(photo.read_bytes() + b"metadata")
            elif what == "swap":
                for old, new in ((photo, work / "x"), (other, photo), (work / "x", other)):
                    old.rename(new)
                at[which], at[which - 1 - side] = other, photo
            elif not to.exists():
                at[which] = photo.rename(to)
                is_own = sidecar(photo).exists() and signed(photo, SCENES[which])
                if what == "both" and is_own and not sidecar(to).exists():
                    sidecar(photo).rename(sidecar(to))

        assert not fresh.scan().failed
        assert files(work / "photos") == {*at, *map(sidecar, at)}
        for photo, scene in zip(at, SCENES, strict=True):
            assert (keywords(photo), signed(photo, scene)) == ([f"photoclass|scene|{scene}"], True)
        fresh.undo(everything=True, apply=True)
    assert not any(b"photoclass" in file.read_bytes() for file in files(work / "photos"))


@pytest.mark.parametrize("scan_between", [False, True])
def test_undo_finds_a_deleted_photos_sidecar_in_a_renamed_folder(library, photos, scan_between):
    photo = put(photos / "new/a.jpg", "outdoor")
    library.scan(photos)
    photo.unlink()
    if scan_between:
        library.scan()
    photo.parent.rename(photos / "holiday")
    library.scan()
    library.undo(everything=True, apply=True)
    assert files(photos) == set()


def test_a_moved_photo_leaves_a_copy_its_sidecar(library, photos):
    photo = put(photos / "a/1.jpg", "outdoor")
    library.scan(photos)
    shutil.copytree(photos / "a", photos / "b")
    for file in (photo, sidecar(photo)):
        file.rename(file.with_name("0" + file.name))
    library.scan()
    assert keywords(photos / "a/01.jpg") == keywords(photos / "b/1.jpg") != []


@pytest.mark.parametrize("after", [1, 2, 3])
def test_a_swap_that_is_cut_short_is_finished(library, photos, monkeypatch, after):
    one, two = put(photos / "1.jpg", "indoor"), put(photos / "2.jpg", "outdoor")
    library.scan(photos)
    sign(one, "indoor")
    sign(two, "outdoor")
    for old, new in ((one, photos / "x"), (two, one), (photos / "x", two)):
        old.rename(new)
    follow, done = moving.follow, []

    def stopping(*arguments):
        done.append(follow(*arguments))
        if len(done) == after:
            raise KeyboardInterrupt
        return done[-1]

    monkeypatch.setattr(moving, "follow", stopping)
    with pytest.raises(KeyboardInterrupt):
        library.scan()
    library.scan()
    assert signed(one, "outdoor") and signed(two, "indoor") and len(files(photos)) == 4


def move(photo, to):
    to.parent.mkdir(exist_ok=True)
    return photo.rename(to)


@pytest.mark.parametrize("taken", [None, "2024-06-01 10:00:00"])
def test_a_stripped_copy_does_not_take_the_absent_originals_sidecar(library, photos, tagged, taken):
    photo = put(photos / "b.jpg", "indoor", taken=taken)
    photo.write_bytes(photo.read_bytes() + b"metadata")
    library.scan()
    sign(photo, "private")
    copy, away = put(photos / "share/b.jpg", "indoor"), move(photo, photos.parent / "away")
    library.scan()
    away.rename(photo)
    library.scan()
    assert signed(photo, "private") and not signed(copy, "private")


@pytest.mark.parametrize(
    ("copying", "other_disk"), [(shutil.copy, False), (shutil.copy2, False), (shutil.copy, True)]
)
def test_the_sidecar_follows_the_move_and_not_the_copy(
    library, photos, tagged, copying, other_disk
):
    sign(tagged, "private")
    copy, moved = copying(tagged, photos / "b.jpg"), photos / "c.jpg"
    if other_disk:
        shutil.copy2(tagged, moved)
        tagged.unlink()
    else:
        tagged.rename(moved)
    library.scan()
    assert signed(moved, "private") and not signed(copy, "private")


@pytest.mark.parametrize("copying", [shutil.copy, shutil.copy2])
def test_a_twins_sidecar_goes_only_to_that_twin(library, photos, tagged, copying):
    twin = shutil.copy2(tagged, photos / "twin.jpg")
    library.scan()
    sign(twin, "private")
    away = move(twin, photos.parent / "away")
    library.scan()
    copy = copying(tagged, photos / "copy.jpg")
    library.scan()
    back = move(away, photos / "back.jpg")
    library.scan()
    assert signed(back, "private") and not signed(copy, "private")


def test_new_sidecars_have_their_own_mtimes_and_keep_them(library, photos, tagged):
    other = put(photos / "b.jpg", "outdoor", seed=1)
    library.scan()
    before = sidecar(tagged).stat().st_mtime
    assert abs(sidecar(other).stat().st_mtime - before) >= 2
    moved = move(tagged, photos / "sub/a.jpg")
    library.scan()
    assert sidecar(moved).stat().st_mtime == before


@pytest.mark.parametrize("orphan_edited", [False, True])
def test_only_an_untouched_orphan_gives_way(library, photos, tagged, orphan_edited):
    deleted = put(photos / "b.jpg", "indoor")
    library.scan()
    sign(tagged, "mine")
    if orphan_edited:
        sign(deleted, "orphan")
    deleted.unlink()
    library.scan()
    moved = tagged.rename(deleted)
    library.scan()
    assert signed(tagged if orphan_edited else moved, "mine")
    assert keywords(moved) == ["photoclass|scene|outdoor"]


def test_a_catalog_that_missed_an_answer_carries_the_sidecar(library, photos, tagged, tmp_path):
    with Library(tmp_path / "nas", model=library.status().model) as nas:
        nas.scan(photos)
        sign(tagged, "mine")
        library.label("indoor", tagged)
        moved = move(tagged, photos / "sub/a.jpg")
        for catalog in (nas, library):
            catalog.scan()
            assert signed(moved, "mine") and not sidecar(tagged).exists()
            assert names(catalog, "indoor state:confirmed") == ["a.jpg"]


@pytest.mark.parametrize("whole_folder", [False, True])
def test_a_deleted_sidecar_stays_deleted_in_a_renamed_folder(library, photos, whole_folder):
    photo = put(photos / "old/a.jpg", "outdoor")
    library.scan(photos)
    if whole_folder:
        sidecar(photo).unlink()
        photo.parent.rename(photos / "new")
    else:  # The sidecar went with the folder that the photo was taken out of.
        move(photo, photos / "new/a.jpg")
        shutil.rmtree(photo.parent)
    library.scan()
    assert sidecar(photos / "new/a.jpg").exists() != whole_folder


@pytest.mark.parametrize("removed", [False, True])
def test_a_sidecar_that_comes_back_counts_again(library, photos, tagged, removed):
    if removed:
        edit(tagged, "outdoor", None)
        library.scan()
    before, away = sidecar(tagged).read_bytes(), move(sidecar(tagged), photos.parent / "away")
    library.scan()
    assert names(library, "state:withheld") == ["a.jpg"]
    away.rename(sidecar(tagged))
    library.scan()
    assert names(library, "state:withheld") == ["a.jpg"] * removed
    assert sidecar(tagged).read_bytes() == before
    library.undo(everything=True, apply=True)
    assert keywords(tagged, marker=None) == []
