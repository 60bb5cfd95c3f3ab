"""What the XMP tests share: small photos, packets as hosts write them, and a journal."""

import hashlib
import io
import json
import os
import struct
import subprocess
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from PIL import ExifTags, Image

from photoclass_plugin.export.xmp.editor import Editor
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.export.xmp.packets.namespaces import URIS, qualified
from photoclass_plugin.media.containers.jpeg import EXTENSION_SIGNATURE
from photoclass_plugin.records import State, Tag

FLAT, TREE, TAGS = "dc:subject", "lr:hierarchicalSubject", "digiKam:TagsList"
PATH = "photoclass|scene|outdoor"
CLASSES = {"scene": ("indoor", "outdoor", "close-up"), "kind": ("photo", "graphic", "text")}
KEYWORDS = {f: {c: ("photoclass", f, c) for c in classes} for f, classes in CLASSES.items()}
SUBJECTS = {
    path[-1]: ("photoclass", "subject", *path)
    for path in [("animal",), ("animal", "dog"), ("animal", "cat"), ("beach",)]
}
PETS = {"dog": ("photoclass", "pet", "dog")}
VOCABULARY = Vocabulary(KEYWORDS | {"subject": SUBJECTS, "pet": PETS}, multi_class={"subject"})
MARKER = "photoclass"


def tag(name, facet="scene", **fields):
    usual = {"confidence": 0.9, "state": State.ACCEPTED, "model": "default-1"}
    return Tag(facet, name, **usual | {"keyword": ("photoclass", facet, name)} | fields)


def subject(name, **fields):
    return tag(name, "subject", **{"keyword": SUBJECTS[name]} | fields)


OUTDOOR, INDOOR = tag("outdoor"), tag("indoor")
WITHHELD = tag("outdoor", keyword=None, withheld=True)


class Library:
    """Drives an Editor as a scan does, and keeps what it last wrote as the journal does."""

    def __init__(self, host=None, embed=False, vocabulary=VOCABULARY):
        self.editor = Editor(host, embed, vocabulary)
        self.last_written_by_photo = {}

    def last_written(self, photo):
        return self.last_written_by_photo.setdefault(photo, {})

    def plan(self, photo, *tags):
        return self.editor.plan(photo, tags, self.last_written(photo), undo=not tags)

    def write(self, photo, *tags):
        """With no tags, this is undo."""
        changes = self.plan(photo, *tags)
        for change in changes:
            self.editor.apply(change)
            self.last_written(photo)[change.file] = change.last_written
        return changes

    def read(self, photo):
        return self.editor.read(photo, self.last_written(photo))

    def edits(self, photo):
        return [(edit.was, edit.now) for edit in self.read(photo).edits]


def picture(path, format=None, **options):
    buffer = io.BytesIO()
    format = format or Image.registered_extensions().get(path.suffix.lower(), "TIFF")
    Image.radial_gradient("L").resize((48, 32)).convert("RGB").save(buffer, format, **options)
    path.write_bytes(buffer.getvalue())
    return path


def sidecar_of(photo):
    return photo.with_name(photo.name + ".xmp")


def packet(lists=None, body="", attributes=""):
    for name, items in (lists or {}).items():
        entries = "".join(f"<rdf:li>{escape(item)}</rdf:li>" for item in items)
        body += f"<{name}><rdf:Bag>{entries}</rdf:Bag></{name}>"
    prefixes = " ".join(f'xmlns:{p}="{uri}"' for p, uri in URIS.items() if p != "photoclass")
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {prefixes} xmlns:other="urn:other/">'
        f'<rdf:Description rdf:about="" {attributes}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>'
    ).encode()


def title(text):
    item = f'<rdf:li xml:lang="x-default">{text}</rdf:li>'
    return f"<dc:title><rdf:Alt>{item}</rdf:Alt></dc:title>"


def all_items(file, name):
    """A list as the standard library's parser reads it, or None if there is none."""
    found = ElementTree.parse(file).findall(".//" + qualified(name))
    return [li.text for each in found for li in each.iter(qualified("rdf:li"))] if found else None


def items(file, name):
    """The same without our marker, which only the tests of edits care about."""
    found = all_items(file, name)
    return found and [item for item in found if item != MARKER]


def text(file, name):
    return "".join(ElementTree.parse(file).find(".//" + qualified(name)).itertext()).strip()


def values(data):
    """Every value with the path to it, read without the editor's code or its parser."""

    def walk(node, path):
        path = (*path, node.tag)
        yield from ((path, key, value) for key, value in node.items())
        if len(node) == 0 and node.tag != qualified("rdf:Description"):
            yield path, "", node.text if (node.text or "").strip() else ""
        for child in node:
            yield from walk(child, path)

    return sorted(walk(ElementTree.fromstring(data), ()))


def host_edits(file, lists=None, drop=()):
    """Rewrites a sidecar as another program would: these lists replaced, these properties gone."""
    tree = ElementTree.parse(file)
    description = tree.find(".//" + qualified("rdf:Description"))
    for name in (*(lists or {}), *drop):
        for element in description.findall(qualified(name)):
            description.remove(element)
    description.extend(ElementTree.fromstring(packet(lists))[0][0])
    tree.write(file, encoding="utf-8")


def user_edits(file, lists):
    """The same in a program that has read our keywords, and so keeps the marker."""
    host_edits(file, {name: [MARKER, *items] for name, items in lists.items()})


def exiftool(*arguments):
    return subprocess.run(["exiftool", *arguments], check=True, capture_output=True).stdout


def exiftool_tags(*arguments):
    return json.loads(exiftool("-json", *arguments), parse_int=str, parse_float=str)


def snapshot(folder):
    return {p.name: (p.read_bytes(), p.stat().st_mtime_ns) for p in folder.iterdir()}


def names(folder):
    return sorted(os.listdir(folder))


def exif(**fields):
    block = Image.Exif()
    block.update({ExifTags.Base[name]: value for name, value in fields.items()})
    return block.tobytes()


def extended_jpeg(path, extension):
    """A JPEG whose XMP goes on in further segments, and that has a video after its end."""
    guid = hashlib.md5(extension).hexdigest().upper()
    data = picture(path, xmp=packet(attributes=f'xmpNote:HasExtendedXMP="{guid}"')).read_bytes()
    segments = b""
    for offset in range(0, len(extension), 60_000):
        head = EXTENSION_SIGNATURE + guid.encode() + struct.pack(">II", len(extension), offset)
        content = head + extension[offset : offset + 60_000]
        segments += b"\xff\xe1" + struct.pack(">H", len(content) + 2) + content
    path.write_bytes(data.replace(b"\xff\xdb", segments + b"\xff\xdb", 1) + b"a video")
    return path
