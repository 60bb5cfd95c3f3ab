import json
import os
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageDraw, ImageEnhance

from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.xmp.packets.namespaces import URIS
from photoclass_plugin.media.files import hash_file
from photoclass_plugin.media.same_image import compare
from photoclass_plugin.workers import Workers
from tests.looking import run
from tests.media.test_copies import scenery, shrunk
from tests.pictures import put


def save(image, path, taken=None, **options):
    exif = Image.Exif()
    if taken:
        exif.get_ifd(0x8769)[0x9003] = f"2024:05:01 12:00:{taken}"
    path.parent.mkdir(exist_ok=True)
    image.save(path, exif=exif, **options)
    return path


def groups(library, *arguments):
    found = library.duplicates(*arguments)
    return [(group.kind, *map(os.path.basename, group.paths)) for group in found]


def screen(clock):
    image = Image.new("RGB", (400, 800), "white")
    draw = ImageDraw.Draw(image)
    for line in range(18):
        draw.text((20, 60 + 40 * line), f"Setting number {line} is on", "black", font_size=20)
    draw.text((20, 10), clock, "black", font_size=16)
    return image


def test_identical_files_then_copies_each_with_the_best_first(library, photos, monkeypatch):
    original = save(scenery(0), photos / "z.jpg", quality=85)
    shutil.copy(original, photos / "a copy.jpg")
    save(shrunk(Image.open(original), 0.4), photos / "small.jpg", quality=50)
    save(shrunk(Image.open(original), 0.7), photos / "web.webp")
    save(scenery(1), photos / "other.jpg")
    library.scan(photos)
    wanted = [("identical", "z.jpg", "a copy.jpg"), ("copy", "z.jpg", "web.webp", "small.jpg")]
    assert groups(library) == wanted
    monkeypatch.setattr(Workers, "_run", lambda *_: pytest.fail("decoded again"))
    reasons = [group.reason for group in library.duplicates()]
    assert reasons == ["not named as a copy", "the most pixels"]
    assert groups(library, "not:name:copy not:name:web") == [("copy", "z.jpg", "small.jpg")]
    assert groups(library, (), "copy") == wanted[1:]
    with pytest.raises(PhotoclassError, match="kind of group"):
        library.duplicates((), "copies")
    printed = json.loads(run("duplicates", "--json").stdout.splitlines()[0])
    assert printed["kind"] == "identical"
    assert printed["paths"] == [str(original), str(photos / "a copy.jpg")]
    assert f"{original}  (best: the most pixels)" in run("duplicates").stdout
    assert run("duplicates", "-0").returncode == 2


@pytest.mark.parametrize(("name", "quality"), [("a.jpg", 55), ("a.jpg", 97), ("a.png", 0)])
def test_the_original_comes_before_a_copy_of_its_size(library, photos, name, quality):
    original = save(scenery(0), photos / "original.jpg", quality=80)
    save(Image.open(original), photos / name, quality=quality)
    library.scan(photos)
    assert groups(library) == [("copy", "original.jpg", name)]


def test_a_copy_may_have_lost_its_colour_profile(library, photos):
    icc = bytearray(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
    red = int.from_bytes(icc[(at := icc.index(b"rXYZ") + 4) : at + 4]) + 8
    icc[red : red + 4] = (40000).to_bytes(4)  # A wider red.
    save(scenery(0), photos / "wide.jpg", icc_profile=bytes(icc), quality=90)
    save(shrunk(scenery(0), 0.6), photos / "sent.jpg")
    library.scan(photos)
    assert groups(library) == [("copy", "wide.jpg", "sent.jpg")]


def test_look_alikes_are_no_copies(library, photos):
    for clock in ("12:43", "12:48"):
        save(screen(clock), photos / f"{clock[-1]}.png")
    save(shrunk(screen("12:45"), 0.8), photos / "5.jpg", quality=70)
    save(view := scenery(0), photos / "view.jpg")
    save(ImageEnhance.Color(view).enhance(0), photos / "grey.jpg")
    save(ImageEnhance.Brightness(view).enhance(1.02), photos / "brighter.jpg")
    save(view.transform(view.size, 0, (1, 0, 0.4, 0, 1, 0), 3), photos / "moved.jpg", quality=80)
    for seed in (1, 2):  # From a tripod, with nothing but the sensor's noise between them.
        noisy = np.random.default_rng(seed).normal(scenery(1), 3).clip(0, 255).astype(np.uint8)
        save(Image.fromarray(noisy), photos / f"tripod {seed}.jpg", quality=92)
        save(Image.new("RGB", (200, 150), (seed, 0, 0)), photos / f"black {seed}.jpg")
        pages = {"save_all": True, "append_images": [scenery(4 + seed)]}
        scenery(4).save(photos / f"pages {seed}.tif", **pages)
    save(scenery(2), photos / "now.jpg", "00")
    save(scenery(2), photos / "later.jpg", "30")
    library.scan(photos)
    assert groups(library) == []


def test_a_burst_is_alike_and_within_seconds(library, photos):
    wide = put(photos / "x.jpg", "outdoor", size=(330, 240))
    for second, quality in (("00", 70), ("01", 90), ("03", 80), ("09", 80)):
        shot = Image.open(wide).crop((int(second), 0, 320 + int(second), 240))
        save(shot, photos / f"{second}.jpg", second, quality=quality)
    edited = ImageEnhance.Brightness(Image.open(photos / "01.jpg")).enhance(0.8)
    save(edited, photos / "01-edited.jpg", "01")
    put(photos / "else.jpg", "outdoor", 5, taken="2024-05-01 12:00:02", size=(320, 240))
    for second in (20, 21):
        put(photos / f"page {second}.jpg", "text", taken=f"2024-05-01 12:00:{second}")
    wide.unlink()
    library.scan(photos)
    assert groups(library) == [("burst", "01.jpg", "03.jpg", "00.jpg")]
    assert library.spare_files() == []


def test_no_group_names_a_link_to_its_own_file_or_a_changed_file(library, photos):
    first = put(photos / "a.jpg", "outdoor")
    (photos / "link.jpg").symlink_to(first)
    changed, gone = (shutil.copy(first, photos / name) for name in ("b.jpg", "c.jpg"))
    library.scan(photos)
    assert groups(library) == [("identical", "a.jpg", "b.jpg", "c.jpg")]
    put(changed, "indoor")
    gone.unlink()
    assert list(library.duplicates(on_note=(notes := []).append)) == []
    assert "Left out 2 of the files" in notes[0]


def test_spare_files_lose_no_paired_file_and_no_keyword(library, photos):
    for folder in "abcde":
        put(photos / folder / "1.jpg", "outdoor")
    for folder, clip in zip("abc", (b"same", b"same", b"diff"), strict=True):
        (photos / folder / "1.mov").write_bytes(clip)
    (photos / "d/1.jpg.xmp").write_text(
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF'
        ' xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"><rdf:Description'
        ' xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>Anna</rdf:li>'
        "</rdf:Bag></dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"
    )
    library.scan(photos)
    spare = sorted(os.path.relpath(path, photos) for path in library.spare_files())
    assert spare == ["b/1.jpg", "b/1.jpg.xmp", "b/1.mov", "e/1.jpg", "e/1.jpg.xmp"]


def sidecar(file, attributes):
    prefixes = " ".join(f'xmlns:{name}="{URIS[name]}"' for name in ("rdf", "xmp", "exif", "crs"))
    file.write_text(f"<rdf:RDF {prefixes}><rdf:Description {attributes}/></rdf:RDF>")


def spare_photos(library):
    found = library.spare_files(on_note=(notes := []).append)
    return sorted(os.path.basename(path) for path in found if path.endswith(".jpg")), notes


def test_a_copy_stays_if_it_has_anything_that_the_best_lacks(library, photos):
    small = shrunk(Image.open(save(scenery(0), photos / "best.jpg", quality=90)), 0.7)
    sidecars = {
        "rated": 'xmp:Rating="5"',
        "edited": 'crs:Exposure2012="+1"',
        "redated": 'exif:DateTimeOriginal="1999-01-02T03:04:05"',
        "same": 'xmp:Label="Red" xmp:Rating="0" xmp:CreatorTool="Any"',
    }
    sent = "IMG-20220528-WA0004"
    others = ("pp3", "takeout", "moving", "linked", "late", sent)
    for quality, name in enumerate((*sidecars, *others), 70):
        save(small, photos / f"{name}.jpg", quality=quality)
    for name, attributes in (sidecars | {"best": 'xmp:Label="Red"'}).items():
        sidecar(photos / f"{name}.jpg.xmp", attributes)
    (photos / "pp3.jpg.pp3").write_text("[Exposure]")
    (photos / "takeout.jpg.json").write_text('{"photoTakenTime": {}, "description": "Gran"}')
    (photos / f"{sent}.jpg.json").write_text('{"photoTakenTime": {}, "imageViews": "3"}')
    with (photos / "moving.jpg").open("ab") as file:
        file.write(b"\0\0\0\x18ftypmp42")
    (photos / "album.jpg").symlink_to("linked.jpg")
    save(small, photos / "dated.jpg", "00")
    (exif := Image.Exif())[0x10E] = "Gran"
    small.save(photos / "captioned.jpg", exif=exif, quality=60)
    library.scan(photos)
    sidecar(photos / "late.jpg.xmp", 'xmp:Rating="2"')
    spare, notes = spare_photos(library)
    assert spare == [f"{sent}.jpg", "same.jpg"]
    assert "Left out 10 of the duplicates" in notes[0]


def test_the_rated_one_of_identical_files_is_best_and_a_hard_link_is_no_duplicate(library, photos):
    first = put(photos / "a.jpg", "outdoor")
    shutil.copy(first, photos / "b copy.jpg")
    sidecar(photos / "b copy.xmp", 'xmp:Rating="4"')
    os.link(put(photos / "c.jpg", "indoor"), photos / "d.jpg")
    library.scan(photos)
    assert groups(library) == [("identical", "b copy.jpg", "a.jpg")]
    assert spare_photos(library) == (["a.jpg"], [])


@pytest.mark.parametrize(("scale", "quality"), [(0.4, 50), (0.45, 85), (0.6, 55)])
def test_a_shrunk_screen_is_a_copy_only_of_that_very_screen(tmp_path, scale, quality):
    for digit in "38":
        ImageDraw.Draw(image := screen("")).text((20, 10), f"12:4{digit}", "black", font_size=12)
        image.save(tmp_path / f"{digit}.png")
    shrunk(image, scale).save(small := str(tmp_path / "small.jpg"), quality=quality)
    found = [compare(str(tmp_path / f"{digit}.png"), small, round(800 * scale)) for digit in "38"]
    assert found == ["different", "copy"]


def test_videos_that_differ_where_a_scan_does_not_look_are_not_identical(library, photos, program):
    clip = photos / "a.mp4"
    source = ["-f", "lavfi", "-i", "testsrc=duration=1:size=160x120:rate=5"]
    subprocess.run([program("ffmpeg"), "-v", "error", *source, clip], check=True)
    data = bytearray(clip.read_bytes() + (8 << 20).to_bytes(4) + b"free" + bytes((8 << 20) - 8))
    for name in ("a.mp4", "b.mp4"):
        (photos / name).write_bytes(data)
    data[(1 << 20) + 5] = 1
    (photos / "c.mp4").write_bytes(data)
    assert hash_file(photos / "c.mp4") == hash_file(clip)
    library.scan(photos)
    assert groups(library) == groups(library) == [("identical", "a.mp4", "b.mp4")]
