"""Lets catalogs share a file: each writes its own changes, and the others' stand."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache

from photoclass_plugin.export.xmp.changes import Draft, essence
from photoclass_plugin.export.xmp.keywords.overwrites import list_states
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.records import Keyword, Tag


def merge(
    tags: Sequence[Tag],
    draft: Draft,
    vocabulary: Vocabulary,
    overrule: Collection[str],
    tags_list_ranks: bool,
) -> list[Tag]:
    """A three-way merge of this catalog's tags and the file's, from what it asked for last time."""
    asked, latest = draft.last_written.own_tags(), draft.record
    ours, base, theirs = (
        {vocabulary.key(t): t for t in each} for each in (tags, asked, latest.tags)
    )

    @cache
    def removed() -> set[Keyword]:
        states = list_states(draft.packet, draft.lists, latest, tags_list_ranks)
        return {keyword for state in states.values() for keyword in state.removed}

    merged = []
    for key in ours | theirs:
        tag, other = ours.get(key), theirs.get(key)
        stands = essence(tag) == essence(base.get(key)) != essence(other) and key[0] not in overrule
        if stands and not (tag and tag.answered_at > (other.answered_at if other else 0)):
            tag = other
            if tag and tag.keyword in removed():
                tag = replace(tag, keyword=None, withheld=True)
        if tag:
            merged.append(tag)
    picture = tags[0].picture if tags else ""
    if not picture or (asked and asked[0].picture == picture and not overrule):
        picture = latest.picture or picture
    return [tag if tag.picture == picture else replace(tag, picture=picture) for tag in merged]
