"""Which labels become keywords, and in what words."""

from collections.abc import Sequence
from dataclasses import replace

from photoclass_plugin.catalog.labels import WITHHELD, Verdicts, Wish
from photoclass_plugin.config import Config
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.export.xmp.editor import Vocabulary
from photoclass_plugin.records import Facet, Keyword, State, Tag

ROOT = "photoclass"
REVIEW = "review"
TOO_COMMON = ("kind", "photo")


class Keywords:
    def __init__(self, config: Config, facets: Sequence[Facet]) -> None:
        self._marks_review = config.review_keyword
        self.implies = {facet.name: facet.only_for for facet in facets if facet.only_for}
        self._words = {word.casefold(): new for word, new in config.keywords.items()}
        self._root = self._words.get("root", ROOT)
        by_facet = {
            facet.name: {name: self._keyword(facet.name, name) for name in facet.classes}
            for facet in facets
        }
        words = ["root", REVIEW, *(word for f in facets for word in (f.name, *f.classes))]
        for word in self._words.keys() - {word.casefold() for word in words}:
            raise PhotoclassError("In the config, " + unknown("[keywords] entry", word, words))
        for facet, keywords in by_facet.items():
            if len(set(keywords.values())) < len(keywords):
                raise PhotoclassError(f"[keywords] gives two classes of {facet} the same word.")
        self.vocabulary = Vocabulary(by_facet)

    def tags(self, verdicts: Verdicts) -> list[Tag]:
        """What a photo's XMP should hold."""
        tags = [tag for facet in verdicts if (tag := self._tag(facet, verdicts))]
        waiting = (row.state == REVIEW and row.wish != Wish.UNDONE for row in verdicts.values())
        unwanted = REVIEW in verdicts and verdicts[REVIEW].wish in WITHHELD
        if self._marks_review and any(waiting) and not unwanted:
            marker = (self._root, self._word(REVIEW))
            tags.append(Tag(REVIEW, None, 0.0, State.REVIEW, "", marker))
        return tags

    def _tag(self, facet: str, verdicts: Verdicts) -> Tag | None:
        row = verdicts[facet]
        if row.wish == Wish.UNDONE:
            return None
        name, withheld = row.class_name, row.wish == Wish.REMOVED
        keyword = self._keyword(facet, name) if name and (facet, name) != TOO_COMMON else None
        parent = verdicts.get(self.implies[facet][0]) if facet in self.implies else None
        settled = (
            keyword and row.state == State.ACCEPTED and not (parent and parent.state == REVIEW)
        )
        if settled or row.state == State.CONFIRMED:
            tag = Tag(facet, name, row.confidence, State(str(row.state)), row.model, keyword)
            tag = replace(tag, keyword=None, withheld=True) if withheld else tag
            implied = row.state == State.CONFIRMED and not row.answered
            return (
                replace(tag, answered_at=row.answered_at)
                if row.answered_at and not implied
                else tag
            )
        if row.answered_at and not row.answered:  # Other catalogs must learn of the clearing.
            return Tag(facet, None, 0.0, State.REVIEW, "", None, answered_at=row.answered_at)
        return None

    def _keyword(self, facet: str, class_name: str) -> Keyword:
        return self._root, self._word(facet), self._word(class_name)

    def _word(self, word: str) -> str:
        return self._words.get(word.casefold(), word)


def overruling(verdicts: Verdicts, undo: bool) -> set[str]:
    """The facets that the owner has just decided on, so that no other catalog's guess stands."""
    wishes = (Wish.WANTED, Wish.UNDONE) if undo else (Wish.WANTED,)
    if not (facets := {facet for facet, row in verdicts.items() if row.wish in wishes}):
        return facets
    return {REVIEW, *facets, *(f for f, row in verdicts.items() if row.model and not row.state)}
