"""Promises that hold for any packet, and for any order of our writes and the user's."""

import contextlib
import re
import tempfile
from pathlib import Path

from hypothesis import assume, given
from hypothesis import strategies as st

from photoclass_plugin.errors import XmpError
from photoclass_plugin.export.xmp.keywords.lists import SEPARATORS
from tests.xmp.kit import (
    CLASSES,
    FLAT,
    OUTDOOR,
    TAGS,
    TREE,
    Library,
    all_items,
    exif,
    host_edits,
    names,
    packet,
    picture,
    sidecar_of,
    tag,
    values,
)

TEXTS = st.text(st.characters(categories=["L", "M", "N", "P", "S", "Zs"]), min_size=1).filter(
    str.strip
)
NEAR_OURS = ["outdoor", "indoor", "scene", "photoclass", "text", "a|outdoor", "photoclass|scene"]
WORDS = st.sampled_from([*NEAR_OURS, "photoclass|scene|outdoor", "photoclass/kind/text"]) | TEXTS
LISTS = st.dictionaries(
    st.sampled_from([name for name in SEPARATORS if name != "acdsee:categories"]),
    st.lists(WORDS, max_size=4),
)
LABELS = st.tuples(*(st.sampled_from([None, *names]) for names in CLASSES.values())).map(
    lambda picks: [tag(name, facet) for facet, name in zip(CLASSES, picks, strict=True) if name]
)
UNSHOWN = st.just([tag("photo", "kind", keyword=None)])
HOSTS = st.sampled_from([None, "darktable", "immich"])


@contextlib.contextmanager
def scratch_photo(name="a.jpg", **options):
    with tempfile.TemporaryDirectory() as folder:
        yield picture(Path(folder, name), **options)


@given(LISTS, LISTS, st.lists(LABELS | UNSHOWN, min_size=1, max_size=4), HOSTS)
def test_undo_reverses_any_run_of_writes(lists, embedded, rounds, host):
    with scratch_photo(xmp=packet(embedded)) as photo:
        library, sidecar = Library(host), sidecar_of(photo)
        sidecar.write_bytes(original := packet(lists, "<other:a>b</other:a>"))
        for tags in rounds:
            library.write(photo, *tags)
            paths = ["|".join(each.keyword) for each in tags if each.keyword]
            assert all(path in all_items(sidecar, TREE) for path in paths)
            assert all(set(all_items(sidecar, name)) >= set(lists[name]) for name in lists)
            assert library.plan(photo, *tags) == []
            assert not (tags and library.edits(photo))
        Library(host).write(photo)
        library.write(photo)
        library.write(photo)
        assert values(sidecar.read_bytes()) == values(original)


@given(st.lists(st.tuples(LABELS, st.sampled_from([FLAT, TREE, TAGS]), TEXTS), max_size=4))
def test_what_the_user_adds_between_our_writes_stays(rounds):
    with scratch_photo() as photo:
        library, sidecar, typed = Library(), sidecar_of(photo), []
        sidecar.write_bytes(packet())
        for number, (tags, name, word) in enumerate(rounds):
            library.write(photo, *tags)
            typed.append((name, word := f"{word}{number}"))
            host_edits(sidecar, {name: [*(all_items(sidecar, name) or []), word]})
        library.write(photo)
        assert all(word in all_items(sidecar, name) for name, word in typed)
        assert not re.search(rb"photoclass(?![0-9])", sidecar.read_bytes())


@given(LISTS)
def test_a_new_sidecar_hides_no_embedded_keyword(embedded):
    """Paths of ours in the photo are not the user's, and give way."""
    assume(not any(re.match(r"photoclass.\w+.\w", w) for ws in embedded.values() for w in ws))
    with scratch_photo(xmp=packet(embedded)) as photo:
        Library().write(photo, OUTDOOR)
        assert set(all_items(sidecar_of(photo), FLAT)) >= set(embedded.get(FLAT, []))
        assert set(all_items(sidecar_of(photo), TREE)) >= set(embedded.get(TREE, []))
        if not embedded.get(TREE):
            assert set(all_items(sidecar_of(photo), TREE)) >= set(embedded.get(FLAT, []))


@given(
    st.sampled_from(["jpg", "png", "webp", "tif", "gif"]),
    st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=4)), max_size=6),
    st.none() | st.integers(0, 2000),
)
def test_a_damaged_photo_is_tagged_or_refused_cleanly(suffix, splices, length):
    options = {"xmp": packet({FLAT: ["sea"]}), "exif": exif(Artist="Ann")}
    with scratch_photo(f"a.{suffix}", **options) as photo:
        data = bytearray(photo.read_bytes()[:length])
        for at, piece in splices:
            data[at : at + len(piece)] = piece
        photo.write_bytes(data)
        try:
            Library().write(photo, OUTDOOR)
        except XmpError:
            assert names(photo.parent) == [photo.name]
        else:
            assert "outdoor" in all_items(sidecar_of(photo), FLAT)
        assert photo.read_bytes() == data
