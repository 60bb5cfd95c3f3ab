import pytest

from photoclass_plugin import PhotoclassError
from tests.looking import keywords, names, sidecar, snapshot
from tests.pictures import put

USERS_OWN = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/">
<dc:subject><rdf:Bag><rdf:li>outdoor</rdf:li><rdf:li>Alps</rdf:li></rdf:Bag></dc:subject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


def test_a_preview_counts_and_changes_nothing(library, photos, tagged):
    before = snapshot(photos, times=True)
    report = library.undo()
    assert (report.written, report.deleted) == (1, 1)
    assert report.removed == {"photoclass|scene|outdoor": 1}
    assert (snapshot(photos, times=True), library.status().withheld) == (before, 0)


def test_everything_goes_and_stays_away_until_restored(library, photos, configure):
    photo = put(photos / "a.jpg", "outdoor")
    put(photos / "b.jpg", "unsure")
    before = snapshot(photos)
    library.scan(photos)
    library.undo(everything=True, apply=True)
    configure("max_error = 0.1")
    library.scan()
    assert (snapshot(photos), names(library, "outdoor")) == (before, ["a.jpg", "b.jpg"])
    library.scan(restore=True)
    assert keywords(photo) == ["photoclass|scene|outdoor"]
    assert library.undo().written == 2


def test_the_users_identical_keyword_stays(library, photos):
    photo = put(photos / "a.jpg", "outdoor")
    sidecar(photo).write_text(USERS_OWN)
    library.scan(photos)
    library.undo(apply=True)
    assert (keywords(photo, "subject"), keywords(photo)) == (["Alps", "outdoor"], [])


def test_only_the_last_run_is_undone_however_often_it_is_asked(library, photos, tagged):
    later = put(photos / "b.jpg", "indoor")
    library.scan()
    library.scan()
    assert library.undo(apply=True).written == 1
    assert library.undo(apply=True).written == 0
    assert (keywords(tagged), keywords(later)) == (["photoclass|scene|outdoor"], [])


def test_the_last_run_leaves_an_earlier_facets_keyword(library, tagged, configure):
    configure("[facets.pets]", "classes = ['cat']")
    library.label("cat", tagged)
    library.undo(apply=True)
    assert keywords(tagged) == ["photoclass|scene|outdoor"]


def test_a_search_is_undone(library, photos, tagged):
    other = put(photos / "b.jpg", "indoor")
    library.scan()
    library.undo("outdoor", apply=True)
    assert (keywords(tagged), keywords(other)) == ([], ["photoclass|scene|indoor"])
    with pytest.raises(PhotoclassError, match="selects none"):
        library.undo([f"like:{other}"])
    with pytest.raises(PhotoclassError, match="use --all"):
        library.undo([""])


def test_our_sidecar_of_a_deleted_photo_goes_too(library, tagged):
    tagged.unlink()
    library.scan()
    library.undo(everything=True, apply=True)
    assert not sidecar(tagged).exists()


def test_offline_photos_are_undone_when_they_return(library, photos, tagged):
    away = photos.rename(photos.with_name("away"))
    assert library.undo(everything=True, apply=True).offline == [photos]
    away.rename(photos)
    library.scan()
    assert not sidecar(tagged).exists()
