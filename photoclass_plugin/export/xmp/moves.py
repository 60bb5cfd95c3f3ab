"""Keeps a moved or renamed photo and its sidecars together."""

from collections.abc import Mapping
from pathlib import Path

from photoclass_plugin.export.xmp.files import atomic, sidecars
from photoclass_plugin.export.xmp.files.sidecars import Sidecar
from photoclass_plugin.export.xmp.record import RECORD, Record, holds
from photoclass_plugin.export.xmp.seeding.seeds import FOR_EXTENSION
from photoclass_plugin.media.sidecar_names import long_names, owns_short_name, sidecar_names


def follow(old_photo: Path, new_photo: Path, last_written: Mapping[Path, str]) -> dict[Path, Path]:
    """Old to new, for each remembered file that is now at the new place."""
    moved = {old_photo: new_photo} if old_photo in last_written else {}
    names = dict(zip(*map(sidecar_names, (old_photo.name, new_photo.name)), strict=True))
    for name in names.values():
        atomic.tidy(new_photo.with_name(name))  # No journal entry covers a killed `follow`.
    for old, remembered in last_written.items():
        if old.name in names:  # Its folder may have been renamed since.
            twin = new_photo.with_name(names[old.name])
            if new := _follow(old, twin, old.with_name(old_photo.name), new_photo, remembered):
                moved[old] = new
    return moved


def left_behind(old_photo: Path, new_photo: Path, last_written: Mapping[Path, str]) -> set[Path]:
    """The sidecars that `follow` would carry if nothing were in the way."""
    there = sidecars.find(new_photo)[0]
    return {
        file
        for file, remembered in last_written.items()
        if file.name in sidecar_names(old_photo.name)
        and file.is_file()
        and not any(holds(each.packet, remembered) for each in there)
        and _can_carry(Sidecar.load(file), remembered)
    }


def _can_carry(sidecar: Sidecar, remembered: str) -> bool:
    """Only one that we created, and that is still about this photo."""
    record = Record.from_json(sidecar.packet.text(RECORD) or remembered)
    ours = bool(record.seed) and record == Record.from_json(remembered)
    return ours and not sidecar.file.is_symlink()


def _follow(
    old: Path, twin: Path, old_photo: Path, new_photo: Path, remembered: str
) -> Path | None:
    own, shared = sidecars.find(new_photo)
    there = next((each for each in own if each.file == twin), own[0] if own else None)
    if not atomic.exists(old) or (there and old.exists() and old.samefile(there.file)):
        return there.file if there else None
    left = Sidecar.load(old)
    if there:
        if there.data == left.data and Record.from_json(remembered).seed and not old_photo.exists():
            old.unlink()  # A run was killed half way through carrying it.
        return there.file if holds(there.packet, remembered) else None
    if not _can_carry(left, remembered):
        return None
    if sidecars.is_short(twin, new_photo) and (
        shared or not owns_short_name(new_photo, left.packet.text(FOR_EXTENSION))
    ):
        twin = new_photo.with_name(long_names(new_photo.name)[0])
    atomic.create(twin, left.data, like=old)
    atomic.flush_folder(twin.parent)
    if atomic.read_sidecar(old) == left.data:
        old.unlink()
    return twin
