"""Whether a guess is accepted. This needs no catalog."""

from photoclass_plugin.labels import PhotoLabels, Prediction
from photoclass_plugin.models.active import ActiveModels, Guesses


def is_blank(guesses: Guesses) -> bool:
    return not any(guesses.values())


def take_guesses(photo: PhotoLabels, guesses: Guesses, models: ActiveModels) -> None:
    """Facets that the active models lack keep their predictions."""
    for facet, guess in guesses.items():
        old = photo.predictions.pop(facet, None)
        if guess is None:
            continue
        name, model = guess.class_name, models.by_facet[facet].identity
        # Spot checks tighten the threshold for new tags only.
        is_new = not (old and old.accepted and old.class_name == name)
        needed = models.threshold(facet, name, tightened=is_new)
        accepted = guess.refusal is None and guess.confidence >= needed
        stands = old and old.accepted and old.model != model and old.class_name
        if old and stands and old.class_name in models.thresholds[facet] and not accepted:
            photo.predictions[facet] = old  # Only a sure guess replaces another model's tag.
            continue
        shares = {each: round(share, 3) for each, share in guess.shares.items()}
        photo.predictions[facet] = Prediction(
            name, guess.confidence, accepted, model, shares, guess.refusal
        )
