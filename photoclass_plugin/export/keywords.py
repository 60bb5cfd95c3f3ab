"""Which labels become keywords, and in what words."""

from collections.abc import Iterable, Mapping, Sequence

from photoclass_plugin.config import Config
from photoclass_plugin.errors import PhotoclassError, nearest
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.labels import REVIEW_KEYWORD, TOO_COMMON, WITHHELD, ExportState, PhotoLabels
from photoclass_plugin.records import SUBJECT, Facet, Keyword, Label, State, Tag, facet_of
from photoclass_plugin.vocabulary import ancestors, vocabulary

ROOT = "photoclass"


class Keywords:
    def __init__(self, config: Config, facets: Sequence[Facet]) -> None:
        own_subjects = [facet.classes[0] for facet in facets if facet.is_subject]
        facets = [facet for facet in facets if not facet.is_subject]
        self.facets, self._marks_review = facets, config.review_keyword
        self.implies = {facet.name: facet.only_for for facet in facets if facet.only_for}
        self._words = {word.casefold(): new for word, new in config.keywords.items()}
        self.root = self._words.get("root", ROOT)
        self.for_review = (self.root, self._word(REVIEW_KEYWORD))
        by_facet = {
            facet.name: {name: self._keyword(facet.name, name) for name in facet.classes}
            for facet in facets
        }
        by_facet[SUBJECT] = {w: self._keyword(SUBJECT, w) for w in (*vocabulary(), *own_subjects)}
        words = [
            "root",
            REVIEW_KEYWORD,
            "subject",
            *(w for f in facets for w in (f.name, *f.classes)),
        ]
        for word in self._words.keys() - {word.casefold() for word in (*words, *by_facet[SUBJECT])}:
            raise PhotoclassError(
                f"In the config, {word!r} under [keywords] is unknown."
                f"{nearest(word, [*words, *by_facet[SUBJECT]])}"
                f" Choose a subject, or from: {', '.join(words)}."
            )
        for facet, keywords in by_facet.items():
            if len(set(keywords.values())) < len(keywords):
                raise PhotoclassError(
                    f"[keywords] gives two classes of {facet.rstrip(':')} the same word."
                )
        self.vocabulary = Vocabulary(by_facet, multi_class=[SUBJECT])

    def tags(self, photo: PhotoLabels, last_written: Iterable[Tag] = ()) -> list[Tag]:
        """What a photo's XMP should hold. `last_written` is read only if something is held."""
        labels = photo.resolve(self.facets)

        def state(key: str) -> ExportState | None:
            is_confirmed = key in labels and labels[key].state == State.CONFIRMED
            own = photo.exports.get(key) if is_confirmed else photo.export_state(key)
            return None if own == ExportState.HELD and key in photo.answers else own

        keys = {key for key in (*labels, *photo.answers) if state(key) != ExportState.UNDONE}
        fresh = (key for key in sorted(keys) if state(key) != ExportState.HELD)
        tags = [tag for key in fresh if (tag := self._tag(key, photo, labels))]
        if ExportState.HELD in photo.exports.values():
            tags += {t.key: t for t in last_written if state(t.key) == ExportState.HELD}.values()
        asked = (key for key in keys & labels.keys() if facet_of(key) != SUBJECT)
        waits = any(labels[key].state == State.REVIEW for key in asked)
        if self._marks_review and waits and photo.exports.get(REVIEW_KEYWORD) not in WITHHELD:
            tags.append(Tag(REVIEW_KEYWORD, None, 0.0, State.REVIEW, "", self.for_review))
        return tags

    def overruling(self, photo: PhotoLabels, undo: bool) -> set[str]:
        """The facets that the owner has just decided on, so no other catalog's guess stands."""
        states = (ExportState.FORCED, ExportState.UNDONE if undo else None)
        if decided := {key for key, state in photo.exports.items() if state in states}:
            not_applying = photo.predictions.keys() - photo.resolve(self.facets).keys()
            decided |= {REVIEW_KEYWORD, *not_applying}
        return set(map(facet_of, decided))

    def _tag(self, key: str, photo: PhotoLabels, labels: Mapping[str, Label]) -> Tag | None:
        facet, label, answer = facet_of(key), labels.get(key), photo.answers.get(key)
        word, time = key.removeprefix(facet) or None, photo.answer_time(key)
        if label and label.state != State.REVIEW:
            name, confirmed = label.class_name, label.state == State.CONFIRMED
            keyword = self._keyword(facet, name) if name and (facet, name) != TOO_COMMON else None
            parent = labels.get(self.implies[facet][0]) if facet in self.implies else None
            if confirmed or (keyword and not (parent and parent.state == State.REVIEW)):
                withheld = photo.exports.get(key) == ExportState.REMOVED
                implied = confirmed and (not answer or answer.cleared or answer.class_name != name)
                about = (label.confidence, label.state, label.model, None if withheld else keyword)
                negative = bool(word and not name)
                return Tag(facet, word or name, *about, withheld, negative, 0 if implied else time)
        if answer and answer.cleared and time:  # Other catalogs must learn of the clearing.
            return Tag(facet, word, 0.0, State.REVIEW, "", None, answered_at=time)
        return None

    def _keyword(self, facet: str, class_name: str) -> Keyword:
        path = ("subject", *ancestors(class_name)[::-1]) if facet == SUBJECT else (facet,)
        return self.root, *map(self._word, path), self._word(class_name)

    def _word(self, word: str) -> str:
        return self._words.get(word.casefold(), word)
