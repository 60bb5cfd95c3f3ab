"""Choosing a folder, seeing its count, and scanning it."""

import os
from pathlib import Path
from typing import Any

from flask import Blueprint, abort, request

from photoclass_plugin.api import Library
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.web.guard import IS_LOCAL
from photoclass_plugin.web.messages import Folder, Message, Request, folder_json, unwritten
from photoclass_plugin.web.session import session

routes = Blueprint("folders", __name__)


class Look(Message):
    folder: Folder | None = None


class Count(Request):
    folder: Folder


class Scan(Request):
    counted: str | None = None
    """The key of the request that counted a folder. Without one, the known folders are scanned."""


@routes.post("/folders")
def folders() -> dict[str, Any]:
    asked, known = Look.received().folder, _known()
    if asked is None and not _is_local():
        return {"folder": None, "parent": None, "inside": list(map(folder_json, known))}
    pictures = Path.home() / "Pictures"
    folder = _allowed(asked or (pictures if pictures.is_dir() else Path.home()))
    has_parent = folder != folder.parent and _may_choose(folder.parent)
    return {
        "folder": folder_json(folder),
        "parent": folder_json(folder.parent) if has_parent else None,
        "inside": list(map(folder_json, session().library.subfolders(folder))),
    }


@routes.post("/count-files")
def count_files() -> dict[str, Any]:
    asked, here = Count.received(), session()
    folder = _allowed(asked.folder)

    def work(library: Library) -> dict[str, Any]:
        count = library.count_files(folder)
        here.keep(f"folder {asked.key}", folder)
        return {"count": count}

    return here.run(asked.key, work, while_awaited=True)


@routes.post("/scan")
def scan() -> dict[str, Any]:
    asked = Scan.received()
    chosen = [_allowed(session().kept(f"folder {asked.counted}"))] if asked.counted else []

    def work(library: Library) -> dict[str, Any]:
        report = library.scan(chosen)
        counts = {"classified": report.classified, "unreadable": report.unreadable.count}
        return counts | {"warning": unwritten(report)}

    return session().run(asked.key, work)


def _allowed(typed: Path) -> Path:
    """Links and `..` are resolved first, so that neither leads out of the known folders."""
    folder = Path(os.path.expanduser(typed))
    if not folder.is_absolute():
        raise PhotoclassError(f"Give the folder's whole path, not just “{typed}”.")
    if not _may_choose(folder := Path(os.path.realpath(folder))):
        abort(403, "Over the network, you can only choose within the library's folders.")
    return folder


def _may_choose(folder: Path) -> bool:
    return _is_local() or any(map(folder.is_relative_to, _known()))


def _is_local() -> bool:
    return bool(request.environ.get(IS_LOCAL))


def _known() -> list[Path]:
    return list(map(Path, session().library.status().folders))
