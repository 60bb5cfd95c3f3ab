"""Finding identical files, then copies among the rest, then bursts among the rest."""

from collections.abc import Callable, Collection, Iterator

from photoclass_plugin.catalog.query import HasClass, Query, Term
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.export.xmp.user_work import has_better_date, user_work
from photoclass_plugin.records import SUBJECT, Terms
from photoclass_plugin.reports import Duplicates
from photoclass_plugin.search import listing
from photoclass_plugin.search.duplicates.bursts import bursts
from photoclass_plugin.search.duplicates.copies import copies
from photoclass_plugin.search.duplicates.files import Files
from photoclass_plugin.search.duplicates.identical import identical
from photoclass_plugin.search.duplicates.spare import spare_files
from photoclass_plugin.vocabulary import PAGES_AND_SCREENS
from photoclass_plugin.workflows.find import selection
from photoclass_plugin.workflows.workspace import Workspace

KINDS = ("identical", "copy", "burst")

Note = Callable[[str], None]


def groups(
    space: Workspace, terms: Terms, kinds: Collection[str], note: Note
) -> Iterator[Duplicates]:
    """Checks the terms at once, and finds the groups only as they are asked for."""
    if wrong := set(kinds) - set(KINDS):
        raise PhotoclassError(unknown("kind of group", min(wrong), KINDS))
    return _groups(space, _files(space, terms), kinds, note)


def spare(space: Workspace, terms: Terms, note: Note) -> list[str]:
    """Never a shot of a burst: those differ, so the choice is the owner's."""
    files = _files(space, terms)
    found, staying = spare_files(files, _groups(space, files, ("identical", "copy"), note))
    if staying:
        note(
            f"Left out {staying:,} of the duplicates, which have something that their best lacks:"
            " a keyword, caption, rating, edit, date, place, paired file or link."
        )
    return found


def _files(space: Workspace, terms: Terms) -> Files:
    return Files(space.catalog, selection(space, terms), space.progress, user_work, has_better_date)


def _groups(
    space: Workspace, files: Files, kinds: Collection[str], note: Note
) -> Iterator[Duplicates]:
    tests = [HasClass("kind", "graphic"), HasClass("kind", "text")]
    tests += [HasClass(SUBJECT + word, word) for word in PAGES_AND_SCREENS]
    not_photos = listing.selection(space.catalog, Query([[Term(tuple(tests), False)]]))
    steps = [identical(files), copies(files, space.workers), bursts(files, not_photos)]
    for step in steps[: max(map(KINDS.index, kinds), default=-1) + 1]:
        yield from (group for group in step if group.kind in kinds)
    if files.left_out:
        note(
            f"Left out {len(files.left_out):,} of the files, which can't be read or have changed"
            " since the last `photoclass scan`."
        )
