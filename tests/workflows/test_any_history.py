"""After any sequence of the owner's doings, catalogs and XMP agree, and undo leaves no trace."""

import shutil
from dataclasses import dataclass, field, replace

from hypothesis import given, settings
from hypothesis import strategies as st

from photoclass_plugin import Library
from tests.looking import add_keyword, edit, keywords, labels, save_lists, sidecar, snapshot
from tests.pictures import put

SCENES = ("indoor", "outdoor", "close-up")
FILE_DOINGS = ("add", "add unsure", "move", "trade", "copy", "rewrite", "delete")
ANSWERS = ("label", "clear", "undo", "restore")
IN_A_PROGRAM = ("remove", "swap", "add path", "type", "overwrite", "late sidecar", "backup")
SETTINGS = ("max_error", "review_keyword", "wording")
DOINGS = (*FILE_DOINGS, *ANSWERS, *IN_A_PROGRAM, *SETTINGS)
histories = st.lists(
    st.tuples(st.sampled_from(DOINGS), st.integers(0, 9), st.sampled_from(SCENES), st.booleans()),
    min_size=6,
    max_size=16,
)


@dataclass
class Expected:
    """What the owner expects of one photo."""

    look: str
    seed: int
    answer: str | None = None
    withheld: bool = False
    written: frozenset = frozenset()
    """The scenes that have had a keyword. Their return is not taken for an answer."""
    chosen: str | None = None
    """The scene whose path the owner put in the file. Undo leaves it there."""
    typed: frozenset = frozenset()
    """The owner's own keywords."""
    backup: bytes = field(default=b"", repr=False)


class Owner:
    """Acts on the library, and keeps a simple model of what should follow."""

    def __init__(self, work, catalogs):
        self.photos, self.home, self.catalogs = work / "photos", work / "0", catalogs
        self.expected, self.on = {}, set()

    def label_of(self, each):
        if each.answer:
            return each.answer, "confirmed"
        if each.look == "unsure":
            return "outdoor", "accepted" if "max_error" in self.on else "review"
        return each.look, "accepted"

    def shown(self, each):
        scene, state = self.label_of(each)
        return None if each.withheld or state == "review" else scene

    def do(self, step, doing, which, scene, choice):
        new, paths = self.photos / "ab"[step % 2] / f"{step}.jpg", sorted(self.expected)
        new.parent.mkdir(exist_ok=True)
        if doing in ("add", "add unsure") or not paths:
            look = "unsure" if doing == "add unsure" else scene
            self.expected[put(new, look, step)] = Expected(look, step)
            return
        photo, other = (paths[(which + n) % len(paths)] for n in (0, 1))
        if doing in FILE_DOINGS:
            self.handle_file(doing, photo, other, new, with_sidecar=choice)
        elif doing in ANSWERS:
            self.answer(doing, photo, scene, self.catalogs[-1 if choice else 0])
        elif doing in IN_A_PROGRAM:
            self.use_a_program(doing, photo, scene, f"word{step}")
        else:
            self.on ^= {doing}
            lines = {
                "max_error": "max_error = 0.1",
                "review_keyword": "review_keyword = true",
                "wording": "[keywords]\nkind = 'Art'",
            }
            (self.home / "config.toml").write_text("\n".join(lines[n] for n in sorted(self.on)))

    def handle_file(self, doing, photo, other, new, with_sidecar):
        expected = self.expected

        def move(old, to):
            each = expected[to] = expected.pop(old)
            old.rename(to)
            if (with_sidecar or each.typed) and sidecar(old).exists():
                sidecar(old).rename(sidecar(to))
            else:
                each.backup = b""

        if doing == "move":
            move(photo, new)
        elif doing == "trade" and expected[photo].seed != expected[other].seed:
            with_sidecar = with_sidecar or expected[photo].typed or expected[other].typed
            for old, to in ((photo, new), (other, photo), (new, other)):
                move(old, to)
            for each in (photo, other):
                expected[each].written |= set(SCENES)
        elif doing == "copy":
            shutil.copyfile(photo, new)
            expected[new] = replace(expected[photo], typed=frozenset(), backup=b"")
            self.scan()
            new.write_bytes(new.read_bytes() + new.name.encode())  # Later labels are its own.
        elif doing == "rewrite":
            photo.write_bytes(photo.read_bytes() + new.name.encode())
        elif doing == "delete":
            photo.unlink()
            del expected[photo]

    def answer(self, doing, photo, scene, catalog):
        each = self.expected[photo]
        if doing == "label":
            catalog.label(scene, photo)
            each.answer, each.withheld = scene, False
        elif doing == "clear" and not each.withheld:
            catalog.unlabel("scene", photo)
            each.answer = None
        elif doing == "undo" and len(self.catalogs) == 1:
            catalog.undo([f"path:{photo}"], apply=True)
            each.withheld, each.backup = True, b""
        elif doing == "restore":
            for catalog in self.catalogs:
                catalog.scan(restore=True)
            for each in self.expected.values():
                each.withheld = False

    def use_a_program(self, doing, photo, scene, word):
        each = self.expected[photo]
        shown, is_new = self.shown(each), scene not in each.written
        if doing == "remove" and shown:
            edit(photo, shown, None)
            each.withheld, each.chosen = True, None
        elif doing == "swap" and shown and is_new:
            edit(photo, shown, scene)
            each.answer = each.chosen = scene
        elif doing == "add path" and is_new and not each.withheld:
            add_keyword(photo, f"photoclass|scene|{scene}")
            each.answer = each.chosen = scene
        elif doing == "type":
            add_keyword(photo, word)
            each.typed, each.backup = each.typed | {word}, b""
        elif doing in ("overwrite", "late sidecar"):
            if doing == "late sidecar":
                sidecar(photo).unlink(missing_ok=True)
            each.typed, each.backup = each.typed | {word}, b""
            save_lists(photo, subject=each.typed, hierarchicalSubject=each.typed)
        elif doing == "backup" and shown and each.backup:
            sidecar(photo).write_bytes(each.backup)
            each.backup = None  # A second time, photoclass would give in.

    def scan(self):
        reports = [each.scan(self.photos) for each in (*self.catalogs, *self.catalogs[:-1])]
        assert not any(report.failed for report in reports)
        return reports

    def check(self):
        for catalog in self.catalogs:
            assert {result.path for result in catalog.search()} == self.expected.keys()
        for photo, each in self.expected.items():
            for catalog in self.catalogs if each.answer else self.catalogs[:1]:
                assert labels(catalog, photo)["scene"] == self.label_of(each)
            shown = self.shown(each)
            ours = [path for path in keywords(photo) if path.startswith("photoclass|scene|")]
            allowed = [[shown]] if shown else [[], [each.chosen]]
            assert [path.rpartition("|")[2] for path in ours] in allowed
            assert each.typed <= set(keywords(photo)) & set(keywords(photo, "subject"))
            each.written |= {shown}
            if shown and each.backup == b"":
                each.backup = sidecar(photo).read_bytes()


@settings(max_examples=max(15, settings().max_examples // 2000))
@given(histories, st.booleans())
def test_catalogs_and_xmp_agree_throughout(library, tmp_path_factory, history, shared_library):
    work, model = tmp_path_factory.mktemp("history").resolve(), library.status().model
    (photos := work / "photos").mkdir()
    (photos / "keeps it from looking unmounted").touch()
    with Library(work / "0", model=model) as first, Library(work / "1", model=model) as second:
        owner = Owner(work, [first, second][: 1 + shared_library])
        for step, doing in enumerate(history):
            owner.do(step, *doing)
            owner.scan()
            owner.check()
        before = snapshot(photos, times=True)
        assert not any(report.eventful for report in owner.scan())
        assert snapshot(photos, times=True) == before
        first.undo(everything=True, apply=True)
    for photo, each in owner.expected.items():
        assert set(keywords(photo, marker=None)) - {f"photoclass|scene|{each.chosen}"} == each.typed
    assert [name for name, (data, _) in snapshot(photos).items() if b"Record" in data] == []
