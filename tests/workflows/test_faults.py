"""A full disk, a read-only folder and kill -9 lose nothing, and the next run finishes the job."""

import errno
import os
import subprocess

import pytest

from tests.looking import COMMAND, keywords, names, run, snapshot
from tests.pictures import put

OUTDOOR = ["photoclass|scene|outdoor"]
posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions and limits")


@pytest.fixture
def run_unprivileged(program):
    """Root may write anywhere, unless it gives that power up."""
    prefix = []
    if os.geteuid() == 0:
        prefix = [program("setpriv"), "--bounding-set=-dac_override,-dac_read_search"]
    return lambda *words: subprocess.run(
        [*prefix, *COMMAND, *words], capture_output=True, text=True
    )


@posix_only
def test_a_read_only_library_keeps_its_labels_pending(library, photos, run_unprivileged):
    photo = put(photos / "a.jpg", "outdoor")
    put(photos / "locked/b.jpg", "indoor")
    library.scan(photos / "locked")
    library.forget(photos / "locked")
    (photos / "locked").chmod(0)
    photos.chmod(0o555)

    done = run_unprivileged("scan", photos)

    photos.chmod(0o755)
    (photos / "locked").chmod(0o755)
    assert done.returncode == 1
    assert "a.jpg: Permission denied" in done.stderr and "locked: Permission" in done.stderr
    assert (names(library, "outdoor"), library.status().pending) == (["a.jpg"], 1)
    library.scan()
    assert (keywords(photo), library.status().pending) == (OUTDOOR, 0)


def test_a_full_photo_disk(library, photos, tagged, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    before = snapshot(photos)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert library.label("indoor", [tagged, photos / "other.jpg"]).unwritten.count == 2
    assert snapshot(photos) == before
    assert library.status().pending_causes == {"No space left on device": 2}
    library.scan()
    assert keywords(tagged) == keywords(photos / "other.jpg") == ["photoclass|scene|indoor"]


@posix_only
def test_a_full_catalog_disk(library, photos, tagged):
    import resource

    library.close()
    files = [put(photos / f"{at}.jpg", "outdoor", at + 1) for at in range(70)]
    done = run("scan", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5,) * 2))
    assert (done.returncode, "The catalog" in done.stderr) == (2, True)
    assert not library.scan().failed
    assert all(keywords(file) == OUTDOOR for file in files)


def test_two_scans_at_once_take_turns(library, photos):
    for at in range(40):
        put(photos / f"{at}.jpg", "outdoor", at)
    scans = [subprocess.Popen([*COMMAND, "scan", photos], stderr=subprocess.PIPE) for _ in "ab"]
    said = sorted(b"Classified 40 images" in scan.communicate()[1] for scan in scans)
    assert (said, [scan.returncode for scan in scans]) == ([False, True], [0, 0])
    assert len(names(library, "outdoor")) == 40
