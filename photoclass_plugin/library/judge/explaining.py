"""Why one file gets its labels. Like `classify`, it touches neither the catalog nor the file."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from photoclass_plugin.catalog.labels import Verdicts
from photoclass_plugin.library.judge.classifying import examine_files, judge
from photoclass_plugin.library.judge.panel import Panel, stack
from photoclass_plugin.library.workspace import Workspace
from photoclass_plugin.models.classifier import Vectors
from photoclass_plugin.models.explanation import Influence, influences
from photoclass_plugin.records import NONE, Facet, Guess, State


@dataclass(frozen=True)
class FacetExplanation:
    state: State | None
    """None if the facet does not apply, and then only the reason is given."""
    reason: str
    guess: Guess | None = None
    trees: int | None = None
    """How many voted. None for a facet of the user's own, whose shares are probabilities."""
    threshold: float = math.inf
    influences: Sequence[Influence] = ()

    def as_json(self) -> dict[str, object]:
        return {
            "class": self.guess and self.guess.class_name,
            "confidence": self.guess and self.guess.confidence,
            "state": self.state,
            "reason": self.reason,
            "threshold": None if math.isinf(self.threshold) else self.threshold,
            "trees": self.trees,
            "shares": dict(self.guess.shares) if self.guess else {},
            "features": [vars(influence) for influence in self.influences],
        }


@dataclass(frozen=True)
class Explanation:
    path: Path
    model: str
    max_error: float
    error: str | None = None
    source: str | None = None
    """"preview" if the file's embedded preview stood in for a "decode"."""
    blank: bool = False
    facets: Mapping[str, FacetExplanation] = field(default_factory=dict)
    """Empty for a blank frame or an unreadable file."""

    def as_json(self) -> dict[str, object]:
        facets = {name: facet.as_json() for name, facet in self.facets.items()}
        return vars(self) | {"path": str(self.path), "facets": facets}


def explain(space: Workspace, file: str | os.PathLike[str]) -> Explanation:
    panel, path = space.panel(), os.path.abspath(file)
    heading = Path(path), panel.model.identity, panel.config.max_error
    (finding,) = examine_files(space, [path])
    if finding.description is None:
        return Explanation(*heading, error=finding.error)
    guesses, verdicts = judge(panel, finding)
    vectors = stack([finding.vectors], list(finding.vectors))
    facets = {
        facet.name: _explain_facet(panel, facet, guess, verdicts, vectors)
        for facet in panel.facets
        if (guess := guesses.get(facet.name))
    }
    return Explanation(*heading, source=finding.description.source, blank=not facets, facets=facets)


def _explain_facet(
    panel: Panel, facet: Facet, guess: Guess, verdicts: Verdicts, vectors: Vectors
) -> FacetExplanation:
    threshold, state = panel.threshold(facet.name, guess.class_name), verdicts[facet.name].state
    reason = _reason(panel, facet, guess, threshold)
    if facet.only_for:
        name, needed = facet.only_for
        if state is None:
            actual = verdicts[name].class_name
            return FacetExplanation(
                None, f"It is for {name}:{needed} only, and this is {name}:{actual}."
            )
        if (verdicts[name].state, state) == (State.REVIEW, State.ACCEPTED):
            reason += f" No keyword is written while {name} is under review."
    if facet in panel.own_facets or not guess.class_name:
        return FacetExplanation(State(str(state)), reason, guess, None, threshold)
    part = panel.model.part(facet.name)
    weighed = influences(part, vectors, guess.class_name)
    return FacetExplanation(
        State(str(state)), reason, guess, part.forest.n_trees, threshold, weighed
    )


def _reason(panel: Panel, facet: Facet, guess: Guess, threshold: float) -> str:
    if guess.refusal:
        return f"It is rejected whatever its confidence: {guess.refusal}."
    name = guess.class_name or NONE
    goal = f"within max_error ({100 * panel.config.max_error:g}%)"
    own = panel.threshold(facet.name, guess.class_name, tightened=False)
    if math.isinf(own):
        least = panel.least_error(facet.name, name)
        return (
            f"{name} is never accepted: on images held out of training, no confidence was shown to "
            f"keep its wrong tags {goal}."
            + (f" It would take max_error = {least:g}." if least else "")
        )
    if math.isinf(threshold):
        return f"Spot checks found wrong tags at every confidence, too many to stay {goal}."
    if threshold > own:
        origin = f"Spot checks raised it, to keep wrong tags {goal}."
    elif panel.judges[facet.name].provisional:
        origin = "That is a fixed rule, whose error has not been measured."
    else:
        origin = f"On images held out of training, that threshold kept wrong tags {goal}."
    verdict = "reaches" if guess.confidence >= threshold else "is under"
    return (
        f"Its confidence, {100 * guess.confidence:.3g}%, {verdict} the threshold for {name}, "
        f"{100 * threshold:.3g}%. {origin}"
    )
