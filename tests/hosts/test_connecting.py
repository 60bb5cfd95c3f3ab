"""`photoclass immich`: the key, the paths and the preference."""

import os
import shutil
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from photoclass_plugin.config import check_address
from photoclass_plugin.errors import PhotoclassError
from photoclass_plugin.export.immich.mounts import Mounts
from tests.hosts.conftest import KEY
from tests.hosts.stand_in import Immich, Refusal, new_id
from tests.looking import run, snapshot


def saved_paths(home):
    return tomllib.loads((home / "config.toml").read_text())["immich"]["paths"]


def test_one_command_sets_it_up_and_keeps_the_key_to_itself(site, home):
    site.upload("outdoor")
    site.upload("indoor", owner=new_id())
    site.external("outdoor", "rw/2024/a.jpg")
    site.allow("userPreference.read", "userPreference.update")
    folders = site.top / "store", site.top / "photos"
    done = run("immich", site.immich.url + "/photos", *folders, input=f" {KEY}\r\n")
    assert done.returncode == 0, done.stderr
    assert saved_paths(home) == {"/data": str(folders[0]), "/mnt/media": str(folders[1])}
    assert f"/data/ is {folders[0]}: 1 asset" in done.stdout
    assert site.immich.preference == {"enabled": True, "sidebarWeb": True}
    assert site.scan().classified == 2  # Not the other user's upload.
    assert KEY not in done.stdout + done.stderr + str(site.library.status())
    holders = [name for name, (data, _) in snapshot(home).items() if KEY.encode() in data]
    assert holders == ["immich.key"]
    assert os.name == "nt" or (home / "immich.key").stat().st_mode & 0o077 == 0
    assert not site.library.connect_immich().problems


def test_a_key_that_will_not_do_saves_nothing(site, home):
    config = (home / "config.toml").read_text()
    site.immich.keys[KEY].permissions.remove("tag.asset")
    for key, cause in (
        (KEY, "lacks tag.asset"),
        ("wrong", "refuses the key"),
        ("two words", "no API key"),
        ("clé", "no API key"),
        (None, "needs its key"),
    ):
        with pytest.raises(PhotoclassError, match=cause):
            site.library.connect_immich(site.immich.url, key)
    assert (home / "config.toml").read_text() == config and not (home / "immich.key").exists()


def test_the_key_goes_to_no_other_address_and_into_no_message(site, monkeypatch):
    site.upload("outdoor")
    site.connect()
    with Immich() as other:
        monkeypatch.setenv("HTTP_PROXY", other.url)
        with pytest.raises(PhotoclassError, match="needs its key"):
            site.library.connect_immich(other.url)
        for status, message in ((307, other.url + "/api/users/me"), (500, f"bad key {KEY}")):

            def refuse(*_, refusal=Refusal(status, message)):  # noqa: B008
                raise refusal

            site.immich.interfere = refuse
            with pytest.raises(PhotoclassError, match=r"redirects|500") as raised:
                site.library.connect_immich()
            assert KEY not in str(raised.value)
        assert other.requests == []


def test_a_server_that_is_down_and_a_lost_key_are_named(site, home):
    site.upload("outdoor")
    site.connect()
    site.immich.__exit__()
    assert "cannot be reached" in site.library.scan().unwritten.listed[0][1]
    (home / "immich.key").unlink()
    assert "immich.key: No such file" in site.library.scan().unwritten.listed[0][1]


def test_hidden_tags_and_unmatched_paths_are_problems(site):
    site.allow("userPreference.read")
    site.immich.add("/elsewhere/a.jpg", site.top / "a.jpg", library=new_id())
    paths, preference = site.connect().problems
    assert "/elsewhere/a.jpg" in paths and "Features > Tags" in preference


def test_naming_a_folder_again_follows_its_new_mount_point(site, home):
    asset = site.external("outdoor")
    site.connect()
    backup = shutil.copytree(site.top / "photos", site.top / "backup")
    assert f"no file of yours in {backup}" in site.library.connect_immich(folders=backup).notes[0]
    moved = (site.top / "photos").rename(site.top / "volume2")
    asset.file = moved / "rw/0.jpg"
    assert site.library.connect_immich().problems  # Offline is no reason to take the backup.
    assert saved_paths(home)["/mnt/media"] == str(site.top / "photos")
    shutil.rmtree(backup)
    assert not site.library.connect_immich(folders=moved).problems
    assert saved_paths(home)["/mnt/media"] == str(moved)


def test_the_first_upload_corrects_an_assumed_store(site, home):
    site.connect()
    asset = site.upload("outdoor")
    asset.path = asset.path.replace("/data", "/usr/src/app/upload")
    site.start()
    assert saved_paths(home) == {"/usr/src/app/upload": str(site.top / "store")}
    assert "photoclass/scene/outdoor" in asset.tags


def test_https_to_a_plain_server_says_so(site):
    with pytest.raises(PhotoclassError, match="with http://"):
        site.library.connect_immich(site.immich.url.replace("http", "https"), KEY)


def test_copies_and_repeated_names_do_not_mislead_the_matching(site, home):
    for folder in ("2023", "2024"):
        for number in range(2):
            asset = site.external("outdoor", f"rw/{folder}/IMG_{number}.jpg")
    (site.top / "photos/best").mkdir()
    shutil.copy(asset.file, site.top / "photos/best")
    stranger = site.put("photos/other camera/DSC_1.jpg", "indoor")
    site.immich.add("/nas/DSC_1.jpg", site.put("unseen.jpg", "text"), library=new_id())
    assert stranger.stat().st_size != (site.top / "unseen.jpg").stat().st_size
    deep = site.put("photos/family/trips/one.jpg", "indoor")
    site.immich.add("/import/one.jpg", deep, library=new_id())
    site.connect()
    assert saved_paths(home) == {
        "/mnt/media": str(site.top / "photos"),
        "/import": str(deep.parent),
        "/data": str(site.top / "store"),
    }


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("nas:2283", "http://nas:2283"),
        (" HTTP://NAS:2283/api/ ", "http://nas:2283"),
        ("photos.example.com/photos?at=1", "https://photos.example.com"),
        ("http://[::1]:2283", "http://[::1]:2283"),
        ("ftp://nas", None),
        ("http://", None),
        ("http://nas:99999", None),
        ("http://me:secret@nas", None),
    ],
)
def test_addresses_as_people_type_them(typed, meant):
    if meant:
        assert check_address(typed) == meant
    else:
        with pytest.raises(ValueError):
            check_address(typed)


@given(st.lists(st.sampled_from(["a", "ab", "é", "x y", "photos"]), min_size=1, max_size=4))
def test_a_path_comes_back_from_immich_as_it_went(tmp_path_factory, names):
    top = tmp_path_factory.getbasetemp().resolve()
    mounts = Mounts({"/photos/": top, "/other": top / "a", "/photos-2": top / "ab/a"})
    path = str(Path(top, *names, "file.jpg"))
    assert mounts.from_immich(mounts.to_immich(path))[0] == path
    assert mounts.to_immich(f"{top}-2/file.jpg") is None
