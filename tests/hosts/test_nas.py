"""Running unattended: a lasting address, a proxy, the service, and no files beside the photos."""

import logging
import os
import plistlib
import socket
import subprocess
from urllib.parse import urlsplit

import httpx2
import pytest
from werkzeug.test import Client
from werkzeug.wrappers import Request, Response

from photoclass_plugin.web.guard import IS_LOCAL, Guard
from photoclass_plugin.web.server import address_of, serving
from tests.looking import COMMAND, eventually, keywords, labels, run, sidecar, snapshot
from tests.pictures import put


def status_of(address, **headers):
    return httpx2.get(address + "static/icon.svg", headers=headers, trust_env=False).status_code


def secret_of(address):
    return urlsplit(address).path.split("/")[-2]


def test_the_address_outlasts_a_restart_and_a_second_page(library, home):
    bookmark = address_of(library)
    for _ in range(2):
        with serving(library) as page, serving(library) as second:
            assert page.address == address_of(library) == bookmark != second.address
            assert status_of(bookmark) == status_of(second.address) == 200
    assert os.name == "nt" or (home / "page.json").stat().st_mode & 0o077 == 0
    assert secret_of(bookmark) not in str(library.status())


def test_renewing_shuts_out_the_old_address_at_once(library):
    with serving(library) as page:
        renewed = run("review", "--renew").stdout.strip()
        assert (status_of(page.address), status_of(renewed)) == (403, 200)


def test_a_port_that_another_program_took_costs_the_secret_too(library):
    old = address_of(library)
    with socket.create_server(("127.0.0.1", urlsplit(old).port)), serving(library) as page:
        assert secret_of(page.address) != secret_of(old) and status_of(page.address) == 200
        assert address_of(library) == page.address


@pytest.mark.parametrize("text", ["", "[]", '{"secret": "", "host": "", "port": 0}'])
def test_a_damaged_file_never_opens_the_page(library, home, text):
    with serving(library) as page:
        (home / "page.json").write_text(text)
        assert status_of(page.address.replace(secret_of(page.address), "")) == 403


def test_the_config_names_the_proxy(library, configure):
    configure("page_url = 'HTTPS://Nas.Example.com:443/tags/'")
    with serving(library) as page:
        secret = secret_of(page.address)
        assert page.address == address_of(library) == f"https://nas.example.com/tags/{secret}/"
        behind = f"http://127.0.0.1:{library.page_access().port()}"
        for folder in ("", "/tags"):
            assert status_of(f"{behind}{folder}/{secret}/", Host="nas.example.com") == 200
        assert status_of(f"{behind}/{secret}/", Host="other.example.com") == 403


@pytest.mark.parametrize("host", ["nas.example.com", "127.0.0.1:8765"])
def test_only_the_proxys_origin_is_added_and_nothing_is_then_local(host):
    @Request.application
    def app(request):
        return Response(str(request.environ[IS_LOCAL]))

    def post(origin, page_url="https://nas.example.com", secret="secret"):
        guard = Guard(app, "secret", "127.0.0.1", True, page_url)
        reply = Client(guard).post(f"/{secret}/", headers={"Host": host, "Origin": origin})
        return reply.text if reply.status_code == 200 else reply.status_code

    assert post("https://nas.example.com") == post(f"http://{host}") == "False"
    assert post("https://nas.example.com", secret="wrong") == 403
    assert post("https://nas.example.com", page_url=None) == 403
    assert post("https://nas.example.com:8443") == post("https://other.example.com") == 403
    assert post(f"http://{host}", page_url=None) == ("True" if host[0] == "1" else 403)


def test_a_failed_request_is_logged_without_the_secret(library, caplog):
    with serving(library) as page:
        path = urlsplit(page.address).path + "api/status"
        logging.getLogger("waitress").error("Exception while serving %s", path)
    assert "/api/status" in caplog.text and secret_of(page.address) not in caplog.text


@pytest.mark.parametrize("unit", ["ours", "the user's, under systemd"])
def test_a_service_serves_the_page_and_logs_no_secret(library, tmp_path, unit):
    folder = put(tmp_path / "photos/a.jpg", "outdoor").parent
    with (log := tmp_path / "log").open("wb") as file:
        if unit == "ours":
            agent = run("service", "--system", "launchd", "--review", folder).stdout
            command, added = plistlib.loads(agent.encode())["ProgramArguments"], {}
        else:
            command = [*COMMAND, "watch", "--review", folder]
            added = {"JOURNAL_STREAM": f"{log.stat().st_dev}:{log.stat().st_ino}"}
        with subprocess.Popen(command, stdout=file, stderr=file, env=os.environ | added) as child:
            try:
                eventually(lambda: "The page is up" in log.read_text())
                assert status_of(address := address_of(library)) == 200
            finally:
                child.terminate()
    assert secret_of(address) not in log.read_text()


def test_a_launchd_agent_finds_exiftool(library, home, tmp_path, monkeypatch):
    (tmp_path / "exiftool").touch(mode=0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    settings = plistlib.loads(library.service("launchd")[0].encode())["EnvironmentVariables"]
    assert {str(tmp_path), "/opt/homebrew/bin", "/usr/local/bin"} <= {*settings["PATH"].split(":")}
    assert settings["PHOTOCLASS_HOME"] == str(home)


def test_with_xmp_off_no_file_beside_the_photos_changes(library, configure, tmp_path):
    old = put(tmp_path.resolve() / "old.jpg", "outdoor")
    moved = put(tmp_path.resolve() / "moved.jpg", "close-up")
    library.scan(tmp_path)
    configure("xmp = false", "embed = true")
    new = put(tmp_path.resolve() / "new.jpg", "indoor")
    moved.rename(moved.with_name("elsewhere.jpg"))
    before = snapshot(tmp_path, times=True)
    report = library.scan()
    library.label("scene:close-up", [old, new])
    assert (report.classified, report.moved, report.written) == (1, 1, 0)
    assert labels(library, new)["scene"] == ("close-up", "confirmed")
    assert not library.scan().eventful and library.status().pending == 0
    assert snapshot(tmp_path, times=True) == before

    configure()
    library.scan()
    assert keywords(old) == keywords(new) == ["photoclass|scene|close-up"]
    configure("xmp = false")
    library.undo([f"path:{old}"], apply=True)
    assert not sidecar(old).exists() and sidecar(new).exists()
