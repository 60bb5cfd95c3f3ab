"""Which labels become keywords, and in what words."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from photoclass_plugin.config import Config
from photoclass_plugin.errors import PhotoclassError, nearest
from photoclass_plugin.export.xmp.keywords.lists import fold_path
from photoclass_plugin.export.xmp.keywords.vocabulary import Vocabulary
from photoclass_plugin.labels import (
    REVIEW_KEYWORD,
    TAKEN_OUT,
    TOO_COMMON,
    WITHHELD,
    ExportState,
    PhotoLabels,
)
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
            facet.name: {name: self._path(facet.name, name) for name in facet.classes}
            for facet in facets
        }
        subjects = (*vocabulary(), *own_subjects)
        words = [
            "root",
            REVIEW_KEYWORD,
            "subject",
            *(w for f in facets for w in (f.name, *f.classes)),
        ]
        for word in self._words.keys() - {word.casefold() for word in (*words, *subjects)}:
            raise PhotoclassError(
                f"In the config, {word!r} under [keywords] is unknown."
                f"{nearest(word, [*words, *subjects])}"
                f" Choose a subject, or from: {', '.join(words)}."
            )
        self._own_subjects = {SUBJECT + word for word in own_subjects}
        by_facet[SUBJECT] = self._subjects = self._of_subjects(subjects, by_facet)
        for facet, keywords in by_facet.items():
            if alike := _sharing(keywords):
                raise PhotoclassError(
                    f"[keywords] gives two classes of {facet.rstrip(':')} the same word:"
                    f" {', '.join(alike)}."
                )
        # People also leave out the parents, unless that is how their own facet is written.
        is_taken = any(self._word(f.name) == self._word("subject") for f in facets)
        short = {(*k[:2], k[-1]): (SUBJECT, w) for w, k in self._subjects.items() if not is_taken}
        self.vocabulary = Vocabulary(by_facet, multi_class=[SUBJECT], aliases=short)

    def tags(self, photo: PhotoLabels, last_written: Iterable[Tag] = ()) -> list[Tag]:
        """What a photo's XMP should hold. `last_written` is read only if something is held."""
        labels = photo.resolve(self.facets, with_unlisted=True)

        def state(key: str) -> ExportState | None:
            is_confirmed = key in labels and labels[key].state == State.CONFIRMED
            own = photo.exports.get(key) if is_confirmed else photo.export_state(key)
            is_asked_for = key in photo.answers or key in self._own_subjects
            return None if own == ExportState.HELD and is_asked_for else own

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
            applying = photo.resolve(self.facets, with_unlisted=True)
            not_applying = photo.predictions.keys() - applying.keys()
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
                withheld = photo.exports.get(key) in TAKEN_OUT
                implied = confirmed and (not answer or answer.cleared or answer.class_name != name)
                about = (label.confidence, label.state, label.model, None if withheld else keyword)
                negative = bool(word and not name) or photo.exports.get(key) == ExportState.UNLISTED
                return Tag(facet, word or name, *about, withheld, negative, 0 if implied else time)
        if answer and answer.cleared and time:  # Other catalogs must learn of the clearing.
            return Tag(facet, word, 0.0, State.REVIEW, "", None, answered_at=time)
        return None

    def _keyword(self, facet: str, class_name: str) -> Keyword | None:
        if facet != SUBJECT:
            return self._path(facet, class_name)
        is_known = class_name in vocabulary() or SUBJECT + class_name in self._own_subjects
        return self._subjects.get(class_name) if is_known else self._path("subject", class_name)

    def _of_subjects(
        self, words: Sequence[str], by_facet: Mapping[str, Mapping[str, Keyword]]
    ) -> dict[str, Keyword]:
        """Subjects give way to what the user has set up for their own facets."""
        keywords = {word: self._path("subject", *ancestors(word)[::-1], word) for word in words}
        classes = {name.casefold() for names in by_facet.values() for name in names}
        for word in classes.intersection(_sharing(keywords)):  # It was renamed as a class.
            keywords[word] = (*keywords[word][:-1], word)
        taken = {fold_path(each) for names in by_facet.values() for each in names.values()}
        return {word: each for word, each in keywords.items() if fold_path(each) not in taken}

    def _path(self, *words: str) -> Keyword:
        return self.root, *map(self._word, words)

    def _word(self, word: str) -> str:
        return self._words.get(word.casefold(), word)


def _sharing(keywords: Mapping[str, Keyword]) -> list[str]:
    """The classes whose keyword is another's too."""
    uses = Counter(keywords.values())
    return [name for name, keyword in keywords.items() if uses[keyword] > 1]
