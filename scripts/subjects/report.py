"""The measured figures, as the generated parts of docs/subjects.md."""

import re
from pathlib import Path

import numpy as np

from photoclass_plugin.vocabulary import PAGES_AND_SCREENS, trained_words
from subjects.dataset import CLUTTER, COLUMN, CORE, WORDS, YES, Dataset
from subjects.measuring import LEAST_POSITIVES, SAMPLE, SUGGEST, Measurement, recall
from subjects.sources import SOURCES

PAGES = [COLUMN[word] for word in PAGES_AND_SCREENS]


def rewrite(docs: Path, parts: dict[str, str]) -> None:
    text = docs.read_text(encoding="utf-8")
    for name, part in parts.items():
        text = re.sub(f"(?s)(<!-- {name} -->\n).*?(<!-- end -->)", rf"\g<1>{part}\n\2", text)
    docs.write_text(text, encoding="utf-8")


def summary(data: Dataset, confidences: np.ndarray, found: Measurement) -> str:
    """For all left-out photos, and for those whose whole source was left out."""
    answers = data.truth(data.judged("mined", "training", "measuring"))
    written = [word for word in WORDS if np.isfinite(found.accept[COLUMN[word]])]
    suggested = ((confidences >= SUGGEST) & ~found.tags).sum(axis=1)
    subjects = found.tags[:, ~CLUTTER].any(axis=1)
    apart = np.array([SOURCES[name].fold is not None for name in data.source])

    def figures(among: np.ndarray) -> dict[str, str]:
        right = tags = 0
        for word in written:
            sample = found.samples[word]
            weights = sample.weights * among[sample.rows]
            right += weights @ (answers[sample.rows, COLUMN[word]] == YES)
            tags += weights.sum()
        shares = {w: recall(data, COLUMN[w], found.tags[:, COLUMN[w]], among) for w in written}
        shares = {word: share for word, share in shares.items() if share is not None}
        core = [shares[word] for word in CORE if word in shares]

        def of_photos(values: np.ndarray) -> float:
            return np.average(values, weights=data.weight * data.photo * among)

        others = among & ~data.photo
        return {
            "Tags that are right": f"{right / tags:.1%}",
            "Photos found, as the mean of the words": _mean(list(shares.values())),
            "The same for the core words": _mean(core),
            "Photos that get a subject": f"{of_photos(subjects):.1%}",
            "Keywords a photo": f"{of_photos(found.tags.sum(axis=1)):.1f}",
            "Suggestions a photo": f"{of_photos(suggested):.1f}",
            "Photos that get a word for clutter": f"{of_photos(found.tags[:, PAGES].any(1)):.1%}",
            "Graphics and documents that get a photo's subject": f"{subjects[others].mean():.1%}",
        }

    mean = np.mean([found.figures[word].precision for word in written])
    first = np.mean([found.first_precision[word] for word in written])
    columns = figures(np.ones(len(apart), bool)), figures(apart)
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    return (
        f"{len(written)} of the {len(WORDS)} words are written as keywords. As the mean of the "
        f"words, {mean:.1%} of tags are right,\nor {first:.1%} at each word's first threshold.\n\n"
        + _table(["Measure", "All left-out photos", "Whole source left out"], rows)
    )


def collections(data: Dataset, found: Measurement, unseen_tags: np.ndarray) -> str:
    """The core words, by the labels of the two sources that mark every photo."""
    rows = []
    for title, name, all_tags in [
        ("COCO, left out", "coco", found.tags),
        ("MIRFLICKR, left out", "mirflickr", unseen_tags),
        ("MIRFLICKR, a fifth at a time", "mirflickr", found.tags),
    ]:
        inside = data.source == name
        used = data.complete[inside][0] & np.isin(WORDS, CORE) & np.isfinite(found.accept)
        tags, yes, clear = (t[inside][:, used] for t in (all_tags, data.known == YES, data.clear))
        count = data.weight[inside].dot
        right = count(tags & yes).sum() / count(tags).sum()
        shares = [(count(tags & among) / count(among)).mean() for among in (clear, yes)]
        rows.append([title, used.sum(), *(f"{share:.1%}" for share in (right, *shares))])
    return _table(["Collection", "Words", "Right", "Found", "Found of all in view"], rows)


def clutter(data: Dataset, found: Measurement) -> str:
    rows = []
    for word in PAGES_AND_SCREENS:
        if np.isinf(found.accept[COLUMN[word]]):
            continue
        yes, tagged = data.known[:, COLUMN[word]] == YES, found.tags[:, COLUMN[word]]
        shares = (
            f"{name.removeprefix('corpus-')} {tagged[among].mean():.0%}"
            for name in SOURCES
            if (among := yes & (data.source == name)).sum() >= LEAST_POSITIVES
        )
        rows.append([f"`{word}`", ", ".join(shares)])
    return _table(["Word", "Found in each list"], rows)


def _mean(shares: list[float]) -> str:
    return f"{np.mean(shares):.1%} ({len(shares)} words)"


def _table(header: list[str], rows: list[list]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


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
            f"{'' if figures.tags == SAMPLE else f'of {figures.tags} '}"
            f"| {figures.labels} | {recall} |"
        )
    return "\n".join([*lines, "", f"These are only suggested: {', '.join(others)}."])
