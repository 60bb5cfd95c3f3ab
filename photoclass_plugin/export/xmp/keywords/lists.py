"""The keyword lists that photo programs keep in XMP, as lists of keyword paths."""

import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence

from lxml import etree
from lxml.etree import _Element as Element

from photoclass_plugin.export.xmp.packets.packet import Packet
from photoclass_plugin.records import Keyword

FLAT = "dc:subject"
HIERARCHY = "lr:hierarchicalSubject"
TAGS_LIST = "digiKam:TagsList"
MICROSOFT = "MicrosoftPhoto:LastKeywordXMP"
CATEGORIES = "acdsee:categories"  # A tree, as XML inside one value. digiKam copies every tag there.

SEPARATORS = {
    TAGS_LIST: "/",
    MICROSOFT: "/",
    HIERARCHY: "|",
    "mediapro:CatalogSets": "|",
    CATEGORIES: "|",
    FLAT: "",
}
"""Every list, in the order of digiKam's precedence. We add to three, and clean up in all."""

Lists = Mapping[str, Sequence[str]]
Entry = tuple[str, str]
"""A list's name and one item of it."""


def read_lists(packet: Packet) -> dict[str, list[str]]:
    """The lists that the packet has, empty ones included."""
    return {
        name: _category_paths(packet.text(name)) if name == CATEGORIES else packet.items(name)
        for name in SEPARATORS
        if name in packet
    }


def edit_list(packet: Packet, name: str, add: Sequence[str], drop: Iterable[str] = ()) -> None:
    if name == CATEGORIES:
        packet.set_text(name, _without_categories(packet.text(name), set(drop)))
    else:
        packet.edit_list(name, "Seq" if name == TAGS_LIST else "Bag", add, set(drop))


def entries(lists: Lists) -> list[Entry]:
    return [(name, item) for name, items in lists.items() for item in items]


def by_list(some: Iterable[Entry]) -> dict[str, list[str]]:
    lists: dict[str, list[str]] = {}
    for name, item in some:
        lists.setdefault(name, []).append(item)
    return lists


def spell(name: str, keyword: Keyword) -> str:
    """The keyword as an item of this list."""
    return keyword[-1] if name == FLAT else SEPARATORS[name].join(keyword)


def path_of(entry: Entry) -> Keyword:
    name, item = entry
    return (item,) if name == FLAT else tuple(item.split(SEPARATORS[name]))


def fold(text: str) -> str:
    """Hosts merge keywords that differ only in letter case or in how accents are composed."""
    return unicodedata.normalize("NFC", text.strip()).casefold()


def fold_path(keyword: Keyword) -> Keyword:
    return tuple(map(fold, keyword))


def translate(some: Iterable[Entry], name: str) -> list[str]:
    """The items that say in the list `name` what these entries say in theirs.

    A flat keyword that is only a part of some path needs no place in a hierarchy.
    """
    paths = [(entry[0], path_of(entry)) for entry in some]
    parts = {part for source, path in paths if source != FLAT for part in path}
    items = (
        spell(name, path)
        for source, path in paths
        if name == FLAT or source != FLAT or path[0] not in parts
    )
    return [item for item in dict.fromkeys(items) if item.strip()]


def _category_paths(text: str | None) -> list[str]:
    """The assigned categories, with `|` between the levels."""
    return [
        _category_path(node)
        for node in _category_tree(text).iter("Category")
        if node.get("Assigned") == "1"
    ]


def _without_categories(text: str | None, unwanted: Collection[str]) -> str:
    """The tree without these paths, nor the parents that were there only to hold them."""
    tree = _category_tree(text)
    for node in [node for node in tree.iter("Category") if _category_path(node) in unwanted]:
        node.set("Assigned", "0")
        while (parent := node.getparent()) is not None:
            if len(node) or node.get("Assigned") == "1":
                break
            parent.remove(node)
            node = parent
    return etree.tostring(tree, encoding="unicode")


def _category_tree(text: str | None) -> Element:
    try:
        return etree.fromstring((text or "").encode(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        # We never add to this list, and one with no paths is never rewritten.
        return etree.Element("Categories")


def _category_path(node: Element) -> str:
    levels = [node, *node.iterancestors("Category")]
    return "|".join((level.text or "").strip() for level in reversed(levels))
