"""What darktable, digiKam and Immich show of each photo in a folder, as {name: {field: value}}."""

import json
import os
import re
import signal
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime, timedelta

from photoclass_plugin.media.formats import is_image


def photos_in(folder):
    return sorted(path for path in folder.iterdir() if is_image(path.name))


def _rows(db, query, *arguments):
    # A host stores Latin-1 text from IPTC undecoded, and a sidecar can only spell it right.
    db.row_factory = sqlite3.Row
    db.text_factory = lambda text: re.sub(r"[\ufffd\xa0-\xff]", "?", text.decode(errors="replace"))
    return [dict(row) for row in db.execute(query, arguments)]


def darktable(folder, scratch):
    """Imports the folder. darktable then saves to every sidecar, as it does by default."""
    database = scratch / "library.db"
    settings = ["--configdir", scratch, "--cachedir", scratch, "--library", database]
    settings += ["--disable-opencl", "--conf", "write_sidecar_files=on import"]
    # An unknown output format stops it after the import, before any slow export.
    command = ["darktable-cli", folder, scratch / "out", "--out-ext", "none", "--core", *settings]
    subprocess.run(command, capture_output=True, timeout=200)
    columns = """id, filename, maker, model, lens, exposure, aperture, iso, focal_length, width,
        height, datetime_taken, orientation, longitude, latitude, altitude, flags & 15 as stars"""
    shown = {}
    with closing(sqlite3.connect(database)) as db:
        db.execute("attach ? as data", [str(scratch / "data.db")])
        for row in _rows(db, f"select {columns} from images"):
            image, sidecar = row.pop("id"), folder / (row["filename"] + ".xmp")
            for each in _rows(db, "select key, value from meta_data where id = ?", image):
                if each["value"].strip():
                    row[f"text {each['key']}"] = each["value"].strip()
            row["colours"] = _rows(db, "select color from color_labels where imgid = ?", image)
            query = "select name from tagged_images join data.tags on tagid = id where imgid = ?"
            names = {each["name"] for each in _rows(db, query, image)}
            row["keywords"] = {tuple(n.split("|")) for n in names if not n.startswith("darktable|")}
            row["saved"] = sidecar.exists() and b"darktable:xmp_version" in sidecar.read_bytes()
            shown[row.pop("filename")] = row
    return shown


def digikam(folder, scratch):
    """Lets it find the folder at start-up, with sidecar reading on and no network."""
    (settings := scratch / ".config").mkdir()
    (scratch / "digikam4.db").touch()
    (settings / "digikam_systemrc").write_text("[System]\ndisableFaceEngine=true\n")
    names = "".join(
        f"Database Name{part}={scratch}/\n" for part in ("", " Face", " Similarity", " Thumbnails")
    )
    (settings / "digikamrc").write_text(
        "[General Settings]\nVersion=7.9.0\nShow Splash=false\nScan At Start=true\n"
        f"[Album Settings]\nAlbum Path={folder}\n"
        f"[Database Settings]\nDatabase Type=QSQLITE\n{names}"
        "[Metadata Settings]\nUse XMP Sidecar For Reading=true\n"
    )
    _run_digikam(scratch, until=b"new search text settings")  # It has made its tables.
    with closing(sqlite3.connect(scratch / "digikam4.db")) as db, db:
        row = "null, 'photos', 0, 1, ?, '/'"
        db.execute(f"insert into AlbumRoots values ({row})", [f"volumeid:?path={folder}"])
    _run_digikam(scratch, until=b"Complete scan took")
    return _digikam_database(scratch / "digikam4.db")


def _run_digikam(scratch, until):
    environment = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TZ": "UTC"}
    environment |= dict.fromkeys(("HOME", "TMPDIR"), str(scratch))
    environment["QT_LOGGING_RULES"] = "digikam.*=true"
    # It offers downloads, and refuses to run as root.
    alone = ["unshare", "--net", "--map-user=65534", "--map-group=65534"]
    command = [*alone, "xvfb-run", "-a", "dbus-run-session", "digikam"]
    with (log := scratch / "log").open("wb") as stream:
        process = subprocess.Popen(
            command, env=environment, stdout=stream, stderr=stream, start_new_session=True
        )
    try:
        deadline = time.monotonic() + 300
        while until not in log.read_bytes():
            assert time.monotonic() < deadline and process.poll() is None, log.read_bytes()[-999:]
            time.sleep(0.2)
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait()


def _digikam_database(database):
    shown = {}
    with closing(sqlite3.connect(database)) as db:
        tags = {row["id"]: row for row in _rows(db, "select id, pid, name from Tags")}

        def path(tag):
            return (*path(tags[tag]["pid"]), tags[tag]["name"]) if tag else ()

        for image in _rows(db, "select id, name from Images"):

            def of(table, columns="*", image=image):
                return _rows(db, f"select {columns} from {table} where imageid = ?", image["id"])

            row = {}
            for table in ("ImageInformation", "ImageMetadata", "ImagePositions"):
                row |= {k: _rounded(v) for each in of(table) for k, v in each.items()}
            for field in ("imageid", "latitude", "longitude"):  # The last two as numbers too.
                row.pop(field, None)
            for field in ("creationDate", "digitizationDate"):
                row[field] = _without_zone(row[field])
            for each in of("ImageComments"):
                if text := (each["comment"] or "").strip():
                    row[f"comment {each['type']} {each['language']}"] = text
            for each in of("ImageCopyright") + of("ImageProperties"):
                if text := (each["value"] or "").strip():
                    row.setdefault(each["property"], set()).add(text)
            row["faces"] = {(path(f["tagid"]), f["value"]) for f in of("ImageTagProperties")}
            row["keywords"] = {path(each["tagid"]) for each in of("ImageTags")}
            shown[image["name"]] = row
    return shown


def _rounded(value):
    if isinstance(value, float):
        return round(value, 6)
    return value.strip() if isinstance(value, str) else value


def _without_zone(date):
    """digiKam shows none. A photo without a date gets the time at which the test copied it."""
    age = date and datetime.now(UTC) - datetime.fromisoformat(date[:19] + "Z")
    return date[:19] if date and abs(age) > timedelta(hours=1) else None


_DATES = (
    "SubSecDateTimeOriginal", "SubSecCreateDate", "DateTimeOriginal", "CreationDate", "CreateDate",
    "MediaCreateDate", "DateTimeCreated", "GPSDateTime", "DateTimeUTC", "SonyDateTime2",
    "SourceImageCreateTime",
)  # fmt: skip
_FIRST_OF = {
    "size": ("ImageSize", "ImageWidth"),
    "lens": ("LensID", "LensType", "LensSpec", "LensModel"),
    "iso": ("RecommendedExposureIndex", "StandardOutputSensitivity", "ISO"),
    "caption": ("ImageDescription", "Description"),
    "depth": ("BitsPerSample", "ComponentBitDepth", "ImagePixelDepth", "BitDepth"),
    "live photo": ("ContentIdentifier", "MediaGroupUUID"),
    "burst": ("BurstID", "BurstUUID", "CameraBurstID", "MediaUniqueID"),
}
_PLAIN = (
    "GPSLatitude", "GPSLongitude", "Orientation", "ProjectionType", "ColorSpace", "Make", "Model",
    "ExposureTime", "FNumber", "FocalLength", "ProfileDescription", "Rating", "RegionInfo",
    "MotionPhoto", "MicroVideo",
)  # fmt: skip


def immich(folder, scratch):
    """Its rules, applied to ExifTool's reading: any tag of the sidecar beats the photo's."""
    options = ["-json", "-struct", "-use", "MWG", "-c", "%+.6f", "-Orientation#", "-all"]
    output = subprocess.run(["exiftool", *options, *folder.iterdir()], capture_output=True).stdout
    read = {os.path.basename(tags["SourceFile"]): tags for tags in json.loads(output)}
    shown = {}
    for photo in photos_in(folder):
        inside = read.get(photo.name, {})
        beside = read.get(photo.name + ".xmp") or read.get(photo.stem + ".xmp", {})
        dated = beside if _date(beside) else inside
        tags = inside | beside
        row = {name: tags.get(name) for name in _PLAIN}
        for field, names in _FIRST_OF.items():
            value = next((tags[name] for name in names if tags.get(name)), "")
            row[field] = str(value[0] if isinstance(value, list) else value).strip()
        row |= {"date": _date(dated), "zone": _zone(dated), "keywords": _keywords(tags)}
        shown[photo.name] = row
    return shown


def _date(tags):
    texts = (str(tags.get(name)) for name in _DATES)
    return next((text for text in texts if re.match(r"[12]\d{3}:\d\d:\d\d \d\d:\d\d", text)), None)


def _zone(tags):
    """What its reader works the zone out from. It looks only in the file that gave the date."""
    if offset := re.search(r"(Z|[+-]\d\d:\d\d)$", _date(tags) or ""):
        return offset[0]
    names = ("TimeZone", "OffsetTimeOriginal", "GPSLatitude", "GPSDateTime", "DateTimeUTC")
    return next(((name, tags[name]) for name in names if name in tags), None)


def _keywords(tags):
    for name, separator in (("TagsList", "/"), ("HierarchicalSubject", "|"), ("Keywords", "/")):
        if name in tags:
            items = tags[name] if isinstance(tags[name], list) else [tags[name]]
            return {tuple(str(item).split(separator)) for item in items if item != ""}
    return set()
