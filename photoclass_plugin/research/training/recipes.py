"""Recipes: how to train. The named ones are TOML files in shipped/, like a user's own."""

import tomllib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, ValidationError, WrapValidator

from photoclass_plugin.config import Section, explaining_faults
from photoclass_plugin.encoders.extraction import expand_groups
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.models.files import SHIPPED_FOLDER

NAMED = ("default", "pictorial", "forests-paper", "pictorial-paper")

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Name = Annotated[str, AfterValidator(lambda name: name.strip().lower())]
Priors = Literal["equal", "data"] | dict[Name, Positive]


def _groups(names: Iterable[str]) -> tuple[str, ...]:
    try:
        return expand_groups(names)
    except PhotoclassError as error:
        raise ValueError(str(error)) from None


def _priors(given: object, validate: Callable[[object], object]) -> object:
    try:
        return validate(given)
    except ValidationError:
        raise ValueError(
            'write "equal", "data", or a positive number for each class: { photo = 8, ... }'
        ) from None


class Settings(Section):
    """How one facet is trained. docs/training.md explains each setting."""

    groups: Annotated[tuple[str, ...], Field(min_length=1), AfterValidator(_groups)]
    head_looseness: Positive = 1.2
    head_noise: Share = 0.4
    trees: int = Field(default=25, ge=1, le=2000)
    bootstrap: bool = True
    features_per_split: float = Field(default=1, gt=0, le=1)
    criterion: Literal["gini", "deviance"] = "gini"
    priors: Annotated[Priors, WrapValidator(_priors)] = "equal"
    costs: dict[Name, dict[Name, Positive]] = Field(default={})
    pruning: Literal["test-set", "cross-validation", "none"] = "test-set"
    pruning_folds: int = Field(default=10, ge=2, le=100)
    min_leaf: int = Field(default=1, ge=1)
    graded_vote: bool = False
    surrogates: bool = False
    first_class: Name | None = None
    gate: Share = 1
    rejection: Literal["global", "local", "leaf-size"] = "global"
    leaf_accuracy: Share = 0.8
    large_leaf: Positive = 100
    small_leaf: Positive = 10
    reject_unknown: bool = False
    library_mix: dict[Name, Positive] = Field(default={})
    only_for: Name | None = None
    seed: int = Field(default=0, ge=0, lt=2**31)


class _File(Settings):
    previews: bool = False
    ignore: tuple[Name, ...] = ()
    based_on: str = ""
    facets: dict[Name, Settings] = Field(default={})


@dataclass(frozen=True)
class Recipe:
    general: Settings
    facets: Mapping[str, Settings]
    previews: bool = False
    """Whether to train on preview-sized variants too, so that the model may read previews."""
    ignore: tuple[str, ...] = ()
    """Columns of the labels file that are no facets."""

    def settings(self, facet: str) -> Settings:
        return self.facets.get(facet, self.general)

    def groups(self, facets: Iterable[str]) -> tuple[str, ...]:
        """The groups that training these facets reads."""
        return tuple(dict.fromkeys(g for facet in facets for g in self.settings(facet).groups))

    @property
    def variants(self) -> tuple[str, ...]:
        return ("plain", "preview", "reframed") if self.previews else ("plain",)


def load_recipe(name_or_path: str | Path) -> Recipe:
    """One of NAMED, or a TOML file of changes to the one it is `based_on`. A Path is a file."""
    if name_or_path not in NAMED and not Path(name_or_path).expanduser().exists():
        message = unknown("recipe", str(name_or_path), NAMED)
        raise PhotoclassError(f"{message} Or give the path of a TOML file.")
    with explaining_faults(name_or_path):
        if name_or_path in NAMED:
            layers = [_read(SHIPPED_FOLDER / f"{name_or_path}.toml")]
        else:
            own = _read(Path(name_or_path).expanduser())
            if (base := own.get("based_on", "default")) not in NAMED:
                raise ValueError(f"based_on: {unknown('recipe', str(base), NAMED)}")
            layers = [_read(SHIPPED_FOLDER / f"{base}.toml"), own]
        file = _File.model_validate(_merged(layers))
    return Recipe(file, file.facets, file.previews, file.ignore)


def _read(path: Path) -> dict[str, Any]:
    return _table(tomllib.loads(path.read_text(encoding="utf-8-sig")))


def _table(given: object) -> dict[str, Any]:
    if not isinstance(given, dict):
        raise ValueError("facets: write one table for each facet, such as [facets.scene]")
    table = {key.lower().replace("-", "_"): value for key, value in given.items()}
    if len(table) < len(given):
        raise ValueError("a setting is given twice, in different spellings")
    return table


def _merged(layers: list[dict[str, Any]]) -> dict[str, Any]:
    """Later layers win, so a user's general setting beats the base recipe's one for a facet."""
    general: dict[str, Any] = {}
    facets: dict[str, dict[str, Any]] = {}
    for layer in layers:
        general |= layer
        shared = {key: general[key] for key in general if key in Settings.model_fields}
        for settings in facets.values():
            settings |= {key: shared[key] for key in shared if key in layer}
        for facet, settings in _table(layer.get("facets", {})).items():
            name = facet.replace("_", "-")
            facets[name] = facets.get(name, shared) | _table(settings)
    return general | {"facets": facets}
