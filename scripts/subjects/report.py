"""The measured figures, as the two generated parts of docs/subjects.md."""

import re
from pathlib import Path

import numpy as np

from photoclass_plugin.vocabulary import trained_words
from subjects.dataset import CLUTTER, COMPLETE, WORDS, YES, Dataset
from subjects.measuring import SUGGEST, Measurement


def rewrite(docs: Path, parts: dict[str, str]) -> None:
    text = docs.read_text(encoding="utf-8")
    for name, part in parts.items():
        text = re.sub(f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\1{part}\n\2", text)
    docs.write_text(text, encoding="utf-8")


def summary(
    data: Dataset, confidences: np.ndarray, found: Measurement, familiar: np.ndarray
) -> str:
    """`familiar` holds the tags of heads that learnt from each photo's source, but not from it."""
    written = np.isfinite(found.accept)
    names = np.array(WORDS)[written]
    precision = [found.figures[word].precision for word in names]
    first = [found.first_precision[word] for word in names]
    recall = [share for word in names if (share := found.figures[word].recall) is not None]
    counts = data.weight @ found.tags[:, written]
    subjects = found.tags[:, ~CLUTTER].any(axis=1)
    suggested = ((confidences >= SUGGEST) & ~found.tags).sum(axis=1)

    clutter = found.tags[:, CLUTTER].any(axis=1)
    clear = data.clear[:, [WORDS.index(w) for w in names if found.figures[w].recall is not None]]
    hits = clear & familiar[:, written][:, [found.figures[w].recall is not None for w in names]]
    familiar_recall = ((data.weight @ hits) / (data.weight @ clear)).mean()

    def of_photos(values: np.ndarray) -> float:
        return np.average(values, weights=data.weight * data.photo)

    rows = {
        "Words written as keywords": f"{written.sum()} of {len(WORDS)}",
        "Tags that are right": f"{np.average(precision, weights=counts):.1%}",
        "The same, as the mean of the words": f"{np.mean(precision):.1%}",
        "That mean at each word's first threshold": f"{np.mean(first):.1%}",
        f"Photos found, as the mean of {len(recall)} words": f"{np.mean(recall):.1%}",
        "The same, with only the photo left out, not its source": f"{familiar_recall:.1%}",
        "Photos that get a subject": f"{of_photos(subjects):.1%}",
        "The same, with only the photo left out": f"{of_photos(familiar.any(axis=1)):.1%}",
        "Keywords a photo": f"{of_photos(found.tags.sum(axis=1)):.1f}",
        "Suggestions a photo": f"{of_photos(suggested):.1f}",
        "Photos that get a word for clutter": f"{of_photos(clutter):.1%}",
        "Graphics and documents that get a photo's subject": f"{subjects[~data.photo].mean():.1%}",
    }
    for name in COMPLETE:
        rows_in = data.source == name
        used = data.complete[rows_in][0] & written
        tags, yes = found.tags[rows_in][:, used], data.known[rows_in][:, used] == YES
        clear = data.clear[rows_in][:, used]
        shares = [((tags & among).sum(axis=0) / among.sum(axis=0)).mean() for among in (clear, yes)]
        rows[f"`{name}` by its own labels alone, {used.sum()} words"] = (
            f"{yes[tags].mean():.1%} right; {shares[0]:.1%} found, "
            f"or {shares[1]:.1%} of all in view"
        )
    table = ["| Measure | Result |", "|---|---|", *(f"| {k} | {v} |" for k, v in rows.items())]
    return "\n".join(table)


def words(found: Measurement) -> str:
    lines = [
        "| Word | Parent | Threshold | Right | Judged by | Found | Of photos |",
        "|---" * 7 + "|",
    ]
    others = []
    for word, threshold in zip(trained_words().values(), found.accept, strict=True):
        figures = found.figures[word.name]
        if np.isinf(threshold):
            others.append(f"`{word.name}`")
            continue
        recall = (
            " | " if figures.recall is None else f"{figures.recall:.0%} | {figures.positives:,}"
        )
        lines.append(
            f"| `{word.name}` | {word.parent or ''} | {threshold:.2f} | {figures.precision:.0%} "
            f"| {figures.labels} | {recall} |"
        )
    return "\n".join([*lines, "", f"These are only suggested: {', '.join(others)}."])
