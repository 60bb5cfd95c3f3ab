"""Labelled images, from a folder of class folders or from a spreadsheet's CSV."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from photoclass_plugin.config import check_name
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.media.formats import is_image, is_video
from photoclass_plugin.records import Facet

SHIPPED_CLASSES = {"kind": ("photo", "graphic", "text"), "scene": ("indoor", "outdoor", "close-up")}
PATH_HEADINGS = ("path", "file", "filename", "filepath", "image")
NOT_FACETS = ("source", "set", "note", "notes", "comment", "comments", "remarks")
SEPARATORS = ",;\t"
MAX_FILE_BYTES = 256 << 20


@dataclass(frozen=True)
class Example:
    path: Path
    classes: Mapping[str, tuple[str, ...]]
    """By facet, the class to train on, then the others that are no error for a borderline image."""
    source: str = ""
    group: int | None = None
    """Copies of one picture, and the frames of one burst, have the same number."""


@dataclass(frozen=True)
class Labels:
    facets: Mapping[str, tuple[str, ...]]
    """Each facet's classes, of those that some image has as its first."""
    examples: Sequence[Example]


def read_labels(path: Path) -> Labels:
    """Names come in lower case. Whether the images of a CSV exist is not checked here."""
    try:
        examples = list(_from_folders(path) if path.is_dir() else _from_csv(path))
    except OSError as error:
        raise PhotoclassError(f"Can't read {error.filename or path}: {cause_of(error)}") from None
    except (ValueError, csv.Error) as error:
        raise PhotoclassError(f"{path}: {error}") from None
    if not examples:
        raise PhotoclassError(
            f"{path} holds no labelled image. Give a folder with one folder of images for each "
            "class, or a CSV with a `path` column and one column for each facet."
        )
    found: dict[str, set[str]] = {}
    for example in examples:
        for facet, classes in example.classes.items():
            found.setdefault(facet, set()).add(classes[0])
    return Labels({facet: ordered_classes(facet, found[facet]) for facet in found}, examples)


def numbered(facet: Facet, examples: Sequence[Example]) -> tuple[np.ndarray, ...]:
    """The places of the examples that have one of the classes, and their `truth` and `allowed`."""
    labels = [example.classes.get(facet.name, ("",)) for example in examples]
    rows = np.flatnonzero([names[0] in facet.classes for names in labels])
    truth = np.array([facet.classes.index(labels[row][0]) for row in rows])
    return rows, truth, np.array([[name in labels[row] for name in facet.classes] for row in rows])


def group_numbers(examples: Sequence[Example], rows: np.ndarray) -> np.ndarray:
    """For the examples at these places. One without a group is alone in its own."""
    groups = ((row, examples[row].group) for row in rows)
    return np.array([len(examples) + row if group is None else group for row, group in groups])


def _from_folders(root: Path) -> Iterator[Example]:
    images = {
        folder: list(_images_under(folder))
        for folder in sorted(root.iterdir())
        if folder.is_dir() and not _hidden(folder.name)
    }
    names = {folder: _name(folder.name) for folder in images if images[folder]}
    shipped = [f for f, known in SHIPPED_CLASSES.items() if set(names.values()) <= set(known)]
    facet = shipped[0] if shipped else _facet_name(root.resolve().name)
    for folder, name in names.items():
        yield from (Example(image, {facet: (name,)}) for image in images[folder])


def _images_under(folder: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not _hidden(name))
        stills = (name for name in sorted(files) if is_image(name) and not is_video(name))
        yield from (Path(parent, name) for name in stills if not _hidden(name))


def _hidden(name: str) -> bool:
    return name.startswith((".", "@", "__MACOSX"))


def _from_csv(path: Path) -> Iterator[Example]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"a labels file may have {MAX_FILE_BYTES >> 20} MB at most")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ValueError('this is not UTF-8 text. Save it as "CSV UTF-8".') from None
    header, rows = _table(text)
    path_column = next(name for name in PATH_HEADINGS if name in header)
    for line, row in rows:
        if [_folded(cell) for cell in row] == header:
            continue  # Files joined end to end repeat it.
        try:
            if example := _example(path.parent, header, path_column, row):
                yield example
        except ValueError as error:
            raise ValueError(f"line {line}: {error}") from None


def _table(text: str) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The header is the first row with a path column and another. It tells the separator."""
    lines = io.StringIO(text)
    for number, line in enumerate(lines, 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
            header = [_folded(cell) for cell in cells]
            if sum(map(bool, header)) > 1 and set(header) & set(PATH_HEADINGS):
                if twice := [name for name in header if name and header.count(name) > 1]:
                    raise ValueError(f"line {number}: two columns are named {twice[0]!r}")
                reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
                return header, ((number + reader.line_num, row) for row in reader)
    raise ValueError(
        "found no header row. It needs a `path` column and one column for each facet, "
        "such as: path,kind,scene"
    )


def _example(folder: Path, header: list[str], path_column: str, row: list[str]) -> Example | None:
    row = [cell.strip() for cell in row]
    if any(row[len(header) :]):
        raise ValueError("more cells than the header has. Put quotes round a path with a comma.")
    cells = dict(zip(header, row, strict=False))
    file = cells.pop(path_column, "")
    if "\n" in file or "\0" in file:
        raise ValueError("the path runs over several lines or is not text. Is a quote left open?")
    classes = {
        _facet_name(column): tuple(dict.fromkeys(names))
        for column, cell in cells.items()
        if column and column not in NOT_FACETS and column not in PATH_HEADINGS
        if (names := [_name(part) for part in cell.split("|") if part.strip()])
    }
    if not classes:
        return None
    if not file:
        raise ValueError("a label without a path")
    image = folder / os.path.expanduser(file.replace("\\", "/"))
    return Example(image, classes, _folded(cells.get("source", "")))


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def _name(text: str) -> str:
    name = check_name(_folded(text))
    return "close-up" if re.fullmatch(r"close[ _]?up", name) else name


def _facet_name(text: str) -> str:
    """One word, since search terms and keywords hold it."""
    return re.sub(r"\W+", "-", _folded(text)).strip("-") or "class"


def ordered_classes(facet: str, classes: set[str]) -> tuple[str, ...]:
    """The shipped classes in their usual order, then the others alphabetically."""
    usual = [name for name in SHIPPED_CLASSES.get(facet, ()) if name in classes]
    return (*usual, *sorted(classes.difference(usual)))
