"""The files that can go without the loss of anything that the best of their group lacks."""

import filecmp
from collections.abc import Hashable, Iterable
from pathlib import Path

from photoclass_plugin.errors import FileError
from photoclass_plugin.media.extras import extras
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search.duplicates.files import Files


def spare_files(files: Files, groups: Iterable[Duplicates]) -> tuple[list[str], int]:
    """All but the best of each group, with their companions, and how many have to stay."""
    spare: dict[str, None] = {}
    staying = set()
    for group in groups:
        if (best := group.paths[0]) in spare:  # It went with a file that it is paired with.
            continue
        kept = {best, *files.companions.of(best)}
        for photo_id, path in zip(group.ids[1:], group.paths[1:], strict=True):
            if path in kept:
                continue
            if photo_id not in files.linked and _has_no_more(files, group.kind, path, best):
                going = (path, *files.companions.of(path))
                spare |= dict.fromkeys(each for each in going if each not in kept)
            else:
                staying.add(path)
    return list(spare), len(staying - spare.keys())


def _has_no_more(files: Files, kind: str, path: str, best: str) -> bool:
    """By the files as they are now: an edit can keep a file's size and time, and so can damage."""

    def held(photo: str) -> set[Hashable]:
        found = files.user_work([photo, *files.companions.of(photo)])
        return found | (extras(Path(photo)) if kind == "copy" else set())

    theirs = files.companions.paired(best)
    filecmp.clear_cache()  # It would trust a size and a time.
    try:
        return (
            held(path) <= held(best)
            and not files.has_better_date(path, best)
            and (kind == "copy" or filecmp.cmp(path, best, shallow=False))
            and all(
                any(filecmp.cmp(own, other, shallow=False) for other in theirs)
                for own in files.companions.paired(path)
            )
        )
    except (OSError, FileError):
        return False
