"""Adding a subject of the user's own, such as a pet's name."""

from photoclass_plugin.catalog import photos, training
from photoclass_plugin.catalog.query import HasClass, HasKeyword, Query, Term
from photoclass_plugin.config import editing
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.labels import ExportState, PhotoLabels
from photoclass_plugin.models.own_facet import USUAL_EXAMPLES, ask_for_examples
from photoclass_plugin.paths import Paths
from photoclass_plugin.records import SUBJECT
from photoclass_plugin.reports import Learning, Receipt, Report, Round
from photoclass_plugin.review.answers import giving
from photoclass_plugin.search.listing import selection
from photoclass_plugin.vocabulary import fold
from photoclass_plugin.workflows import facet_settings as settings
from photoclass_plugin.workflows.answer import decide, photos_at
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.metadata import read_metadata
from photoclass_plugin.workflows.retrain import learn
from photoclass_plugin.workflows.workspace import Workspace


def add_subject(space: Workspace, typed: str, files: Paths) -> Learning:
    """Adding a word again gives it more examples."""
    word = _define(space, typed.strip())
    key, report = SUBJECT + word, Report()
    give = giving(key, word, space.facets(), Receipt())

    def unless_answered(photo_id: int, photo: PhotoLabels) -> None:
        if key not in photo.answers:
            is_undone = ExportState.UNDONE in photo.exports.values()
            give(photo_id, photo)
            if is_undone:  # It serves as an example, and gets no keyword.
                photo.exports[key] = ExportState.UNDONE

    with exporting(space, Run("facets", report)) as exporter:
        decide(space, exporter, photos_at(space, exporter, files), give)
        decide(space, exporter, carrying := _with_keyword(space, word), unless_answered)
    with space.catalog.read() as db:
        examples = training.example_counts(db).get((key, word), 0)
    done = Learning([Round(key, examples, False, ask_for_examples(key, {word: examples}))], report)
    if examples >= USUAL_EXAMPLES:  # With fewer, the user is still picking.
        done = learn(space, asked=True, only=key)
        done.report.unreadable = report.unreadable
        done.report.written += report.written
    if carrying:
        found = f"The examples include the photos with your keyword {word} ({len(carrying):,})."
        done.report.notes.append(found)
    return done


def _define(space: Workspace, word: str) -> str:
    """Returns the word as the config spells it."""
    for known in space.config.own_subjects:
        if fold(known) == fold(word):
            return known
    settings.check_subject_name(word, (), space.model_facets())
    with editing(space.home.config_file) as config:
        settings.add_subject(config, word)
    return word


def _with_keyword(space: Workspace, word: str) -> list[int]:
    """Not those that a model has given the word: their keyword may be a copy of ours."""
    read_metadata(space, photos.IS_PRESENT, space.progress)
    spellings = {word, *(word.replace(joint, " ") for joint in "-_")}
    has_keyword = Term(tuple(HasKeyword(each.replace("*", "?")) for each in spellings))
    query = Query([[has_keyword, Term((HasClass(SUBJECT + word, word),), True)]])
    chosen = selection(space.catalog, query) & photos.IS_PRESENT
    return [photo.id for page in photos.pages(space.catalog, chosen, 5000) for photo in page]
