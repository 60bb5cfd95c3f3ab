import os

import pytest

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.hosts import advice
from photoclass_plugin.media.sidecar_names import sidecar_names
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    TREE,
    Library,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    snapshot,
    tag,
    text,
    title,
)


def test_every_possible_name_is_listed():
    assert set(sidecar_names("a.b.JPG")) == {"a.b.JPG.xmp", "a.b.JPG.XMP", "a.b.xmp", "a.b.XMP"}


@pytest.mark.parametrize("name", ["IMG.jpg", "IMG.NEF"])
@pytest.mark.parametrize("host", [None, "darktable", "digikam", "immich", "photoprism"])
def test_a_new_sidecar_has_the_long_name_and_the_photo_is_untouched(tmp_path, name, host):
    photo = picture(tmp_path / name)
    before = snapshot(tmp_path)[name]
    [change] = Library(host).write(photo, OUTDOOR)
    assert (change.created, change.embedded, change.after) == (True, False, (OUTDOOR,))
    assert names(tmp_path) == [name, name + ".xmp"]
    assert snapshot(tmp_path)[name] == before


@pytest.mark.parametrize(
    "existing", [["IMG.xmp"], ["IMG.XMP"], ["IMG.jpg.XMP"], ["IMG.jpg.xmp", "IMG.xmp"]]
)
def test_every_existing_sidecar_is_updated_and_no_second_is_made(library, photo, existing):
    for name in existing:
        photo.with_name(name).write_bytes(packet())
    library.write(photo, OUTDOOR)
    assert names(photo.parent) == sorted(["IMG.jpg", *existing])
    assert all(items(photo.with_name(name), FLAT) == ["outdoor"] for name in existing)


@pytest.mark.parametrize(
    ("photos", "named", "owner"),
    [
        (["IMG.jpg", "IMG.NEF"], "", "IMG.NEF"),
        (["IMG.jpg", "IMG.NEF"], "JPG", "IMG.jpg"),
        (["IMG.cr2", "IMG.NEF"], "nef", "IMG.NEF"),
        (["IMG.cr2", "IMG.NEF"], "", None),
        (["IMG.jpg", "IMG.Png"], "", None),
        (["IMG.jpg"], "CR2", None),
    ],
)
def test_who_owns_the_short_name(library, tmp_path, photos, named, owner):
    short = tmp_path / "IMG.xmp"
    short.write_bytes(packet(attributes=f'photoshop:SidecarForExtension="{named}"'))
    for photo in [picture(tmp_path / name) for name in photos]:
        [change] = library.plan(photo, OUTDOOR)
        assert change.file == (short if photo.name == owner else sidecar_of(photo))


def test_raw_jpeg_and_tiff_of_one_stem_each_get_their_own_labels(library, tmp_path):
    raw, jpeg, tiff = (picture(tmp_path / f"IMG.{suffix}") for suffix in ("NEF", "jpg", "tif"))
    short = tmp_path / "IMG.xmp"
    develop = 'xmp:Rating="4" other:Exposure="1.5"'
    short.write_bytes(packet({FLAT: ["beach"]}, title("Dawn"), develop))
    library.write(raw, OUTDOOR)
    library.write(jpeg, INDOOR)
    library.write(tiff, tag("close-up"))
    assert items(short, FLAT) == ["beach", "outdoor"]
    assert items(sidecar_of(jpeg), TREE) == ["beach", "photoclass|scene|indoor"]
    assert items(sidecar_of(tiff), FLAT) == ["beach", "close-up"]
    assert text(sidecar_of(jpeg), "xmp:Rating") == "4"
    assert text(sidecar_of(jpeg), "dc:title") == "Dawn"
    assert b"Exposure" not in sidecar_of(jpeg).read_bytes()


def test_a_raw_that_arrives_later_takes_the_short_name_but_not_the_labels(library, photo):
    short = photo.with_name("IMG.xmp")
    short.write_bytes(packet({FLAT: ["beach"]}))
    library.write(photo, tag("indoor", state="confirmed"))
    raw = picture(photo.with_name("IMG.nef"))
    assert library.read(raw).tags == []
    assert library.edits(photo) == []
    library.write(raw, OUTDOOR)
    library.write(photo, INDOOR)
    assert items(short, FLAT) == ["beach", "outdoor"]
    assert items(sidecar_of(photo), FLAT) == ["beach", "indoor"]


def test_our_keywords_leave_a_short_sidecar_that_is_no_longer_anyones(library, photo):
    short = photo.with_name("IMG.xmp")
    short.write_bytes(packet({FLAT: ["beach"]}))
    library.write(photo, OUTDOOR)
    picture(photo.with_name("IMG.png"))
    library.write(photo, INDOOR)
    assert items(short, FLAT) == ["beach"]
    assert items(sidecar_of(photo), FLAT) == ["beach", "indoor"]


def test_one_photos_long_name_is_not_anothers_short_name(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    library.write(other := picture(photo.with_name("IMG.jpg.png")), INDOOR)
    assert (items(sidecar, FLAT), items(sidecar_of(other), FLAT)) == (["outdoor"], ["indoor"])


def test_a_siblings_broken_sidecar_does_not_stop_a_photo_with_its_own(library, photo, sidecar):
    library.write(photo, OUTDOOR)
    picture(photo.with_name("IMG.nef"))
    photo.with_name("IMG.xmp").write_text("<broken")
    library.write(photo, INDOOR)
    assert items(sidecar, FLAT) == ["indoor"]


def test_capture_one_gets_the_short_name_where_the_photo_owns_it(photo):
    library, raw = Library("captureone"), picture(photo.with_name("IMG.NEF"))
    library.write(raw, OUTDOOR)
    library.write(photo, INDOOR)
    assert names(photo.parent) == ["IMG.NEF", "IMG.jpg", "IMG.jpg.xmp", "IMG.xmp"]
    assert text(photo.with_name("IMG.xmp"), "photoshop:SidecarForExtension") == "NEF"
    assert library.plan(raw, OUTDOOR) == []


def test_lightroom_is_written_to_only_where_it_has_saved_xmp(tmp_path):
    library, raw = Library("lightroom"), picture(tmp_path / "IMG.NEF")
    with pytest.raises(XmpError, match="Save Metadata"):
        library.plan(raw, OUTDOOR)
    assert library.plan(raw) == []
    (tmp_path / "IMG.xmp").write_bytes(packet())
    library.write(raw, OUTDOOR)
    assert items(tmp_path / "IMG.xmp", FLAT) == ["outdoor"]


def test_the_host_alone_never_turns_embedding_on(photo):
    with pytest.raises(XmpError, match="embed = true"):
        Library("lightroom").plan(photo, OUTDOOR)
    assert "embed = true" in advice("lightroom", embed=False)
    assert "embed = true" not in advice("lightroom", embed=True)
    assert advice(None, embed=False) is None


@pytest.mark.parametrize(
    ("host", "step"),
    [("darktable", "start-up"), ("digikam", "sidecar"), ("immich", "jobs"), ("lightroom", "Save")],
)
def test_users_are_told_the_step_that_their_host_needs(host, step):
    assert step in advice(host, embed=False)


def test_no_folder_is_ever_listed(library, photo, monkeypatch):
    photo.with_name("IMG.xmp").write_bytes(packet())
    with monkeypatch.context() as patch:
        patch.delattr(os, "listdir")
        patch.delattr(os, "scandir")
        library.write(photo, OUTDOOR)
        assert library.read(photo).tags == [OUTDOOR]


def test_reading_a_photo_without_a_sidecar_does_not_open_it(library, tmp_path):
    reading = library.read(tmp_path / "not there.jpg")
    assert (reading.tags, reading.edits) == ([], [])


@pytest.mark.parametrize("embed", [False, True])
@pytest.mark.parametrize(
    "stem",
    [" a b ", "e\u0301té 写真", "a\nb", "-a", "#a", "%f%d%s", "$a@b", "\udcff\udcfe", "x" * 246],
    ids=ascii,
)
def test_awkward_names_work_in_both_modes(request, tmp_path, stem, embed):
    library = request.getfixturevalue("embedder" if embed else "library")
    (folder := tmp_path / stem).mkdir()
    photo = picture(folder / f"{stem}.jpg")
    original = photo.read_bytes()
    library.write(photo, OUTDOOR)
    assert len(names(folder)) == (1 if embed else 2)
    assert library.editor.read(photo, {}).tags == [OUTDOOR]
    library.write(photo)
    assert (names(folder), photo.read_bytes()) == ([photo.name], original)


def test_a_name_with_no_room_for_the_suffix_fails_clearly(library, tmp_path):
    photo = picture(tmp_path / ("x" * 251 + ".jpg"))
    with pytest.raises(XmpError, match="too long"):
        library.write(photo, OUTDOOR)
    assert names(tmp_path) == [photo.name]
