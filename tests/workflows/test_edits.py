"""The owner's word, given by `label` or in another program."""

import subprocess

import pytest

from photoclass_plugin import Library, PhotoclassError
from tests.looking import edit, keywords, labels, names, sidecar, snapshot
from tests.pictures import put

OUTDOOR, INDOOR = ["photoclass|scene|outdoor"], ["photoclass|scene|indoor"]


def test_no_model_overrides_a_label(library, photos, tagged):
    library.label("Scene:Indoor", tagged)
    with Library(model="pictorial") as other:
        other.scan()
        assert other.status().model == "pictorial"
    assert labels(library, tagged)["scene"] == ("indoor", "confirmed")
    assert keywords(tagged) == INDOOR


def test_a_scene_implies_a_photo_and_a_graphic_has_no_scene(library, photos):
    photo = put(photos / "never scanned.jpg", "text")
    library.label("scene:indoor", photo)
    assert labels(library, photo) == {
        "kind": ("photo", "confirmed"),
        "scene": ("indoor", "confirmed"),
    }
    library.label("kind:graphic", photo)
    assert labels(library, photo) == {"kind": ("graphic", "confirmed")}
    assert keywords(photo) == ["photoclass|kind|graphic"]
    library.label("scene:outdoor", photo)
    assert keywords(photo) == OUTDOOR


def test_a_label_can_be_taken_back(library, tagged):
    library.label("indoor", tagged)
    library.unlabel("scene", tagged)
    library.scan()
    assert (labels(library, tagged)["scene"], keywords(tagged)) == (
        ("outdoor", "accepted"),
        OUTDOOR,
    )


def test_none_of_these(library, tagged):
    library.label("scene:none", tagged)
    assert (labels(library, tagged)["scene"], keywords(tagged)) == ((None, "confirmed"), [])
    assert names(library, "scene:none") == ["a.jpg"]


def test_bad_files_and_classes_are_named(library, photos, tagged):
    (photos / "bad.jpg").write_text("no")
    report = library.label(
        "indoor", [photos / "lost.jpg", photos / "bad.jpg", photos, sidecar(tagged), tagged]
    )
    assert (report.unreadable.count, keywords(tagged)) == (3, INDOOR)
    with pytest.raises(PhotoclassError, match="indoor, outdoor, close-up"):
        library.label("scene:beach", tagged)


def test_a_withdrawn_answer_leaves_no_trace(library, photos, tagged):
    before, results = snapshot(photos), list(library.search())
    receipt = library.answer({"scene:indoor": [r.id for r in results]})
    library.withdraw(receipt)
    library.scan()
    assert (keywords(tagged), snapshot(photos).keys()) == (OUTDOOR, before.keys())
    assert list(library.search()) == results


def test_withdrawing_a_scene_brings_back_the_kind_it_overruled(library, tagged):
    library.label("graphic", tagged)
    ids = [result.id for result in library.search("graphic")]
    library.withdraw(library.answer({"indoor": ids}))
    assert labels(library, tagged) == {"kind": ("graphic", "confirmed")}


def test_a_swap_for_a_sibling_is_a_correction(library, tagged):
    edit(tagged, "outdoor", "indoor")
    assert library.scan().corrected == 1
    assert labels(library, tagged)["scene"] == ("indoor", "confirmed")
    assert keywords(tagged) == INDOOR
    assert not library.scan().eventful


def test_a_swap_is_a_correction_in_two_saves_too(library, tagged, program):
    edit(tagged, "outdoor", None)
    library.scan()
    add = ["-Subject+=indoor", "-HierarchicalSubject+=photoclass|scene|indoor"]
    subprocess.run([program("exiftool"), "-overwrite_original", *add, sidecar(tagged)], check=True)
    assert library.scan(restore=True).corrected == 1
    assert (labels(library, tagged)["scene"], keywords(tagged)) == (("indoor", "confirmed"), INDOOR)


def test_a_class_we_once_wrote_is_written_over_once_and_never_learnt(library, tagged):
    library.label("indoor", tagged)
    for left in (INDOOR, OUTDOOR):
        edit(tagged, "indoor", "outdoor")
        assert library.scan().corrected == 0
        assert (labels(library, tagged)["scene"], keywords(tagged)) == (
            ("indoor", "confirmed"),
            left,
        )
    library.scan(restore=True)
    assert keywords(tagged) == INDOOR


@pytest.mark.parametrize("whole_sidecar", [False, True])
def test_a_removed_keyword_stays_removed_until_restored(library, tagged, whole_sidecar):
    sidecar(tagged).unlink() if whole_sidecar else edit(tagged, "outdoor", None)
    assert library.scan().withheld == 1
    tagged.touch()
    library.scan()
    assert (keywords(tagged), names(library, "state:withheld")) == ([], ["a.jpg"])
    assert labels(library, tagged)["scene"] == ("outdoor", "accepted")
    assert library.learn().rounds == []
    library.scan(restore=True)
    assert (keywords(tagged), library.status().withheld) == (OUTDOOR, 0)


def test_a_removed_review_keyword_stays_removed(library, photos, configure):
    configure("review_keyword = true")
    photo = put(photos / "a.jpg", "unsure")
    library.scan(photos)
    edit(photo, "review", None)
    library.scan()
    assert (keywords(photo), names(library, "state:review")) == ([], ["a.jpg"])
    library.scan(restore=True)
    assert keywords(photo) == ["photoclass|review"]


def test_restore_and_label_outrank_a_removal_not_yet_seen(library, tagged):
    edit(tagged, "outdoor", None)
    library.scan(restore=True)
    assert keywords(tagged) == OUTDOOR
    edit(tagged, "outdoor", None)
    library.label("outdoor", tagged)
    assert keywords(tagged) == OUTDOOR


def test_a_lost_catalog_is_rebuilt_from_xmp(library, photos, configure, home, tmp_path):
    files = [put(photos / f"{at}.jpg", "outdoor", at) for at in range(5)]
    configure("[facets.pets]", "classes = ['cat']")
    library.scan(photos)
    library.label("indoor", files[0])
    library.label("scene:none", files[1])
    library.label("pets:cat", files[2])
    edit(files[3], "outdoor", None)
    library.scan()
    before = snapshot(photos, times=True)

    with Library(tmp_path / "new home", model=library.status().model) as rebuilt:
        rebuilt.scan(photos)
        assert [labels(rebuilt, file) for file in files] == [labels(library, f) for f in files]
        assert snapshot(photos, times=True) == before
        rebuilt.undo(everything=True, apply=True)
    assert not any(b"photoclass" in data for data, _ in snapshot(photos).values())
