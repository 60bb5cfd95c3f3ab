"""Adding, renaming and removing the user's own facets and classes."""

from collections.abc import Mapping, Sequence

from photoclass_plugin.catalog import own_facets
from photoclass_plugin.config import OwnFacetConfig, editing
from photoclass_plugin.errors import PhotoclassError, unknown
from photoclass_plugin.export.exporter import Run
from photoclass_plugin.records import SUBJECT, Facet
from photoclass_plugin.reports import Report
from photoclass_plugin.search.classes import facet_named
from photoclass_plugin.vocabulary import fold, word_for
from photoclass_plugin.workflows import facet_settings as settings
from photoclass_plugin.workflows.exporting import exporting
from photoclass_plugin.workflows.facet_changes import Change, finish_change
from photoclass_plugin.workflows.own_subjects import add_subject
from photoclass_plugin.workflows.workspace import Workspace


def add(
    space: Workspace, name: str, classes: Sequence[str], words: bool | Mapping[str, str]
) -> None:
    if not _means_subjects(space, name := name.strip()):
        settings.check_facet_name(name, _defined(space))
        _add(space, Facet(name, ()), classes, words)
    elif words or not classes:
        raise PhotoclassError(
            "A subject is taught by examples, as in `photoclass facets add subject:rex FILE...`."
        )
    else:
        for word in classes:
            add_subject(space, word, ())


def add_class(space: Workspace, text: str, words: bool | str) -> None:
    """Adds its facet too, if that is new."""
    name, _, class_name = (part.strip() for part in text.partition(":"))
    if _means_subjects(space, name):
        add(space, name, [class_name], bool(words))
        return
    described = {class_name: words} if isinstance(words, str) else words
    facet = next((f for f in _defined(space) if fold(f.name) == fold(name)), None)
    if facet is None:
        add(space, name, [class_name], described)
    elif words and facet.classes and not _own(space, facet).words:
        raise PhotoclassError(f"The facet {facet.name!r} is taught by examples, not by words.")
    else:
        _own(space, facet)
        _add(space, facet, [class_name], described)


def change(space: Workspace, text: str, new: str | None) -> Report:
    """Renames a facet or FACET:CLASS, or without `new` removes it."""
    with space.scan_lock():
        request, noted = repr((text, new)), space.store.record().unfinished_change
        if (report := finish_change(space)) and request in noted:
            return report
        wanted = _resolve(space, text, new)
        with space.catalog.read() as db:
            ids = own_facets.class_ids(db, wanted.facet, wanted.class_name)
            tagged = own_facets.photos_exported_in(db, ids)
        with exporting(space, Run("facets")) as exporter:
            exporter.export(tagged)  # Edits in other programs still use the old name.
        used = [word.casefold() for f in space.facets() for word in (f.name, *f.classes)]
        with editing(space.home.config_file) as config:
            if wanted.class_name is None:
                settings.change_facet(config, wanted.facet, wanted.new)
            elif wanted.is_in(space.config):
                settings.change_class(config, wanted.facet, wanted.class_name, wanted.new)
            for word in _words_lost(space, wanted):
                is_shared = used.count(word.casefold()) > 1
                settings.change_keyword(
                    config, word, wanted.class_names[1] or wanted.new, is_shared
                )
            with space.store.updating() as record:
                record.unfinished_change = [*wanted, request]
        return finish_change(space) or Report()


def _add(
    space: Workspace, facet: Facet, classes: Sequence[str], words: bool | Mapping[str, str]
) -> None:
    names = [name.strip() for name in classes]
    every = [*names, *(n for n in (words if isinstance(words, Mapping) else ()) if n not in names)]
    for at, name in enumerate(every):
        settings.check_class_name(name, [*facet.classes, *every[:at]], space.model_facets())
    with editing(space.home.config_file) as config:
        settings.add_classes(config, facet.name, names, words)


def _resolve(space: Workspace, text: str, new: str | None) -> Change:
    name, colon, class_name = (part.strip() for part in text.partition(":"))
    facets = {facet.name: facet for facet in space.facets() if not facet.is_subject}
    if fold(name) == "subject":
        namesake = facet_named(name, list(facets.values()))  # The user's own comes first.
        if not namesake or (colon and fold(class_name) not in map(fold, namesake.classes)):
            return _resolve_subject(space, class_name, new)
    facet = facets[_spelt("facet", name, list(facets))]
    if facet.name in (each.name for each in space.model_facets()):
        raise PhotoclassError(
            f"{facet.name} belongs to the model. [keywords] in the config can give it other words."
        )
    old = _spelt("class", class_name, facet.classes) if colon else None
    if new is None:
        return Change(facet.name, old, None)
    prefix, in_facet, new = (part.strip() for part in new.rpartition(":"))
    if in_facet and not (old and fold(prefix) == fold(facet.name)):
        raise PhotoclassError("A facet is renamed to a facet, and a class within its facet.")
    wanted, defined = Change(facet.name, old, new), _defined(space)
    if new == (old or facet.name):
        raise PhotoclassError(f"It is called {new!r} already.")
    if not wanted.is_in(space.config) and wanted.renamed.is_in(space.config):
        return wanted  # The config was edited by hand, and the answers are to follow.
    if old is None:
        settings.check_facet_name(new, (each for each in defined if each.name != facet.name))
    else:
        siblings = (name for name in facet.classes if name != old)
        settings.check_class_name(new, siblings, space.model_facets())
    return wanted


def _resolve_subject(space: Workspace, typed: str, new: str | None) -> Change:
    own = [facet.classes[0] for facet in space.facets() if facet.is_subject]
    if fold(typed) not in map(fold, own) and (not typed or word_for(typed)):
        raise PhotoclassError(
            f"{SUBJECT + typed if typed else 'subject'} belongs to the model. In the config,"
            " `subjects` picks the words, and [keywords] can give them others."
        )
    if not own:
        raise PhotoclassError(f"Unknown subject {typed!r}. You have added none.")
    old = _spelt("subject", typed, own)
    if new is None:
        return Change(SUBJECT + old, None, None)
    prefix, in_facet, new = (part.strip() for part in new.rpartition(":"))
    if in_facet and fold(prefix) != "subject":
        raise PhotoclassError("A subject is renamed to another subject.")
    if new == old:
        raise PhotoclassError(f"It is called {new!r} already.")
    defined = space.config.own_subjects
    if old in defined or new not in defined:  # Or else the config was edited by hand.
        settings.check_subject_name(new, set(defined) - {old}, space.model_facets())
    return Change(SUBJECT + old, None, SUBJECT + new)


def _means_subjects(space: Workspace, name: str) -> bool:
    """A facet of the user's by that name comes first."""
    return fold(name) == "subject" and "subject" not in map(fold, space.config.facets)


def _words_lost(space: Workspace, wanted: Change) -> list[str]:
    if wanted.class_names[0] or wanted.new:
        return [wanted.class_names[0] or wanted.facet]
    return [wanted.facet, *next(f.classes for f in space.facets() if f.name == wanted.facet)]


def _spelt(what: str, given: str, names: Sequence[str]) -> str:
    alike = [name for name in names if fold(name) == fold(given)]
    if not alike:
        raise PhotoclassError(unknown(what, given, names))
    return given if given in alike else alike[0]


def _defined(space: Workspace) -> list[Facet]:
    return space.config.with_own_facets(space.model_facets())


def _own(space: Workspace, facet: Facet) -> OwnFacetConfig:
    if facet in space.model_facets():
        raise PhotoclassError(f"{facet.name} belongs to the model. Add a facet of your own.")
    return space.config.facets[facet.name]
