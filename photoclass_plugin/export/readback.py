"""What a target tells the catalog: answers given elsewhere, and keywords removed there."""

from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.export.xmp.keywords.user_edits import Edit, Reading
from photoclass_plugin.labels import Answer, ExportState, PhotoLabels
from photoclass_plugin.records import Label, State, Tag, time_after
from photoclass_plugin.reports import Report


def take_reading(
    photo: PhotoLabels, reading: Reading, keywords: Keywords, written_before: bool, report: Report
) -> None:
    """The newest answer wins."""

    def is_outdated(key: str, time: float) -> bool:
        # A file that we never wrote for this photo may be another picture's.
        overtaken = written_before and 0 < photo.answer_time(key) < time
        return photo.exports.get(key) == ExportState.FORCED and not overtaken

    labels = photo.resolve(keywords.facets)
    confirmed = (tag for tag in reading.tags if tag.state == State.CONFIRMED and tag.class_name)
    implied = {keywords.implies.get(tag.facet) for tag in confirmed}
    for tag in reading.tags:
        is_implied = not tag.answered_at and (tag.facet, tag.class_name) in implied
        if not is_outdated(tag.facet, tag.answered_at):
            _take_tag(photo, tag, labels.get(tag.facet), is_implied)
    for edit in reading.edits:
        if not is_outdated(edit.facet, edit.answered_at if edit.now else 0):
            _take_edit(photo, edit, labels.get(edit.facet), report)
    photo.follow_later_answers(keywords.facets)
    if any(edit.file_gone for edit in reading.edits):  # No other facet may bring the file back.
        for key in photo.all_keys():
            if photo.exports.get(key) != ExportState.FORCED:
                photo.exports[key] = ExportState.UNDONE


def date_after(photo: PhotoLabels, reading: Reading) -> None:
    """Dates an answer just given after all that the files hold, whatever other clocks said."""
    times = [tag.answered_at for tag in reading.tags]
    latest = max(times + [edit.answered_at for edit in reading.edits if edit.now], default=0)
    for key, answer in photo.answers.items():
        if photo.exports.get(key) == ExportState.FORCED and 0 < answer.time < latest:
            photo.answers[key] = answer._replace(time=time_after(latest, 0))


def _take_tag(photo: PhotoLabels, tag: Tag, label: Label | None, is_implied: bool) -> None:
    key, answered = tag.facet, tag.state == State.CONFIRMED and not is_implied
    ours, time = photo.standing_answer(key), photo.answer_time(key)
    agrees = (label and (label.class_name, label.state) == (tag.class_name, tag.state)) or (
        ours and ours.class_name == tag.class_name
    )
    # Answers of version 1 have no time. The file's is then the later one.
    if tag.answered_at > time or (answered and not (time or agrees)):
        name = tag.class_name if answered else None
        _take_answer(photo, key, Answer(name, tag.answered_at, cleared=not answered))
    if tag.withheld and tag.answered_at >= photo.answer_time(key):
        photo.exports.setdefault(key, ExportState.REMOVED)


def _take_edit(photo: PhotoLabels, edit: Edit, label: Label | None, report: Report) -> None:
    key, state = edit.facet, photo.exports.get(edit.facet)
    if edit.now is None:
        if state is None:
            photo.exports[key] = ExportState.REMOVED
            report.withheld += 1
    elif state == ExportState.UNDONE and label and edit.now == label.class_name:
        return  # A host has written back what was undone.
    elif edit.answered_at > photo.answer_time(key):
        ours = photo.standing_answer(key)
        report.corrected += not (ours and ours.class_name == edit.now)
        _take_answer(photo, key, Answer(edit.now, edit.answered_at))


def _take_answer(photo: PhotoLabels, key: str, answer: Answer) -> None:
    photo.answer(key, answer)
    if photo.exports.get(key) != ExportState.UNDONE:
        photo.exports.pop(key, None)
