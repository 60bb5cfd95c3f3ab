"""The packets of MPEG transport streams (MTS) and program streams (MPG)."""

from collections import defaultdict
from typing import BinaryIO

from photoclass_plugin.media.containers.parts import TruncatedError, file_size, read_at

_SYNC, _PACKET = 0x47, 188
_START_CODE, _PACK, _END = b"\0\0\1", 0xBA, 0xB9
_WINDOW = 1 << 19


def first_payloads(file: BinaryIO) -> list[bytes]:
    """How each stream of a transport stream begins."""
    data, size = read_at(file, 0, min(file_size(file), _WINDOW)), _packet_size(file)
    streams: dict[int, bytearray] = defaultdict(bytearray)
    for end in range(size, len(data) + 1, size):
        packet = data[end - _PACKET : end]
        start = 5 + packet[4] if packet[3] & 0x20 else 4
        streams[int.from_bytes(packet[1:3]) & 0x1FFF] += packet[start:]
    return [bytes(stream) for stream in streams.values()]


def require_whole_packets(file: BinaryIO) -> None:
    """A transport stream states no length, so only a cut inside a packet shows."""
    if read_at(file, file_size(file) - _PACKET, 1)[0] != _SYNC:
        raise TruncatedError


def require_whole_packs(file: BinaryIO) -> None:
    """The same for a program stream."""
    size = file_size(file)
    tail = read_at(file, max(0, size - _WINDOW), min(size, _WINDOW))
    if (position := tail.rfind(_START_CODE + bytes([_PACK]))) < 0:
        if not any(tail[-4096:]):
            raise TruncatedError
        return
    position = tail.find(_START_CODE, position + 12)
    while 0 <= position < len(tail) - 6 and tail.startswith(_START_CODE, position):
        if tail[position + 3] == _END:
            return
        position += 6 + int.from_bytes(tail[position + 4 : position + 6])
    if not 0 <= position <= len(tail) or tail.endswith(bytes(4096)):
        raise TruncatedError


def _packet_size(file: BinaryIO) -> int:
    """Camcorders put a time before each packet."""
    plain = read_at(file, 0, 2 * _PACKET + 1)[::_PACKET] == bytes([_SYNC] * 3)
    return _PACKET if plain else _PACKET + 4
