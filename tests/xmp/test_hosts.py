"""Real sidecars, and real programs reading what we write."""

import shutil
import sqlite3
import subprocess
from contextlib import closing

from tests.xmp.kit import (
    FLAT,
    INDOOR,
    OUTDOOR,
    PATH,
    TREE,
    exiftool,
    exiftool_tags,
    items,
    packet,
    picture,
    sidecar_of,
    title,
    values,
)


def test_every_wild_sidecar_gains_our_keyword_and_loses_nothing(library, tmp_path, shared, program):
    def read_by_exiv2(file):
        run = subprocess.run([program("exiv2"), "-PXkv", file], capture_output=True)
        return run.stdout if run.returncode == 0 else b""

    program("exiftool")
    sources = sorted((shared / "wild/sidecars").iterdir())
    photos = [picture(tmp_path / f"{source.stem}.jpg") for source in sources]
    for source, photo in zip(sources, photos, strict=True):
        sidecar = shutil.copyfile(source, sidecar_of(photo))
        library.write(photo, OUTDOOR)
        lost = set(values(source.read_bytes())) - set(values(sidecar.read_bytes()))
        assert not any(value for _, _, value in lost), source  # An empty list may have filled.
        assert PATH.encode() in read_by_exiv2(sidecar) or not read_by_exiv2(source), source
    read = exiftool_tags("-G1", "-XMP:all", *sources, *map(sidecar_of, photos))
    lists = {"SourceFile", "XMP-dc:Subject", "XMP-lr:HierarchicalSubject", "XMP-digiKam:TagsList"}
    for before, after in zip(read[: len(sources)], read[len(sources) :], strict=True):
        assert "outdoor" in after["XMP-dc:Subject"] and PATH in after["XMP-lr:HierarchicalSubject"]
        assert {name for name in before if before[name] != after.get(name)} <= lists
    for source, photo in zip(sources, photos, strict=True):
        library.write(photo)
        assert values(sidecar_of(photo).read_bytes()) == values(source.read_bytes()), source


def test_every_wild_photo_seeds_all_that_exiftool_sees_in_it(library, tmp_path, shared, program):
    program("exiftool")
    sources = sorted(shared.glob("wild/images/*"))
    photos = [tmp_path / source.name for source in sources]
    for source, photo in zip(sources, photos, strict=True):
        photo.symlink_to(source)
        library.write(photo, OUTDOOR)
    wanted = ["-XMP-dc:Subject", "-IPTC:Keywords", "-XMP-dc:Title", "-XMP-xmp:Rating", "-sep", "\t"]
    read = exiftool_tags("-m", *wanted, *sources, *map(sidecar_of, photos))
    assert sum("Keywords" in tags for tags in read) >= 5
    for before, after in zip(read[: len(sources)], read[len(sources) :], strict=True):
        keywords = f"{before.get('Subject', '')}\t{before.get('Keywords', '')}".split("\t")
        assert set(filter(None, keywords)) <= set(after["Subject"].split("\t")), before
        assert all(after[key] == before[key] for key in ("Title", "Rating") if before.get(key))


def test_darktable_shows_our_tags_beside_what_the_photos_embed(
    library, embedder, tmp_path, program
):
    (folder := tmp_path / "photos").mkdir()
    embedded = packet({FLAT: ["sea"]}, title("Dawn"), 'xmp:Rating="4"')
    photos = seeded, short, inside = [picture(folder / f"{n}.jpg", xmp=embedded) for n in "abc"]
    exiftool("-overwrite_original", "-IPTC:Keywords=boat", *photos)
    (folder / "b.xmp").write_bytes(packet({FLAT: ["sea"]}, attributes='xmp:Rating="4"'))
    library.write(seeded, OUTDOOR)
    library.write(short, OUTDOOR)
    embedder.write(inside, OUTDOOR)
    ours_alone = sidecar_of(seeded).read_bytes()

    database = tmp_path / "library.db"
    settings = ["--configdir", tmp_path, "--cachedir", tmp_path, "--library", database]
    settings += ["--disable-opencl", "--conf", "write_sidecar_files=on import"]
    export = [folder, tmp_path / "out/$(FILE_NAME).jpg", "--core", *settings]
    subprocess.run(
        [program("darktable-cli"), *export], check=True, capture_output=True, timeout=200
    )

    with closing(sqlite3.connect(database)) as db:
        db.execute("attach ? as data", [str(tmp_path / "data.db")])
        for photo in photos:
            query = "select id, flags & 7 from images where filename = ?"
            [(image, stars)] = db.execute(query, [photo.name])
            query = "select name from tagged_images join data.tags on tagid = id where imgid = ?"
            assert {name for (name,) in db.execute(query, [image])} >= {PATH, "sea", "boat"}
            assert ("Dawn",) in db.execute("select value from meta_data where id = ?", [image])
            assert stars == 4

    # darktable has rewritten the sidecar: that is no edit, and now undo must keep the file.
    assert sidecar_of(seeded).read_bytes() != ours_alone
    assert "scene" in items(sidecar_of(seeded), FLAT)
    assert (library.editor.read(seeded, {}).tags, library.edits(seeded)) == ([OUTDOOR], [])
    exiftool("-overwrite_original", "-XMP:Title=Dusk", "-XMP:Rating=2", seeded)
    library.write(seeded, INDOOR)
    assert exiftool("-T", "-Title", "-Rating", sidecar_of(seeded)) == b"Dusk\t2\n"
    library.write(seeded)
    assert {"sea", "boat"} <= set(items(sidecar_of(seeded), TREE))
    assert not {"photoclass", "scene", "indoor", "outdoor"} & set(items(sidecar_of(seeded), FLAT))
