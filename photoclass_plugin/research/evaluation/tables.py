"""Tables of results, which the terminal, JSON and the report all show."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

Cell = str | int | float
"""A float is a share, and NaN if there was nothing to measure."""


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    @property
    def text_rows(self) -> list[list[str]]:
        return [[cell_text(cell) for cell in row] for row in self.rows]

    def as_json(self) -> dict[str, object]:
        return {
            "title": self.title,
            "headings": list(self.headings),
            "rows": [[number(c) if isinstance(c, float) else c for c in row] for row in self.rows],
            "note": self.note,
        }


def cell_text(cell: Cell) -> str:
    if isinstance(cell, float):
        return "-" if math.isnan(cell) else f"{cell:.1%}"
    return cell if isinstance(cell, str) else f"{cell:,}"


def number(value: float) -> float | None:
    """JSON has neither NaN nor infinity."""
    return round(float(value), 4) if math.isfinite(value) else None
