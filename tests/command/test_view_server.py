"""The guards of `smalti view`, each tried on a server that the test has started."""

import os
import re
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from conftest import smalti
from view_client import Viewer
from view_scenes import make_head, make_photo


@pytest.fixture(scope="module")
def photo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("photo")
    make_photo(folder / "photo.png", folder / "private.png")
    return folder / "photo.png"


@pytest.fixture(scope="module")
def viewer(photo):
    with Viewer(photo.name, cwd=photo.parent) as started:
        yield started


def status_of(viewer, request):
    with socket.create_connection(("127.0.0.1", viewer.port), timeout=30) as connection:
        connection.sendall(request.format(v=viewer).encode())
        return int(connection.makefile("rb").readline().split()[1])


def test_the_address_has_a_new_token_each_time(viewer, photo):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", viewer.address)
    with Viewer(photo) as other:
        assert other.root != viewer.root
        assert other.send(viewer.root).status == 403


def test_it_listens_on_the_loopback_alone(viewer):
    tables = Path("/proc/net").glob("tcp*")
    rows = [line.split() for table in tables for line in table.read_text().splitlines()]
    own = [row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{viewer.port:04X}")]
    assert own == [f"0100007F:{viewer.port:04X}"]


def test_the_port_is_not_shared(viewer, photo):
    second = smalti("view", photo, "--no-browser", "--port", viewer.port, timeout=30)
    assert second.returncode == 1
    assert "in use" in second.stderr


@pytest.mark.parametrize("path", ["", "main.js", "api/info", "api/image?image=0"])
def test_everything_needs_the_token(viewer, path):
    assert viewer.send(viewer.root + path).status == 200
    wrong = viewer.root[:-2] + ("0/" if viewer.root[-2] != "0" else "1/")
    for root in ("/", wrong, viewer.root[:-2] + "/"):
        response = viewer.send(root + path)
        assert response.status == 403
        assert viewer.root.strip("/") not in str(response.headers) + response.data.decode()


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:{}", 200), ("site.example:{}", 403), ("localhost.example:{}", 403), ("", 403)],
)
def test_the_host_header_is_checked(viewer, host, status):
    assert viewer.send(viewer.root, headers={"Host": host.format(viewer.port)}).status == status


@pytest.mark.parametrize("path", ["private.png", "photo.png", "../private.png", "%2e%2e/", "api/"])
def test_no_file_is_served(viewer, path):
    assert viewer.send(viewer.root + path).status == 404


def test_a_page_cannot_name_files(viewer, photo):
    output = photo.with_name("written.png")
    reply = viewer.ask("run", image=0, prior=photo.with_name("private.png"), output=output)
    assert "private" not in reply["command"]
    assert not output.exists()


def test_pages_may_load_only_the_servers_own_files(viewer):
    for path in (viewer.root, viewer.root + "api/info", "/"):
        headers = viewer.send(path).headers
        assert "default-src 'none'; script-src 'self';" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert headers["Referrer-Policy"] == "no-referrer"
        assert headers["Cache-Control"] == "no-store"


HEAD = " {v.root}api/info HTTP/1.1\r\nHost: 127.0.0.1:{v.port}\r\n"
BAD_REQUESTS = {
    "nonsense": ("nonsense\r\n\r\n", 400),
    "no host": ("GET {v.root} HTTP/1.1\r\n\r\n", 403),
    "a long address": ("GET /" + "a" * 100_000 + " HTTP/1.1\r\n\r\n", 414),
    "a long header": ("GET" + HEAD + "A: " + "a" * 200_000 + "\r\n\r\n", 400),
    "many headers": ("GET" + HEAD + "A: a\r\n" * 20_000 + "\r\n", 400),
    "a long body": ("POST" + HEAD + "Content-Length: 2000000\r\n\r\n" + "a" * 2_000_000, 413),
    "a vast length": ("POST" + HEAD + "Content-Length: 99999999999999999999\r\n\r\n", 413),
    "no length": ("POST" + HEAD + "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n", 411),
    "another method": ("DELETE" + HEAD + "\r\n", 405),
}


@pytest.mark.parametrize("name", BAD_REQUESTS)
def test_a_bad_request_gets_an_error_and_the_server_goes_on(viewer, name):
    request, status = BAD_REQUESTS[name]
    assert status_of(viewer, request) == status
    assert viewer.ask("info")["kind"] == "saliency"


@pytest.mark.parametrize("value", ["", "-1", "1", "nan", "1e99", "<b>"])
def test_a_bad_parameter_is_named(viewer, value):
    assert "image must be a whole number from 0 to 0" in viewer.refusal("run", image=value)


def test_work_that_nobody_waits_for_ends(photo):
    endless = "run?image=0&superpixels=2000&neighbours=20&iterations=1000000"
    with Viewer(photo, "--threads", 1) as viewer:
        request = "GET" + HEAD.format(v=viewer).replace("info", endless) + "\r\n"
        # More than the server has threads, for a minute each.
        with ExitStack() as clients:
            for _ in range(20):
                client = clients.enter_context(socket.create_connection(("127.0.0.1", viewer.port)))
                client.sendall(request.encode())
            time.sleep(0.1)
        assert viewer.ask("run", image=0)["iterations"] < 1000


@pytest.fixture
def ticket(photo, tmp_path):
    """A viewer, and the address that it gave to the browser."""
    opener, note = tmp_path / "xdg-open", tmp_path / "address"
    opener.write_text(f'#!/bin/sh\necho "$1" >"{note}.new" && mv "{note}.new" "{note}"\n')
    opener.chmod(0o755)
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    with Viewer(photo, env=environment) as viewer:
        viewer.ask("run", image=0)
    assert not note.exists()
    with Viewer(photo, browser=True, env=environment) as viewer:
        for _ in range(3000):
            if note.exists():
                break
            time.sleep(0.01)
        yield viewer, urlsplit(note.read_text().strip())


def test_the_browser_gets_a_ticket_for_one_visit(ticket):
    viewer, address = ticket
    assert address.port == viewer.port
    assert viewer.root not in address.path
    assert viewer.send(address.path).headers["Location"] == viewer.root
    assert viewer.send(address.path).status == 403


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start another user's client")
def test_the_ticket_is_no_use_to_another_user(ticket):
    viewer, address = ticket
    request = f"GET {address.path} HTTP/1.1\r\nHost: {address.netloc}\r\n\r\n"
    client = f"exec 3<>/dev/tcp/127.0.0.1/{viewer.port}; cat >&3; cat <&3"
    reply = subprocess.check_output(
        ["/bin/bash", "-c", client], input=request.encode(), user=65534, cwd="/"
    )
    assert reply.split()[1] == b"403"
    assert viewer.send(address.path).headers["Location"] == viewer.root


@pytest.mark.parametrize(
    ("words", "saying"),
    [
        ("none.svs", "none.svs does not exist"),
        ("none.sqlite", "none.sqlite"),
        ("notes.txt", "nothing that can be shown"),
        ("pipe", "read only once"),
        ("photo.png --source head.nii", "no use for --source"),
        ("photo.png --truth none.png", "none.png"),
        ("photo.png --as slide --truth mask.png", "no use for --truth"),
        ("mask.png --as depth", "--guide"),
        ("head.nii --as volume --guide photo.png", "--guide is for depth"),
    ],
)
def test_what_cannot_be_shown_is_refused_at_once(tmp_path, words, saying):
    make_photo(tmp_path / "photo.png", tmp_path / "mask.png")
    make_head(tmp_path / "head.nii")
    (tmp_path / "notes.txt").write_text("notes")
    os.mkfifo(tmp_path / "pipe")
    done = smalti("view", *words.split(), "--no-browser", cwd=tmp_path, timeout=30)
    assert (done.returncode, done.stdout) == (2, "")
    assert saying in done.stderr
