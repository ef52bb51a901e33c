"""Headless Chromium, on a folder that is served from the loopback address.

ANYDEVICE_CHROMIUM names the program, if it is not on PATH. ANYDEVICE_REQUIRE knows it as chromium.
"""

import contextlib
import functools
import http.server
import importlib.util
import os
import shutil
import threading

from helpers.devices import skip_unless_required

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def chromium_or_skip():
    """The path of the program."""
    name = os.environ.get("ANYDEVICE_CHROMIUM") or "chromium"
    if not (path := shutil.which(name)):
        absent = f"{name} is absent: install Debian's chromium, or set ANYDEVICE_CHROMIUM to the program"
    elif not importlib.util.find_spec("playwright"):
        absent = "playwright, which drives Chromium, is not installed"
    else:
        return path
    skip_unless_required("chromium", absent)


class _Files(http.server.SimpleHTTPRequestHandler):
    def end_headers(self):
        if self.server.isolated:
            self.send_header("Cross-Origin-Opener-Policy", "same-origin")
            self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def _serving(folder, isolated):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Files, directory=folder)) as server:
        server.isolated = isolated
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextlib.contextmanager
def browsing(folder, webgpu=True, isolated=False, flags=()):
    """Playwright's page at the folder's index, in a new profile. `page.evaluate("async x => ...", x)` gives JSON.

    Without `webgpu` the page finds no adapter. Playwright keeps an event loop running in this thread, which rules out
    `asyncio.run` and a second browser, so a fixture should not outlive its module.
    """
    path, is_root = chromium_or_skip(), hasattr(os, "geteuid") and os.geteuid() == 0
    from playwright.sync_api import sync_playwright

    flags = [*_OFFLINE, *flags, "--enable-unsafe-webgpu" if webgpu else "--disable-gpu"]
    with (
        _serving(folder, isolated) as address,
        sync_playwright() as driver,
        driver.chromium.launch(executable_path=path, args=flags, chromium_sandbox=not is_root) as browser,
    ):
        page = browser.new_page()
        page.goto(address)
        yield page
