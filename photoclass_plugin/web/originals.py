"""Taking what was found out of the page: paths, a list of them, and the files."""

import io
import mimetypes
import os
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from flask import Blueprint, Response, abort, send_file

from photoclass_plugin.api import Library
from photoclass_plugin.errors import FileError, PhotoclassError, cause_of
from photoclass_plugin.paths import folder_of, shared_folder
from photoclass_plugin.web.messages import PHOTO_ID, Message, Request, Selection, readable
from photoclass_plugin.web.session import Session, session

routes = Blueprint("originals", __name__)

BLOCK = 1 << 20
LEFT_OUT = "LEFT OUT.txt"


class Chosen(Message):
    ids: Selection


class Download(Request):
    ids: Selection
    what: Literal["list", "files"]


@routes.post("/paths")
def paths() -> dict[str, Any]:
    found = sorted(session().library.paths_of(Chosen.received().ids).values())
    return {"text": readable(_lines(found))}


@routes.post("/downloads")
def prepare() -> dict[str, Any]:
    """A browser downloads from an address, which has no room for the ids."""
    asked, here = Download.received(), session()
    if asked.what == "list":
        keep_list(here, asked.key, sorted(here.library.paths_of(asked.ids).values()))
        return {}
    if len(asked.ids) == 1:
        _original(asked.ids[0])  # Refused now, the page can say why.
    here.keep(f"files {asked.key}", asked.ids)
    return {}


@routes.get("/downloads/<key>/list")
def path_list(key: str) -> Response:
    lines = session().kept(f"list {key}")
    return _attachment(Response(lines, mimetype="text/plain"), "photos.txt")


@routes.get("/downloads/<key>/files")
def files(key: str) -> Response:
    if len(ids := session().kept(f"files {key}")) == 1:
        return original(ids[0])
    archive = _zipped(session().library, ids)
    return _attachment(Response(archive, mimetype="application/zip"), "photos.zip")


@routes.get(f"/photos/{PHOTO_ID}/original")
def original(photo_id: int) -> Response:
    """In any range of bytes, so that a video can be played."""
    path = _original(photo_id)
    kind = mimetypes.guess_type(path.name)[0] or ""
    return send_file(
        path,
        mimetype=kind if kind.startswith("video/") else "application/octet-stream",
        as_attachment=True,
        download_name="".join(c if c.isprintable() else "_" for c in readable(path.name)),
        etag=False,
    )


def keep_list(here: Session, key: str, found: list[str]) -> None:
    here.keep(f"list {key}", os.fsencode(_lines(found) + "\n"))


def _lines(found: list[str]) -> str:
    """A name with a line break would pass for two other files, which a script might delete."""
    if odd := next((path for path in found if "\n" in path), None):
        raise PhotoclassError(f"{odd!r} has a line break in its name, and cannot be listed.")
    return "\n".join(found)


def _original(photo_id: int) -> Path:
    try:
        return session().library.original(photo_id)
    except FileError as error:
        abort(404, f"The file cannot be fetched: {error}.")


def _attachment(response: Response, name: str) -> Response:
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response


class _Pipe(io.RawIOBase):
    """Holds what zipfile has written until it is sent."""

    def __init__(self) -> None:
        self._parts: list[bytes] = []

    def write(self, data: Any) -> int:
        self._parts.append(bytes(data))
        return len(data)

    def drain(self) -> bytes:
        data, self._parts = b"".join(self._parts), []
        return data


def _zipped(library: Library, ids: list[int]) -> Iterator[bytes]:
    """Made as it is sent. The files keep their folders, so that names cannot clash."""
    found, pipe, left_out = library.paths_of(ids), _Pipe(), list[str]()
    top = len(shared_folder(map(folder_of, found.values())))
    with zipfile.ZipFile(pipe, "w") as archive:
        for photo_id, path in sorted(found.items(), key=lambda pair: pair[1]):
            name = os.fsencode(path[top:].replace(":" + os.sep, os.sep))
            try:
                source = library.original(photo_id)
                entry = zipfile.ZipInfo.from_file(source, _unique(name), strict_timestamps=False)
                with source.open("rb") as file, archive.open(entry, "w") as copy:
                    while block := file.read(BLOCK):
                        copy.write(block)
                        yield pipe.drain()
            except (FileError, OSError) as error:
                left_out.append(readable(f"{path}: {cause_of(error)}\n"))
        if left_out:
            archive.writestr(LEFT_OUT, "".join(left_out))
    yield pipe.drain()


def _unique(name: bytes) -> str:
    """A ZIP's names are UTF-8. Other bytes are spelt out, so that different names stay so."""
    return name.decode(errors="backslashreplace").replace("\\x", "%")
