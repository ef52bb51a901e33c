"""Queries, redirects, passwords and retries, through the two loaders that download, against real servers."""

import base64
import contextlib
import logging
import os
import pickle

import pytest
from helpers import TESTS
from helpers.bitnet_reference import Copy, assert_right
from helpers.web import serving

from anydevice import bitnet, registry, tvmweb
from anydevice._plumbing import urls, wasm
from anydevice._plumbing.download import Downloader
from anydevice.tvmweb import library

TINY = (TESTS / "data" / "tvmweb" / "tiny.wasm").read_bytes()
USER = "SECRETann:SECRET%2F%40%C3%A9"
BASIC = "Basic " + base64.b64encode("SECRETann:SECRET/@é".encode()).decode()
QUERY = "token=SECRET%2B1&v=a/b.safetensors"


@pytest.fixture
def serve(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANYDEVICE_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(Downloader, "_pause", lambda *_: False)
    with contextlib.ExitStack() as stack:
        yield lambda answer: stack.enter_context(serving(answer))


@pytest.fixture
def bundle(tmp_path):
    copy = Copy(tmp_path / "bundle")
    copy.saved()
    return copy


def files(bundle, elsewhere=lambda request: 404):
    """Answers with the bundle under /v2/."""
    return lambda r: (bundle.folder / r.path[4:]).read_bytes() if r.path.startswith("/v2/") else elsewhere(r)


def check(bundle, url, **options):
    loaded = bitnet.load(url, **options)
    assert_right(pickle.loads(pickle.dumps(loaded)).layer(bundle.name, "wasm"), bundle.name)


def sent(server):
    return {(request.query, request.authorization) for request in server.requests}


@pytest.mark.parametrize("path", ["/v2", "/v2/", "/v2/manifest.json"])
def test_the_query_and_the_password_go_with_every_file(serve, bundle, path):
    server = serve(files(bundle))
    check(bundle, f" http://{USER}@{server.host}{path}?{QUERY}#part\n")
    assert len(server.requests) == 6 and sent(server) == {(QUERY, BASIC)}


@pytest.mark.parametrize("location", ["../v2/manifest.json", "http://{}/v2/manifest.json", "//{}/v2/manifest.json?new"])
def test_tensors_lie_beside_where_the_manifest_was_found(serve, bundle, location):
    moves = {"/latest/manifest.json": "/old/m.json"}
    server = serve(files(bundle, lambda request: moves.get(request.path) or location.format(server.host)))
    check(bundle, f"http://{USER}@{server.host}/latest?{QUERY}")
    tensors = server.requests[3:]
    assert len(tensors) == 5 and all(request.path.startswith("/v2/layers/") for request in tensors)
    assert {request[1:] for request in tensors} == {("new" if "?" in location else QUERY, BASIC)}


def test_another_server_gets_neither_password_nor_query(serve, bundle):
    other = serve(files(bundle))
    first = serve(lambda request: f"http://{other.host}/v2/manifest.json")
    check(bundle, f"http://{USER}@{first.host}/latest?{QUERY}")
    assert (len(first.requests), sent(first), sent(other)) == (1, {(QUERY, BASIC)}, {("", None)})


def test_a_host_may_redirect_each_file_to_a_signed_address(serve, bundle):
    store = serve(lambda r: (bundle.folder / r.query).read_bytes() if r.path == "/blobs/1" else 403)
    front = serve(lambda r: f"http://{store.host}/blobs/1?{r.path[1:]}")
    check(bundle, f"http://{USER}@{front.host}")
    assert {request.authorization for request in store.requests} == {None}


@pytest.mark.parametrize(
    ("other", "shares"),
    [("http://A:80/x", True), ("https://a/", True), ("https://a:8443/", False), ("http://a.b/", False)],
)
def test_secrets_stay_on_their_server(other, shares):
    assert urls.may_share_secrets("http://u:p@a/", other) == shares
    assert not urls.may_share_secrets("https://u:p@a/", "http://a/")


def test_a_proxy_gets_no_password_in_the_address(serve, monkeypatch):
    proxy = serve(lambda request: TINY)
    monkeypatch.setenv("http_proxy", f"http://p:q@{proxy.host}")
    assert library.read(f"http://{USER}@{proxy.host}/m.wasm") == TINY
    assert proxy.requests == [(f"http://{proxy.host}/m.wasm", "", BASIC)]


def assert_discreet(error):
    while error:
        assert "SECRET" not in f"{error} {error!r}"
        error = error.__cause__ or error.__context__


@pytest.mark.parametrize("load", [bitnet.load, tvmweb.load])
@pytest.mark.parametrize(
    "answer", [401, 404, 503, b"<html>", b"{}", (b"\0asm", 99), "?SECRET", "ftp://SECRET@/", "http://[SECRET"], ids=repr
)
def test_no_error_or_log_shows_a_secret(serve, caplog, load, answer):
    caplog.set_level(logging.DEBUG)
    server = serve(lambda request: answer)
    with pytest.raises(registry.Error, match=f"http://{server.host}/model") as caught:
        load(f"http://{USER}@{server.host}/model?{QUERY}")
    assert_discreet(caught.value)
    assert "SECRETann" not in caplog.text
    assert not any("SECRET" in record.getMessage() for record in caplog.records if record.levelno > logging.DEBUG)


@pytest.mark.parametrize("load", [bitnet.load, tvmweb.load])
@pytest.mark.parametrize(
    "start", ["http://u:SECRET/x@", "http://u:SECRET#@", "http://u:[SECRET]@", "ftp://u:SECRET@", "file://u:SECRET@"]
)
def test_a_url_that_cannot_be_used_is_not_quoted(serve, load, start):
    server = serve(lambda request: 404)
    with pytest.raises(registry.Error) as caught:
        load(f"{start}{server.host}/model")
    assert_discreet(caught.value)


def test_no_report_or_cached_file_shows_a_secret(serve, bundle, tmp_path):
    server, events = serve(files(bundle)), []
    loaded = bitnet.load(f"http://{USER}@{server.host}/v2?{QUERY}", progress=events.append)
    loaded.layer(bundle.name, "wasm")
    with pytest.raises(registry.NotFound) as caught:
        loaded.layer("other")
    cached = [(path, path.read_bytes()) for path in (tmp_path / "cache" / "bitnet").iterdir()]
    assert cached and "SECRET" not in repr([loaded, events, caught.value, cached])


BEFORE_DATA = next(section.end for code, section in wasm.sections(TINY) if code == wasm.CODE)


@pytest.mark.parametrize(
    "fault",
    [503, (TINY[:999], len(TINY)), *((TINY[:size], None) for size in (0, 3, 999, BEFORE_DATA))],
    ids=["503", "cut", "empty", "cut in the header", "cut unannounced", "cut between sections"],
)
def test_a_library_is_fetched_again(serve, fault):
    answers = [TINY, fault]
    server = serve(lambda request: answers.pop())
    assert library.read(f"http://{server.host}/tiny.wasm") == TINY


def test_a_page_in_place_of_a_library_fails_at_once(serve):
    server = serve(lambda request: b"<!DOCTYPE html>")
    with pytest.raises(registry.FormatError, match="raw file"):
        tvmweb.load(f"http://{server.host}/tiny.wasm")
    assert len(server.requests) == 1
