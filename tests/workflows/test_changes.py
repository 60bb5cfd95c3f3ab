"""A scan notices every change to a file or a folder, and decodes no more than it must."""

import os
import shutil
import subprocess

import pytest
from PIL import Image

from photoclass_plugin.ingest import extracting
from tests.looking import edit, labels, names, sidecar, snapshot
from tests.pictures import put


def keeping_size_and_mtime(file, change):
    before = file.stat()
    change()
    assert file.stat().st_size == before.st_size
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_another_picture_of_the_same_size_and_mtime(library, photos, tmp_path):
    def save(look):
        Image.open(put(tmp_path / "source.jpg", look)).save(photos / "a.bmp")

    save("outdoor")
    library.scan(photos)
    keeping_size_and_mtime(photos / "a.bmp", lambda: save("indoor"))
    library.scan()
    assert names(library, "indoor") == ["a.bmp"]


def test_a_rating_inside_the_photo_of_the_same_size_and_mtime(library, photos, program):
    def exiftool(*arguments):
        return subprocess.check_output([program("exiftool"), *arguments], text=True).strip()

    photo = put(photos / "a.jpg", "outdoor")
    exiftool("-overwrite_original", "-XMP:Rating=1", photo)
    library.scan(photos)
    keeping_size_and_mtime(photo, lambda: exiftool("-overwrite_original", "-XMP:Rating=5", photo))
    library.scan()
    assert exiftool("-s3", "-Rating", sidecar(photo)) == "5"


def test_a_sidecar_edit_of_the_same_size_and_mtime(library, tagged):
    def swap():
        edit(tagged, "outdoor", "indoor")
        sidecar(tagged).write_bytes(sidecar(tagged).read_bytes().ljust(size))

    sidecar(tagged).write_bytes(sidecar(tagged).read_bytes() + b" " * 100)
    size = sidecar(tagged).stat().st_size
    library.scan()
    keeping_size_and_mtime(sidecar(tagged), swap)
    assert library.scan().corrected == 1


@pytest.mark.parametrize("huge", [False, True])
def test_new_permissions_alone_cost_no_decoding(library, photos, tagged, monkeypatch, huge):
    monkeypatch.setattr(extracting, "HUGE", 1 if huge else extracting.HUGE)
    before = snapshot(photos, times=True)
    for file in photos.iterdir():
        file.chmod(file.stat().st_mode)
    assert not library.scan().eventful and snapshot(photos, times=True) == before


def test_an_empty_mount_inside_the_library_is_offline_and_told_once(library, photos, tagged):
    for seed, name in enumerate(("nas/b.jpg", "nas/2020/c.jpg")):
        put(photos / name, "indoor", seed)
    library.scan()
    away = (photos / "nas").rename(photos.with_name("away"))
    (photos / "nas").mkdir()
    report = library.scan()
    assert (report.offline, report.gone, library.scan().offline) == ([photos / "nas"], 0, [])
    assert names(library, "state:offline") == ["b.jpg", "c.jpg"]

    (photos / "nas").rmdir()
    away.rename(photos / "nas")
    assert not library.scan().eventful and len(names(library, "indoor")) == 2
    shutil.rmtree(photos / "nas")
    assert library.scan().gone == 2


def test_a_folder_whose_photos_have_moved_is_not_offline(library, photos):
    photo = put(photos / "new/a.jpg", "outdoor")
    library.scan(photos)
    for file in (photo, sidecar(photo)):
        file.rename(photos / file.name)
    report = library.scan()
    assert (report.moved, report.offline, names(library, "state:offline")) == (1, [], [])


def test_a_labelled_file_outside_the_folders_is_listed_while_it_exists(library, tagged, tmp_path):
    outside = put(tmp_path.resolve() / "downloads/b.jpg", "outdoor", 1)
    library.label("indoor", outside)
    assert not library.scan().eventful
    assert labels(library, outside)["scene"] == ("indoor", "confirmed")
    outside.unlink()
    assert (library.scan().gone, names(library, "indoor"), library.status().photos) == (1, [], 2)


def test_a_turn_saved_in_the_sidecar_has_the_photo_classified_again(library, tagged, program):
    def save(*values):
        command = [program("exiftool"), "-q", "-overwrite_original", *values, sidecar(tagged)]
        subprocess.run(command, check=True)
        return library.scan().classified

    library.label("indoor", tagged)
    assert save("-XMP-tiff:Orientation#=1") == 0
    assert save("-XMP-tiff:Orientation#=6") == 1
    assert (save("-Rating=3"), names(library, "indoor")) == (0, ["a.jpg"])
