"""ACDSee's keyword tree, which is XML inside one XMP value. digiKam copies every tag there."""

from collections.abc import Collection

from lxml import etree
from lxml.etree import _Element as Element


def paths(text: str | None) -> list[str]:
    """The assigned categories, with `|` between the levels."""
    return [_path(node) for node in _tree(text).iter("Category") if node.get("Assigned") == "1"]


def without(text: str | None, unwanted: Collection[str]) -> str:
    """The tree without these paths, nor the parents that were there only to hold them."""
    tree = _tree(text)
    for node in [node for node in tree.iter("Category") if _path(node) in unwanted]:
        node.set("Assigned", "0")
        while (parent := node.getparent()) is not None:
            if len(node) or node.get("Assigned") == "1":
                break
            parent.remove(node)
            node = parent
    return etree.tostring(tree, encoding="unicode")


def _tree(text: str | None) -> Element:
    try:
        return etree.fromstring((text or "").encode(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        # It is no list of ours to add to, and with no paths it is never edited.
        return etree.Element("Categories")


def _path(node: Element) -> str:
    levels = [node, *node.iterancestors("Category")]
    return "|".join((level.text or "").strip() for level in reversed(levels))
