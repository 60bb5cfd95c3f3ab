"""The descriptive fields of IPTC and EXIF, under their XMP names."""

import re

from photoclass_plugin.export.xmp.lists import FLAT

ORIENTATION, DATE_MODIFIED, DATE_TAKEN, DATE_DIGITIZED = 0x112, 0x132, 0x9003, 0x9004
IPTC_KEYWORD_BYTES = 64

ARRAY_KINDS = {"dc:title": "Alt", "dc:description": "Alt", "dc:rights": "Alt", "dc:creator": "Seq"}
_IPTC = {
    5: "dc:title",
    25: FLAT,
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_EXIF = {0x10E: "dc:description", 0x13B: "dc:creator", 0x8298: "dc:rights", 0x4746: "xmp:Rating"}
_WINDOWS = {0x9C9B: "dc:title", 0x9C9C: "dc:description", 0x9C9D: "dc:creator", 0x9C9E: FLAT}

FIELDS = frozenset({*_IPTC.values(), *_EXIF.values()} - {FLAT})

_NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def fields(iptc: bytes, exif: dict[int, bytes]) -> dict[str, list[str]]:
    """IPTC wins over EXIF, but keywords are gathered from both."""
    sources: list[dict[str, list[str]]] = [{}, {}, {}]
    for number, value in _datasets(iptc):
        if number in _IPTC:
            sources[0].setdefault(_IPTC[number], []).append(_decode(value))
    for tag, value in sorted(exif.items()):
        if tag in _EXIF:
            sources[1][_EXIF[tag]] = [_decode(value.partition(b"\0")[0])]
        elif tag in _WINDOWS:
            text = value.decode("utf-16-le", "replace").partition("\0")[0]
            is_list = _WINDOWS[tag] in (FLAT, "dc:creator")
            sources[2][_WINDOWS[tag]] = text.split(";") if is_list else [text]
    merged: dict[str, list[str]] = {}
    for source in sources:
        for name, texts in source.items():
            texts = [clean for text in texts if (clean := _NOT_XML.sub("", text).strip())]
            if texts and (name == FLAT or name not in merged):
                merged.setdefault(name, []).extend(texts)
    return merged


def _datasets(iptc: bytes) -> list[tuple[int, bytes]]:
    """The numbered values of the application record."""
    found, position = [], 0
    while iptc[position : position + 1] == b"\x1c" and position + 5 <= len(iptc):
        start, size = position + 5, int.from_bytes(iptc[position + 3 : position + 5])
        if size & 0x8000:  # The size of the size.
            start, size = (
                start + (size & 0x7FFF),
                int.from_bytes(iptc[start : start + (size & 0x7FFF)]),
            )
        if iptc[position + 1] == 2:
            found.append((iptc[position + 2], iptc[start : start + size]))
        position = start + size
    return found


def _decode(value: bytes) -> str:
    """Writers seldom declare the encoding. Like Exiv2, take valid UTF-8 for UTF-8."""
    try:
        return value.decode()
    except UnicodeDecodeError as error:
        # A length limit may have cut the last letter in two.
        cut = error.reason == "unexpected end of data" and len(value) == IPTC_KEYWORD_BYTES
        return value[: error.start].decode() if cut else value.decode("cp1252", "replace")
