"""Which labels become keywords, and in what words."""

from collections.abc import Mapping, Sequence

from photoclass_plugin.config import Config
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.labels import REVIEW_KEYWORD, TOO_COMMON, WITHHELD, ExportState, PhotoLabels
from photoclass_plugin.records import Facet, Keyword, Label, State, Tag

ROOT = "photoclass"


class Keywords:
    def __init__(self, config: Config, facets: Sequence[Facet]) -> None:
        self.facets, self._marks_review = facets, config.review_keyword
        self.implies = {facet.name: facet.only_for for facet in facets if facet.only_for}
        self._words = {word.casefold(): new for word, new in config.keywords.items()}
        self._root = self._words.get("root", ROOT)
        by_facet = {
            facet.name: {name: self._keyword(facet.name, name) for name in facet.classes}
            for facet in facets
        }
        words = ["root", REVIEW_KEYWORD, *(word for f in facets for word in (f.name, *f.classes))]
        for word in self._words.keys() - {word.casefold() for word in words}:
            raise PhotoclassError("In the config, " + unknown("[keywords] entry", word, words))
        for facet, keywords in by_facet.items():
            if len(set(keywords.values())) < len(keywords):
                raise PhotoclassError(f"[keywords] gives two classes of {facet} the same word.")
        self.vocabulary = Vocabulary(by_facet)

    def tags(self, photo: PhotoLabels) -> list[Tag]:
        """What a photo's XMP should hold."""
        labels = photo.resolve(self.facets)
        keys = {*labels, *photo.answers} - {
            key for key, state in photo.exports.items() if state == ExportState.UNDONE
        }
        tags = [tag for key in sorted(keys) if (tag := self._tag(key, photo, labels))]
        waits = any(labels[key].state == State.REVIEW for key in keys & labels.keys())
        if self._marks_review and waits and photo.exports.get(REVIEW_KEYWORD) not in WITHHELD:
            marker = (self._root, self._word(REVIEW_KEYWORD))
            tags.append(Tag(REVIEW_KEYWORD, None, 0.0, State.REVIEW, "", marker))
        return tags

    def overruling(self, photo: PhotoLabels, undo: bool) -> set[str]:
        """The facets that the owner has just decided on, so no other catalog's guess stands."""
        states = (ExportState.FORCED, ExportState.UNDONE if undo else None)
        if decided := {key for key, state in photo.exports.items() if state in states}:
            not_applying = photo.predictions.keys() - photo.resolve(self.facets).keys()
            decided |= {REVIEW_KEYWORD, *not_applying}
        return decided

    def _tag(self, facet: str, photo: PhotoLabels, labels: Mapping[str, Label]) -> Tag | None:
        label, answer = labels.get(facet), photo.answers.get(facet)
        time = answer.time if answer else 0
        if label and label.state != State.REVIEW:
            name, confirmed = label.class_name, label.state == State.CONFIRMED
            keyword = self._keyword(facet, name) if name and (facet, name) != TOO_COMMON else None
            parent = labels.get(self.implies[facet][0]) if facet in self.implies else None
            if confirmed or (keyword and not (parent and parent.state == State.REVIEW)):
                withheld = photo.exports.get(facet) == ExportState.REMOVED
                implied = confirmed and not photo.standing_answer(facet)
                about = (label.confidence, label.state, label.model, None if withheld else keyword)
                return Tag(facet, name, *about, withheld, answered_at=0 if implied else time)
        if answer and answer.cleared and time:  # Other catalogs must learn of the clearing.
            return Tag(facet, None, 0.0, State.REVIEW, "", None, answered_at=time)
        return None

    def _keyword(self, facet: str, class_name: str) -> Keyword:
        return self._root, self._word(facet), self._word(class_name)

    def _word(self, word: str) -> str:
        return self._words.get(word.casefold(), word)
