"""Search by likeness to a photo, or to words."""

import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from photoclass_plugin.catalog import contents, photos
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.catalog.query import Query
from photoclass_plugin.catalog.search import RARE, Search, results
from photoclass_plugin.catalog.similarity import VectorIndex
from photoclass_plugin.config import Config
from photoclass_plugin.encoders.extraction import Extractor, extract
from photoclass_plugin.encoders.networks import DINOV2, SIGLIP, SIGLIP_TEXT, Network
from photoclass_plugin.errors import FileError, PhotoclassError, cause_of
from photoclass_plugin.folders import Home
from photoclass_plugin.media.files import regular_file_status
from photoclass_plugin.paths import real_path
from photoclass_plugin.records import Result, is_unchanged, stamp_of
from photoclass_plugin.workers import Workers


@dataclass
class Ranking:
    catalog: Catalog
    config: Config
    home: Home
    workers: Workers
    note: Callable[[str], None]

    def best_first(self, query: Query, how: str, what: str) -> Iterator[Result]:
        network = DINOV2 if how == "like" else SIGLIP
        vector = self._photo_vector(what) if how == "like" else self._text_vector(what)
        self._mention_gaps(network)
        with self.catalog.read() as db:
            condition = Search(db, query).condition
            # Few matches are quicker named than sought down the ranking.
            few = photos.content_ids(db, condition & photos.IS_PRESENT, RARE)
        index, first = VectorIndex(self.catalog, self.home.cache, network), how == "about"
        for cosines in index.ranked(vector, few if len(few) < RARE else None):
            with self.catalog.read() as db:
                found = photos.find(db, photos.with_content(cosines) & condition)
                found.sort(key=lambda photo: (-cosines[photo.content_id], photo.id))
                page = results(db, found, cosines)
            if page and first:
                first = False
                if (page[0].match or 0) < SIGLIP.good_match:
                    self.note(f"Nothing matches {what!r} well. These are the nearest.")
            yield from page

    def _mention_gaps(self, network: Network) -> None:
        with self.catalog.read() as db:
            if contents.all_have_vector(db, network):
                return
            missing = photos.count(db, photos.IS_PRESENT, contents.lacks_vector(network.stored_as))
        if missing:
            fix = "`photoclass scan`" + ("" if network is SIGLIP else " with the default model")
            self.note(
                f"{missing:,} photos are not indexed yet, and are left out. {fix} indexes them."
            )

    def _photo_vector(self, file: str) -> np.ndarray:
        path = real_path(file)
        with self.catalog.read() as db:
            photo = photos.at(db, path)
            if photo and (
                not os.path.exists(path) or is_unchanged(photo.stamp, stamp_of(os.stat(path)))
            ):
                (known,) = contents.vectors_of(db, [photo.content_id], DINOV2)
                if known is not None:
                    return known
        try:
            regular_file_status(path)
            extractor = Extractor.prepare([DINOV2.name], self.config)
            return self.workers.submit(extract, path, extractor).result().vectors[DINOV2.name]
        except (FileError, OSError) as error:
            raise PhotoclassError(f"{path}: {cause_of(error)}") from None

    def _text_vector(self, text: str) -> np.ndarray:
        from photoclass_plugin.encoders.inference import encode_texts
        from photoclass_plugin.encoders.store import prepare

        if not self.config.words.enabled:
            raise PhotoclassError(
                "Search by words is off.",
                'Run `pip install ".[words]"` in the photoclass checkout,'
                f" put `enabled = true` under [words] in {self.home.config_file}, and run"
                " `photoclass scan`. That downloads an 813 MB network once.",
            )
        graph = prepare(SIGLIP_TEXT, self.config.words.network_folder)
        return self.workers.submit(encode_texts, graph, [text]).result()[
            0
        ]  # The daemon stays small.
