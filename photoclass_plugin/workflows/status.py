"""The library at a glance."""

from typing import Any

from photoclass_plugin.catalog import labels, roots, spot_checks, training
from photoclass_plugin.catalog.status import LISTED, totals
from photoclass_plugin.paths import as_path
from photoclass_plugin.records import NONE, SUBJECT, State
from photoclass_plugin.reports import FacetStatus, SpotCheck, Status
from photoclass_plugin.workflows.facet_list import left_overs
from photoclass_plugin.workflows.progress import published
from photoclass_plugin.workflows.workspace import Workspace


def status(space: Workspace) -> Status:
    """Reads counts only, and loads no model."""
    facets = {
        facet.name: FacetStatus({name: dict.fromkeys(State, 0) for name in facet.classes})
        for facet in space.facets()
        if not facet.is_subject
    }
    config, record = space.config, space.store.record()
    with space.catalog.read() as db:
        folders, counts = roots.to_show(db), labels.counts(db)
        checks = spot_checks.outcomes(db, record.identity)
        figures, rounds = totals(db), training.latest_runs(db, LISTED)
    subjects: dict[str, dict[str, int]] = {}
    for (name, class_name, state), count in sorted(counts.items(), key=lambda pair: -pair[1]):
        is_subject = name.startswith(SUBJECT)
        classes = subjects if is_subject else facets.setdefault(name, FacetStatus({})).classes
        classes.setdefault(class_name or NONE, dict.fromkeys(State, 0))[state] = count
    for name, facet in facets.items():
        facet.spot_check = check = _spot_check(checks[name]) if name in checks else None
        is_proven = check and check.interval[1] <= config.max_error
        facet.provisional = name in config.facets and not is_proven
        facet.tightened = name in record.minimum_thresholds.get(record.identity, {})
    return Status(
        model=record.source or space.wanted_model,
        max_error=config.max_error,
        config_file=str(space.home.config_file),
        catalog_file=str(space.home.catalog_file),
        folders=[as_path(root) for root in folders],
        offline_folders=[as_path(root) for root, online in folders.items() if not online],
        review=sum(n[State.REVIEW] for facet in facets.values() for n in facet.classes.values()),
        subjects=subjects,
        facets=facets,
        rounds=rounds,
        needs_scan=record.max_error not in (None, config.max_error),
        upgraded=space.is_upgraded(),
        left_over=left_overs(space),
        **figures,
    )


def model_details(space: Workspace) -> dict[str, Any]:
    """What the page shows beyond `status`. This loads the models."""
    models = space.catalog_models()
    with space.catalog.read() as db:
        weak = {
            facet: spot_checks.count_accepted_below(db, facet, threshold)
            for facet, threshold in models.minimum_thresholds.items()
        }
        examples = training.example_counts(db)
    facets = {
        facet.name: {
            "classes": facet.classes,
            "only_for": facet.only_for,
            "examples": [examples.get((facet.name, name), 0) for name in facet.classes],
            "own": (own := facet in models.own_facets),
            "by_words": own and bool(models.config.facets[facet.name].words),
            "taught": facet.name in models.by_facet,
            "below_threshold": weak.get(facet.name, 0),
        }
        for facet in models.facets
    }
    return {
        "facets": facets,
        "own_subjects": [
            {
                "word": word,
                "examples": examples.get((SUBJECT + word, word), 0),
                "taught": SUBJECT + word in models.by_facet,
            }
            for word in models.config.own_subjects
        ],
        "xmp": models.config.xmp and ("embedded" if models.config.embed else "sidecar"),
        "words": models.config.words.enabled,
        "scanning": published(space),
        "learnt": len(space.store.record().history) > 1,
    }


def _spot_check(outcomes: list[tuple[float, bool]]) -> SpotCheck:
    from photoclass_plugin.models.bounds import error_interval

    wrong = sum(was_wrong for _, was_wrong in outcomes)
    return SpotCheck(len(outcomes), wrong, error_interval(wrong, len(outcomes)))
