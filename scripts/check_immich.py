"""Tags, relabels, corrects and undoes in a real Immich, and compares all else that it shows.

    python -m scripts.check_immich ADDRESS STORE WRITABLE READ_ONLY [--assets 1000]

It needs a throwaway server on this computer, and makes users and libraries there. STORE is its
upload folder. The other two are folders that it sees at the same paths, and can and cannot write.
"""

import argparse
import io
import random
import secrets
import tempfile
import threading
import time
from collections import Counter
from pathlib import Path

import httpx2
from PIL import Image

from photoclass_plugin import Library
from photoclass_plugin.models.files import save_model
from tests.pictures import hue_model, jpeg

SCENES = ("indoor", "outdoor", "close-up")
LEAST = ["asset.read", "tag.create", "tag.asset", "user.read"]
ADMIN = {"email": "admin@example.com", "password": "throwaway", "name": "Admin"}
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:lr="http://ns.adobe.com/lightroom/1.0/"
 xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmp:Rating="4" xmp:CreateDate="2001-01-01T00:00:00">
<lr:hierarchicalSubject><rdf:Bag><rdf:li>Trips|Rome</rdf:li></rdf:Bag></lr:hierarchicalSubject>
</rdf:Description></rdf:RDF></x:xmpmeta>"""


class Account:
    def __init__(self, address, login):
        transport = httpx2.HTTPTransport()
        self.http = httpx2.Client(base_url=address + "/api", timeout=600, transport=transport)
        session = self("POST", "/auth/login", login)
        self.http.headers["Authorization"] = "Bearer " + session["accessToken"]
        self.id, self.address = session["userId"], address

    def __call__(self, method, path, body=None, **others):
        reply = self.http.request(method, path, json=body, **others)
        assert reply.is_success, (path, reply.text)
        return reply.json() if reply.content else None

    def new_user(self):
        login = ADMIN | {"email": f"{secrets.token_hex(4)}@example.com"}
        self("POST", "/admin/users", login | {"isAdmin": True})
        return Account(self.address, login)

    def upload(self, data):
        times = dict.fromkeys(("fileCreatedAt", "fileModifiedAt"), "2024-01-01T00:00:00Z")
        return self("POST", "/assets", data=times, files={"assetData": ("a.jpg", data)})["id"]

    def tag(self, method, value, ids):
        (tag,) = self("PUT", "/tags", {"tags": [value]})
        self(method, f"/tags/{tag['id']}/assets", {"ids": ids})
        self.settle()

    def settle(self):
        quiet = 0
        while quiet < 3:
            counts = [queue["statistics"] for queue in self("GET", "/queues")]
            quiet = 0 if any(n["active"] + n["waiting"] for n in counts) else quiet + 1
            time.sleep(1)

    def listing(self):
        page, found = 1, []
        while page:
            assets = self("POST", "/search/metadata", {"page": page, "size": 1000})["assets"]
            found += [item for item in assets["items"] if item["ownerId"] == self.id]
            page = int(assets["nextPage"] or 0)
        return found

    def everything(self):
        """By asset: our tags, and all the rest."""
        self.settle()
        shown = {}
        for item in self.listing():
            asset = self("GET", f"/assets/{item['id']}")
            tags = {tag["value"] for tag in asset["tags"]}
            ours = {tag for tag in tags if tag.split("/")[0] == "photoclass"}
            shown[item["id"]] = ours, asset | {"tags": tags - ours, "updatedAt": None}
        return shown


def picture(scene, number):
    """Every third has a date, a place, a caption, a rating and a keyword."""
    if number % 3:
        return jpeg(scene, number)
    exif, data = Image.Exif(), io.BytesIO()
    exif[0x010E] = "A caption"
    exif.get_ifd(0x8769).update({0x9003: "2020:06:01 12:00:00", 0x9011: "+02:00"})
    exif.get_ifd(0x8825).update({1: "N", 2: (41.0, 54.0, 0.0), 3: "E", 4: (12.0, 30.0, 0.0)})
    image = Image.open(io.BytesIO(jpeg(scene, number)))
    image.save(data, "JPEG", quality=95, exif=exif, xmp=XMP.encode())
    return data.getvalue()


def stock(user, count, folders):
    """45% uploads, 45% in the writable library and 10% in the read-only one."""
    scenes = {}
    for number in range(count):
        scene, share = SCENES[number // 3 % 3], number / count
        if share < 0.45:
            scenes[user.upload(picture(scene, number))] = scene
        else:
            file = folders[share >= 0.9] / f"{number}.jpg"
            file.write_bytes(picture(scene, number))
            scenes[str(file)] = scene
    for folder in folders:
        made = user("POST", "/libraries", {"ownerId": user.id, "importPaths": [str(folder)]})
        user("POST", f"/libraries/{made['id']}/scan")
    user.settle()
    return {a["id"]: scenes.get(a["id"]) or scenes[a["originalPath"]] for a in user.listing()}


def check(user, partner, library, store, folders, count):
    scenes = stock(user, count, folders)
    files = {a["id"]: Path(a["originalPath"]) for a in user.listing()}
    writable = [at for at in scenes if files[at].parent != folders[1]]
    chance, dogs = random.Random(0), set()
    user.tag("PUT", "Family/Garden", chance.sample(writable, count // 10))
    favourites = chance.sample(writable, count // 20)
    user("PUT", "/assets", {"ids": favourites, "isFavorite": True, "rating": 2})
    before, partners = user.everything(), partner.everything()
    assert len(before) == count

    def compare(step, undone=False):
        scans = 0
        while library.status().pending and scans < 5:
            scans += 1
            print(" ", library.status().pending_causes, flush=True)
            library.scan()
        tally = Counter(wrong_tags=0, other_changes=0)
        for at, (ours, rest) in user.everything().items():
            wanted = {"photoclass", f"photoclass/scene/{scenes[at]}"}
            if at in dogs:
                wanted |= {"photoclass/subject/animal", "photoclass/subject/animal/dog"}
            tally["wrong_tags"] += ours != (set() if undone else wanted)
            was = before[at][1]
            if changes := {k: (was[k], v) for k, v in rest.items() if v != was[k]}:
                tally["other_changes"] += 1
                print(" ", files[at], changes)
        tally["pending"] = library.status().pending
        print(step, dict(tally), f"after {scans} more scans", flush=True)
        return tally.total()

    permissions = [*LEAST, "library.update", "userPreference.update"]
    key = user("POST", "/api-keys", {"name": "photoclass", "permissions": permissions})["secret"]
    print(library.connect_immich(user.address, key, [store, *folders]), flush=True)
    library.scan()
    faults = compare("tagged")

    scenes = {at: SCENES[SCENES.index(scene) - 1] for at, scene in scenes.items()}
    for scene in SCENES:
        library.label(f"scene:{scene}", [files[at] for at in scenes if scenes[at] == scene])
    dogs |= set(chance.sample(sorted(scenes), count // 10))
    library.label("subject:dog", [files[at] for at in dogs])
    faults += compare("relabelled")

    corrected = chance.sample([at for at in writable if scenes[at] == "indoor"], count // 10)
    user.tag("DELETE", "photoclass/scene/indoor", corrected)
    user.tag("PUT", "photoclass/scene/outdoor", corrected)
    scenes |= dict.fromkeys(corrected, "outdoor")
    taken = library.scan().corrected
    outdoor = set(library.paths("scene:outdoor"))
    lost = sum(str(files[at].resolve()) not in outdoor for at in corrected)
    print(f"{taken} of {len(corrected)} corrections taken, {lost} lost")
    faults += lost + abs(taken - len(corrected)) + compare("corrected")

    library.undo(everything=True, apply=True)
    faults += compare("undone", undone=True)
    left = len(list(folders[1].glob("*.xmp")))
    untouched = partner.everything() == partners
    print(f"{left} sidecars left in the read-only library; partner untouched: {untouched}")
    return faults + left + (not untouched) + arrivals(user, library, folders, count)


def arrivals(user, library, folders, number):
    """Under `watch`, the seconds from a file's arrival until its tag has been read back."""
    stop, reports, late = threading.Event(), [], 0
    daemon = threading.Thread(target=lambda: library.watch(stop=stop, on_report=reports.append))
    daemon.start()
    while not reports:
        time.sleep(0.2)
    for kind, folder in zip(("upload", "writable", "read-only"), (None, *folders), strict=True):
        data, began = picture("outdoor", number := number + 1), time.monotonic()
        reports.clear()
        (folder / "new.jpg").write_bytes(data) if folder else user.upload(data)
        while not any(report.tagged for report in reports) and time.monotonic() < began + 180:
            time.sleep(0.2)
        print(f"{kind}: tagged after {(took := time.monotonic() - began):.0f} s", flush=True)
        late += took > 60
    stop.set()
    daemon.join()
    return late


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("address")
    parser.add_argument("store", type=Path)
    parser.add_argument("folders", type=Path, nargs=2)
    parser.add_argument("--assets", type=int, default=1000)
    given = parser.parse_args()
    # Only a server without users lets anyone sign up. Later runs log in.
    httpx2.post(given.address + "/api/auth/admin-sign-up", json=ADMIN, trust_env=False, timeout=60)
    admin = Account(given.address, ADMIN)
    user, partner = admin.new_user(), admin.new_user()
    partner.upload(picture("outdoor", given.assets + 10))
    partner("POST", "/partners", {"sharedWithId": user.id})
    user("PUT", f"/partners/{partner.id}", {"inTimeline": True})
    folders = [folder / user.id for folder in given.folders]
    for folder, parent in zip(folders, given.folders, strict=True):
        folder.mkdir()
        folder.chmod(parent.stat().st_mode)
    with tempfile.TemporaryDirectory() as home:
        save_model(hue_model(), Path(home, "hues.npz"))
        Path(home, "config.toml").write_text("model = 'hues.npz'\n")
        with Library(home) as library:
            faults = check(user, partner, library, given.store, folders, given.assets)
    raise SystemExit(f"{faults} faults" if faults else 0)


if __name__ == "__main__":
    main()
