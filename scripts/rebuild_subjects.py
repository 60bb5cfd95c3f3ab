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
from subjects import calibration, drawn, measuring, report, sheets, training
from subjects.dataset import WORDS, Dataset
from subjects.sources import FOLDS
from subjects.teacher import Teacher

from photoclass_plugin.models.subjects import (
    MODEL_FILE,
    Heads,
    SubjectModel,
    with_parents,
    with_rivals,
    word_confidences,
)

DOCS = Path(__file__).parents[1] / "docs/subjects.md"


def rebuild(lists: Path, pulled: Path, corpus: Path, work: Path) -> None:
    drawn.draw_all(corpus, work / "generated")
    data = Dataset.load(lists, pulled, corpus, work)
    ship(data, *train(data, Teacher(data, work)), work)


def train(data: Dataset, teacher: Teacher) -> tuple[Heads, np.ndarray, np.ndarray]:
    """The heads, each image's logits with its fold left out, and MIRFLICKR's without all of it."""
    judged = data.judged("mined", "training")
    folds = [data.fold == fold for fold in range(FOLDS)]
    return (
        training.fit_heads(data, teacher, judged, np.ones(len(data.images), bool)),
        training.left_out_logits(data, teacher, judged, folds),
        training.left_out_logits(data, teacher, judged, [data.source == "mirflickr"]),
    )


def ship(data: Dataset, heads: Heads, by_fold: np.ndarray, unseen: np.ndarray, work: Path) -> None:
    judged = data.judged("mined", "training")
    slope, shift = calibration.lines(data, by_fold, judged)
    by_fold, unseen = (with_rivals(z * slope + shift, training.RIVALS) for z in (by_fold, unseen))
    confidences = word_confidences(by_fold)
    found = measuring.measure(data, by_fold, confidences, judged)
    if found.unanswered:
        questions = {w: [data.images[row] for row in rows] for w, rows in found.unanswered.items()}
        sheets.write_sheets(questions, work / "sheets")
        raise SystemExit(f"{len(questions)} words have tags to judge: see {work / 'sheets'}")

    heads = Heads(heads.weights * slope, heads.bias * slope + shift, training.RIVALS)
    suggest = np.full(len(WORDS), measuring.SUGGEST, np.float32)
    SubjectModel("", tuple(WORDS), heads, found.accept, suggest, found.figures).save(MODEL_FILE)
    unseen_tags = with_parents(word_confidences(unseen) >= found.accept)
    parts = {
        "summary": report.summary(data, confidences, found),
        "collections": report.collections(data, found, unseen_tags),
        "clutter": report.clutter(data, found),
        "words": report.words(found),
    }
    report.rewrite(DOCS, parts)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("lists", "pulled", "corpus", "work"):
        parser.add_argument(name, type=Path)
    rebuild(**vars(parser.parse_args()))
