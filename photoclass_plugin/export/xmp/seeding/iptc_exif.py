"""The descriptive fields of IPTC and EXIF, under their XMP names."""

import re
from collections.abc import Iterable

from photoclass_plugin.media.metadata import OWNER

ORIENTATION, DESCRIPTION, _COMMENT, _WINDOWS_KEYWORDS = 0x112, 0x10E, 0x9286, 0x9C9E
IPTC_KEYWORD_BYTES = 64

ARRAY_KINDS = {
    "dc:title": "Alt",
    "dc:description": "Alt",
    "dc:rights": "Alt",
    "dc:creator": "Seq",
    "exif:UserComment": "Alt",
    "photoshop:SupplementalCategories": "Bag",
}
_IPTC = {
    5: "dc:title",
    15: "photoshop:Category",
    20: "photoshop:SupplementalCategories",
    40: "photoshop:Instructions",
    80: "dc:creator",
    85: "photoshop:AuthorsPosition",
    90: "photoshop:City",
    92: "Iptc4xmpCore:Location",
    95: "photoshop:State",
    100: "Iptc4xmpCore:CountryCode",
    101: "photoshop:Country",
    103: "photoshop:TransmissionReference",
    105: "photoshop:Headline",
    110: "photoshop:Credit",
    115: "photoshop:Source",
    116: "dc:rights",
    120: "dc:description",
    122: "photoshop:CaptionWriter",
}
_IPTC_URGENCY, _IPTC_KEYWORDS, _IPTC_AUTHORS = 10, 25, {80, 118, 122}
_PERCENT_FOR_URGENCY = dict(zip(b"12345678", (99, 75, 75, 50, 25, 1, 1, 0), strict=True))
_EXIF = {0x13B: "dc:creator", 0x8298: "dc:rights", 0x4746: "xmp:Rating"}
_EXIF_DATES = {0x9003: "DateTimeOriginal", 0x9004: "DateTimeDigitized", 0x132: "DateTime"}
_CAMERAS_OWN = ("SONY DSC", "OLYMPUS DIGITAL CAMERA", "MINOLTA DIGITAL CAMERA")

NOT_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def fields(iptc: bytes, exif: dict[int, bytes]) -> dict[str, list[str]]:
    """IPTC wins over EXIF, except for a caption that someone has written."""
    found = {name: _clean([_exif_text(exif.get(tag, b""))]) for tag, name in _EXIF.items()}
    datasets = _datasets(iptc)
    for number in sorted(_IPTC.keys() & dict(datasets)):
        texts = _clean(_decode(value) for each, value in datasets if each == number)
        found[_IPTC[number]] = texts or found.get(_IPTC[number], [])
    caption = _clean([_exif_text(exif.get(DESCRIPTION, b""))])
    if caption and caption[0] not in _CAMERAS_OWN:
        found["dc:description"] = caption
    found["exif:UserComment"] = _clean([_comment(exif.get(_COMMENT, b""))])
    urgency = dict(datasets).get(_IPTC_URGENCY, b"")[:1]
    if urgency and urgency[0] in _PERCENT_FOR_URGENCY:  # digiKam alone takes either for stars.
        found["MicrosoftPhoto:Rating"] = [str(_PERCENT_FOR_URGENCY[urgency[0]])]
    return {name: texts for name, texts in found.items() if texts}


def has_other_author(iptc: bytes, exif: dict[int, bytes]) -> bool:
    """Whether darktable may take the author from another field than digiKam does."""
    owner = _exif_text(exif.get(OWNER, b"")).strip()
    return bool(owner or _IPTC_AUTHORS & dict(_datasets(iptc)).keys())


def keywords(iptc: bytes, exif: dict[int, bytes]) -> tuple[list[str], list[str]]:
    """Those in IPTC, and those that Windows keeps in EXIF."""
    windows = exif.get(_WINDOWS_KEYWORDS, b"").decode("utf-16-le", "replace").partition("\0")[0]
    texts = (_decode(value) for number, value in _datasets(iptc) if number == _IPTC_KEYWORDS)
    return _clean(texts), _clean(windows.split(";"))


def dates(iptc: bytes, exif: dict[int, bytes]) -> dict[str, str]:
    """By the name of the field, as they are written there."""
    found = {name: _exif_text(exif[tag]) for tag, name in _EXIF_DATES.items() if tag in exif}
    datasets = dict(_datasets(iptc))
    for name, day, time in (("DateCreated", 55, 60), ("DigitalCreationDate", 62, 63)):
        if day in datasets:
            found[name] = _decode(datasets[day] + b"T" + datasets.get(time, b""))
    return found


def _datasets(iptc: bytes) -> list[tuple[int, bytes]]:
    """The numbered values of the application record."""
    found, position = [], 0
    while iptc[position : position + 1] == b"\x1c" and position + 5 <= len(iptc):
        start, size = position + 5, int.from_bytes(iptc[position + 3 : position + 5])
        if size & 0x8000:  # Then it says how many further bytes hold the size.
            end = start + (size & 0x7FFF)
            start, size = end, int.from_bytes(iptc[start:end])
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


def _exif_text(value: bytes) -> str:
    return _decode(value.partition(b"\0")[0])


def _comment(value: bytes) -> str:
    """Eight bytes name the encoding. Some cameras put data there, which is no text."""
    code, text = value[:8], value[8:]
    if code == b"UNICODE\0":
        high_first = text[:2] == b"\xfe\xff" or text[::2].count(0) > text[1::2].count(0)
        decoded = text.decode("utf-16-be" if high_first else "utf-16-le", "replace")
        return decoded.partition("\0")[0].lstrip("\ufeff")
    return "" if NOT_XML.search(_exif_text(text)) else _exif_text(text)


def _clean(texts: Iterable[str]) -> list[str]:
    return [clean for text in texts if (clean := NOT_XML.sub("", text).strip())]
