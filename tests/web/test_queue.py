"""The use cases behind the page: the queue, spot checks and the trade-off."""

import os
import shutil
from collections import Counter
from contextlib import closing

import numpy as np
from PIL import Image

from photoclass_plugin.catalog.contents import save_vectors
from photoclass_plugin.catalog.database import Catalog
from photoclass_plugin.encoders.extraction import group_version
from tests.looking import keywords, labels, names
from tests.pictures import put


def groups(queue):
    return [[photo.path.name for photo in question.photos] for question in queue.questions]


def asked(questions):
    return [(photo.id, question.facet) for question in questions for photo in question.photos]


def test_bursts_copies_and_raw_twins_are_one_question(library, stock):
    folder = stock.folder
    put(folder / "burst-1.jpg", "unsure", 1, taken="2024-05-01 12:00:00")
    put(folder / "burst-2.jpg", "unsure", 1, taken="2024-05-01 12:00:02")
    put(folder / "other-camera.jpg", "unsure", 2, taken="2024-05-01 12:00:01")
    put(folder / "next-day.jpg", "unsure", 1, taken="2024-05-02 12:00:00")
    shutil.copy(put(folder / "original.jpg", "unsure", 3), folder / "the-copy.jpg")
    Image.open(put(folder / "twin.jpg", "unsure", 4)).save(folder / "twin.CR2", "JPEG", quality=95)
    put(folder / "twin.2.jpg", "unsure", 5)
    for seed, name in enumerate(("cropped.jpg", "cropped.nef"), 6):
        put(folder / name, "unsure", seed, taken="2024-05-03 12:00:00")
    stock()
    queue = library.queue()
    assert sorted(map(sorted, groups(queue))) == [
        ["burst-1.jpg", "burst-2.jpg"],
        ["cropped.jpg", "cropped.nef"],
        ["next-day.jpg"],
        ["original.jpg", "the-copy.jpg"],
        ["other-camera.jpg"],
        ["twin.2.jpg"],
        ["twin.CR2", "twin.jpg"],
    ]
    assert ["twin.jpg", "twin.CR2"] in groups(queue) and queue.waiting == 11


def test_each_label_is_asked_once_and_missing_photos_never(library, stock):
    (stock(unsure=8, outdoor=2) / "unsure-3.jpg").unlink()
    stock()
    shown = []
    while questions := library.queue(limit=3, shown=shown).questions:
        shown += asked(questions)
    assert sorted(shown) == sorted((found.id, "scene") for found in library.search("state:review"))
    assert len(shown) == 7


def test_the_largest_group_of_like_photos_comes_first_and_then_another(library, stock, home):
    stock(unsure=6)
    subjects = [0, 1, 1, 2, 2, 2]
    semantic = np.eye(768, dtype=np.float16)[subjects]
    with closing(Catalog(home / "catalog.sqlite")) as catalog, catalog.write() as db:
        stored = [(at, "decode", {"semantic": row}) for at, row in enumerate(semantic, 1)]
        save_vectors(db, stored, {"semantic": group_version("semantic")})

    def order(limit, shown=()):
        questions = library.queue(limit=limit, shown=shown).questions
        return [subjects[photo_id - 1] for photo_id, _ in asked(questions)]

    assert order(3) == [2, 1, 0]
    assert order(2, shown=[(6, "scene")]) == [1, 0]


def test_the_scene_waits_for_the_kind(library, stock, configure):
    configure("max_error = 0.005")  # Nothing is accepted.
    folder = stock(outdoor=3)
    assert library.grid(limit=9).piles == {("kind", "photo"): 3}
    assert "is never accepted" in library.queue().questions[0].reason
    library.label("kind:photo", folder / "outdoor-0.jpg")
    found = library.grid(pile=("scene", "outdoor"))
    assert found.piles == {("kind", "photo"): 2, ("scene", "outdoor"): 1}
    assert groups(found.queue) == [["outdoor-0.jpg"]]
    after = library.grid(pile=("scene", "outdoor"), shown=asked(found.queue.questions))
    assert after.pile == ("kind", "photo")


def test_spot_checks_draw_each_written_keyword_once(library, stock):
    stock(outdoor=2, graphic=1, unsure=1, unsure_kind=1)
    drawn = library.draw_spot_checks(10)
    assert sorted((each.photos[0].path.name, each.facet) for each in drawn) == [
        ("graphic-0.jpg", "kind"),
        ("outdoor-0.jpg", "scene"),
        ("outdoor-1.jpg", "scene"),
    ]
    first, *rest = asked(drawn)
    library.spot_check(*first, None)
    assert sorted(asked(library.draw_spot_checks(10))) == sorted(rest)
    check = library.status().facets[first[1]].spot_check
    assert (check.checked, check.wrong) == (1, 0) and names(library, "state:confirmed") == []


def test_one_early_mistake_does_not_tighten(library, stock):
    stock(outdoor=1)
    library.spot_check(1, "scene", "none")
    scene = library.status().facets["scene"]
    assert scene.spot_check.interval[0] > 0.02 and not scene.tightened


def test_tightening_holds_for_new_photos_until_it_is_lifted(library, stock, configure):
    configure("max_error = 0.1")
    folder = stock(unsure=6, outdoor=4)
    for found in list(library.search())[:8]:
        wrong = found.path.name.startswith("unsure")
        last = library.spot_check(found.id, "scene", "indoor" if wrong else "outdoor")
    unsure, sure = put(folder / "new.jpg", "unsure", 9), put(folder / "sure.jpg", "outdoor", 9)
    stock()
    assert keywords(unsure) == [] and keywords(sure) == keywords(folder / "unsure-5.jpg") != []
    assert library.model_details()["facets"]["scene"]["below_threshold"] == 2

    library.withdraw(last)
    assert not library.status().facets["scene"].tightened
    library.restart_spot_checks("scene")
    assert labels(library, unsure)["scene"] == ("outdoor", "accepted") and keywords(unsure)
    assert library.status().facets["scene"].spot_check is None


def test_the_trade_off_foretells_the_queue(library, stock, configure):
    folder = stock(unsure=3, outdoor=2, unsure_kind=1)
    for answer in ("kind:photo", "scene:indoor"):
        library.label(answer, folder / "unsure-0.jpg")
    (folder / "unsure-1.jpg").unlink()
    stock()
    lengths = library.queue_lengths()
    for max_error, waiting in ((0.02, 2), (0.1, 0), (0.005, 8)):
        configure(f"max_error = {max_error}")
        stock()
        foretold = sum(by_error[max_error] for by_error in lengths.values())
        assert foretold == library.status().review == waiting


def test_the_breakdown_agrees_with_the_search(library, stock):
    put(stock.folder / "trip/a.jpg", "indoor", taken="2023-05-01 12:00:00")
    folder = stock(outdoor=3, unsure=1, graphic=1)
    (folder / "outdoor-0.jpg").write_text("damaged")
    stock()
    for terms in ("", "photo", "^indoor", "state:error", "text"):
        found, spread = list(library.search(terms)), library.breakdown(terms)
        sure = [
            (k, v.class_name) for r in found for k, v in r.labels.items() if v.state != "review"
        ]
        assert spread.labels == Counter(sure)
        assert spread.years == Counter((each.taken or "")[:4] for each in found)
        assert spread.folders == Counter(f"{each.path.parent}{os.sep}" for each in found)
