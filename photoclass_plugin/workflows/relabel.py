"""Carrying a change of models or settings over to the catalog, without reading a photo."""

from collections.abc import Collection

from photoclass_plugin.catalog import spot_checks
from photoclass_plugin.catalog.database import EVERYTHING
from photoclass_plugin.catalog.facets import add_model_facets
from photoclass_plugin.classify import predicting
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.export.keywords import Keywords
from photoclass_plugin.models.active import ActiveModels
from photoclass_plugin.reports import Report
from photoclass_plugin.review.spot_checks import minimum_thresholds
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.workspace import Workspace


def activate(space: Workspace, models: ActiveModels, report: Report) -> ActiveModels:
    """Under the scan lock, makes these the catalog's models, at the config's `max_error`."""
    config, last = models.config, space.store.record()
    Keywords(config, [*space.facets(), *models.learnable])  # A mistyped word stops everything here.
    with space.catalog.write() as db:
        add_model_facets(db, models.model.facets)
    wanted = (models.source, models.original.identity, config.max_error)
    if wanted != (last.source, last.identity, last.max_error):
        if config.max_error < (last.max_error or 0):
            predicting.reject_other_models(space.catalog, models)
        models = follow_spot_checks(space, models)
        report.relabelled += predicting.apply_thresholds(space.catalog, models)
        with space.store.updating() as record:
            record.source, record.identity, record.max_error = wanted
    return models


def relabel(space: Workspace, command: str) -> Report:
    """Under the scan lock, classifies from stored vectors, and exports what has changed."""
    report = Report()
    report.relabelled = predicting.classify_stored(
        space.catalog, space.catalog_models(), EVERYTHING, space.progress
    )
    with exporting(space, Run(command, report)) as exporter:
        exporter.export_pending()
    return report


def follow_spot_checks(space: Workspace, models: ActiveModels) -> ActiveModels:
    """Raises the threshold for new tags, or lowers it again, as the checks so far demand."""
    with space.catalog.read() as db:
        minimums = minimum_thresholds(db, models)
    if minimums != models.minimum_thresholds:
        with space.store.updating() as record:
            record.minimum_thresholds[models.original.identity] = minimums
    return space.models(models.source)


def restart_spot_checks(space: Workspace, facet: str) -> Report:
    """Forgets a facet's checks and any tightening, as befits a model that has learnt since."""
    with space.catalog.write() as db:
        spot_checks.forget(db, facet)
    return reapply_thresholds(space, [])


def reapply_thresholds(space: Workspace, tightened: Collection[str]) -> Report:
    """In the `tightened` facets, tags already given must meet the raised threshold too."""
    with space.scan_lock():
        models = follow_spot_checks(space, space.catalog_models())
        predicting.apply_thresholds(space.catalog, models, tightened)
        return relabel(space, "review")
