"""The stand-in answers as a real Immich did, and loses tags as it does."""

import json
import re

import httpx2
import pytest

from photoclass_plugin.export.immich.client import RemoteAsset, User
from tests.hosts.stand_in import ROUTES, UUID, Immich, Key, new_id

OUTDOOR = "photoclass/scene/outdoor"
KEYS = {
    "no key": None,
    "wrong key": "wrong",
    "key lacks asset.read": "none",
    "own key, any permission": "asset.read",
    "upsert without tag.create": "asset.read",
    "tag without tag.asset": "asset.read",
    "set preference without permission": "asset.read",
}
UNUSED_FILTERS = {"trashedAfter", "visibility", "tagIds", "originalPath"}
VARYING = {"updatedAt", "thumbhash", "width", "fileSizeInByte"}


@pytest.fixture
def recorded(shared):
    lines = (shared / "immich/recorded.jsonl").read_text(encoding="utf-8").splitlines()
    return {each["note"]: each for each in map(json.loads, lines)}


def test_it_answers_as_recorded(recorded, tmp_path):
    def reply(note):
        return recorded[note]["response"]

    def add(item, **others):
        about = {"id": item["id"], "library": item.get("libraryId"), **others}
        return immich.add(item.get("originalPath", ""), tmp_path / new_id(), **about)

    with Immich() as immich, httpx2.Client(transport=httpx2.HTTPTransport()) as http:
        immich.user = reply("own user id; user.read")["id"]
        immich.keys = {"all": Key(["all"]), "asset.read": Key(["asset.read"]), "none": Key([])}
        tagged, reverted = (
            reply("one asset with its tags; asset.read"),
            reply("the read-only asset a moment later: tag gone"),
        )
        for tag in (*reply("upsert tags; tag.create"), *tagged["tags"], *reverted["tags"]):
            immich.tag_ids[tag["value"]] = tag["id"]
        first, second = reply("changed since, first page; asset.read")["assets"]["items"]
        listed = [add(first), add(second, embedded=("Mine",))]
        listed.append(
            add(reverted, writable=False, embedded=[t["value"] for t in reverted["tags"]])
        )
        listed.append(add(reply("partner's asset, one tag")[0], owner=new_id()))
        listed += [add({"id": new_id()}) for _ in range(2)]
        listed.append(add(reply("changed since, last page")["assets"]["items"][0]))
        add({"id": recorded["locked asset"]["path"][-36:]}, visibility="locked")
        immich.settle()
        for asset in listed:
            asset.updated = first["updatedAt"]

        compared = 0
        for note, each in recorded.items():
            call = f"{each['method']} {each['path']}"
            served = any(re.fullmatch(route.replace("ID", UUID), call) for route in ROUTES)
            is_search = "search" in call
            if not served or each["status"] == 500:  # That request was too long to record.
                continue
            if is_search and UNUSED_FILTERS & each["request"].keys():
                continue
            key = KEYS.get(note, "all")
            headers = {"x-api-key": key} if key else {}
            url = immich.url + each["path"]
            got = http.request(each["method"], url, json=each["request"], headers=headers)
            immich.settle()
            assert got.status_code == each["status"], note
            assert_part_of(got.json() if got.content else None, each["response"], note)
            compared += 1
        assert compared == 33


def assert_part_of(ours, real, where):
    """The stand-in may leave out fields. All that it says must be so."""
    if isinstance(ours, dict):
        for name, value in ours.items():
            if name not in VARYING:
                assert_part_of(value, real[name], f"{where}: {name}")
            assert name in real, where
    elif isinstance(ours, list):
        for one, other in zip(ours, real, strict=True):
            assert_part_of(one, other, where)
    else:
        assert ours == real, where


def test_the_client_reads_the_real_replies(recorded):
    asset = RemoteAsset.model_validate(recorded["one asset with its tags; asset.read"]["response"])
    assert [tag.value for tag in asset.tags] == ["Mine", OUTDOOR] and not asset.library_id
    assert asset.exif_info.file_size_in_byte == 11895 and asset.updated_at.tzinfo
    user = User.model_validate(recorded["own user id; user.read"]["response"])
    assert (user.id, user.storage_label, user.is_admin) == (asset.owner_id, "admin", True)


def test_a_change_made_while_the_last_is_being_saved_is_lost(tmp_path):
    with Immich() as immich:
        immich.paused = True
        asset = immich.add("/photos/a.jpg", tmp_path / "a.jpg")
        immich.settle()
        immich.edit(asset, add=["first"])
        immich.step()
        immich.edit(asset, add=["second"])
        assert asset.tags == {"first", "second"}
        immich.settle()
        assert asset.tags == {"first"}


def test_a_tag_set_before_the_file_is_read_hides_its_keywords(tmp_path):
    with Immich() as immich:
        immich.paused = True
        asset = immich.add("/photos/a.jpg", tmp_path / "a.jpg", embedded=("Holiday",))
        immich.edit(asset, add=["early"])
        immich.settle()
        assert asset.tags == {"early"}
