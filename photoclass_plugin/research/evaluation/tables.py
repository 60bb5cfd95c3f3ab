"""Tables of results, which the terminal, JSON and the report all show."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

Cell = str | int | float
"""A float is a share, and NaN if there was nothing to measure."""
Published = Mapping[str, Mapping[str, Cell]]
"""A paper's figures, by a row's first cell and then by heading."""


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    published: Published = field(default_factory=dict)
    text_columns: int = 1
    """So many columns hold words, and the others figures."""

    @property
    def text_rows(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]

    @property
    def published_rows(self) -> list[list[str]]:
        """In the shape of `text_rows`: the published figure in brackets, or nothing."""
        by_row = (self.published.get(str(row[0]), {}) for row in self.rows)
        return [
            [f"({cell_text(known[each])})" if each in known else "" for each in self.headings]
            for known in by_row
        ]

    def as_json(self) -> dict[str, object]:
        return {
            "title": self.title,
            "headings": list(self.headings),
            "rows": [[number(c) if isinstance(c, float) else c for c in row] for row in self.rows],
            "note": self.note,
            "published": self.published,
        }


def confusion_table(
    title: str,
    classes: Sequence[str],
    matrix: Iterable[Iterable[Cell]],
    note: str = "",
    published: Published | None = None,
) -> Table:
    rows = [[name, *row] for name, row in zip(classes, matrix, strict=True)]
    return Table(title, ["True class", *classes], rows, note, published or {})


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.1%}"
    return cell if isinstance(cell, str) else f"{cell:,}"


def number(value: float) -> float | None:
    """JSON has neither NaN nor infinity."""
    return round(float(value), 4) if math.isfinite(value) else None
