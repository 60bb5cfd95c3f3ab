"""A photo keeps its id, its labels and its sidecar through whatever happens to its file."""

import shutil

import pytest
from PIL import Image, ImageEnhance

from photoclass_plugin import Library
from tests.looking import edit, keywords, labels, names, sidecar, snapshot
from tests.media.test_fingerprint import screen
from tests.pictures import put

INDOOR = ["photoclass|scene|indoor"]


@pytest.fixture
def answered(library, tagged):
    library.label("scene:indoor", tagged)
    return tagged


def ids(library, terms=()):
    return sorted(result.id for result in library.search(terms))


@pytest.mark.parametrize("with_sidecar", [True, False])
def test_a_move_keeps_labels_and_sidecar(library, photos, answered, with_sidecar):
    before, moved = ids(library, "indoor"), photos / "sub/b.jpg"
    moved.parent.mkdir()
    answered.rename(moved)
    if with_sidecar:
        sidecar(answered).rename(sidecar(moved))

    report = library.scan()

    assert (report.moved, report.classified, report.gone) == (1, 0, 0)
    assert (ids(library, "indoor"), keywords(moved)) == (before, INDOOR)
    assert not sidecar(answered).exists()
    library.undo(everything=True, apply=True)
    assert not sidecar(moved).exists()


def test_two_photos_that_swap_names_keep_their_own_labels(library, photos, answered):
    other = put(photos / "b.jpg", "close-up")
    library.scan()
    answered.rename(photos / "x")
    other.rename(answered)
    (photos / "x").rename(other)
    library.scan()
    assert labels(library, other)["scene"] == ("indoor", "confirmed")
    assert labels(library, answered)["scene"] == ("close-up", "accepted")
    assert (keywords(other), keywords(answered)) == (INDOOR, ["photoclass|scene|close-up"])


def test_shots_of_one_second_that_swap_names_keep_their_answers(library, photos):
    one, two = (put(photos / f"{n}.jpg", "outdoor", n, taken="2024-06-01 10:00:00") for n in (1, 2))
    library.label("indoor", one)
    library.label("close-up", two)
    for old, new in ((one, photos / "x"), (two, one), (photos / "x", two)):
        old.rename(new)
        sidecar(old).rename(sidecar(new))
    before = snapshot(photos, times=True)
    library.scan(photos)
    assert (names(library, "indoor"), snapshot(photos, times=True)) == (["2.jpg"], before)


def test_a_photo_rewritten_and_renamed_at_once_keeps_its_answer(library, photos, answered):
    (renamed := photos / "b.jpg").write_bytes(answered.read_bytes() + b"new metadata")
    answered.unlink()
    library.scan()
    assert (keywords(renamed), sidecar(answered).exists()) == (INDOOR, False)


def test_scanning_a_backup_does_not_forget_the_unmounted_library(library, photos, answered):
    library.undo(everything=True, apply=True)
    backup = shutil.copytree(photos, photos.with_name("backup"))
    away = photos.rename(photos.with_name("away"))
    library.scan(backup)
    away.rename(photos)
    new = put(photos / "new.jpg", "text")
    library.scan()
    assert (keywords(new), keywords(answered)) == (["photoclass|kind|text"], [])
    assert labels(library, answered)["scene"] == ("indoor", "confirmed")


@pytest.mark.parametrize("edited", [False, True])
def test_a_jpeg_keeps_its_keyword_when_a_raw_joins_it(library, photos, answered, shared, edited):
    short = sidecar(answered).rename(photos / "a.xmp")
    short.write_bytes(short.read_bytes() + b"\n" * edited)  # Then it is the RAW's to take.
    library.scan()
    shutil.copyfile(shared / "wild/images/raw_canon_eos_6d.dng", photos / "a.dng")
    library.scan()
    assert keywords(answered if edited else photos / "a") == INDOOR
    assert names(library, "state:confirmed") == ["a.jpg"]
    assert not library.scan().eventful


def test_the_root_moves(library, photos, answered):
    before = ids(library)
    new_root = photos.rename(photos.with_name("elsewhere"))
    report = library.scan(new_root)
    assert (report.moved, report.classified, report.written) == (2, 0, 0)
    assert (ids(library), library.status().folders) == (before, [str(new_root)])


def test_a_folder_is_renamed_in_letter_case_only(library, photos):
    put(photos / "trip/a.jpg", "outdoor")
    library.scan(photos)
    (photos / "trip").rename(photos / "Trip")
    library.scan()
    assert [result.path for result in library.search("outdoor , state:gone")] == [
        photos / "Trip/a.jpg"
    ]


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_a_vanished_or_empty_mount_is_offline(library, photos, answered, mount_point_stays):
    away = photos.rename(photos.with_name("away"))
    if mount_point_stays:
        photos.mkdir()
    report, status = library.scan(), library.status()
    assert (report.offline, report.gone, report.failed) == ([photos], 0, False)
    assert (status.photos, status.offline, status.offline_folders) == (0, 2, [str(photos)])
    assert (names(library), names(library, "state:offline indoor")) == ([], ["a.jpg"])

    shutil.rmtree(photos, ignore_errors=True)
    away.rename(photos)
    assert not library.scan().eventful
    assert labels(library, answered)["scene"] == ("indoor", "confirmed")


def test_a_deleted_photo_is_listed_on_request_and_tagged_again_on_return(library, answered):
    data = answered.read_bytes()
    answered.unlink()
    sidecar(answered).unlink()
    assert library.scan().gone == 1
    assert (names(library, "indoor"), names(library, "state:gone")) == ([], ["a.jpg"])
    answered.write_bytes(data)
    library.scan()
    assert keywords(answered) == INDOOR


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image,
        lambda image: image.rotate(90, expand=True),
        lambda image: ImageEnhance.Brightness(image).enhance(0.7).resize((48, 32)),
    ],
    ids=["saved again", "turned", "toned and shrunk"],
)
def test_an_edited_photo_keeps_its_id_and_its_answer(library, answered, change):
    before = ids(library, "indoor")
    change(Image.open(answered).copy()).save(answered, comment="edited")
    assert library.scan().classified == 1
    assert (ids(library, "indoor"), keywords(answered)) == (before, INDOOR)


def test_another_picture_under_the_same_name_starts_afresh(library, answered):
    put(answered, "close-up", seed=5)
    library.scan()
    library.scan()
    assert labels(library, answered) == {
        "kind": ("photo", "accepted"),
        "scene": ("close-up", "accepted"),
    }
    assert keywords(answered) == ["photoclass|scene|close-up"]


def test_a_file_that_is_broken_for_a_while_keeps_its_answer(library, answered):
    data = answered.read_bytes()
    answered.write_bytes(data[:500])
    library.scan()
    assert (names(library, "indoor"), keywords(answered)) == ([], INDOOR)
    answered.write_bytes(data)
    library.scan()
    assert names(library, "indoor") == ["a.jpg"]


def test_an_answer_covers_copies_made_before_and_after(library, photos, tagged):
    earlier = shutil.copy(tagged, photos / "earlier.jpg")
    library.scan()
    library.label("indoor", tagged)
    later = shutil.copy(tagged, photos / "later.jpg")
    library.scan()
    assert keywords(earlier) == keywords(later) == INDOOR
    assert len(set(ids(library, "indoor state:confirmed"))) == 3


def test_forgetting_a_folder_loses_nothing(library, photos, answered):
    before = snapshot(photos, times=True)
    library.forget(photos)
    assert (library.status().folders, names(library)) == ([], [])
    library.scan(photos)
    assert (names(library, "indoor"), snapshot(photos, times=True)) == (["a.jpg"], before)


def test_a_look_alike_does_not_take_a_missing_photos_sidecar(library, photos, tagged):
    screen("Your code is 1234").save(one := photos / "one.png")
    library.label("kind:text", one)
    before = sidecar(one).read_bytes()
    one.unlink()
    screen("Your code is 1235").save(photos / "two.png")
    assert library.scan().moved == 0
    assert (sidecar(one).read_bytes(), names(library, "state:confirmed")) == (before, [])


@pytest.mark.parametrize("with_catalog", [True, False])
def test_a_look_alike_that_takes_the_name_inherits_nothing(library, photos, tmp_path, with_catalog):
    screen("Your code is 1234").save(photo := photos / "a.png")
    library.label("scene:indoor", photo)
    screen("Your code is 1235").save(photo)
    with Library(None if with_catalog else tmp_path, model=library.status().model) as later:
        later.scan(photos)
        assert names(later, "state:confirmed , state:withheld") == []
        assert INDOOR[0] not in keywords(photo) and not later.scan().eventful


def test_without_the_catalog_a_removal_is_not_inherited(library, photos, tagged, tmp_path):
    edit(tagged, "outdoor", None)
    library.scan()
    put(tagged, "outdoor", seed=5)
    with Library(tmp_path, model=library.status().model) as rebuilt:
        rebuilt.scan(photos)
    assert keywords(tagged) == ["photoclass|scene|outdoor"]


def test_without_the_catalog_a_rewritten_photo_keeps_its_answer(library, answered, tmp_path):
    answered.write_bytes(answered.read_bytes() + b"new metadata")
    before = sidecar(answered).read_bytes()
    with Library(tmp_path, model=library.status().model) as rebuilt:
        rebuilt.scan(answered.parent)
        assert labels(rebuilt, answered)["scene"] == ("indoor", "confirmed")
    assert sidecar(answered).read_bytes() == before


def test_another_pictures_sidecar_gives_no_answer(library, photos, answered):
    other = put(photos / "b.jpg", "close-up")
    library.scan()
    shutil.copyfile(sidecar(answered), sidecar(other))
    library.scan()
    sidecar(other).touch()
    assert not library.scan().eventful
    assert keywords(other) == ["photoclass|scene|close-up"]
    assert names(library, "state:confirmed") == ["a.jpg"]


def test_a_cropped_camera_photo_keeps_its_answer_in_catalog_and_xmp(library, photos, tmp_path):
    photo = put(photos / "a.jpg", "outdoor", taken="2024-06-01 10:00:00", size=(320, 240))
    library.label("indoor", photo)
    with Image.open(photo) as image:
        image.crop((60, 0, 320, 200)).save(photo, exif=image.getexif())
    library.scan(photos)
    with Library(tmp_path, model=library.status().model) as rebuilt:
        rebuilt.scan(photos)
        assert names(library, "indoor") == names(rebuilt, "indoor") == ["a.jpg"]
