"""What differs between the photo programs that read our keywords."""

from collections.abc import Iterable
from pathlib import Path

from photoclass_plugin.media.formats import is_video
from photoclass_plugin.records import Host

_ADOBE_READS_INSIDE = frozenset({".jpg", ".jpeg", ".jpe", ".tif", ".tiff", ".png", ".dng"})
_EMBED = (
    "Lightroom and Bridge read keywords only from inside JPEG, TIFF, PNG and DNG files: "
    "set `embed = true` in the config to write them there."
)
_SAVE = "In Lightroom, select the photos and choose Metadata > Save Metadata to Files, then scan."
_STEPS: dict[Host | None, str] = {
    "darktable": "For photos that darktable already knows, use the script that `photoclass "
    "darktable` installs. If its start-up check lists changed sidecars, keep the database edit: "
    "keeping the XMP edit discards any edit that the sidecar lacks.",
    "digikam": "Turn on digiKam's reading of sidecar files (Settings > Metadata > Sidecars), "
    "then reread the metadata of photos that it already knows. That may replace edits that only "
    "its database holds, so first have it write them to the sidecars, and scan again.",
    "immich": "Run Immich's sidecar jobs, Discover and Sync, to see the keywords. Or connect to it "
    "with `photoclass immich`, and they appear by themselves.",
    "photoprism": "Index the library again in PhotoPrism: the keywords appear under Subject.",
    "captureone": "In Capture One, choose Sync Metadata before a scan, and Load Metadata after it. "
    "Loading alone may replace edits that only its catalog holds.",
    "lightroom": "Save metadata to files in Lightroom before tagging: reading keywords back "
    "may replace edits that only its catalog holds.",
}


def advice(host: Host | None, embed: bool) -> str | None:
    """What the user must do for this host to show the keywords."""
    if host == "lightroom" and not embed:
        return f"{_EMBED} {_STEPS[host]}"
    return _STEPS.get(host)


def reads_tags_list(host: Host | None) -> bool:
    """Whether digiKam:TagsList, where there is one, may hide the other lists from the user."""
    return host in (None, "digikam", "immich")


def crowd_obstacle(host: Host | None) -> str:
    """Why no sidecar suits a photo with ten or more faces, unless we know which host reads it."""
    if host in ("darktable", "digikam", "immich", "photoprism"):
        return ""
    return (
        "it has ten or more faces: darktable cannot save to a sidecar that holds them, and "
        "digiKam hides them behind one that does not. Set `host` in the config to your program"
    )


def comma_obstacle(host: Host | None, iptc_keywords: Iterable[str]) -> str:
    """Beside a sidecar darktable ignores IPTC keywords, and in XMP it cuts them at a comma."""
    if host not in (None, "darktable") or not any("," in each for each in iptc_keywords):
        return ""
    return (
        "one of its IPTC keywords has a comma, and beside a sidecar darktable would cut it there. "
        "Set `embed = true` in the config, or `host` if you use another program"
    )


def lightroom_obstacle(photo: Path, has_adobe_sidecar: bool) -> str | None:
    """Why no sidecar can bring this photo's keywords safely to Lightroom, if none can."""
    if is_video(photo.name):  # It reads no sidecar for one, so none can hide anything.
        return None
    if photo.suffix.lower() in _ADOBE_READS_INSIDE:
        return _EMBED
    return None if has_adobe_sidecar else f"Lightroom has saved no XMP for this photo yet. {_SAVE}"
