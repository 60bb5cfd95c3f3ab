"""The few calls of Immich's API that photoclass makes."""

from collections.abc import Callable, Collection, Iterator
from datetime import datetime
from functools import cache
from typing import Any, Self, TypeVar

import httpx2
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from photoclass_plugin.errors import PhotoclassError

Reply = TypeVar("Reply")

TIMEOUT = httpx2.Timeout(30, connect=5)
PAGE = 1000  # The most that Immich allows.


class ImmichError(PhotoclassError):
    """The server is down, slow or refusing. The text never holds the key."""

    def __init__(self, text: str, status: int | None = None) -> None:
        super().__init__(text)
        self.status = status


class _Message(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, defer_build=True)


class User(_Message):
    id: str
    name: str = ""
    storage_label: str | None = None
    is_admin: bool = False


class RemoteTag(_Message):
    id: str
    value: str


class _Exif(_Message):
    file_size_in_byte: int | None = None


class RemoteAsset(_Message):
    id: str
    owner_id: str
    library_id: str | None = None
    original_path: str
    updated_at: datetime
    thumbhash: str | None = None
    width: int | None = None
    is_trashed: bool = False
    visibility: str = "timeline"
    exif_info: _Exif | None = None
    tags: list[RemoteTag] = []
    """A search leaves these out."""


class _Page(_Message):
    items: list[RemoteAsset]
    next_page: int | None = None


class _Found(_Message):
    assets: _Page


class _Tagged(_Message):
    count: int


class _Outcome(_Message):
    id: str
    success: bool


class _Key(_Message):
    permissions: list[str]


class _Switch(_Message):
    enabled: bool = False


class _Preferences(_Message):
    tags: _Switch


# The daemon makes a client every few seconds.
_trusted = cache(httpx2.create_ssl_context)
_reader: Callable[[Any], TypeAdapter] = cache(TypeAdapter)


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url, self._key = url, key
        # With a transport of its own it ignores the environment's proxies. Nor does it follow
        # redirects, so the key goes to this address alone.
        self._http = httpx2.Client(
            base_url=url + "/api",
            headers={"x-api-key": key},
            timeout=TIMEOUT,
            transport=httpx2.HTTPTransport(verify=_trusted()),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def user(self) -> User:
        return self._call(User, "GET", "/users/me")

    def permissions(self) -> list[str]:
        return self._call(_Key, "GET", "/api-keys/me").permissions

    def shows_tags(self) -> bool:
        return self._call(_Preferences, "GET", "/users/me/preferences").tags.enabled

    def show_tags(self) -> None:
        wanted = {"tags": {"enabled": True, "sidebarWeb": True}}
        self._call(_Preferences, "PUT", "/users/me/preferences", wanted)

    def changed_since(self, time: str | None) -> Iterator[list[RemoteAsset]]:
        """Pages of the user's assets, and of partners'. Locked ones are never listed."""
        query = {"withDeleted": True, "size": PAGE} | ({"updatedAfter": time} if time else {})
        number: int | None = 1
        while number:
            page = self._call(_Found, "POST", "/search/metadata", query | {"page": number}).assets
            yield page.items
            number = number + 1 if page.next_page and page.items else None

    def asset(self, asset_id: str) -> RemoteAsset | None:
        """None once it is deleted or locked."""
        try:
            return self._call(RemoteAsset, "GET", f"/assets/{asset_id}")
        except ImmichError as error:
            if error.status == 400:
                return None
            raise

    def create_tags(self, values: Collection[str]) -> dict[str, str]:
        """Their ids. Those that exist are left as they are."""
        tags = self._call(list[RemoteTag], "PUT", "/tags", {"tags": sorted(values)})
        return {tag.value: tag.id for tag in tags}

    def tag(self, tag_ids: list[str], asset_ids: list[str]) -> set[str]:
        """Returns the assets that it surely changed. Immich gives only a count.

        Unlike the route for one tag, this one refuses a partner's assets.
        """
        done = self._call(
            _Tagged, "PUT", "/tags/assets", {"tagIds": tag_ids, "assetIds": asset_ids}
        )
        return set(asset_ids if done.count > len(tag_ids) * (len(asset_ids) - 1) else ())

    def untag(self, tag_id: str, asset_ids: list[str]) -> set[str]:
        """Returns the assets that it changed."""
        done = self._call(list[_Outcome], "DELETE", f"/tags/{tag_id}/assets", {"ids": asset_ids})
        return {each.id for each in done if each.success}

    def refresh(self, asset_ids: list[str]) -> None:
        """Has Immich read the files again, with the sidecars that it knows of."""
        self._send("POST", "/assets/jobs", {"name": "refresh-metadata", "assetIds": asset_ids})

    def scan_library(self, library_id: str) -> None:
        """One that has been deleted since is passed over."""
        try:
            self._send("POST", f"/libraries/{library_id}/scan")
        except ImmichError as error:
            if error.status != 400:
                raise

    def _call(self, kind: type[Reply], method: str, path: str, body: Any = None) -> Reply:
        try:
            return _reader(kind).validate_json(self._send(method, path, body))
        except ValidationError:
            raise ImmichError(f"{self.url} does not answer as Immich does") from None

    def _send(self, method: str, path: str, body: Any = None) -> bytes:
        try:
            reply = self._http.request(method, path, json=body)
        except httpx2.TimeoutException:
            raise ImmichError(f"Immich at {self.url} did not answer in time") from None
        except httpx2.HTTPError as error:
            cause = self._without_key(str(error)).rpartition("] ")[2]
            if "WRONG_VERSION_NUMBER" in str(error):
                cause = "it does not speak HTTPS. Try the address with http://"
            raise ImmichError(f"Immich at {self.url} cannot be reached: {cause}") from None
        if not reply.is_success:
            raise ImmichError(self._refusal(reply), reply.status_code)
        return reply.content

    def _refusal(self, reply: httpx2.Response) -> str:
        if reply.has_redirect_location:
            place = self._without_key(reply.headers["location"])
            return f"{self.url} redirects to {place}. Give `photoclass immich` the final address"
        try:
            said = self._without_key(str(reply.json()["message"]))
        except (ValueError, LookupError, TypeError):
            said = reply.reason_phrase
        if reply.status_code == 401:
            return f"Immich refuses the key ({said}). `photoclass immich {self.url}` takes another"
        return f"Immich at {self.url} answered {reply.status_code}: {said}"

    def _without_key(self, text: str) -> str:
        return text.replace(self._key, "[key]")[:200]
