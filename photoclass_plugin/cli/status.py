import textwrap
from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from photoclass_plugin.cli.shared import JsonOption, counted, open_library, show, show_json

if TYPE_CHECKING:
    from photoclass_plugin.reports import FacetStatus, Status


def status(as_json: JsonOption = False) -> None:
    """Show counts, pending writes, errors and offline folders."""
    with open_library() as library:
        now = library.status()
    if as_json:
        show_json(now.as_json())
    else:
        show(*_overview(now))


def _overview(now: "Status") -> Iterator[str]:
    yield f"{counted(now.photos, 'photo')}, model {now.model}, max_error {now.max_error:g}"
    for folder in now.folders:
        yield f"  {folder}{' (offline)' if folder in now.offline_folders else ''}"
    if not (now.folders or now.photos):
        yield "No folder yet: run `photoclass scan FOLDER`."
    for name, facet in now.facets.items() if now.photos else ():
        yield ""
        yield from _facet(name, facet, now.max_error)
    if now.subjects:
        yield ""
        yield from _subjects(now.subjects)
    yield ""
    for count, words, causes in (
        (now.review, "waiting for review: photoclass review", {}),
        (now.blank, "blank, and so not tagged: photoclass search state:blank", {}),
        (now.errors, "unreadable: photoclass search state:error", now.error_causes),
        (now.pending, "with keywords still to be written: photoclass scan", now.pending_causes),
        (now.withheld, "with keywords undone or removed: photoclass scan --restore", {}),
        (now.held, "with labels from the upgrade to write: photoclass scan --update-keywords", {}),
        (now.unread, "found and not yet read: photoclass scan", {}),
        (now.offline, "offline: photoclass search state:offline", {}),
        (now.gone, "gone: photoclass search state:gone", {}),
    ):
        if count:
            yield f"{count:,} {words}"
            yield from (f"  {times:,}: {cause}" for cause, times in causes.items())
    for name in now.left_over:
        yield f"{name} is left over, and not in the config: photoclass facets rename, or remove"
    if now.upgraded:
        yield "The upgrade brings new labels, such as subjects. `photoclass scan` finds them, and"
        yield "`photoclass scan --update-keywords` also writes them to XMP."
    if now.needs_scan:
        yield "max_error has changed: `photoclass scan` applies it."
    yield f"Config:  {now.config_file}"
    yield f"Catalog: {now.catalog_file}"


def _subjects(counts: dict[str, dict[str, int]]) -> Iterator[str]:
    found = Counter({word: n["accepted"] + n["confirmed"] for word, n in counts.items()})
    commonest = ", ".join(f"{word} {count:,}" for word, count in (+found).most_common(12))
    yield f"subject: {counted(len(+found), 'word')} found. `photoclass facets subject` lists them."
    yield from textwrap.wrap(commonest, 100, initial_indent="  ", subsequent_indent="  ")


def _facet(name: str, facet: "FacetStatus", max_error: float) -> Iterator[str]:
    width = max(len(name), *(len(class_name) + 2 for class_name in facet.classes), 12)
    states = ("accepted", "confirmed", "review")
    yield f"{name:{width}}" + "".join(f"{state:>11}" for state in states)
    for class_name, counts in facet.classes.items():
        yield f"{'  ' + class_name:{width}}" + "".join(f"{counts[state]:>11,}" for state in states)
    if check := facet.spot_check:
        low, high = check.interval
        yield (
            f"  Spot check: {check.wrong} of {check.checked} wrong,"
            f" {check.wrong / check.checked:.1%} (95% interval {low:.1%} to {high:.1%})."
        )
    if facet.tightened:
        yield "  That is above max_error, so new photos need more of the vote. To take back"
        yield "  earlier keywords too, use Status on the review page."
    elif facet.provisional:
        yield f"  Provisional threshold, until spot checks show an error within {max_error:.1%}."
