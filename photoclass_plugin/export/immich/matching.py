"""Finds where Immich sees our folders, from files of the same name and size on both sides."""

import os
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path

from photoclass_plugin.catalog.assets import Asset
from photoclass_plugin.export.immich.mounts import Mounts, composed
from photoclass_plugin.paths import as_folder

CHECKED = 3


def match_folders(
    samples: Iterable[tuple[str, str]],
    assets: Iterable[Asset],
    size_of: Callable[[Asset], int | None],
    known: Mapping[str, Path],
    named: tuple[str, ...],
) -> dict[str, Path]:
    """Adds to the `known` pairs. `samples` are some files of each folder, each after its root.

    Cameras repeat their names, and people copy photos. So the pair of folders that explains the
    most files comes first, and no file is explained twice. A known pair that explains none of them
    gives way to one in a `named` folder, as after a mount point has changed.
    """
    by_name = defaultdict(list)
    for root, file in samples:
        by_name[composed(os.path.basename(file))].append((root, file))
    evidence = defaultdict(list)
    for asset in assets:
        for root, file in by_name.get(posixpath.basename(asset.path), ()):
            evidence[_tops(asset.path, file, root)].append((asset, file))

    listed = {asset.path for pairs in evidence.values() for asset, _ in pairs}
    paths = dict(known)
    mounts = Mounts(paths)
    for theirs, ours in sorted(evidence, key=lambda two: (-len(evidence[two]), len(two[0]), two)):
        unexplained = (
            (asset, file)
            for asset, file in evidence[theirs, ours]
            if mounts.to_immich(file) not in listed and not mounts.file_of(asset.path)
        )
        checked = list(islice(unexplained, CHECKED))
        alike = [size_of(asset) == os.path.getsize(file) for asset, file in checked]
        if 2 * sum(alike) <= len(alike):
            continue
        rivals = {at for at in known if at.rstrip("/") == theirs or known[at] == Path(ours)}
        is_new = not any(mounts.file_of(asset.path) for asset, _ in evidence[theirs, ours])
        if is_new and as_folder(ours).startswith(named):
            paths = {at: to for at, to in paths.items() if at not in rivals or to != known[at]}
        if theirs not in paths:
            paths[theirs] = Path(ours)
            mounts = Mounts(paths)
    return paths


def _tops(theirs: str, ours: str, root: str) -> tuple[str, str]:
    """Both paths without the end that they share, going no higher than the root."""
    while as_folder(ours) != root and composed(os.path.basename(ours)) == posixpath.basename(
        theirs
    ):
        theirs, ours = posixpath.dirname(theirs), os.path.dirname(ours)
    return theirs, ours
