"""An answer's way: stored, exported, and later perhaps learnt from."""

import os
from collections.abc import Iterable, Mapping, Sequence

from photoclass_plugin.catalog import photos
from photoclass_plugin.catalog import spot_checks as stored_checks
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import Exporter, Run
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.paths import Paths, real_path, spelt_as_on_disk, without_sidecars
from photoclass_plugin.records import NONE, SUBJECT, Asked, Facet, is_unchanged, stamp_of
from photoclass_plugin.reports import Receipt, Report
from photoclass_plugin.review import answers, spot_checks
from photoclass_plugin.search.classes import parse_class, parse_key
from photoclass_plugin.vocabulary import fold, word_for
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.relabel import activate, follow_spot_checks
from photoclass_plugin.workflows.retrain import has_to_forget
from photoclass_plugin.workflows.tag import tag_files
from photoclass_plugin.workflows.workspace import Workspace


def decide(
    space: Workspace,
    exporter: Exporter,
    photo_ids: Iterable[int],
    change: answers.Change,
    with_copies: bool = True,
) -> None:
    """Every answer goes this way, and so does clearing one."""
    reached = answers.store(space.catalog, photo_ids, change, with_copies)
    exporter.export(reached, just_answered=True)
    exporter.run.report.relabelled += len(reached)


def label(space: Workspace, text: str, files: Paths, negative: bool) -> Report:
    """Files that the catalog does not know as they are now are classified first."""
    facets = space.facets()
    key, name = _parse_answer(text, negative, facets)
    give = answers.giving(key, name, facets, Receipt())
    with exporting(space, Run("label")) as exporter:
        decide(space, exporter, photos_at(space, exporter, files), give)
    typed, meant = text.rpartition(":")[2], name or key.partition(":")[2]
    if meant and fold(typed) != fold(meant):
        exporter.run.report.notes.append(f"{typed} was read as {key.partition(':')[0]}:{meant}.")
    return exporter.run.report


def unlabel(space: Workspace, facet: str, files: Paths) -> Report:
    """Hands the facet back to the model, for these files and their copies."""
    key = parse_key(facet, space.facets())
    with exporting(space, Run("label")) as exporter:
        photo_ids = photos_at(space, exporter, files)
        exporter.export(photo_ids)  # The answer to clear may have been given elsewhere.
        decide(space, exporter, photo_ids, answers.clearing(key))
    if has_to_forget(space):
        exporter.run.report.notes.append(
            "The model has learnt from answers that you took back. `photoclass train` drops that."
        )
    return exporter.run.report


def answer(
    space: Workspace, ids_by_label: Mapping[str, Iterable[int]], exact: bool = False
) -> Receipt:
    receipt, facets, catalog = Receipt(), space.facets(), space.catalog
    parsed = {
        text: _parse_answer(text.removeprefix("^"), text.startswith("^"), facets)
        for text in ids_by_label
    }
    chosen = {text: list(dict.fromkeys(ids)) for text, ids in ids_by_label.items()}
    named = {photo_id for ids in chosen.values() for photo_id in ids}
    space.progress("Labelling", 0, None)
    with exporting(space, Run("review", receipt.report)) as exporter:
        for text, (key, name) in parsed.items():
            ids = answers.applicable(catalog, chosen[text], key, facets) if exact else chosen[text]
            receipt.inapplicable += len(chosen[text]) - len(ids)
            decide(space, exporter, ids, answers.giving(key, name, facets, receipt), not exact)
            if exact and (copies := answers.copies_without(catalog, ids, key, name) - named):
                receipt.copies[text] = sorted(copies)
    return receipt


def spot_check(space: Workspace, checked: Asked, class_name: str | None) -> Receipt:
    text, models = f"{checked[1]}:{class_name}", space.catalog_models()
    name = class_name and (parse_class(text, space.facets()).class_name or NONE)
    with space.catalog.write() as db:
        spot_checks.record(db, models, checked, name)
    follow_spot_checks(space, models)
    receipt = answer(space, {text: [checked[0]]} if name else {}, exact=True)
    receipt.spot_check = checked
    return receipt


def withdraw(space: Workspace, receipt: Receipt) -> Report:
    space.progress("Undoing", 0, None)
    spared: set[int] = set()
    with exporting(space, Run("review")) as exporter:
        exporter.export(receipt.earlier)  # A later answer may have been given in a photo program.
        put_back = answers.withdrawing(receipt, space.facets(), spared)
        decide(space, exporter, receipt.earlier, put_back, with_copies=False)
    if receipt.spot_check:
        with space.catalog.write() as db:
            stored_checks.forget(db, receipt.spot_check[1], receipt.spot_check[0])
        follow_spot_checks(space, space.catalog_models())
    if spared:
        which = "One photo keeps" if len(spared) == 1 else f"{len(spared):,} photos keep"
        exporter.run.report.notes.append(f"{which} an answer that was given later.")
    return exporter.run.report


def _parse_answer(text: str, negative: bool, facets: Sequence[Facet]) -> tuple[str, str | None]:
    wanted = parse_class(text, facets)
    if negative and not wanted.facet.startswith(SUBJECT):
        word = word_for(wanted.class_name or NONE)
        if word and text.lower().startswith(SUBJECT):  # Their facet of that name has no "not".
            return SUBJECT + word, None
        raise PhotoclassError(
            f"Only a subject can be refused. Name the right class, or {wanted.facet}:{NONE}."
            + f" The subject is subject:{word}." * bool(word)
        )
    return wanted.facet, None if negative else wanted.class_name


def photos_at(space: Workspace, exporter: Exporter, files: Paths) -> list[int]:
    paths, report = [], exporter.run.report
    for path in dict.fromkeys(map(real_path, without_sidecars(files))):
        if not is_image(os.path.basename(path)):
            report.unreadable.add(path, "not named like a picture or video that photoclass reads")
        elif not os.path.isfile(path):
            cause = "not a file" if os.path.lexists(path) else "No such file or directory"
            report.unreadable.add(path, cause)
        else:
            paths.append(path)
    spelt = {path: spelt_as_on_disk(path) for path in _not_current(space, paths)}
    if unknown := _not_current(space, spelt.values()):
        with space.scan_lock():
            models = activate(space, space.catalog_models(), report)
            tag_files(space, models, exporter, unknown, len(unknown))
    with space.catalog.read() as db:
        found = (photos.at(db, spelt.get(path, path)) for path in paths)
        return [
            photo.still_id if photo.presence == Presence.PAIRED else photo.id
            for photo in found
            if photo and not photo.error
        ]


def _not_current(space: Workspace, paths: Iterable[str]) -> list[str]:
    def is_current(photo: photos.Photo | None, path: str) -> bool:
        arrived = photo is not None and photo.presence in (Presence.PRESENT, Presence.PAIRED)
        is_there = arrived and os.path.exists(path)
        return bool(photo and is_there and is_unchanged(photo.stamp, stamp_of(os.stat(path))))

    with space.catalog.read() as db:
        return [path for path in paths if not is_current(photos.at(db, path), path)]
