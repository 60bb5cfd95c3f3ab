"""Trains and measures the shipped subjects, and rewrites the figures in docs/subjects.md.

    python scripts/rebuild_subjects.py LISTS PULLED CORPUS WORK

LISTS holds the image lists, PULLED their images as LIST/BLOB.jpg, and CORPUS the labelled corpus.
WORK keeps generated images and vectors between runs. It needs the extra `words`, and the fonts
that generate_images.py names.

If the new model gives tags that nobody has judged, it writes contact sheets of them into
WORK/sheets and stops. Add the answers to scripts/subjects/measuring.csv, and run it again.
"""

import argparse
from pathlib import Path

import numpy as np
from subjects import drawn, measuring, report, sheets, training
from subjects.dataset import WORDS, Dataset
from subjects.sources import FOLDS
from subjects.teacher import Teacher

from photoclass_plugin.models.subjects import (
    MODEL_FILE,
    Heads,
    SubjectModel,
    with_parents,
    word_confidences,
)

DOCS = Path(__file__).parents[1] / "docs/subjects.md"


def rebuild(lists: Path, pulled: Path, corpus: Path, work: Path) -> None:
    drawn.draw_all(corpus, work / "generated")
    data = Dataset.load(lists, pulled, corpus, work)
    ship(data, *train(data, Teacher(data, work)), work)


def train(data: Dataset, teacher: Teacher) -> tuple[Heads, np.ndarray, np.ndarray]:
    """The heads, and each image's logits with its source left out and with itself left out."""
    judged = data.judged("training", "calibration")
    everything = np.ones(len(data.images), bool)
    scores = teacher.scores(everything)
    slope, shift = training.teacher_lines(data, scores, judged)
    prior = scores * slope + shift
    priors = [teacher.scores(data.fold != fold) * slope + shift for fold in range(FOLDS)]
    thirds = np.arange(len(data.images)) % 3
    return (
        training.fit_heads(data, prior, judged, everything),
        training.held_out_logits(data, data.fold, priors, judged),
        training.held_out_logits(data, thirds, [prior] * 3, judged),
    )


def ship(
    data: Dataset, heads: Heads, by_source: np.ndarray, by_image: np.ndarray, work: Path
) -> None:
    checks = data.judged("calibration")
    lines = training.calibration(data, by_source, checks, left_out=True)
    confidences = word_confidences(by_source * lines[0] + lines[1])
    answers = data.judged("training", "calibration", "measuring")
    found = measuring.measure(data, confidences, answers)
    if found.unanswered:
        questions = {w: [data.images[row] for row in rows] for w, rows in found.unanswered.items()}
        sheets.write_sheets(questions, work / "sheets")
        raise SystemExit(f"{len(questions)} words have tags to judge: see {work / 'sheets'}")

    # Heads that miss a word's main source are timid, and their calibration makes up for it.
    # The shipped heads miss none, so it would make them too bold.
    slope, shift = training.stricter(lines, training.calibration(data, by_image, checks, False))
    heads = Heads(heads.weights * slope, heads.bias * slope + shift)
    suggest = np.full(len(WORDS), measuring.SUGGEST, np.float32)
    found.accept = np.maximum(found.accept, measuring.FIRST_RANGE[0])
    SubjectModel("", tuple(WORDS), heads, found.accept, suggest, found.figures).save(MODEL_FILE)
    familiar = with_parents(word_confidences(by_image * slope + shift) >= found.accept)
    summary = report.summary(data, confidences, found, familiar)
    report.rewrite(DOCS, {"summary": summary, "words": report.words(found)})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lists", "pulled", "corpus", "work"):
        parser.add_argument(name, type=Path)
    rebuild(**vars(parser.parse_args()))
