"""A local stand-in for Immich 3.0.3, with its background jobs and so with their races.

test_stand_in.py holds it to exchanges recorded from a real server.
"""

import json
import re
import threading
import time
import uuid
from collections import deque
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from lxml import etree

from tests.looking import save_lists

UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def new_id():
    return str(uuid.uuid4())


def clock():
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Refusal(Exception):
    def __init__(self, status, message):
        self.status, self.message = status, message


@dataclass
class Key:
    permissions: list[str]
    admin: bool = True


@dataclass
class Asset:
    path: str
    file: Path
    owner: str
    library: str | None = None
    writable: bool = True
    embedded: tuple[str, ...] = ()
    """The keywords inside the file."""
    visibility: str = "timeline"
    trashed: bool = False
    id: str = field(default_factory=new_id)
    updated: str = field(default_factory=clock)
    extracted: bool = False
    tags: set[str] = field(default_factory=set)
    exif_tags: set[str] = field(default_factory=set)
    """Immich holds the tags twice. This copy is what it saves, and what it restores them from."""
    locked: bool = False
    sidecar: Path | None = None


class Immich:
    def __init__(self):
        self.user, self.keys, self.assets, self.tag_ids = new_id(), {}, {}, {}
        self.preference = {"enabled": False, "sidebarWeb": False}
        self.requests, self.jobs, self.lock = [], deque(), threading.RLock()
        self.paused = False
        self.interfere = lambda method, path, body: None
        """Called before each request. It may raise a Refusal, or hang."""
        self.on_scan = lambda library: None
        self._closed = threading.Event()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.immich = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        threading.Thread(target=self._work, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closed.set()
        self._http.shutdown()
        self._http.server_close()

    # What a user or an administrator does

    def add(self, path, file, **others):
        with self.lock:
            asset = Asset(path, Path(file), **{"owner": self.user} | others)
            self.assets[asset.id] = asset
            self.discover(asset)
            return asset

    def discover(self, asset):
        names = (Path(f"{asset.file}.xmp"), asset.file.with_suffix(".xmp"))
        asset.sidecar = next(filter(Path.exists, names), None)
        self.jobs.append(self._extract(asset))

    def edit(self, asset, add=(), remove=()):
        with self.lock:
            self._set_tags(asset, asset.tags - set(remove) | set(add))

    def settle(self):
        with self.lock:
            while self.step():
                pass

    def step(self):
        """Half a job."""
        with self.lock:
            if (busy := bool(self.jobs)) and next(self.jobs[0], "done") == "done":
                self.jobs.popleft()
            return busy

    def writes(self):
        return [each for each in self.requests if each[0] != "GET" and "search" not in each[1]]

    # The jobs

    def _work(self):
        while not self._closed.is_set():
            if self.paused or not self.step():
                time.sleep(0.002)

    def _set_tags(self, asset, tags):
        asset.tags, asset.exif_tags, asset.locked = set(tags), set(tags), True
        self.jobs.append(self._write_sidecar(asset))

    def _write_sidecar(self, asset):
        tags, locked = sorted(asset.exif_tags), asset.locked
        yield  # A change made now is unlocked unsaved, and so lost.
        if locked:
            asset.sidecar = asset.sidecar or Path(f"{asset.file}.xmp")
            if asset.writable:
                save_lists(str(asset.sidecar).removesuffix(".xmp"), TagsList=tags or [""])
            asset.locked = False
        self.jobs.append(self._extract(asset))

    def _extract(self, asset):
        found = set(asset.embedded)
        if asset.sidecar and asset.sidecar.exists():
            root = etree.fromstring(asset.sidecar.read_bytes())
            for name in ("hierarchicalSubject", "TagsList"):
                if items := root.findall(f".//{{*}}{name}/*/{{*}}li"):
                    found = {item.text.replace("|", "/") for item in items if item.text}
        yield
        while asset.updated >= (now := clock()):
            time.sleep(0.001)
        asset.exif_tags = asset.exif_tags if asset.locked else found
        asset.updated, asset.extracted, asset.tags = now, True, set(asset.exif_tags)

    # The API

    def answer(self, method, path, body, key):
        self.requests.append((method, path, body))
        self.interfere(method, path, body)
        if key not in self.keys:
            raise Refusal(401, "Invalid API key" if key else "Authentication required")
        for route, (permission, serve) in ROUTES.items():
            if found := re.fullmatch(route.replace("ID", f"({UUID})"), f"{method} {path}"):
                if permission == "library.update" and not self.keys[key].admin:
                    raise Refusal(403, "Forbidden")
                if permission and not {permission, "all"} & set(self.keys[key].permissions):
                    raise Refusal(403, f"Missing required permission: {permission}")
                with self.lock:
                    return serve(self, self.keys[key], body, *found.groups())
        raise Refusal(404, f"Cannot {method} {path}")

    def _own_key(self, key, body):
        return {"permissions": key.permissions}

    def _me(self, key, body):
        return {"id": self.user, "name": "Admin", "storageLabel": "admin", "isAdmin": key.admin}

    def _preferences(self, key, body):
        self.preference |= (body or {}).get("tags", {})
        return {"tags": self.preference}

    def _search(self, key, body):
        size, page, since = body.get("size", 250), body.get("page", 1), body.get("updatedAfter")
        if size > 1000 or (since and not since.endswith("Z")):
            raise Refusal(400, "Validation failed")
        found = [
            self._describe(asset)
            for asset in self.assets.values()
            if asset.visibility != "locked"
            and asset.updated >= (since or "")
            and (body.get("withDeleted") or not asset.trashed)
        ]
        items = found[(page - 1) * size : page * size]
        following = str(page + 1) if len(found) > page * size else None
        return {"assets": {"total": len(items), "items": items, "nextPage": following}}

    def _get(self, key, body, asset_id):
        if not (asset := self._visible(asset_id)):
            raise Refusal(400, "Not found or no asset.read access")
        size = asset.file.stat().st_size if asset.file.exists() else None
        tags = [self._tag(value) for value in sorted(asset.tags)]
        return self._describe(asset) | {"exifInfo": {"fileSizeInByte": size}, "tags": tags}

    def _upsert(self, key, body):
        return [self._tag(value) for value in body["tags"]]

    def _tag_many(self, key, body):
        values, count = {v for v, at in self.tag_ids.items() if at in body["tagIds"]}, 0
        for asset in map(self._visible, body["assetIds"]):
            if asset and asset.owner == self.user and (new := values - asset.tags):
                self._set_tags(asset, asset.tags | new)
                count += len(new)
        return {"count": count}

    def _tag_one(self, key, body, tag_id, on=True):
        value = next((value for value, at in self.tag_ids.items() if at == tag_id), None)
        if not all(re.fullmatch(UUID, each) for each in body["ids"]):
            raise Refusal(400, "Validation failed")
        if not value:
            raise Refusal(400, "Not found or no tag.asset access")
        results = []
        for asset_id in body["ids"]:
            asset, error = self._visible(asset_id), None
            if bool(asset and value in asset.tags) == on:
                error = "duplicate" if on else "not_found"
            elif not asset:
                error = "no_permission"
            else:
                self._set_tags(asset, asset.tags ^ {value})
            results.append({"id": asset_id, "success": not error, "error": error})
        return [{k: v for k, v in each.items() if v is not None} for each in results]

    def _untag_one(self, key, body, tag_id):
        return self._tag_one(key, body, tag_id, on=False)

    def _refresh(self, key, body):
        self.jobs.extend(self._extract(self.assets[at]) for at in body["assetIds"])

    def _scan(self, key, body, library):
        self.on_scan(library)

    def _visible(self, asset_id):
        asset = self.assets.get(asset_id)
        return asset if asset and asset.visibility != "locked" else None

    def _tag(self, value):
        return {"id": self.tag_ids.setdefault(value, new_id()), "value": value}

    def _describe(self, asset):
        return {
            "id": asset.id,
            "ownerId": asset.owner,
            "libraryId": asset.library,
            "originalPath": asset.path,
            "updatedAt": asset.updated,
            "thumbhash": "YxgK" if asset.extracted else None,
            "width": 96 if asset.extracted else None,
            "isTrashed": asset.trashed,
            "visibility": asset.visibility,
        }


ROUTES = {
    "GET /api/api-keys/me": (None, Immich._own_key),
    "GET /api/users/me": ("user.read", Immich._me),
    "GET /api/users/me/preferences": ("userPreference.read", Immich._preferences),
    "PUT /api/users/me/preferences": ("userPreference.update", Immich._preferences),
    "POST /api/search/metadata": ("asset.read", Immich._search),
    "GET /api/assets/ID": ("asset.read", Immich._get),
    "PUT /api/tags": ("tag.create", Immich._upsert),
    "PUT /api/tags/assets": ("tag.asset", Immich._tag_many),
    "PUT /api/tags/ID/assets": ("tag.asset", Immich._tag_one),
    "DELETE /api/tags/ID/assets": ("tag.asset", Immich._untag_one),
    "POST /api/assets/jobs": ("job.create", Immich._refresh),
    "POST /api/libraries/ID/scan": ("library.update", Immich._scan),
}


class _Handler(BaseHTTPRequestHandler):
    def serve(self):
        data = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body, key = json.loads(data) if data else None, self.headers["x-api-key"]
        try:
            reply = self.server.immich.answer(self.command, self.path, body, key)
            status = 204 if reply is None else 200
        except Refusal as refusal:
            status, reply = refusal.status, {"message": refusal.message}
        try:
            self.send_response(status)
            if 300 <= status < 400:
                self.send_header("Location", reply["message"])
            self.end_headers()
            self.wfile.write(b"" if reply is None else json.dumps(reply).encode())
        except ConnectionError:
            pass  # The client has given up.

    do_GET = do_POST = do_PUT = do_DELETE = serve

    def log_message(self, *_):
        pass
