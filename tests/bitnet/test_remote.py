"""Loading from a URL, against a server on the loopback address that fails in the ways each test asks for."""

import collections
import http.server
import io
import os
import re
import socket
import threading
import time
from urllib.parse import unquote, urlsplit

import pytest
from helpers.bitnet_reference import Copy, assert_right

from anydevice import bitnet, registry
from anydevice._plumbing.download import Downloader


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(urlsplit(self.path).path)
        kind = "manifest" if path.endswith(".json") else path.split(".")[-3]
        server.requests.append(self.path)
        server.counts[kind] += 1
        fault = server.faults[kind].pop(0) if server.faults[kind] else None
        body = (server.bundle.folder / path.removeprefix("/model/")).read_bytes()
        if callable(fault):
            fault()
        if fault == "silence":
            server.ended.wait(5)
        if fault in ("silence", "hang up"):
            return
        self.send_response(fault if isinstance(fault, int) else 200)
        self.send_header("Location", self.path)
        if fault == 429:
            self.send_header("Retry-After", "1")
        if fault not in ("cut unannounced", "endless"):
            self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        while fault in ("endless", "drip") and not server.ended.wait(0.05 if fault == "drip" else 0):
            self.wfile.write(b" " * (1 if fault == "drip" else 2**16))
        self.wfile.write({"cut": body[:-9], "cut unannounced": body[:-9], "corrupt": body[::-1]}.get(fault, body))

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 32

    def __init__(self, bundle):
        super().__init__(("127.0.0.1", 0), Handler)
        self.bundle, self.url = bundle, f"http://127.0.0.1:{self.server_port}/model"
        self.requests, self.counts, self.faults = [], collections.Counter(), collections.defaultdict(list)
        self.ended = threading.Event()
        self.pauses = []  # Those that the client would have made between its attempts.

    def handle_error(self, *_):
        pass  # The client hangs up on purpose.

    def check(self, **options):
        assert_right(bitnet.load(self.url, **options).layer(self.bundle.name, "wasm"), self.bundle.name)


@pytest.fixture
def server(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("ANYDEVICE_CACHE_DIR", str(tmp_path / "cache"))
    bundle = Copy(tmp_path / "bundle")
    bundle.saved()
    with Server(bundle) as running:
        monkeypatch.setattr(Downloader, "_pause", lambda _, seconds: running.pauses.append(seconds))
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.ended.set()
        running.shutdown()


ROLES = ["packed_weight", "scale_values", "segment_offsets", "act_scale", "bias"]


@pytest.mark.parametrize("ending", ["", "/", "/manifest.json", "/manifest.json?download=true"])
def test_only_the_manifest_and_the_layers_tensors_are_fetched(server, ending):
    assert server.bundle.manifest["runtime"]["files"]["wgsl"]
    server.url += ending
    server.check()
    assert server.counts == dict.fromkeys(["manifest", *ROLES], 1)


def test_tensors_are_fetched_in_parallel(server):
    together = threading.Barrier(len(ROLES), timeout=10)
    server.faults.update({role: [together.wait] for role in ROLES})
    server.check()
    assert not together.broken


def test_a_file_name_is_not_read_as_a_url(server):
    odd = "%2e%2e #?ö.bias.f32.bin"
    server.bundle.file("bias").rename(server.bundle.folder / "layers" / odd)
    server.bundle.tensors["bias"]["path"] = odd
    server.bundle.saved()
    server.check()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["manifest", "packed_weight"])
@pytest.mark.parametrize(
    "fault", [500, 503, 408, 302, "hang up", "cut", "cut unannounced", "corrupt", "silence", "drip"]
)
def test_faults_that_pass_are_retried(server, kind, fault):
    server.faults[kind] = [fault]
    server.check(timeout=0.3 if fault in ("silence", "drip") else 30)
    assert server.counts[kind] >= 2


def test_five_attempts_with_growing_pauses(server):
    server.faults["bias"] = [503] * 5
    with pytest.raises(registry.FileError, match=r"bias.* 5 attempts.*503"):
        server.check()
    assert server.pauses == [0.15, 0.3, 0.6, 1.2]
    assert server.counts["bias"] == 5


def test_retry_after_is_heeded(server):
    server.faults["manifest"] = [429]
    bitnet.load(server.url)
    assert server.pauses == [1]


@pytest.mark.parametrize("kind", ["manifest", "bias"])
@pytest.mark.parametrize(("status", "error"), [(404, FileNotFoundError), (403, registry.FileError)])
def test_final_statuses_fail_at_once_and_are_not_remembered(server, kind, status, error):
    server.faults[kind] = [status]
    with pytest.raises(error, match=f"{kind}.*{status}"):
        server.check()
    assert server.counts[kind] == 1
    server.check()


def test_endless_bodies_and_redirects_end(server):
    server.faults["bias"] = ["endless"]
    with pytest.raises(registry.LimitError, match="268 bytes"):
        server.check()
    server.faults["manifest"] = [302] * 12
    with pytest.raises(registry.FileError, match="too many redirects"):
        server.check()


def test_a_refused_connection_is_our_error(server):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(registry.FileError, match="5 attempts"):
            bitnet.load(f"http://127.0.0.1:{deaf.getsockname()[1]}")


def test_the_cache_is_used_and_cannot_be_poisoned(server, tmp_path):
    cached = tmp_path / "cache" / "bitnet" / server.bundle.tensors["packed_weight"]["sha256"]
    server.faults["packed_weight"] = ["cut unannounced"] * 5
    with pytest.raises(registry.FormatError, match="5,751 bytes"):
        server.check()
    assert not cached.exists()
    server.check()
    server.counts.clear()
    server.check()
    assert server.counts == {"manifest": 1}
    cached.write_bytes(cached.read_bytes()[::-1])
    server.check()
    server.check()
    assert server.counts == {"manifest": 3, "packed_weight": 1}


def test_no_cache_or_one_that_cannot_be_written(server, tmp_path):
    server.check(cache=False)
    assert not (tmp_path / "cache").exists()
    (tmp_path / "file").touch()
    server.check(cache=tmp_path / "file")


def test_the_environments_proxy_is_used(server, monkeypatch):
    monkeypatch.setenv("http_proxy", server.url.removesuffix("/model"))
    server.check()
    assert all(request.startswith(server.url) for request in server.requests)


def test_progress_by_phase_in_the_callers_thread(server):
    events, threads = [], set()
    server.faults["packed_weight"] = ["cut", lambda: time.sleep(0.2)]
    server.check(progress=lambda now: (events.append(now), threads.add(threading.current_thread())))
    assert list(dict.fromkeys(now.phase for now in events)) == ["manifest", "tensors", "upload", "compile"]
    total = sum(server.bundle.tensors[role]["bytes"] for role in ROLES)
    assert events[-1] == bitnet.Progress("compile", server.bundle.name, 1, 1, total, total)
    assert any(0 < now.bytes_done < total for now in events)
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize(("terminal", "progress"), [(True, None), (True, False), (False, None)])
def test_a_bar_shows_only_on_a_terminal(server, monkeypatch, terminal, progress):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr("sys.stderr", stream)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "150")
    server.check(progress=progress)
    assert bool(re.search(f"{server.bundle.name}.*kB", stream.getvalue())) == (terminal and progress is None)
