"""The packet editor's care for what it does not own, and the safety of each write."""

import errno
import os
import signal
import stat
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.files import atomic
from photoclass_plugin.export.xmp.packets.packet import MAX_BYTES, MAX_NODES, Packet
from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TREE,
    items,
    names,
    packet,
    picture,
    sidecar_of,
    snapshot,
    values,
)

PROJECT = Path(__file__).parents[2]
FOREIGN = """<other:masks><rdf:Seq><rdf:li other:id="1"/>
<rdf:li rdf:parseType="Resource"><other:note>  two
 lines &#13;</other:note></rdf:li></rdf:Seq></other:masks><other:history><rdf:Seq/></other:history>
<other:rights><!-- a comment inside a value -->Ann</other:rights>"""


def fail(number):
    def call(*arguments, **options):
        raise OSError(number, os.strerror(number))

    return call


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_another_editors_fields_all_survive(library, photo, sidecar, encoding):
    original = packet({FLAT: ["été"]}, FOREIGN, 'other:tab="a&#9;b&#10;"')
    sidecar.write_bytes(original.decode().encode(encoding))
    library.write(photo, OUTDOOR)
    assert set(values(sidecar.read_bytes())) > set(values(original))
    assert "\n     <rdf:li>été</rdf:li>\n" in sidecar.read_text("utf-8")


def test_lists_are_matched_by_uri_and_not_by_prefix(library, photo, sidecar):
    decoy = '<lr:hierarchicalSubject xmlns:lr="urn:decoy/">x</lr:hierarchicalSubject>'
    renamed = packet({TREE: ["a|b"]}, "DECOY").decode().replace("lr:", "lightroom:")
    sidecar.write_text(renamed.replace("xmlns:lr", "xmlns:lightroom").replace("DECOY", decoy))
    library.write(photo, OUTDOOR)
    assert items(sidecar, TREE) == ["a|b", PATH]
    assert decoy in sidecar.read_text()


@pytest.mark.parametrize(
    "original", [packet(body="<dc:subject>sea</dc:subject>"), packet(attributes='dc:subject="sea"')]
)
def test_a_list_given_as_one_value_is_understood(library, photo, sidecar, original):
    sidecar.write_bytes(original)
    library.write(photo, OUTDOOR)
    assert items(sidecar, FLAT) == ["sea", "outdoor"]


def test_a_leading_comment_keeps_its_line_break(library, photo, sidecar):
    sidecar.write_bytes(b"<!-- Created with osxphotos -->\n" + packet())
    library.write(photo, OUTDOOR)
    assert sidecar.read_bytes().startswith(b"<!-- Created with osxphotos -->\n<x:xmpmeta")


@pytest.mark.parametrize(
    "content",
    [
        b"",
        packet()[:-20],
        b"<html/>",
        packet(body="loose"),
        b'<!DOCTYPE x [<!ENTITY a "b">]>' + packet(body="<other:a>&a;</other:a>"),
        packet(body="<dc:subject><other:a>b</other:a></dc:subject>"),
        packet(body='<dc:subject rdf:resource="urn:a"/>'),
        packet(body="<dc:subject><rdf:Bag>loose</rdf:Bag></dc:subject>"),
        packet(body="<dc:subject><rdf:Bag><rdf:li><rdf:value/></rdf:li></rdf:Bag></dc:subject>"),
    ],
    ids=range(9),
)
def test_what_is_not_understood_is_reported_and_left_alone(library, photo, sidecar, content):
    sidecar.write_bytes(content)
    with pytest.raises(XmpError):
        library.write(photo, OUTDOOR)
    assert (sidecar.read_bytes(), len(names(photo.parent))) == (content, 2)


def test_a_huge_sidecar_a_pipe_and_a_broken_link_are_refused_unread(library, photo, sidecar):
    def huge():
        sidecar.touch()
        os.truncate(sidecar, MAX_BYTES + 1)

    for make in (huge, lambda: os.mkfifo(sidecar), lambda: sidecar.symlink_to("nowhere")):
        make()
        with pytest.raises(XmpError, match=r"IMG\.jpg\.xmp was left alone"):
            library.plan(photo, OUTDOOR)
        sidecar.unlink()


def test_a_sidecar_with_too_many_values_is_refused_unparsed(library, photo, sidecar):
    sidecar.write_bytes(packet({"other:list": ["a"] * MAX_NODES}))
    with pytest.raises(XmpError, match=r"IMG\.jpg\.xmp was left alone: .* 300,000 values"):
        library.plan(photo, OUTDOOR)


def test_a_rewrite_that_would_lose_a_value_is_caught(library, photo, sidecar, monkeypatch):
    sidecar.write_bytes(packet(attributes='xmp:Rating="4"'))
    to_bytes = Packet.to_bytes
    monkeypatch.setattr(Packet, "to_bytes", lambda self: to_bytes(self).replace(b'"4"', b'"1"'))
    with pytest.raises(XmpError, match="other values"):
        library.plan(photo, OUTDOOR)


@pytest.mark.parametrize("hard_links", [True, False])
@pytest.mark.parametrize(
    ("first", "then"), [([], [OUTDOOR]), ([OUTDOOR], [INDOOR]), ([OUTDOOR], [])]
)
def test_a_file_written_at_the_last_moment_wins(
    library, photo, sidecar, monkeypatch, first, then, hard_links
):
    if not hard_links:
        monkeypatch.setattr(os, "link", fail(errno.EPERM))
    library.write(photo, *first)
    [change] = library.plan(photo, *then)
    monkeypatch.setattr(os, "fsync", lambda _: sidecar.write_bytes(packet()))
    if change.deleted:
        sidecar.write_bytes(packet())
    with pytest.raises(XmpError, match="another program"):
        library.editor.apply(change)
    assert (sidecar.read_bytes(), len(names(photo.parent))) == (packet(), 2)


def test_no_second_sidecar_is_made_if_one_has_appeared_since_the_plan(library, photo):
    [change] = library.plan(photo, OUTDOOR)
    photo.with_name("IMG.xmp").write_bytes(packet())
    with pytest.raises(XmpError, match="another program"):
        library.editor.apply(change)


@pytest.mark.parametrize("first", [[], [INDOOR]])
@pytest.mark.parametrize(("call", "number"), [("fsync", errno.ENOSPC), ("open", errno.EROFS)])
def test_a_full_or_read_only_disk_loses_nothing(library, photo, monkeypatch, first, call, number):
    library.write(photo, *first)
    before = snapshot(photo.parent)
    with monkeypatch.context() as patch, pytest.raises(OSError, match=os.strerror(number)):
        patch.setattr(os, call, fail(number))
        library.write(photo, OUTDOOR)
    assert snapshot(photo.parent) == before
    library.write(photo, OUTDOOR)
    assert library.read(photo).tags == [OUTDOOR]


KILLED = """
import os, pathlib, sys
from tests.xmp.kit import OUTDOOR, Library
photo, call, mode = sys.argv[1:]
def no_links(*_): raise PermissionError
if mode == "no links": os.link = no_links
real = getattr(os, call)
def kill(*arguments, **options):
    if call != "unlink" or ".photoclass-" in str(arguments[0]):
        os.kill(os.getpid(), 9)
    return real(*arguments, **options)
setattr(os, call, kill)
Library(embed=mode == "embed").write(pathlib.Path(photo), OUTDOOR)
"""


@pytest.mark.parametrize(
    ("call", "mode"), [("fsync", ""), ("replace", "no links"), ("unlink", "embed")]
)
def test_tidy_and_a_second_try_repair_a_kill(request, tmp_path, monkeypatch, call, mode):
    library = request.getfixturevalue("embedder" if mode == "embed" else "library")
    killed, calm, scratch = folders = [tmp_path / name for name in ("killed", "calm", "scratch")]
    for folder in folders:
        folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    monkeypatch.setattr("tempfile.tempdir", str(scratch))
    library.write(picture(calm / "a.jpg"), OUTDOOR)
    photo = picture(killed / "a.jpg")
    [change] = library.plan(photo, OUTDOOR)
    command = [sys.executable, "-c", KILLED, photo, call, mode]
    assert subprocess.run(command, cwd=PROJECT).returncode == -signal.SIGKILL
    assert names(killed)[0].startswith(".")
    library.editor.tidy(change.file)
    assert (names(killed), names(scratch)) == (["a.jpg"], [])
    library.write(photo, OUTDOOR)
    assert names(killed) == names(calm)
    assert change.file.read_bytes() == (calm / change.file.name).read_bytes()


def test_two_writers_never_share_a_temporary_file(library, photo, monkeypatch):
    [change] = library.plan(photo, OUTDOOR)

    def second_writer(_):
        with pytest.raises(XmpError, match="another run"):
            library.editor.apply(change)

    monkeypatch.setattr(os, "fsync", second_writer)
    library.editor.apply(change)
    assert change.file.read_bytes() == change.new_packet


def test_an_old_temporary_file_that_no_journal_knows_blocks_nothing(library, photo, sidecar):
    (left := atomic._temporary_name(sidecar)).touch()
    os.utime(left, (0, 0))
    library.write(photo, OUTDOOR)
    assert names(photo.parent) == [photo.name, sidecar.name]


@pytest.mark.parametrize(("embed", "reason"), [(False, "Permission denied"), (True, "protected")])
def test_a_read_only_library_is_reported_and_untouched(program, embed, reason):
    program("exiftool")
    script = """if True:
        import os, pathlib, sys
        from tests.xmp.kit import OUTDOOR, Library
        if os.geteuid() == 0:
            os.setuid(65534)
        try:
            Library(embed=sys.argv[2] == "True").write(pathlib.Path(sys.argv[1]), OUTDOOR)
        except Exception as error:
            print(error)"""
    with tempfile.TemporaryDirectory() as name:
        (photo := picture(Path(name, "a.jpg"))).chmod(0o444)
        photo.parent.chmod(0o555)
        before = snapshot(photo.parent)
        command = [sys.executable, "-c", script, photo, str(embed)]
        assert reason in subprocess.check_output(command, cwd=PROJECT, text=True)
        assert snapshot(photo.parent) == before


@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o775, 0o664), (0o444, 0o644)])
def test_a_new_sidecar_takes_the_photos_access(library, photo, sidecar, mode, expected):
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(photo, *owner)
    photo.chmod(mode)
    library.write(photo, OUTDOOR)
    status = sidecar.stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (expected, *owner)


def test_a_replaced_sidecar_keeps_its_own_access_and_gets_a_new_mtime(library, photo, sidecar):
    sidecar.write_bytes(packet())
    sidecar.chmod(0o640)
    os.utime(sidecar, (0, 0))
    library.write(photo, OUTDOOR)
    assert stat.S_IMODE(sidecar.stat().st_mode) == 0o640
    assert sidecar.stat().st_mtime > 0


def test_a_linked_sidecar_stays_a_link_and_is_written_once(library, photo, sidecar, tmp_path):
    library.write(photo, OUTDOOR)
    target = sidecar.rename(tmp_path / "elsewhere")
    sidecar.symlink_to(target)
    photo.with_name("IMG.xmp").symlink_to(target)
    assert len(library.write(photo, INDOOR)) == 1
    assert (sidecar.is_symlink(), items(target, FLAT)) == (True, ["indoor"])
    library.write(photo)
    assert (sidecar.is_symlink(), items(target, FLAT)) == (True, None)


def test_threads_may_work_on_different_photos(library, tmp_path):
    photos = [picture(tmp_path / f"{n}.jpg", xmp=packet({FLAT: [str(n)]})) for n in range(24)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda photo: library.write(photo, OUTDOOR), photos))
    assert [items(sidecar_of(p), FLAT) for p in photos] == [[p.stem, "outdoor"] for p in photos]
