"""For programs that keep tags in a database: which a photo should have, and what the user did.

A tag is spelt as in Immich, with / between its levels.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable

from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.xmp.keywords.lists import fold_path
from photoclass_plugin.export.xmp.keywords.user_edits import Edit, Reading
from photoclass_plugin.labels import REVIEW_KEYWORD, ExportState, PhotoLabels
from photoclass_plugin.records import State, Tag, key_of, time_after


def is_marker(value: str) -> bool:
    """Of one of our tags: whether it is the bare root, which stands beside the others."""
    return "/" not in value


def as_tags(values: Iterable[str], keywords: Keywords) -> dict[str, Tag]:
    """Those of the tags that stand for a class, or for the review queue."""
    tags = {}
    for value in values:
        keyword = tuple(value.split("/"))
        if found := keywords.vocabulary.classes.get(fold_path(keyword)):
            tags[value] = Tag(*found, 0.0, State.ACCEPTED, "", keyword)
        elif keyword == keywords.for_review:
            tags[value] = Tag(REVIEW_KEYWORD, None, 0.0, State.REVIEW, "", keyword)
    return tags


def wanted_tags(
    photo: PhotoLabels, keywords: Keywords, last: Iterable[str], shown: Collection[str]
) -> set[str]:
    """`last` are those last written, which stay while an upgrade's labels are held."""
    tags = keywords.tags(photo, as_tags(last, keywords).values())
    wanted = {"/".join(tag.keyword) for tag in tags if tag.keyword}
    # To take the marker out after a removal would race with the user's next click.
    return wanted | {keywords.root} if wanted or (tags and keywords.root in shown) else wanted


def read_edits(
    photo: PhotoLabels,
    keywords: Keywords,
    shown: Collection[str],
    removed: Collection[str],
    added: Collection[str],
    saved: Collection[str],
    time: float,
) -> tuple[Reading, set[str]]:
    """Also returns the added tags that count as answers.

    A tag that is gone, but still `saved` in the sidecar, was deleted from all photos at once.
    That says nothing about this one.
    """

    def edit(facet: str, was: str | None, now: str | None, doubtful: bool = False) -> Edit:
        key = key_of(facet, was or now)
        # Unless it is still to be written, our answer was there for the user to see.
        seen = 0 if photo.exports.get(key) == ExportState.FORCED else photo.answer_time(key)
        return Edit(facet, was, now, doubtful=doubtful, answered_at=time_after(seen, time))

    new = defaultdict[str, dict[str, Tag]](dict)
    for value, tag in as_tags(added, keywords).items():
        if tag.class_name:
            new[tag.key][value] = tag
    chosen = {key: tags.popitem() for key, tags in new.items() if len(tags) == 1}
    gone = {tag.key: (value, tag) for value, tag in as_tags(removed, keywords).items()}
    edits = [
        edit(tag.facet, gone[key][1].class_name if key in gone else None, tag.class_name)
        for key, (_, tag) in chosen.items()
    ]
    edits += [
        edit(tag.facet, tag.class_name, None, doubtful=value in saved)
        for key, (value, tag) in gone.items()
        if key not in chosen
    ]
    left = [tag for tag in as_tags(shown, keywords).values() if tag.class_name]
    return Reading(left, edits), {value for value, _ in chosen.values()}
