"""The HTML report: one file, with its plots and thumbnails inside, and no script."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2
import numpy as np
from markupsafe import Markup

from photoclass_plugin.errors import FileError
from photoclass_plugin.media.thumbnails import render
from photoclass_plugin.research.evaluation import plots
from photoclass_plugin.research.evaluation.assessment import Evaluation, FacetEvaluation
from photoclass_plugin.research.evaluation.experiments import Experiments
from photoclass_plugin.research.evaluation.outcomes import SIZED_RULE, Outcomes
from photoclass_plugin.research.evaluation.tables import Table, cell_text
from photoclass_plugin.research.evaluation.trials import Study
from photoclass_plugin.workers import Workers

GALLERY_SIZE = 24
MASKED_SHOWN = 8
THUMBNAIL_SIDE = 240

PLOTS = {
    plots.accuracy_by_size: (
        "Accuracy against forest size",
        "Each size is the vote of that many of the trees, with nothing rejected.",
    ),
    plots.accuracy_by_rejection: (
        "Accuracy against rejection rate",
        "The global rule rejects a narrow vote. The local rule rejects an image if most trees "
        f"put it in an unreliable leaf. With leaf size, leaves of {SIZED_RULE.large_leaf} training "
        f"images escape, and those under {SIZED_RULE.small_leaf} lose influence.",
    ),
    plots.rejection_by_threshold: (
        "Rejection rate against threshold",
        "The share of each class's images that a rule rejects.",
    ),
    plots.feature_importance: (
        "Feature importance",
        "How much impurity each feature removes on these images, in its own splits or as the best "
        "surrogate for another's. A feature is masked where it could have done the work, but "
        "another won the split.",
    ),
}


@dataclass(frozen=True)
class Tile:
    path: Path
    guessed: str
    labels: str
    reason: str


@dataclass(frozen=True)
class Gallery:
    title: str
    note: str
    total: int
    tiles: Sequence[Tile]


@dataclass(frozen=True)
class Section:
    study: Study
    headline: Mapping[str, str]
    galleries: Sequence[Gallery]

    @property
    def plots(self) -> list[tuple[str, str, Markup]]:
        if not (outcomes := self.study.outcomes):
            return []
        shown = dict.fromkeys(PLOTS, outcomes)
        shown[plots.accuracy_by_size] = self.study.enlarged or outcomes
        return [(*PLOTS[draw], Markup(plots.svg(draw, shown[draw]))) for draw in PLOTS]

    @property
    def masking(self) -> Table | None:
        if not (outcomes := self.study.outcomes):
            return None
        found, words = outcomes.importance, list(outcomes.features.values())
        most = [f for f in np.argsort(-found.masked)[:MASKED_SHOWN] if found.masked[f] > 0]
        rows = [
            [words[f], words[found.masked_by[f]], found.masked[f] / found.total[f]] for f in most
        ]
        headings = ["Feature", "Masked most by", "Importance masked"]
        return Table("The most masked features", headings, rows) if rows else None


def render_report(result: Evaluation | Experiments, labels: Path) -> str:
    if isinstance(result, Evaluation):
        title = f"Evaluation of the model {result.model}"
        sections = [_facet_section(facet, result.max_error) for facet in result.facets.values()]
        sections += [_study_section(result.subjects)] if result.subjects else []
    else:
        title = "The papers' experiments"
        sections = [_study_section(study) for study in result.studies]
    shown = {tile.path for s in sections for gallery in s.galleries for tile in gallery.tiles}
    pages = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return pages.get_template("report.html").render(
        title=title,
        labels=labels.resolve().name,
        result=result,
        sections=sections,
        thumbnails=_thumbnails(shown),
    )


def _thumbnails(paths: Iterable[Path]) -> dict[Path, str]:
    """Data URLs for those of the files that can still be read."""
    found = {}
    with Workers() as workers:
        for path, future in workers.stream(partial(render, side=THUMBNAIL_SIDE), map(str, paths)):
            with suppress(FileError, OSError):
                jpeg, *_ = future.result()
                found[Path(path)] = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return found


def _facet_section(facet: FacetEvaluation, max_error: float) -> Section:
    outcomes, figures = facet.outcomes, facet.figures()
    headline = {
        "images": figures["images"],
        "right, with nothing rejected": figures["accuracy"],
        "accepted without review": figures["accepted"],
        "of the accepted tags are wrong": figures["wrong_tags"],
    }
    method = (
        f"Trees: {outcomes.forest.n_trees}. Features: {len(outcomes.features)}. "
        f"The thresholds aim at no more than {100 * max_error:g}% wrong tags."
    )
    rejected = _rejected(outcomes, ~facet.accepted, "These get no tag.", facet.refusals)
    return Section(
        Study(facet.facet.name, method, facet.tables(), outcomes),
        {words: cell_text(value) for words, value in headline.items()},
        [_misclassified(outcomes, facet.accepted), rejected],
    )


def _study_section(study: Study) -> Section:
    if not (outcomes := study.outcomes):
        return Section(study, {}, [])
    rejection = outcomes.rejecting(0.1)
    accepted = rejection.kept > 0 if rejection else outcomes.sureness() == 1
    rejected = _rejected(outcomes, ~accepted, "By the global rule, at a rate of up to 10%.")
    return Section(study, {}, [_misclassified(outcomes, accepted), rejected])


def _misclassified(outcomes: Outcomes, accepted: np.ndarray) -> Gallery:
    wrong = np.flatnonzero(~outcomes.acceptable)
    surest = wrong[np.lexsort((-outcomes.sureness()[wrong], ~accepted[wrong]))][:GALLERY_SIZE]
    tiles = [_tile(outcomes, row, "accepted" if accepted[row] else "rejected") for row in surest]
    note = "The winning class is none of the image's labels. The surest mistakes come first."
    return Gallery("Misclassified images", note, len(wrong), tiles)


def _rejected(
    outcomes: Outcomes, rejected: np.ndarray, note: str, refusals: Sequence[str | None] = ()
) -> Gallery:
    rows = np.flatnonzero(rejected)
    rows = rows[np.argsort(outcomes.sureness()[rows], kind="stable")]
    places = np.linspace(0, len(rows) - 1, min(len(rows), GALLERY_SIZE)).round().astype(int)
    tiles = [_tile(outcomes, row, (refusals and refusals[row]) or "") for row in rows[places]]
    return Gallery("Rejected images", f"{note} From least sure to most.", len(rows), tiles)


def _tile(outcomes: Outcomes, row: int, reason: str) -> Tile:
    sample, guessed = outcomes.sample, outcomes.guessed[row]
    labels = dict.fromkeys([sample.truth[row], *np.flatnonzero(sample.allowed[row])])
    return Tile(
        sample.paths[row],
        f"{sample.facet.classes[guessed]} {outcomes.shares[row, guessed]:.0%}",
        " or ".join(sample.facet.classes[index] for index in labels),
        reason,
    )
