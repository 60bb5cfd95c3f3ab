"""The settings in config.toml. Every one has a default, so the file may be absent."""

import re
import tomllib
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from contextlib import contextmanager, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from photoclass_plugin.errors import PhotoclassError, cause_of, nearest, unknown
from photoclass_plugin.folders import private_folder, replacing
from photoclass_plugin.records import NONE, SUBJECT, Facet, Host
from photoclass_plugin.vocabulary import fold, vocabulary, word_for

SEARCH_FIELDS = ("state", "confidence", "taken", "path", "like", "about")
RESERVED_FACETS = (*SEARCH_FIELDS, "kind", "scene", "review", "root")
MAX_NAME_LENGTH = 64


def _keyword(word: str) -> str:
    word = word.strip()
    if not word or len(word) > MAX_NAME_LENGTH or not word.isprintable():
        raise ValueError(f"{word[:80]!r} must be 1 to {MAX_NAME_LENGTH} printable characters")
    if re.search("[,|/]", word):
        raise ValueError(
            f"{word!r} has a comma, bar or slash, where photo programs would split the keyword"
        )
    return word


def check_name(word: str) -> str:
    """ValueError unless it can be a keyword and a search term."""
    if ":" in word or word.strip().startswith("^"):
        raise ValueError(f"{word!r} holds : or starts with ^, which a search would misread")
    return _keyword(word)


def _facet_name(word: str) -> str:
    if word.strip().casefold() in RESERVED_FACETS:
        raise ValueError(f"{word!r} is taken: a facet cannot be {', '.join(RESERVED_FACETS)}")
    return check_name(word)


def _pattern(text: str) -> str:
    """Refuses what could never match, since the folder would then be scanned."""
    if re.search(r"[\0-\x1f]", text.strip()):
        raise ValueError(f"{text!r}: put a path with backslashes in 'single quotes'")
    if re.match(r"\s*(\.\.[/\\]|\w{2,}://)", text):
        raise ValueError(f"{text!r}: give the folder's name, or its whole path on this computer")
    return text


def _subjects(given: object, info: ValidationInfo) -> bool | tuple[str, ...]:
    with suppress(ValidationError):
        return TypeAdapter(bool).validate_python(given)
    listed = given.split(",") if isinstance(given, str) else given
    if not isinstance(listed, list | tuple) or not all(isinstance(each, str) for each in listed):
        raise ValueError('give true, false, or a list such as ["animal", "beach"]')
    for typed in filterfalse(word_for, listed):
        if fold(typed) in map(fold, info.data.get("own_subjects", ())):
            raise ValueError(f"leave out {typed!r}, as your own subjects are always on")
        hint = nearest(typed, vocabulary())
        raise ValueError(f"{typed!r} is no subject.{hint} `photoclass facets subject` lists them")
    return tuple(str(word_for(typed)) for typed in listed)


def check_address(typed: str) -> str:
    """A server's address, as people type it or copy it from a browser."""
    text = typed.strip()
    if "://" not in text:
        text = ("http://" if re.match(r"[^/]*:\d+(/|$)", text) else "https://") + text
    parts = urlsplit(text)
    if "@" in parts.netloc:
        raise ValueError("an address may hold no user name or password")
    is_plain = re.fullmatch(r"([\w.-]+|\[[\da-fA-F:.]+\])(:\d+)?", parts.netloc)
    if parts.scheme not in ("http", "https") or not is_plain or parts.port == 0:
        raise ValueError("not an address such as http://nas:2283 or https://photos.example.com")
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _page_url(typed: str) -> str:
    """With the origin as a browser sends it, and any folder that a proxy puts the page in."""
    origin = check_address(typed)
    origin = origin.removesuffix(":443" if origin.startswith("https") else ":80")
    return origin + urlsplit("//" + typed.strip().split("://")[-1]).path.rstrip("/")


def _first_repeat(names: Iterable[str]) -> str | None:
    folded = [name.casefold() for name in names]
    return next((name for at, name in enumerate(folded) if name in folded[:at]), None)


Folder = Annotated[Path, AfterValidator(Path.expanduser)]
Name = Annotated[str, AfterValidator(check_name)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        settings = {}
        for key, value in given.items():
            name = re.sub("[- ]", "_", key.lower())
            if name not in cls.model_fields:
                raise ValueError(unknown("setting", key, cls.model_fields))
            if name in settings:
                raise ValueError(f"{name} is set twice")
            settings[name] = value
        return settings


class Words(Section):
    enabled: bool = False
    network_folder: Folder | None = None


class Immich(Section):
    url: Annotated[str, AfterValidator(check_address)] | None = None
    paths: dict[str, Folder] = {}
    """Our folder for each of Immich's."""


class OwnFacetConfig(Section):
    classes: tuple[Name, ...] = ()
    words: bool | dict[Name, str] = False

    @property
    def class_names(self) -> tuple[str, ...]:
        described = self.words if isinstance(self.words, dict) else ()
        return (*self.classes, *(name for name in described if name not in self.classes))

    @property
    def descriptions(self) -> list[str]:
        """One text a class, or none if the facet is taught by examples alone."""
        given = self.words if isinstance(self.words, dict) else {}
        return [given.get(name) or name for name in self.class_names] if self.words else []

    @model_validator(mode="after")
    def _usable_classes(self) -> "OwnFacetConfig":
        if not self.class_names and "classes" not in self.model_fields_set:
            raise ValueError('name at least one class, as in classes = ["cat", "dog"]')
        if repeat := _first_repeat((NONE, *self.class_names)):
            why = 'already means "none of these"' if repeat == NONE else "is named twice"
            raise ValueError(f"the class {repeat!r} {why}")
        return self


class Config(Section):
    model: str = "default"
    max_error: float = Field(default=0.02, gt=0, le=0.5)
    own_subjects: tuple[Name, ...] = ()
    subjects: Annotated[bool | tuple[str, ...], BeforeValidator(_subjects)] = True
    exclude: tuple[Annotated[str, AfterValidator(_pattern)], ...] = ()
    host: Annotated[Host, BeforeValidator(lambda v: str(v).lower().replace(" ", ""))] | None = None
    xmp: bool = True
    embed: bool = False
    review_keyword: bool = False
    rescan_minutes: float = Field(default=15, gt=0)
    workers: int | None = Field(default=None, ge=1, le=256)
    page_url: Annotated[str, AfterValidator(_page_url)] | None = None
    network_folder: Folder | None = None
    keywords: dict[str, Annotated[str, AfterValidator(_keyword)]] = {}
    immich: Immich = Field(default_factory=Immich)
    words: Words = Field(default_factory=Words)
    facets: dict[Annotated[str, AfterValidator(_facet_name)], OwnFacetConfig] = {}

    @model_validator(mode="after")
    def _usable_facets(self) -> "Config":
        if repeat := _first_repeat(self.facets):
            raise ValueError(f"the facet {repeat!r} is named twice")
        if repeat := _first_repeat(self.own_subjects):
            raise ValueError(f"the subject {repeat!r} is named twice")
        for name, facet in self.facets.items():
            if facet.words and not self.words.enabled:
                raise ValueError(f"the facet {name!r} needs `enabled = true` under [words]")
        return self

    def with_own_facets(self, of_model: Sequence[Facet]) -> list[Facet]:
        """A model's facets, the user's, and their subjects. The model's keep a shared name."""
        taken = {facet.name for facet in of_model}
        own = (Facet(name, facet.class_names) for name, facet in self.facets.items())
        words = map(Facet.of_subject, self.own_subjects)
        return [*of_model, *(facet for facet in own if facet.name not in taken), *words]

    def own_facet(self, name: str) -> OwnFacetConfig | None:
        """The settings of a facet of the user's, or of their subject with this key."""
        if name.startswith(SUBJECT) and (word := name.removeprefix(SUBJECT)) in self.own_subjects:
            return OwnFacetConfig.model_construct(classes=(word,))
        return self.facets.get(name)


def load_config(file: Path) -> Config:
    with explaining_faults(file):
        return Config.model_validate(tomllib.loads(_text(file)))


@contextmanager
def editing(file: Path) -> Iterator[MutableMapping[str, Any]]:
    """Saves what the block has changed, if that is valid, and keeps comments and layout."""
    import tomlkit

    load_config(file)
    yield (document := tomlkit.parse(_text(file)))
    with explaining_faults(None):
        Config.model_validate(tomllib.loads(text := tomlkit.dumps(document)))
    private_folder(file.parent)
    with replacing(file.resolve()) as draft:
        draft.write(text.encode())


@contextmanager
def explaining_faults(file: Path | str | None) -> Iterator[None]:
    """Turns what goes wrong in reading a TOML file of settings into a message that names it."""
    try:
        yield
    except (OSError, ValueError) as error:
        raise PhotoclassError(f"{file}: {_fault(error)}" if file else _fault(error)) from None


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8-sig") if file.exists() else ""


def _fault(error: Exception) -> str:
    if isinstance(error, UnicodeDecodeError):
        return "not UTF-8 text. Save it again as UTF-8."
    if isinstance(error, tomllib.TOMLDecodeError):
        is_escape = re.search("escaped|hex value", str(error))
        advice = " Put a path with backslashes in 'single quotes'." if is_escape else ""
        return f"not valid TOML: {error}.{advice}"
    if not isinstance(error, ValidationError):
        return cause_of(error)
    faults = error.errors()
    fault = next((fault for fault in faults if fault["type"] == "value_error"), faults[0])
    where = ".".join(str(part) for part in fault["loc"] if "[" not in str(part))
    cause = fault["msg"].removeprefix("Value error, ").replace("valid tuple", "[list]")
    return f"{where}: {cause}" if where else cause
