"""The elements of a Matroska or WebM file."""

import re
from collections.abc import Iterator
from typing import BinaryIO

from photoclass_plugin.media.containers.parts import (
    Part,
    TruncatedError,
    content,
    file_size,
    read_at,
)

SEGMENT, CLUSTER, INFO, TAGS = map(bytes.fromhex, ("18538067", "1f43b675", "1549a966", "1254c367"))
_SEEK_HEAD, _SEEK_POSITION = bytes.fromhex("114d9b74"), bytes.fromhex("53ac")
_DATE, _SIMPLE_TAG, _NAME, _STRING = map(bytes.fromhex, ("4461", "67c8", "45a3", "4487"))
# Its name and size, and then its time or a checksum.
_CLUSTER_START = re.compile(re.escape(CLUSTER) + rb".{1,8}?(\xe7[\x81-\x88]|\xbf\x84)", re.S)
_STEP = 1 << 18


def elements(file: BinaryIO, inside: Part | None = None) -> Iterator[Part]:
    """One of unknown size, as a live recording has them, takes up the rest."""
    position, end = (inside.start, inside.end) if inside else (0, file_size(file))
    while position < end:
        head = read_at(file, position, min(12, end - position))
        kind = head[: 9 - head[0].bit_length()]
        if len(kind) > 4 or len(head) <= len(kind):
            raise TruncatedError
        length = 9 - head[len(kind)].bit_length()
        start, unknown = position + len(kind) + length, (1 << 7 * length) - 1
        size = int.from_bytes(head[len(kind) : len(kind) + length]) & unknown
        position = end if size == unknown else start + size
        if not start <= position <= end:
            raise TruncatedError
        yield Part(kind, start, position - start)


def segment(file: BinaryIO) -> Part:
    for element in elements(file):
        if element.kind == SEGMENT:
            return element
    raise TruncatedError


def headers(file: BinaryIO) -> Iterator[Part]:
    """The segment's elements before its pictures, and those that its table of contents names."""
    whole = segment(file)
    for element in elements(file, whole):
        if element.kind == CLUSTER:
            return
        yield element
        for entry in _children(file, element) if element.kind == _SEEK_HEAD else ():
            offset = int.from_bytes(_values(file, entry).get(_SEEK_POSITION, b""))
            if offset >= whole.size:
                raise TruncatedError
            yield next(elements(file, Part(b"", whole.start + offset, whole.size - offset)))


def next_cluster(file: BinaryIO, position: int, reach: int) -> int | None:
    """Where the first one from `position` on starts, for a file without an index."""
    end = min(file_size(file), position + reach)
    for start in range(position, end, _STEP):
        if found := _CLUSTER_START.search(read_at(file, start, min(_STEP + 16, end - start))):
            return start + found.start()
    return None


def created(file: BinaryIO, info: Part) -> int:
    """In seconds since 2001, or 0."""
    return int.from_bytes(_values(file, info).get(_DATE, b""), signed=True) // 10**9


def texts(file: BinaryIO, tags: Part) -> Iterator[tuple[bytes, bytes]]:
    for tag in _children(file, tags):
        for simple in elements(file, tag):
            if simple.kind == _SIMPLE_TAG:
                values = _values(file, simple)
                yield values.get(_NAME, b""), values.get(_STRING, b"")


def _children(file: BinaryIO, parent: Part) -> Iterator[Part]:
    """Without checksums and padding, whose names are one byte long."""
    return (child for child in elements(file, parent) if len(child.kind) > 1)


def _values(file: BinaryIO, parent: Part) -> dict[bytes, bytes]:
    return {child.kind: content(file, child) for child in elements(file, parent)}
