"""Edits one XMP packet, and leaves alone whatever it is not asked to change."""

from collections.abc import Collection, Iterable
from copy import deepcopy

from lxml import etree
from lxml.etree import _Element as Element

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.packets.namespaces import URIS, name_of, qualified

MAX_BYTES = 64 * 2**20
MAX_NODES = 300_000  # Each takes about a kilobyte of memory while the packet is rewritten.

_RDF, _DESCRIPTION, _ITEM, _ABOUT, _BAG, _SEQ = (
    qualified(f"rdf:{name}") for name in ("RDF", "Description", "li", "about", "Bag", "Seq")
)
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
_SYNTAX = (f"{{{URIS['rdf']}}}", LANGUAGE.removesuffix("lang"))
_DECLARATION = b'<?xml version="1.0" encoding="UTF-8"?>'
_EMPTY = f"""<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="{URIS["rdf"]}">
<rdf:Description rdf:about=""/></rdf:RDF></x:xmpmeta>""".encode()

_Place = tuple[Element, str, Element | None]
"""A property's rdf:Description, its tag, and its element unless it is an attribute."""


class Packet:
    """The top-level properties of a packet, by names such as `dc:subject`."""

    def __init__(self, data: bytes = _DECLARATION + _EMPTY) -> None:
        self._root = _parse(data)
        self._declared = data.startswith((b"<?xml ", b"\xef\xbb\xbf<?xml "))
        bodies = [self._root] if self._root.tag == _RDF else self._root.findall(_RDF)
        if len(bodies) != 1:
            raise XmpError("not XMP: it must hold exactly one rdf:RDF element")
        self._body = bodies[0]
        self._places: dict[str, list[_Place]] = {}
        descriptions = _children(self._body)
        only_descriptions = all(description.tag == _DESCRIPTION for description in descriptions)
        if not only_descriptions or any(map(_has_loose_text, [self._body, *descriptions])):
            raise XmpError("the XMP has a shape that is not understood")
        for description in descriptions:
            for key in map(str, description.attrib):
                if key.startswith("{") and not key.startswith(_SYNTAX):
                    self._places.setdefault(name_of(key), []).append((description, key, None))
            for child in _children(description):
                place = (description, child.tag, child)
                self._places.setdefault(name_of(child.tag), []).append(place)

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def names(self) -> list[str]:
        return list(self._places)

    def text(self, name: str) -> str | None:
        """A simple property's value."""
        for description, tag, element in self._places.get(name, ()):
            return description.get(tag) if element is None else _text(element)
        return None

    def items(self, name: str) -> list[str]:
        """A list's entries. Some writers give a list of one as a simple value."""
        found = []
        for description, tag, element in self._places.get(name, ()):
            if element is not None and _children(element):
                found += [_text(item) for item in _children(_array(element, name))]
            elif element is not None and set(element.keys()) - {LANGUAGE}:
                raise XmpError(f"{name} has a shape that is not understood")
            else:
                text = description.get(tag, "") if element is None else _text(element)
                found += [text] if text.strip() else []
        return found

    def is_blank(self, name: str) -> bool:
        """Whether a text, or a list of texts, is missing or says nothing."""
        return not any(
            (description.get(tag, "") if element is None else _text(element)).strip()
            for description, tag, element in self._places.get(name, ())
        )

    def leaves(self, name: str) -> list[tuple[str, str]]:
        """A property's texts with their field names: the same in each of RDF's spellings."""
        found = []
        for description, tag, element in self._places.get(name, ()):
            if element is None:
                found.append((tag, description.get(tag, "")))
            for node in () if element is None else element.iter("*"):
                fields = ((str(key), str(text)) for key, text in node.items())
                found += [(key, text) for key, text in fields if not key.startswith(_SYNTAX)]
                if not _children(node):
                    found.append((tag if node.tag == _ITEM else node.tag, _text(node)))
        return sorted((key.rpartition("}")[2], v.strip()) for key, v in found if v.strip())

    def most_structures(self, name: str) -> int:
        """The length of the longest list of structures within a property."""
        elements = (element for _, _, element in self._places[name] if element is not None)
        arrays = (array for element in elements for array in element.iter(_BAG, _SEQ))
        return max((len(a) for a in arrays if any(len(i) or i.keys() for i in a)), default=0)

    def set_text(self, name: str, text: str) -> None:
        self._create(name).text = text

    def set_array(self, name: str, kind: str, items: Iterable[str]) -> None:
        """`kind` is Bag, Seq, or Alt for a text in the default language."""
        array = etree.SubElement(self._create(name), qualified(f"rdf:{kind}"))
        for item in items:
            language = {LANGUAGE: "x-default"} if kind == "Alt" else {}
            etree.SubElement(array, _ITEM, language).text = item

    def edit_list(self, name: str, kind: str, add: Iterable[str], drop: Collection[str]) -> None:
        """Changes a list in place, so that its other entries keep their order and attributes."""
        elements = [element for _, _, element in self._places.get(name, ())]
        arrays = [_array(each, name) for each in elements if each is not None and _children(each)]
        if not arrays or len(arrays) < len(elements):
            kept = [item for item in self.items(name) if item not in drop]
            self.set_array(name, kind, [*kept, *add])
            return
        for array in arrays:
            for entry in _children(array):
                if _text(entry) in drop:
                    array.remove(entry)
            array.text = None
        for item in add:
            etree.SubElement(arrays[-1], _ITEM).text = item

    def remove(self, name: str) -> None:
        for description, tag, element in self._places.pop(name, ()):
            if element is None:
                del description.attrib[tag]
            else:
                description.remove(element)

    def undeclare(self, prefix: str) -> None:
        """Drops an unused namespace's declaration, wherever and however a host has put it."""
        declared = (item for node in self._root.iter("*") for item in _prefixes(node).items())
        others = {name for name, uri in declared if uri != URIS[prefix]}
        etree.cleanup_namespaces(self._root, keep_ns_prefixes=list(others))

    def copy_from(self, source: "Packet", names: Iterable[str]) -> None:
        """Takes these properties of `source`, in place of its own."""
        target = self._description()
        prefixes: dict[str, str] = {}
        for name in names:
            description, tag, element = source._places[name][0]
            if element is None:
                element = etree.Element(tag, nsmap=_prefixes(description))
                element.text = description.get(tag)
            prefixes |= _prefixes(element)
            self.remove(name)
            target.append(duplicate := deepcopy(element))
            duplicate.tail = None
            self._places[name] = [(target, tag, duplicate)]
        etree.cleanup_namespaces(target, top_nsmap=prefixes)

    def values(self) -> dict[str, object]:
        """Every property in a form that can be compared, whatever the layout."""
        return {
            name: [
                description.get(tag) if element is None else _value(element)
                for description, tag, element in places
            ]
            for name, places in self._places.items()
        }

    def to_bytes(self) -> bytes:
        """Indented UTF-8, since darktable misses the keywords of XML without white space.

        What precedes the root gets a line of its own, or ExifTool takes the file for plain text.
        """
        _indent(self._root)
        before = reversed(list(self._root.itersiblings(preceding=True)))
        nodes = [*before, self._root, *self._root.itersiblings()]
        lines = [etree.tostring(node, encoding="utf-8", with_tail=False) for node in nodes]
        return b"\n".join([_DECLARATION] * self._declared + lines) + b"\n"

    def _description(self) -> Element:
        first = self._body.find(_DESCRIPTION)
        return etree.SubElement(self._body, _DESCRIPTION, {_ABOUT: ""}) if first is None else first

    def _create(self, name: str) -> Element:
        self.remove(name)
        description, tag, prefix = self._description(), qualified(name), name.partition(":")[0]
        known = URIS[prefix] in description.nsmap.values()
        element = etree.SubElement(description, tag, nsmap={} if known else {prefix: URIS[prefix]})
        self._places[name] = [(description, tag, element)]
        return element


def check_size(data: bytes) -> None:
    if len(data) > MAX_BYTES:
        raise XmpError(f"the XMP is larger than {MAX_BYTES >> 20} MB")
    elements = data.count(b"<") - data.count(b"</")
    if elements + data.count(b'="') + data.count(b"='") > MAX_NODES:
        raise XmpError(f"the XMP has more than {MAX_NODES:,} values")


def _parse(data: bytes) -> Element:
    check_size(data)
    # One parser a call, since threads cannot share one. A depth map is a "huge" text.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, huge_tree=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise XmpError(f"the XMP is not well-formed XML: {error.msg}") from error
    if root.getroottree().docinfo.internalDTD is not None:
        raise XmpError("the XMP has a DOCTYPE, which XMP does not allow")
    return root


def _indent(root: Element) -> None:
    """Around a comment that stands inside a value, white space would be part of the value."""
    parents = {node.getparent() for node in root.iter(etree.Comment, etree.PI)}
    values = [each for each in parents if each is not None and not _children(each)]
    texts = [(value, value.text, [node.tail for node in value]) for value in values]
    etree.indent(root, " ")
    for value, text, tails in texts:
        value.text = text
        for node, tail in zip(value, tails, strict=True):
            node.tail = tail


def _children(element: Element) -> list[Element]:
    """Without comments and processing instructions."""
    return list(element.iterchildren("*"))


def _text(element: Element) -> str:
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""


def _has_loose_text(element: Element) -> bool:
    return any((text or "").strip() for text in (element.text, *(node.tail for node in element)))


def _prefixes(element: Element) -> dict[str, str]:
    return {prefix: uri for prefix, uri in element.nsmap.items() if prefix}


def _array(element: Element, name: str) -> Element:
    array, *others = _children(element)
    plain = all(item.tag == _ITEM and not _children(item) for item in _children(array))
    if others or array.tag not in (_BAG, _SEQ) or not plain or _has_loose_text(array):
        raise XmpError(f"{name} has a shape that is not understood")
    return array


def _value(element: Element) -> object:
    """Flat, so that deep nesting costs no recursion. White space between elements is layout."""
    return [
        (node.tag, node.items(), len(node), "" if len(node) and _children(node) else _text(node))
        for node in element.iter("*")
    ]
