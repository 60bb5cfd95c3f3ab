"""Any mix of moves between two scans leaves each photo its own sidecar, and strands none."""

import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin import Library
from photoclass_plugin.export.xmp.files import moving
from photoclass_plugin.workflows import tag
from tests.looking import keywords, sidecar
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
