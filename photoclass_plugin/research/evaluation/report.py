"""The HTML report: one file, with its plots and thumbnails inside, and no script."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
from markupsafe import Markup

from photoclass_plugin.research.evaluation import feature_use, galleries, plots, published, views
from photoclass_plugin.research.evaluation.assessment import Evaluation, FacetEvaluation
from photoclass_plugin.research.evaluation.experiments import Experiments
from photoclass_plugin.research.evaluation.galleries import Gallery
from photoclass_plugin.research.evaluation.outcomes import SIZED_RULE, Outcomes
from photoclass_plugin.research.evaluation.tables import Table, cell_text, confusion_table
from photoclass_plugin.research.evaluation.trials import Study

PLOTS = {
    plots.accuracy_by_size: (
        "Accuracy against forest size (F, figure 2)",
        "Each size is the vote of that many of the trees, with nothing rejected. A tie goes to "
        "the tied class that an earlier tree chose, which favours no class.",
    ),
    plots.accuracy_by_rejection: (
        "Accuracy against rejection rate (F, figures 4 to 6)",
        "The global rule rejects a narrow vote. The local rule rejects an image if most trees "
        f"put it in an unreliable leaf. With leaf size, leaves of {SIZED_RULE.large_leaf} training "
        f"images escape, and those under {SIZED_RULE.small_leaf} lose influence.",
    ),
    plots.rejection_by_threshold: (
        "Rejection rate against threshold (F, figures 7 and 8)",
        "The share of each class's images that a rule rejects.",
    ),
    plots.feature_importance: (
        "Feature importance (P, equation 11)",
        "How much impurity each feature removes from the training set, in its own splits or as "
        "the best surrogate for another's. A feature is masked where it could have done the work, "
        "but another won the split.",
    ),
}
WITHOUT_SURROGATES = (
    "Feature importance (P, equation 11, without surrogates)",
    "How much impurity each feature removes from the training set in its own splits. This model's "
    "file has no record of its surrogates, so masking is not shown.",
)
MISTAKES = "Misclassified images (F, figure 3)"


@dataclass(frozen=True)
class Section:
    study: Study
    galleries: Sequence[Gallery] = ()
    headline: Mapping[str, str] = field(default_factory=dict)

    @property
    def plots(self) -> Iterator[tuple[str, str, Markup]]:
        if not (outcomes := self.study.outcomes):
            return
        for draw, words in PLOTS.items():
            shown = self.study.enlarged if draw is plots.accuracy_by_size else None
            if draw is plots.feature_importance and not outcomes.importance:
                words = WITHOUT_SURROGATES
            yield *words, Markup(plots.svg(draw, shown or outcomes))

    @property
    def masking(self) -> Table | None:
        return feature_use.most_masked(self.study.outcomes) if self.study.outcomes else None


def render_report(result: Evaluation | Experiments, labels: Path) -> str:
    if isinstance(result, Evaluation):
        title = f"Evaluation of the model {result.model}"
        sections = [_facet_section(facet, result.max_error) for facet in result.facets.values()]
        sections += [Section(result.subjects)] if result.subjects else []
    else:
        title = "The papers' experiments"
        sections = [_study_section(study) for study in result.studies]
    shown = {(t.path, t.view) for s in sections for gallery in s.galleries for t in gallery.tiles}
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
        papers={"F": published.F_TITLE, "P": published.P_TITLE},
        result=result,
        sections=sections,
        pictures=views.data_urls(shown),
    )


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
    tags, confusion, rejection = facet.tables()
    tables = [tags, confusion, *_beside_the_papers(outcomes), rejection]
    tables.append(feature_use.most_used(outcomes))
    shown = [
        galleries.misclassified(outcomes, MISTAKES, "the confusion matrix", facet.accepted),
        galleries.rejected(outcomes, ~facet.accepted, "These get no tag.", facet.refusals),
    ]
    return Section(
        Study(facet.facet.name, method, tables, outcomes),
        shown,
        {words: cell_text(value) for words, value in headline.items()},
    )


def _beside_the_papers(outcomes: Outcomes) -> Iterator[Table]:
    facet, shares = outcomes.sample.facet, outcomes.confusion_shares()
    for where, note, known in (
        (
            "F, table 4",
            "F used 25 trees.",
            published.for_scenes(facet, published.F_CONFUSION[4]),
        ),
        ("P, Results", "P used one tree.", published.for_kinds(facet, published.P_DIRECT)),
    ):
        if known:
            title = f"Confusion matrix, in shares ({where})"
            yield confusion_table(title, facet.classes, shares, note, known)


def _study_section(study: Study) -> Section:
    if outcomes := study.outcomes:
        return Section(study, _forest_galleries(outcomes))
    return Section(study, _tree_galleries(study.tree) if study.tree else ())


def _forest_galleries(outcomes: Outcomes) -> list[Gallery]:
    rejection = outcomes.rejecting(0.1)
    accepted = rejection.kept > 0 if rejection else outcomes.sureness() == 1
    return [
        galleries.misclassified(outcomes, MISTAKES, "table 4"),
        galleries.rejected(outcomes, ~accepted, "By the global rule, at a rate of up to 10%."),
        galleries.examples(outcomes.sample),
        *galleries.features_at_work(outcomes.sample),
    ]


def _tree_galleries(tree: Outcomes) -> list[Gallery]:
    classes, counted_in = tree.sample.facet.classes, "the direct tree's matrix, for the first split"
    if "photo" in classes:
        photos = tree.sample.truth == classes.index("photo")
        parts = {
            "Misclassified photographs (P, figure 2)": photos,
            "The other misclassified images (P, Results)": ~photos,
        }
    else:
        parts = {"Misclassified images (P, figure 2)": tree.sample.truth >= 0}
    mistakes = (galleries.misclassified(tree, t, counted_in, among=parts[t]) for t in parts)
    return [galleries.skin_regions(tree.sample), *mistakes]
