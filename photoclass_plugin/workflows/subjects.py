"""What a search for subjects does first after an upgrade, and says if no photo has them."""

import math
import time
from collections.abc import Callable, Sequence

from photoclass_plugin.catalog import photos
from photoclass_plugin.catalog.database import EVERYTHING
from photoclass_plugin.classify.predicting import classify_stored
from photoclass_plugin.records import SUBJECT
from photoclass_plugin.vocabulary import vocabulary, with_children
from photoclass_plugin.workflows.examine import examine_photos, still_due
from photoclass_plugin.workflows.workspace import Workspace

EXAMINE_SECONDS = 5.0


def catch_up(space: Workspace, note: Callable[[str], None]) -> None:
    """Finds the subjects of the photos from before an upgrade, in their stored vectors."""
    if space.is_scanning():
        note("A scan is still finding the subjects, so this may not be all.")
    elif space.catalog_models().subjects:
        with space.scan_lock():
            classify_stored(space.catalog, space.catalog_models(), EVERYTHING, space.progress)


def account_for(space: Workspace, words: Sequence[str], note: Callable[[str], None]) -> None:
    """Says why no photo has these words."""
    models = space.catalog_models()
    for word in [word for word in words if word in models.config.own_subjects]:
        if SUBJECT + word not in models.by_facet:
            note(f"{word} has no examples yet. Give about ten with `photoclass label`.")
    if not (words := [word for word in words if word in vocabulary()]):
        return
    if not (subjects := models.subjects):
        why = (
            "`subjects` is off in the config"
            if not models.config.subjects
            else (f"the model {models.model.name} does not use the network that finds them")
        )
        note(f"Only the subjects that you gave are found, as {why}.")
        return
    for word in filter(subjects.thresholds.__contains__, words):
        if not (chosen := with_children([word]) & subjects.words):
            note(f"{word} is not among the `subjects` in the config.")
        elif all(math.isinf(subjects.thresholds[each]) for each in chosen):
            note(
                f"{word} is too often wrong to be tagged. suggested:{word} lists the likely photos."
            )


def examine_some(space: Workspace, note: Callable[[str], None]) -> None:
    """A search does a little of the reading that an upgrade has left, and says what remains."""
    with space.catalog.read() as db:
        left = photos.count(db, photos.EVIDENCE_DUE)
    if left and not space.is_scanning():
        with space.scan_lock():
            end = time.monotonic() + EXAMINE_SECONDS
            left = examine_photos(space, EVERYTHING, lambda: time.monotonic() > end)
    if left:
        note(still_due(left))
