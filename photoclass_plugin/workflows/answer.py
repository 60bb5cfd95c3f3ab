"""An answer's way: stored, exported, and later perhaps learnt from."""

import os
from collections.abc import Iterable, Mapping

from photoclass_plugin.catalog import labels, photos
from photoclass_plugin.catalog import spot_checks as stored_checks
from photoclass_plugin.catalog.schema import Presence
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.exporter import Exporter, Run
from photoclass_plugin.media.formats import is_image
from photoclass_plugin.paths import Paths, real_path, spelt_as_on_disk, without_sidecars
from photoclass_plugin.records import NONE, SUBJECT, Asked, is_unchanged, stamp_of
from photoclass_plugin.reports import Receipt, Report
from photoclass_plugin.review import answers, spot_checks
from photoclass_plugin.search.classes import parse_class, parse_key
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.relabel import activate, follow_spot_checks
from photoclass_plugin.workflows.tag import tag_files
from photoclass_plugin.workflows.workspace import Workspace


def decide(
    space: Workspace, exporter: Exporter, photo_ids: Iterable[int], change: answers.Change
) -> None:
    """Every answer goes this way, and so does clearing one."""
    reached = answers.store(space.catalog, photo_ids, change)
    exporter.export(reached, just_answered=True)
    exporter.run.report.relabelled += len(reached)


def label(space: Workspace, text: str, files: Paths, negative: bool) -> Report:
    """Files that the catalog does not know as they are now are classified first."""
    wanted = parse_class(text, facets := space.facets())
    if negative and not wanted.facet.startswith(SUBJECT):
        raise PhotoclassError(
            f"Only a subject can be refused. Name the right class, or {wanted.facet}:{NONE}."
        )
    give = answers.giving(wanted.facet, None if negative else wanted.class_name, facets, Receipt())
    with exporting(space, Run("label")) as exporter:
        decide(space, exporter, _photos_at(space, exporter, files), give)
    return exporter.run.report


def unlabel(space: Workspace, facet: str, files: Paths) -> Report:
    """Hands the facet back to the model, for these files and their copies."""
    key = parse_key(facet, space.facets())
    with exporting(space, Run("label")) as exporter:
        photo_ids = _photos_at(space, exporter, files)
        exporter.export(photo_ids)  # The answer to clear may have been given elsewhere.
        decide(space, exporter, photo_ids, answers.clearing(key))
    return exporter.run.report


def answer(space: Workspace, ids_by_label: Mapping[str, Iterable[int]]) -> Receipt:
    receipt, facets = Receipt(), space.facets()
    parsed = [(parse_class(text, facets), ids) for text, ids in ids_by_label.items()]
    space.progress("Labelling", 0, None)
    with exporting(space, Run("review", receipt.report)) as exporter:
        for wanted, ids in parsed:
            decide(
                space,
                exporter,
                ids,
                answers.giving(wanted.facet, wanted.class_name, facets, receipt),
            )
    return receipt


def spot_check(space: Workspace, checked: Asked, class_name: str | None) -> Receipt:
    text, models = f"{checked[1]}:{class_name}", space.catalog_models()
    name = class_name and (parse_class(text, space.facets()).class_name or NONE)
    with space.catalog.write() as db:
        spot_checks.record(db, models, checked, name)
    follow_spot_checks(space, models)
    receipt = answer(space, {text: [checked[0]]} if name else {})
    receipt.spot_check = checked
    return receipt


def withdraw(space: Workspace, receipt: Receipt) -> Report:
    space.progress("Undoing", 0, None)
    put_back = answers.withdrawing(receipt, space.facets())
    with space.catalog.write() as db:
        labels.revise(db, receipt.earlier, put_back)
        if receipt.spot_check:
            stored_checks.forget(db, receipt.spot_check[1], receipt.spot_check[0])
    if receipt.spot_check:
        follow_spot_checks(space, space.catalog_models())
    with exporting(space, Run("review")) as exporter:
        exporter.export(receipt.earlier, just_answered=True)
    return exporter.run.report


def _photos_at(space: Workspace, exporter: Exporter, files: Paths) -> list[int]:
    paths, report = [], exporter.run.report
    for path in dict.fromkeys(map(real_path, without_sidecars(files))):
        if not is_image(os.path.basename(path)):
            report.unreadable.add(path, "not named like a picture that photoclass reads")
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
        return [photo.id for photo in found if photo and not photo.error]


def _not_current(space: Workspace, paths: Iterable[str]) -> list[str]:
    def is_current(photo: photos.Photo | None, path: str) -> bool:
        is_there = photo is not None and photo.presence == Presence.PRESENT and os.path.exists(path)
        return bool(photo and is_there and is_unchanged(photo.stamp, stamp_of(os.stat(path))))

    with space.catalog.read() as db:
        return [path for path in paths if not is_current(photos.at(db, path), path)]
