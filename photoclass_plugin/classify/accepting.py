"""Whether a guess is accepted. This needs no catalog."""

from photoclass_plugin.labels import ExportState, PhotoLabels, Prediction
from photoclass_plugin.models.active import ActiveModels, Guesses
from photoclass_plugin.models.adaptation import REPLACING
from photoclass_plugin.records import OWN_MODEL, SUBJECT, Guess, facet_of


def is_blank(guesses: Guesses) -> bool:
    return not any(guesses.values())


def take_guesses(
    photo: PhotoLabels, guesses: Guesses, models: ActiveModels, classified_by: str | None = None
) -> None:
    """Facets that the active models lack keep their predictions.

    `classified_by` is the identity of the models that last saw the photo, if any did.
    """
    upgraded = classified_by is not None and models.is_upgrade_from(classified_by)
    before = _keywords(photo) if upgraded else set()
    if SUBJECT in guesses:
        _take_subjects(photo, guesses[SUBJECT], models)
    _take_facets(photo, guesses, models)
    for key, _ in before ^ _keywords(photo) if upgraded else ():
        # One facet's label can bring out another's keyword, so the model's are held together.
        held = [SUBJECT] if facet_of(key) == SUBJECT else [f.name for f in models.model.facets]
        for each in held:
            photo.exports.setdefault(each, ExportState.HELD)


def _keywords(photo: PhotoLabels) -> set[tuple[str, str | None]]:
    accepted = ((key, each) for key, each in photo.predictions.items() if each.accepted)
    return {(key, each.class_name) for key, each in accepted if not photo.standing_answer(key)}


def _take_subjects(photo: PhotoLabels, guess: Guess | None, models: ActiveModels) -> None:
    old = [
        key
        for key, prediction in photo.predictions.items()
        if key.startswith(SUBJECT) and not prediction.model.startswith(OWN_MODEL)
    ]
    for key in old:
        del photo.predictions[key]
    if not (guess and (subjects := models.subjects)):
        return
    if not old and ExportState.UNDONE in photo.exports.values():
        photo.exports.setdefault(SUBJECT, ExportState.UNDONE)
    for word, confidence in guess.shares.items():
        if word in models.config.own_subjects:  # A later version may ship the user's word.
            continue
        accepted = confidence >= subjects.thresholds[word]
        prediction = Prediction(word, round(confidence, 3), accepted, subjects.model.id, {}, None)
        photo.predictions[SUBJECT + word] = prediction


def _take_facets(photo: PhotoLabels, guesses: Guesses, models: ActiveModels) -> None:
    for facet, guess in guesses.items():
        if facet == SUBJECT:
            continue
        old = photo.predictions.pop(facet, None)
        if guess is None:
            continue
        if not old and facet.startswith(SUBJECT) and _is_undone(photo):
            photo.exports.setdefault(SUBJECT, ExportState.UNDONE)
        name, model = guess.class_name, models.by_facet[facet].identity
        # Spot checks tighten the threshold for new tags only.
        is_new = not (old and old.accepted and old.class_name == name)
        needed = models.threshold(facet, name, tightened=is_new)
        accepted = guess.refusal is None and guess.confidence >= needed
        if old and old.model != model and _stands(old, facet, guess, accepted, models):
            photo.predictions[facet] = old
            continue
        is_change = bool(old and old.accepted) != accepted or (accepted and is_new)
        if is_change and photo.exports.get(facet) == ExportState.HELD:
            del photo.exports[facet]  # Only what an upgrade changed is held back.
        shares = {each: round(share, 3) for each, share in guess.shares.items()}
        photo.predictions[facet] = Prediction(
            name, guess.confidence, accepted, model, shares, guess.refusal
        )


def _is_undone(photo: PhotoLabels) -> bool:
    """Whether its keywords were taken back before it had any subject."""
    has_subjects = any(key.startswith(SUBJECT) for key in photo.predictions)
    return not has_subjects and ExportState.UNDONE in photo.exports.values()


def _stands(old: Prediction, facet: str, guess: Guess, sure: bool, models: ActiveModels) -> bool:
    """Only a sure guess replaces another model's tag, and none replaces a left-over class."""
    if not (old.accepted and old.class_name) or old.model in models.dropped:
        return False
    if old.class_name not in models.thresholds[facet]:
        return models.is_left_over(facet, old.class_name)
    is_learnt = models.by_facet[facet] is models.model is not models.original
    is_close = is_learnt and guess.class_name != old.class_name and guess.confidence < REPLACING
    return is_close or not sure
