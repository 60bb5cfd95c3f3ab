from dataclasses import dataclass
from pathlib import Path

import pytest

from photoclass_plugin import Library
from photoclass_plugin.export.immich import server, syncing, target
from tests.hosts.stand_in import Immich, Key, new_id
from tests.pictures import put

KEY = "k3yOfTheTestServer0123456789"
LEAST = ["asset.read", "tag.create", "tag.asset", "user.read"]
LIBRARIES = {"rw": new_id(), "ro": new_id()}


@pytest.fixture
def library(hue_library):
    return hue_library


@dataclass
class Site:
    """An Immich in a container, with its store and two external libraries."""

    library: Library
    immich: Immich
    top: Path
    count: int = 0

    def upload(self, look, **others):
        owner = others.get("owner", self.immich.user)
        name = f"upload/{owner}/ab/{new_id()}.jpg"
        return self.immich.add(f"/data/{name}", self.put(f"store/{name}", look), **others)

    def external(self, look, name=None, **others):
        name = name or f"rw/{self.count}.jpg"
        self.put(f"photos/{name}", look)
        return self.imported(name, **others)

    def read_only(self, look, **others):
        return self.external(look, f"ro/{self.count}.jpg", **others)

    def imported(self, name, **others):
        about = {"library": LIBRARIES[name[:2]], "writable": name.startswith("rw")} | others
        return self.immich.add(f"/mnt/media/{name}", self.top / "photos" / name, **about)

    def put(self, name, look):
        self.count += 1
        return put(self.top / name, look, seed=self.count)

    def allow(self, *permissions):
        self.immich.keys[KEY].permissions += permissions

    def connect(self):
        self.immich.settle()
        folders = [self.top / "store", self.top / "photos"]
        return self.library.connect_immich(self.immich.url, KEY, folders)

    def start(self):
        self.connect()
        return self.scan()

    def scan(self, **options):
        report = self.library.scan(**options)
        assert not report.failed, report.unwritten.listed
        assert self.library.status().pending == 0
        return report

    def edit(self, asset, **changes):
        self.immich.edit(asset, **changes)
        self.immich.settle()


@pytest.fixture
def site(library, tmp_path, monkeypatch):
    monkeypatch.setattr(syncing, "SETTLE", 0.01)
    monkeypatch.setattr(target, "PAUSE", 0.005)
    monkeypatch.setattr(server, "SCAN_EVERY", 0.5)
    monkeypatch.setattr(server, "NO_JOB_WAIT", 0.1)
    top = tmp_path.resolve()
    (top / "store/upload").mkdir(parents=True)
    (top / "store/upload/.immich").touch()
    (top / "photos").mkdir()
    with Immich() as immich:
        immich.keys[KEY] = Key(list(LEAST))
        yield Site(library, immich, top)
