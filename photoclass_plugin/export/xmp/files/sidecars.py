"""Finds which sidecars belong to a photo, with a few stats and never a listing of its folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.files import atomic
from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.export.xmp.record import Record, checksum_holds
from photoclass_plugin.export.xmp.seeding.seeds import FOR_EXTENSION
from photoclass_plugin.media import sidecar_names as naming


@dataclass(frozen=True)
class Sidecar:
    file: Path
    data: bytes
    packet: Packet

    @classmethod
    def load(cls, file: Path) -> "Sidecar":
        try:
            data = atomic.read_sidecar(file)
            return cls(file, data, Packet(data))
        except XmpError as error:
            raise XmpError(f"{file.name} was left alone: {error}") from error


def find(photo: Path) -> tuple[list[Sidecar], Path | None]:
    """The photo's own sidecars, and an `IMG.xmp` of its stem that is not its own."""
    own, shared, seen = [], None, list[Path]()
    folder = os.path.dirname(photo)
    for name in naming.sidecar_names(photo.name):
        if not atomic.exists(os.path.join(folder, name)):
            continue
        file = photo.with_name(name)
        # Two names are one file through a link, and where letter case does not count.
        if any(naming.same_file(file, other) for other in seen):
            continue
        seen.append(file)
        if not is_short(file, photo):
            own.append(Sidecar.load(file))
        elif sidecar := _load_if_owned(file, photo):
            own.append(sidecar)
        elif not naming.is_anothers_long_name(file):
            shared = shared or file
    return own, shared


def could_belong(file: Path, photo: Path) -> bool:
    return file.parent == photo.parent and file.name in naming.sidecar_names(photo.name)


def is_short(file: Path, photo: Path) -> bool:
    return file.name in naming.short_names(photo.name)


def claim(file: Path, photo: Path) -> str:
    """The `Record.extension` for this file: several photos may have one `IMG.xmp` as theirs."""
    return photo.suffix[1:].lower() if is_short(file, photo) else ""


def _load_if_owned(file: Path, photo: Path) -> Sidecar | None:
    try:
        sidecar = Sidecar.load(file)
    except XmpError:
        if naming.owns_short_name(photo):
            raise
        return None
    named = sidecar.packet.text(FOR_EXTENSION)
    if not named and checksum_holds(sidecar.packet, sidecar.data):  # Ours, and renamed by someone.
        named = Record.of(sidecar.packet).extension
    return sidecar if naming.owns_short_name(photo, named) else None
