"""The files that can go without the loss of a picture, a paired file or a keyword."""

import filecmp
from collections.abc import Iterable
from contextlib import suppress

from photoclass_plugin.catalog import duplicates as stored
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search.duplicates.files import Files
from photoclass_plugin.wildcards import SEPARATOR


def spare_files(files: Files, groups: Iterable[Duplicates]) -> list[str]:
    """All but the best of each group, with their companions."""
    spare: dict[str, None] = {}
    for group in groups:
        with files.catalog.read() as db:
            rows = stored.files_by_id(db, group.ids)
        keywords = [set(filter(None, rows[at].keywords.split(SEPARATOR))) for at in group.ids]
        if (best := group.paths[0]) in spare:  # It went with a file that it is paired with.
            continue
        kept = {best, *files.companions.of(best)}
        for path, own in zip(group.paths[1:], keywords[1:], strict=True):
            if own <= keywords[0] and path not in kept and _has_no_more(files, path, best):
                going = (path, *files.companions.of(path))
                spare |= dict.fromkeys(each for each in going if each not in kept)
    return list(spare)


def _has_no_more(files: Files, path: str, best: str) -> bool:
    """Whether each of its paired files is the same as one of the best's."""
    theirs = files.companions.paired(best)
    filecmp.clear_cache()  # It would trust a size and a time.
    with suppress(OSError):
        return all(
            any(filecmp.cmp(own, other, shallow=False) for other in theirs)
            for own in files.companions.paired(path)
        )
    return False
