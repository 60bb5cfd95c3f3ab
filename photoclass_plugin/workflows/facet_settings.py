"""The edits of config.toml behind `facets add`, `rename` and `remove`."""

import re
from collections.abc import Iterable, Mapping, MutableMapping, Sequence
from typing import Any

import tomlkit

from photoclass_plugin.config import RESERVED_FACETS, SEARCH_FIELDS, check_name, explaining_faults
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.records import NONE, SUBJECT, Facet
from photoclass_plugin.vocabulary import fold, vocabulary

Table = MutableMapping[str, Any]

# A config may hold these, as it could before they had a meaning.
NO_NEW_FACETS = ("subject", "name", "tag", "type", "match", "not", "add", "rename", "remove")


def check_facet_name(name: str, others: Iterable[Facet]) -> None:
    _check_searchable(name)
    if fold(name) in {*RESERVED_FACETS, *SEARCH_FIELDS, *NO_NEW_FACETS}:
        raise PhotoclassError(f"{name!r} is taken: it already has a meaning in photoclass.")
    for other in others:
        if fold(other.name) == fold(name):
            raise PhotoclassError(f"There is a facet called {other.name!r} already.")


def check_class_name(name: str, siblings: Iterable[str], of_model: Iterable[Facet]) -> None:
    _check_searchable(name)
    if fold(name) == NONE:
        raise PhotoclassError(f'The class {name!r} already means "none of these".')
    for other in siblings:
        if fold(other) == fold(name):
            raise PhotoclassError(f"The class {other!r} is named twice.")
    for facet in of_model:
        if fold(name) in map(fold, facet.classes):
            raise PhotoclassError(
                f"{name!r} is a class of {facet.name}, and a search for it would no longer work."
            )


def check_subject_name(name: str, siblings: Iterable[str], of_model: Iterable[Facet]) -> None:
    check_class_name(name, siblings, of_model)
    if fold(name) in map(fold, vocabulary()):
        raise PhotoclassError(
            f"{name!r} is a subject already. Give yours another name, such as 'our {name}'."
        )


def _check_searchable(name: str) -> None:
    with explaining_faults(None):
        check_name(name)
    sorts = re.fullmatch(r"(path|taken|confidence)[+-]", name.lower())
    if sorts or name.startswith("-") or re.search('["“”„]', name) or not fold(name):
        raise PhotoclassError(
            f"A search would misread {name!r}. A name has no double quotes, does not start"
            " with -, and is no sort order."
        )


def add_classes(
    config: Table, facet: str, names: Sequence[str], words: bool | Mapping[str, str]
) -> None:
    facets = config.setdefault(_key(config, "facets"), tomlkit.table(is_super_table=True))
    settings = facets.setdefault(_key(facets, facet), {})
    settings.setdefault(_key(settings, "classes"), []).extend(names)
    if words:
        _describe(settings, words if isinstance(words, Mapping) else {})


def add_subject(config: Table, word: str) -> None:
    config.setdefault(_key(config, "own_subjects"), []).append(word)


def change_facet(config: Table, old: str, new: str | None) -> None:
    """Also a subject of the user's, by its key. None removes it."""
    if old.startswith(SUBJECT):
        words = config.get(_key(config, "own_subjects"), [])
        _replace(words, old.removeprefix(SUBJECT), new and new.removeprefix(SUBJECT))
        return
    facets = config.get(_key(config, "facets"), {})
    if (key := _key(facets, old)) in facets:
        settings = facets.pop(key)
        if new:
            facets[new] = settings.unwrap()


def change_class(config: Table, facet: str, old: str, new: str | None) -> None:
    """None removes it. A class by words keeps its meaning under a new name."""
    facets = config[_key(config, "facets")]
    settings = facets[_key(facets, facet)]
    names = settings.setdefault(_key(settings, "classes"), [])
    words = settings.get(_key(settings, "words"))
    described = words.pop(_key(words, old), None) if isinstance(words, dict) else None
    _replace(names, old, new)
    if described is not None and not words:  # An empty table would mean "not by words".
        del settings[_key(settings, "words")]
    if new and (words or described is not None):
        _describe(settings, {new: described or old})
    elif described is not None:
        _describe(settings, {})


def change_keyword(config: Table, old: str, new: str | None, is_shared: bool) -> None:
    """An entry under [keywords] follows its word, and stays if the word has other uses."""
    keywords = config.get(_key(config, "keywords"), {})
    if (key := _key(keywords, old)) in keywords:
        word = keywords[key] if is_shared else keywords.pop(key)
        if new:
            keywords.setdefault(_key(keywords, new), word)


def _replace(names: list[str], old: str, new: str | None) -> None:
    for at in [at for at, name in enumerate(names) if name.strip() == old]:
        if new:
            names[at] = new
        else:
            del names[at]


def _describe(settings: Table, descriptions: Mapping[str, str]) -> None:
    key = _key(settings, "words")
    if isinstance(settings.get(key), Mapping):
        settings[key].update(descriptions)
    else:
        settings.pop(key, None)
        settings[key] = tomlkit.inline_table() if descriptions else True
        if descriptions:
            settings[key].update(descriptions)


def _key(table: Mapping[str, Any], name: str) -> str:
    """As the file spells it."""
    spellings = {name.casefold()}
    if name == "own_subjects":
        spellings |= {"own subjects", "own-subjects"}
    return next((key for key in table if key.strip().casefold() in spellings), name)
