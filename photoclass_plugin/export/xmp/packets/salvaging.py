"""Reads what can be read of a flawed packet. For copying from, and never for writing back."""

import re
from contextlib import suppress
from urllib.parse import quote

from lxml import etree
from lxml.etree import _Element as Element

from photoclass_plugin.export.xmp.keywords.lists import CATEGORIES, SEPARATORS
from photoclass_plugin.export.xmp.packets.namespaces import URIS, name_of, qualified
from photoclass_plugin.export.xmp.packets.packet import LANGUAGE, Packet, check_size
from photoclass_plugin.export.xmp.seeding.iptc_exif import NOT_XML

_RDF, _DESCRIPTION, _ITEM, _BAG, _SEQ, _ALT, _PARSE_TYPE = (
    qualified(f"rdf:{name}")
    for name in ("RDF", "Description", "li", "Bag", "Seq", "Alt", "parseType")
)
_DECLARATIONS = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in URIS.items())
_AMPERSAND = re.compile(
    r"(?s)<!\[CDATA\[.*?]]>|&(?:amp;|lt;|gt;|quot;|apos;|#([0-9]{1,7}|x[0-9a-fA-F]{1,6});)?"
)
_NAMESPACE = re.compile(r"""(\sxmlns:[\w.-]+=(["']))([^<>"']*)(?=\2)""")
_MAX_DEPTH = 20


def readable(data: bytes) -> Packet:
    """Only sound properties, since Exiv2 gives up on a whole sidecar for one that is not."""
    parser = etree.XMLParser(recover=True, resolve_entities=False, huge_tree=True)
    body = etree.Element(_RDF, nsmap={"rdf": URIS["rdf"]})
    for rdf in list(etree.fromstring(_as_xml(data), parser).iter(_RDF)):
        for description in rdf.findall(_DESCRIPTION):
            etree.strip_tags(description, etree.Comment, etree.PI)
            for child in list(description):
                if name_of(child.tag) in SEPARATORS.keys() - {CATEGORIES}:
                    _make_plain_list(child)
                child.tail = None
                if not _is_sound(child, _MAX_DEPTH):
                    description.remove(child)
            for key in map(str, description.attrib):
                if not key.startswith("{"):
                    del description.attrib[key]
            description.text = description.tail = None
            body.append(description)
    return Packet(etree.tostring(body, encoding="utf-8"))


def _as_xml(data: bytes) -> bytes:
    """One UTF-8 document, in which the usual prefixes need no declaration."""
    wide = next((code for code in ("utf-16-le", "utf-16-be") if _starts_in(data, code)), None)
    text = data.decode(wide, "replace") if wide else data.decode(errors="surrogateescape")
    text = re.sub("[\udc80-\udcff]", _as_windows_text, NOT_XML.sub("", text))
    # Writers leave old bytes after the end, and Photoshop can list a million ancestors.
    text = text.partition("<?xpacket end=")[0]
    head, _, rest = text.partition("<photoshop:DocumentAncestors>")
    text = head + rest.partition("</photoshop:DocumentAncestors>")[2]
    start = re.search(r"<(\w+:)?(xmpmeta|xapmeta|RDF)\b", text)
    text = text[start.start() : text.rfind(">") + 1] if start else ""
    text = _NAMESPACE.sub(lambda match: match[1] + quote(match[3], ":/#?=+@~,;"), text)
    text = _AMPERSAND.sub(_valid_reference, text)
    check_size(document := f"<all {_DECLARATIONS}>{text}</all>".encode())
    return document


def _valid_reference(match: re.Match[str]) -> str:
    if number := match[1]:
        code = int(number[1:], 16) if number[0] == "x" else int(number)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF or NOT_XML.match(chr(code)):
            return ""
    return "&amp;" if match[0] == "&" else match[0]


def _starts_in(data: bytes, encoding: str) -> bool:
    return data.startswith(("\ufeff".encode(encoding), "<".encode(encoding)))


def _as_windows_text(byte: re.Match[str]) -> str:
    return byte[0].encode(errors="surrogateescape").decode("cp1252", "replace")


def _make_plain_list(element: Element) -> None:
    kind = _SEQ if element.find(_SEQ) is not None else _BAG
    texts = [node.text for node in element.iter() if not len(node) and (node.text or "").strip()]
    element.clear()
    array = etree.SubElement(element, kind)
    for text in texts:
        etree.SubElement(array, _ITEM).text = text


def _is_sound(element: Element, depth: int, in_alternatives: bool = False) -> bool:
    """Whether a property keeps to the grammar of XMP."""
    if not in_alternatives:
        with suppress(KeyError):
            del element.attrib[LANGUAGE]  # darktable cannot save past one anywhere else.
    if not (depth and _has_namespaces(element)):
        return False
    if not len(element):
        return not (element.text or "").strip() or set(element.keys()) <= {LANGUAGE}
    node = element if element.get(_PARSE_TYPE) == "Resource" else element[0]
    texts = [text for each in (element, node) for text in (each.text, *(c.tail for c in each))]
    if any((text or "").strip() for text in texts) or (node is not element and len(element) > 1):
        return False
    tags = [child.tag for child in node]
    is_array = node.tag in (_BAG, _SEQ, _ALT)
    fit = set(tags) <= {_ITEM} if is_array else len(set(tags)) == len(tags)
    return (
        fit
        and _has_namespaces(node)
        and all(_is_sound(child, depth - 1, node.tag == _ALT) for child in node)
    )


def _has_namespaces(element: Element) -> bool:
    return all(str(name).startswith("{") for name in (element.tag, *element.keys()))
