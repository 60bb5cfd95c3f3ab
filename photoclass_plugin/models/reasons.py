"""Why a guess is accepted or goes to review, in words for `explain` and for the queue."""

import math

from photoclass_plugin.labels import Prediction
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.records import NONE, Guess


def reason(models: ActiveModels, facet: str, guess: Guess | Prediction) -> str:
    if guess.refusal:
        return f"It is rejected whatever its confidence: {guess.refusal}."
    name, threshold = guess.class_name or NONE, models.threshold(facet, guess.class_name)
    goal = f"within max_error ({100 * models.config.max_error:g}%)"
    own = models.threshold(facet, guess.class_name, tightened=False)
    if math.isinf(own):
        least = models.model.part(facet).least_error(name)
        return (
            f"{name} is never accepted: on images held out of training, no confidence was shown to "
            f"keep its wrong tags {goal}."
            + (f" It would take max_error = {least:g}." if least else "")
        )
    if math.isinf(threshold):
        return f"Spot checks found wrong tags at every confidence, too many to stay {goal}."
    if threshold > own:
        origin = f"Spot checks raised it, to keep wrong tags {goal}."
    elif models.by_facet[facet].provisional:
        origin = "That is a fixed rule, whose error has not been measured."
    else:
        origin = f"On images held out of training, that threshold kept wrong tags {goal}."
    outcome = "reaches" if guess.confidence >= threshold else "is under"
    return (
        f"Its confidence, {100 * guess.confidence:.3g}%, {outcome} the threshold for {name}, "
        f"{100 * threshold:.3g}%. {origin}"
    )
