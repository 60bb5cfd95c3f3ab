"""What a target tells the catalog: answers given elsewhere, and keywords removed there."""

from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.xmp.keywords.user_edits import Edit, Reading
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels
from photoclass_plugin.records import SUBJECT, Label, State, Tag, key_of, time_after
from photoclass_plugin.reports import Report
from photoclass_plugin.vocabulary import ancestors


def take_reading(
    photo: PhotoLabels, reading: Reading, keywords: Keywords, written_before: bool, report: Report
) -> None:
    """The newest answer wins."""

    def is_outdated(key: str, time: float) -> bool:
        # A file that we never wrote for this photo may be another picture's.
        overtaken = written_before and 0 < photo.answer_time(key) < time
        return photo.export_state(key) == ExportState.FORCED and not overtaken

    labels = photo.resolve(keywords.facets, with_unlisted=True)
    confirmed = (tag for tag in reading.tags if tag.state == State.CONFIRMED and tag.class_name)
    implied = {keywords.implies.get(tag.facet) for tag in confirmed}
    for tag in reading.tags:
        is_parent = tag.facet == SUBJECT or (tag.facet, tag.class_name) in implied
        if not is_outdated(tag.key, tag.answered_at):
            _take_tag(photo, tag, labels.get(tag.key), is_parent and not tag.answered_at)
    removed = {edit.was for edit in reading.edits if edit.facet == SUBJECT}
    left = (t.class_name for t in reading.tags if t.facet == SUBJECT and t.keyword)
    still_implied = {
        word for child in left if child and child not in removed for word in ancestors(child)
    }
    for edit in reading.edits:
        key = key_of(edit.facet, edit.was or edit.now)
        # Taking a subject out says "not this". Taking out only its parent is tidying up.
        refuses = edit.facet == SUBJECT and not (edit.file_gone or edit.was in still_implied)
        if edit.now or (refuses and not edit.doubtful):
            if not is_outdated(key, edit.answered_at):
                _take_edit(photo, key, edit, labels.get(key), report)
        elif not is_outdated(key, 0):
            report.withheld += _withhold(photo, key, unlist=refuses and edit.like_removal)
    photo.follow_later_answers(keywords.facets)
    if any(edit.file_gone for edit in reading.edits):  # No other facet may bring the file back.
        forced = {key: state for key, state in photo.exports.items() if state == ExportState.FORCED}
        photo.undo_all(keywords.facets)
        photo.exports |= forced


def take_return(photo: PhotoLabels, reading: Reading, keywords: Keywords) -> None:
    """A sidecar that is back was not deleted after all. Keywords that it lacks stay withheld."""
    undone = {key for key, state in photo.exports.items() if state == ExportState.UNDONE}
    for key in undone:
        del photo.exports[key]
    back = {tag.key for tag in reading.tags}
    if not back or not back.issuperset(tag.key for tag in keywords.tags(photo)):
        photo.exports |= dict.fromkeys(undone - back, ExportState.UNDONE)


def date_after(photo: PhotoLabels, reading: Reading) -> None:
    """Dates an answer just given after all that the files hold, whatever other clocks said."""
    times = [tag.answered_at for tag in reading.tags]
    latest = max(times + [edit.answered_at for edit in reading.edits if edit.now], default=0)
    for key, answer in photo.answers.items():
        if photo.exports.get(key) == ExportState.FORCED and 0 < answer.time < latest:
            photo.answers[key] = answer._replace(time=time_after(latest, 0))


def _take_tag(photo: PhotoLabels, tag: Tag, label: Label | None, is_implied: bool) -> None:
    key, answered = tag.key, tag.state == State.CONFIRMED and not is_implied
    unlisted = tag.withheld and tag.negative
    ours, time = photo.standing_answer(key), photo.answer_time(key)
    agrees = (label and (label.class_name, label.state) == (tag.class_name, tag.state)) or (
        ours and ours.class_name == tag.class_name
    )
    # Answers of version 1 have no time. The file's is then the later one.
    if tag.answered_at > time or (answered and not (time or agrees)):
        name = tag.class_name if answered and (unlisted or not tag.negative) else None
        _take_answer(photo, key, Answer(name, tag.answered_at, cleared=not answered))
    if tag.withheld and tag.answered_at >= photo.answer_time(key):
        _withhold(photo, key, unlisted)


def _take_edit(
    photo: PhotoLabels, key: str, edit: Edit, label: Label | None, report: Report
) -> None:
    if (
        photo.export_state(key) == ExportState.UNDONE
        and label
        and edit.now in (label.class_name, None)
    ):
        return  # A host has written back what was undone, or has finished the undo.
    if edit.answered_at > photo.answer_time(key):
        ours = photo.standing_answer(key)
        report.corrected += not (ours and ours.class_name == edit.now)
        _take_answer(photo, key, Answer(edit.now, edit.answered_at))


def _withhold(photo: PhotoLabels, key: str, unlist: bool) -> bool:
    if is_news := photo.export_state(key) in (None, ExportState.HELD):
        photo.exports[key] = ExportState.UNLISTED if unlist else ExportState.REMOVED
    return is_news


def _take_answer(photo: PhotoLabels, key: str, answer: Answer) -> None:
    photo.answer(key, answer)
    if photo.exports.get(key) != ExportState.UNDONE:
        photo.exports.pop(key, None)
