"""Model files: a NumPy .npz of plain arrays and a JSON header. Nothing in one is ever run."""

import dataclasses
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from photoclass_plugin.config import check_name
from photoclass_plugin.encoders.extraction import group_version
from photoclass_plugin.encoders.networks import DINOV2
from photoclass_plugin.errors import PhotoclassError, cause_of
from photoclass_plugin.features.groups import feature_names
from photoclass_plugin.folders import replacing
from photoclass_plugin.forest.forest import Forest
from photoclass_plugin.forest.importance import Importance
from photoclass_plugin.forest.novelty import Novelty
from photoclass_plugin.forest.rejection import LocalRule
from photoclass_plugin.models.calibration import LEVELS, Calibration
from photoclass_plugin.models.head import Head
from photoclass_plugin.models.model import FacetModel, Model, novelty_groups, part_arrays
from photoclass_plugin.records import Facet

FORMAT = 1
SHIPPED = ("default", "pictorial")
SHIPPED_FOLDER = Path(__file__).with_name("shipped")
MAX_BYTES = 1 << 30
_DAMAGE = (ValueError, KeyError, TypeError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error)


def load_model(name_or_path: str | Path) -> Model:
    """A shipped model by its name, or a file. A Path is always a file."""
    path = Path(name_or_path).expanduser()
    if name_or_path in SHIPPED:
        path = SHIPPED_FOLDER / f"{name_or_path}.npz"
    try:
        return _from_arrays(_read(path))
    except FileNotFoundError:
        raise PhotoclassError(
            f"There is no model {str(name_or_path)!r}. Choose {' or '.join(SHIPPED)}, "
            "or a file made by `photoclass train`."
        ) from None
    except OSError as error:
        raise PhotoclassError(f"Can't read the model {path}: {cause_of(error)}") from None
    except PhotoclassError as error:
        raise PhotoclassError(f"Can't use the model {path}. {error}") from None
    except _DAMAGE as error:
        raise PhotoclassError(f"{path} is damaged, or is no photoclass model: {error}") from None


def save_model(model: Model, path: Path) -> None:
    """Replaces `path` whole or not at all."""
    facets = [
        dataclasses.asdict(part.facet)
        | {
            "inputs": [[group, group_version(group)] for group in part.inputs],
            "local_rule": part.local_rule and dataclasses.asdict(part.local_rule),
        }
        for part in model.parts
    ]
    header = {"format": FORMAT, "name": model.name, "previews": model.previews, "facets": facets}
    arrays: dict[str, Any] = {}
    for index, part in enumerate(model.parts):
        arrays |= {f"{index}.{name}": array for name, array in part_arrays(part).items()}
        if part.importance:
            arrays |= {f"{index}.importance.{k}": v for k, v in part.importance.to_arrays().items()}
    arrays["header"] = np.array(json.dumps(header))  # Last, so that no array is lost unnoticed.
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
    except OSError as error:
        raise PhotoclassError(f"Can't write the model {path}: {cause_of(error)}") from None


def _read(path: Path) -> dict[str, np.ndarray]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
            raise PhotoclassError(f"It unpacks to over {MAX_BYTES >> 30} GB.")
        # Each member is read whole first, so that its checksum is tested before it is parsed.
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(io.BytesIO(archive.read(name)))
            for name in archive.namelist()
        }


def _from_arrays(arrays: Mapping[str, np.ndarray]) -> Model:
    header = json.loads(str(arrays["header"]))
    if header["format"] > FORMAT:
        raise PhotoclassError(
            f"A newer photoclass wrote it, in format {header['format']}, and this one reads up "
            f"to {FORMAT}. Upgrade photoclass."
        )
    parts: list[FacetModel] = []
    for index, described in enumerate(header["facets"]):
        part = _part(described, _under(f"{index}.", arrays))
        earlier = {(p.facet.name, name) for p in parts for name in p.facet.classes}
        if part.facet.only_for not in (None, *earlier) or part.facet.name in dict(earlier):
            raise ValueError("its facets are repeated or out of order")
        parts.append(part)
    if not parts:
        raise ValueError("it has no facet")
    return Model(str(header["name"]), tuple(parts), bool(header["previews"]))


def _part(described: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> FacetModel:
    name, *classes = map(check_name, [described["name"], *described["classes"]])
    only_for, rule = described["only_for"], described["local_rule"]
    versions = {str(group): version for group, version in described["inputs"]}
    novelty, importance = _under("novelty.", arrays), _under("importance.", arrays)
    forest = Forest.from_arrays(_under("forest.", arrays))
    part = FacetModel(
        Facet(name, tuple(classes), tuple(only_for) if only_for else None),
        tuple(versions),
        forest,
        Calibration(arrays["bounds"].astype(float)),
        Head(arrays["head"].astype(np.float32)) if DINOV2.name in versions else None,
        LocalRule(**{key: float(rule[key]) for key in rule}) if rule else None,
        Novelty.from_arrays(novelty) if novelty else None,
        Importance.from_arrays(importance, forest) if importance else None,
    )
    if changed := [group for group in versions if versions[group] != group_version(group)]:
        raise PhotoclassError(
            f"It was trained on another version of the features {', '.join(changed)}. "
            "Train it again with this photoclass."
        )
    if not _fits_together(part):
        raise ValueError(f"the arrays of the facet {name!r} do not fit together")
    return part


def _fits_together(part: FacetModel) -> bool:
    count, bounds, head = len(part.facet.classes), part.calibration.bounds, part.head
    compared = (
        DINOV2.width if head else sum(len(feature_names(g)) for g in novelty_groups(part.inputs))
    )
    return bool(
        len(set(part.facet.classes)) == count == part.forest.n_classes
        and part.forest.n_features == len(part.feature_names)
        and bounds.shape == (count, len(LEVELS))
        and (bounds > 0).all()
        and (not head or head.weights.shape == (DINOV2.width + 1, count))
        and (not head or np.isfinite(head.weights).all())
        and (not part.novelty or len(part.novelty.centre) == compared)
    )


def _under(prefix: str, arrays: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
