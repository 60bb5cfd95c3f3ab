"""Carrying a rename or a removal from the config over to the catalog, the models and the files.

The change is noted in the model store first and each step can be repeated, so the next scan or
training run finishes one that was killed.
"""

from typing import NamedTuple

from photoclass_plugin.catalog import labels, outbox, own_facets
from photoclass_plugin.catalog.database import Db, batched
from photoclass_plugin.catalog.facets import Classes
from photoclass_plugin.config import Config
from photoclass_plugin.labels import ExportState, PhotoLabels
from photoclass_plugin.models.active import definition_of
from photoclass_plugin.models.store import files_in
from photoclass_plugin.records import OWN_MODEL, SUBJECT
from photoclass_plugin.reports import Report
from photoclass_plugin.workflows.relabel import relabel
from photoclass_plugin.workflows.workspace import Workspace


class Change(NamedTuple):
    facet: str
    """Or the key of a subject of the user's, which is renamed to another key."""
    class_name: str | None
    """None for the whole facet."""
    new: str | None
    """None for a removal."""

    @property
    def renamed(self) -> "Change":
        new = self.new or ""
        return Change(self.facet, new, None) if self.class_name else Change(new, None, None)

    @property
    def class_names(self) -> tuple[str | None, str | None]:
        """The old and the new, if a class changes."""
        if self.facet.startswith(SUBJECT):
            return self.facet.removeprefix(SUBJECT), self.new and self.new.removeprefix(SUBJECT)
        return (self.class_name, self.new) if self.class_name else (None, None)

    def is_in(self, config: Config) -> bool:
        own = config.own_facet(self.facet)
        return own is not None and self.class_name in (None, *own.class_names)


def finish_change(space: Workspace) -> Report | None:
    """Under the scan lock. None if there was nothing to finish."""
    if not (noted := space.store.record().unfinished_change):
        return None
    change, report = Change(str(noted[0]), noted[1], noted[2]), None
    if not change.is_in(space.config):  # Otherwise it never began.
        (_rename_labels if change.new else _remove_labels)(space, change)
        _change_models(space, change)
        report = relabel(space, "facets")
    with space.store.updating() as record:
        record.unfinished_change = []
    return report


def _remove_labels(space: Workspace, change: Change) -> None:
    key, name = change.facet, change.class_name

    def remove(_: int, photo: PhotoLabels) -> None:
        label = photo.resolve(()).get(key)
        if key in photo.predictions and name in (None, photo.predictions[key].class_name):
            del photo.predictions[key]
        if key in photo.answers and name in (None, photo.answers[key].class_name):
            del photo.answers[key]
        is_written = photo.exports.get(key) != ExportState.UNDONE
        if name is None or (is_written and label and label.class_name == name):
            photo.exports[key] = ExportState.FORCED

    with space.catalog.write() as db:
        concerned = own_facets.photos_in(db, own_facets.class_ids(db, key, name))
        if name is None:
            own_facets.forget_history(db, key)
    for batch in batched(concerned, 2000):
        with space.catalog.write() as db:
            labels.revise(db, batch, remove)


def _rename_labels(space: Workspace, change: Change) -> None:
    key, renamed = change.facet, change.renamed

    def force(_: int, photo: PhotoLabels) -> None:
        photo.force([renamed.facet])  # The old name in a file is no answer.
        if key != renamed.facet:  # Nor is it kept with the subjects that an upgrade holds back.
            photo.exports[key] = ExportState.FORCED

    with space.catalog.write() as db:
        ids = own_facets.class_ids(db, key, change.class_name)
        if not own_facets.is_used(db, ids):
            return
        displaced = _make_way(db, change)
        old, new = change.class_names
        if old and new:
            taken = Classes(db).ensure(renamed.facet, new)
            own_facets.swap_class_names(db, {ids[0]: new, taken: old})
        else:
            own_facets.swap_facet_names(db, key, renamed.facet)
        ids = own_facets.class_ids(db, renamed.facet, renamed.class_name)
        tagged = {*own_facets.photos_exported_in(db, ids), *displaced}
        labels.revise(db, tagged, force)
        outbox.add(db, tagged)


def _make_way(db: Db, change: Change) -> list[int]:
    """After an edit by hand the new name may be in use. Its answers join those of the old one."""
    key, name, _ = change.renamed

    def move(_: int, photo: PhotoLabels) -> None:
        if key in photo.predictions and name in (None, photo.predictions[key].class_name):
            del photo.predictions[key]
        if key in photo.answers and name in (None, photo.answers[key].class_name):
            answer = photo.answers.pop(key)
            class_name = answer.class_name and (change.class_names[0] or answer.class_name)
            photo.answer(change.facet, answer._replace(class_name=class_name))
        if name is None:
            photo.exports.pop(key, None)

    concerned = own_facets.photos_in(db, own_facets.class_ids(db, key, name))
    labels.revise(db, concerned, move)
    return concerned


def _change_models(space: Workspace, change: Change) -> None:
    """Earlier ones too, so that a roll back still works. Their guesses stay the same."""
    from photoclass_plugin.models.own_facet import OwnFacet

    store, old, facet = space.store, change.facet, change.renamed.facet
    was, now = change.class_names
    history, files, identities = store.record().history, dict[str, str](), dict[str, str]()
    own = [{old: each[OWN_MODEL + old]} for each in history if OWN_MODEL + old in each]
    for file in sorted(files_in(own)) if facet else ():
        model = OwnFacet.load(store.folder / file)
        new = model.renamed(facet, was, now)
        if not new.facet.classes:
            continue
        taught = [key.partition(":") for key in store.taught(file).get(old, [])]
        keys = [
            f"{picture}:{now if name == was else name}"
            for picture, _, name in taught
            if now or name != was
        ]
        settings = space.config.own_facet(facet)
        is_current = settings and {*settings.class_names} == {*new.facet.classes}
        definition = definition_of(space.config, facet) if is_current else None
        files[file] = store.save(definition, new.save, new.identity, {facet: keys})
        identities[model.identity] = new.identity
    with space.catalog.write() as db:
        own_facets.rename_models(db, identities)
    with store.updating() as record:
        for learnt in record.history:
            if (file := learnt.pop(OWN_MODEL + old, "")) in files:
                learnt[OWN_MODEL + facet] = files[file]
        record.paused = [facet if name == old else name for name in record.paused]
