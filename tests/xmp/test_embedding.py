import contextlib
import os
import shutil
import signal
import stat
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from PIL import Image

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.embedding.exiftool import ExifTool
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TREE,
    WITHHELD,
    Library,
    exif,
    exiftool,
    exiftool_tags,
    extended_jpeg,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    snapshot,
    title,
    values,
)


def inside(photo):
    with Image.open(photo) as image:
        return image.tobytes(), image.info.get("xmp", b"")


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
def test_keywords_go_in_and_come_out_and_the_pixels_stay(embedder, tmp_path, suffix):
    photo = picture(tmp_path / f"a.{suffix}", exif=exif(Artist="Ann"))
    pixels, _ = inside(photo)
    [change] = embedder.write(photo, OUTDOOR)
    assert (change.file, change.embedded, names(tmp_path)) == (photo, True, [photo.name])
    assert inside(photo)[0] == pixels
    assert PATH.encode() in inside(photo)[1]
    before = snapshot(tmp_path)
    assert (embedder.write(photo, OUTDOOR), snapshot(tmp_path)) == ([], before)
    embedder.write(photo)
    assert inside(photo) == (pixels, b"")


def test_values_that_exiftool_would_convert_stay_as_they_are(embedder, tmp_path):
    original = packet({FLAT: ["2024", "1.10", "true", " a\n$b"]}, "<other:a><rdf:Seq/></other:a>")
    embedder.write(photo := picture(tmp_path / "a.jpg", xmp=original), OUTDOOR)
    embedder.write(photo, INDOOR)
    embedder.write(photo)
    assert values(inside(photo)[1]) == values(original)


def test_extended_xmp_exif_and_trailers_keep_their_bytes(embedder, tmp_path):
    photo = extended_jpeg(tmp_path / "a.jpg", packet(body=title("x" * 70_000)))
    original = photo.read_bytes()
    embedder.write(photo, OUTDOOR)
    assert photo.read_bytes().endswith(original[original.index(b"\xff\xe1\xea") :])
    [tags] = exiftool_tags("-XMP:all", photo)
    assert (tags["Title"], tags["HierarchicalSubject"]) == ("x" * 70_000, ["photoclass", PATH])


def test_iptc_keywords_are_not_hidden_by_our_lists(embedder, photo):
    exiftool("-overwrite_original", "-IPTC:Keywords=sea", photo)
    original = photo.read_bytes()
    embedder.write(photo, OUTDOOR)
    assert exiftool_tags("-XMP:all", photo)[0]["HierarchicalSubject"] == ["sea", "photoclass", PATH]
    embedder.write(photo)
    assert photo.read_bytes() == original


@pytest.mark.parametrize(
    "name",
    [
        "camera/Nikon_D90.jpg", "images/depth_Android_Depth_Map.jpg", "images/gainmap_pixel_8.jpg",
        "images/mpo_frozenpond.mpo", "images/heic_spatial_photo.heic",
        "images/heic_cheers_1440x960.heic", "images/raw_canon_eos_6d.dng",
        "images/tiff_multipage.tif",
    ],
)  # fmt: skip
def test_real_files_keep_every_tag(embedder, tmp_path, shared, name):
    source = shared / "wild" / name
    embedder.write(photo := shutil.copyfile(source, tmp_path / source.name), OUTDOOR)
    before, after = exiftool_tags(
        "-G1", "-b", "--System:all", "--*Offset*", "--*Start", "--MediaData*", source, photo
    )
    assert PATH in after["XMP-lr:HierarchicalSubject"]
    changed = {name for name in before if before[name] != after.get(name)}
    assert changed - {"MPImage1:MPImageLength"} <= {
        "SourceFile",
        "XMP-dc:Subject",
        "XMP-lr:HierarchicalSubject",
    }


def test_other_formats_get_a_sidecar_and_existing_sidecars_are_kept_up(embedder, photo, sidecar):
    for name in ("b.nef", "c.webp"):
        [change] = embedder.write(other := picture(photo.with_name(name)), OUTDOOR)
        assert change.file == sidecar_of(other)
    sidecar.write_bytes(packet())
    assert {change.file for change in embedder.write(photo, OUTDOOR)} == {photo, sidecar}
    assert items(sidecar, TREE) == [PATH]


def test_edits_come_back_from_the_file(embedder, photo):
    embedder.write(photo, OUTDOOR)
    exiftool("-XMP:Subject-=outdoor", "-XMP:Subject+=indoor", photo)
    assert embedder.edits(photo) == [("outdoor", "indoor")]
    exiftool("-XMP:all=", photo)
    assert embedder.edits(photo) == []
    assert not any(change.writes for change in embedder.plan(photo, WITHHELD))


def test_with_embedding_off_again_only_undo_touches_the_photo(embedder, library, photo):
    original = photo.read_bytes()
    embedder.write(photo, OUTDOOR)
    library.last_written_by_photo = embedder.last_written_by_photo
    assert not any(change.embedded for change in library.write(photo, INDOOR))
    library.write(photo)
    assert (names(photo.parent), photo.read_bytes()) == ([photo.name], original)


def test_mode_owner_attributes_and_a_symbolic_link_survive(embedder, photo):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(photo, *owner)
    photo.chmod(0o640)
    if attributes := hasattr(os, "setxattr"):
        os.setxattr(photo, "user.xdg.tags", b"holiday")
    (link := photo.with_name("link.jpg")).symlink_to(photo.name)
    embedder.write(link, OUTDOOR)
    status = photo.stat()
    assert (link.is_symlink(), embedder.read(photo).tags) == (True, [OUTDOOR])
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o640, *owner)
    assert not attributes or os.getxattr(photo, "user.xdg.tags") == b"holiday"


def test_hard_links_are_not_split(embedder, photo):
    os.link(photo, photo.with_name("twin.jpg"))
    with pytest.raises(XmpError, match="hard links"):
        embedder.plan(photo, OUTDOOR)


def test_without_exiftool_the_message_says_how_to_install_it(photo, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(XmpError, match=r"apt install .*brew install .*winget install"):
        Library(embed=True).plan(photo, OUTDOOR)


def test_a_packet_that_cannot_be_embedded_safely_goes_in_a_sidecar(embedder, tmp_path):
    full = picture(tmp_path / "a.jpg", xmp=packet(body=title("x" * (64_000 - len(packet())))))
    extended = extended_jpeg(tmp_path / "b.jpg", packet({FLAT: ["sea"]}))
    misnamed = picture(tmp_path / "c.jpg", "WEBP")
    before = snapshot(tmp_path)
    for photo in (full, extended, misnamed):
        assert [change.file for change in embedder.write(photo, OUTDOOR)] == [sidecar_of(photo)]
    assert snapshot(tmp_path).items() >= before.items()


def after_exiftool_writes(monkeypatch, action):
    def run(self, *arguments, real=ExifTool.run):
        output = real(self, *arguments)
        if "-o" in arguments:
            action(arguments[arguments.index("-o") + 1])
        return output

    monkeypatch.setattr(ExifTool, "run", run)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("harm", ["pixels", "exif", "keyword"])
def test_a_faulty_result_never_replaces_the_photo(embedder, tmp_path, monkeypatch, suffix, harm):
    photo = picture(tmp_path / f"a.{suffix}", exif=exif(Artist="Ann"))
    pixels = photo.read_bytes()[-40:-20]
    old, new = {
        "pixels": (pixels, bytes(20)),
        "exif": (b"Ann", b"Bob"),
        "keyword": (b">outdoor", b">outdooR"),
    }[harm]
    [change] = embedder.plan(photo, OUTDOOR)
    after_exiftool_writes(monkeypatch, lambda f: f.write_bytes(f.read_bytes().replace(old, new)))
    before = snapshot(tmp_path)
    with pytest.raises(XmpError, match="unchanged"):
        embedder.editor.apply(change)
    assert snapshot(tmp_path) == before


def test_a_photo_saved_meanwhile_is_not_overwritten(embedder, photo, monkeypatch):
    edited = photo.read_bytes() + b"edited"
    after_exiftool_writes(monkeypatch, lambda _: photo.write_bytes(edited))
    with pytest.raises(XmpError, match="another program"):
        embedder.write(photo, OUTDOOR)
    assert (photo.read_bytes(), names(photo.parent)) == (edited, [photo.name])


def test_a_stale_exiftool_temporary_file_blocks_nothing(embedder, photo):
    photo.with_name(photo.name + "_exiftool_tmp").touch()
    embedder.write(photo, OUTDOOR)
    assert embedder.read(photo).tags == [OUTDOOR]


def test_threads_share_one_exiftool(embedder, tmp_path):
    photos = [picture(tmp_path / f"{n}.jpg", xmp=packet({FLAT: [f"n{n}"]})) for n in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda photo: embedder.write(photo, OUTDOOR), photos))
    subjects = [tags["Subject"] for tags in exiftool_tags("-Subject", *photos)]
    assert subjects == [[f"n{n}", "photoclass", "outdoor"] for n in range(8)]


@pytest.fixture
def started(program):
    """An ExifTool whose process was started from a thread that has ended, and that process."""
    program("exiftool")
    tool = ExifTool()
    (starter := threading.Thread(target=tool.run, args=["-ver"])).start()
    starter.join()
    yield tool, psutil.Process(tool._process.child.pid)
    tool.close()


def test_exiftool_outlives_its_first_caller_and_ends_with_the_editor(started):
    tool, child = started
    assert float(tool.run("-ver")) > 12
    assert child.is_running()
    tool.close()
    assert not child.is_running()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can tie a child to its parent")
def test_exiftool_ends_with_a_killed_run(program):
    script = f"""if True:
        import os
        from photoclass_plugin.export.xmp.embedding.exiftool import Process
        print(Process({program("exiftool")!r}).child.pid, flush=True)
        os.kill(os.getpid(), 9)"""
    pid = int(subprocess.run([sys.executable, "-c", script], capture_output=True).stdout)
    with contextlib.suppress(psutil.NoSuchProcess):
        psutil.wait_procs([child := psutil.Process(pid)], timeout=0.5)
        assert child.status() == psutil.STATUS_ZOMBIE


def test_a_long_error_output_is_no_deadlock(started, tmp_path):
    with pytest.raises(XmpError, match="File not found"):
        started[0].run(*(tmp_path / f"missing-{n}.jpg" for n in range(2000)))


@pytest.mark.parametrize(("dies", "reason"), [(False, "no answer"), (True, "unexpectedly")])
def test_a_hung_or_dying_exiftool_costs_one_command(started, monkeypatch, dies, reason):
    tool, child = started
    child.send_signal(signal.SIGSTOP)
    with monkeypatch.context() as patch, pytest.raises(XmpError, match=reason):
        if dies:
            threading.Timer(0.3, child.kill).start()
        else:
            patch.setattr(f"{ExifTool.__module__}.TIMEOUT_SECONDS", 0.2)
        tool.run("-ver")
    assert not child.is_running()
    assert float(tool.run("-ver")) > 12
