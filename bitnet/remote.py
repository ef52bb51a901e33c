"""A bundle on an HTTP server: bounded downloads, retries, and a disk cache in which a file's name is its checksum."""

import contextlib
import os
import threading
import time
import urllib.request
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote, unquote, urljoin, urlsplit

import platformdirs
import urllib3
from urllib3.util import parse_url

from ..registry import ArgumentError, Error, FileError, FormatError, LimitError, MissingFile
from .files import MAX_JSON_BYTES, File, parse_json, read_inside, write_whole
from .manifest import MANIFEST

CONNECTIONS = 8
_PAUSES = (0.15, 0.3, 0.6, 1.2)  # Seconds before each further attempt.
_MAX_RETRY_AFTER = 10
_SLOWEST = 1000  # Bytes a second. Without it, a server that drips bytes would never time out.

_T = TypeVar("_T")


class _Passing(Exception):
    """A fault that may be gone at the next attempt."""

    def __init__(self, what: str, wait: float = 0) -> None:
        super().__init__(what)
        self.wait = wait


class Remote:
    def __init__(self, url: str, cache: Path | bool, timeout: float) -> None:
        try:
            parts = urlsplit(url)
            if not parse_url(url).host:
                raise ValueError("it has no host")
        except ValueError as error:
            raise ArgumentError(f"{url!r} is not a valid URL: {error}.") from None
        if not parts.path.lower().endswith(".json"):
            parts = parts._replace(path=f"{parts.path.rstrip('/')}/{MANIFEST}")
        self.url = parts.geturl()
        self.timeout = timeout
        if cache is True:
            cache = Path(os.environ.get("ANYDEVICE_CACHE_DIR") or platformdirs.user_cache_dir("anydevice")) / "bitnet"
        self.cache = cache or None

    def connect(self) -> urllib3.PoolManager:
        """Connections for one batch of files. None is kept between batches, so a bundle pickles and forks."""
        parts = urlsplit(self.url)
        proxy = urllib.request.getproxies().get(parts.scheme)
        if not proxy or urllib.request.proxy_bypass(parts.netloc):
            return urllib3.PoolManager(maxsize=CONNECTIONS)
        try:
            address = parse_url(proxy if "://" in proxy else f"http://{proxy}")
            headers = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
            return urllib3.ProxyManager(address.url, proxy_headers=headers, maxsize=CONNECTIONS)
        except ValueError:
            raise FileError(f"{parts.scheme}_proxy in the environment is not an HTTP or HTTPS URL.") from None

    def manifest(self) -> dict[str, Any]:
        """Never from the cache: it has no checksum by which to tell that it is current."""
        with self.connect() as http:
            return self._fetch(
                http, self.url, MAX_JSON_BYTES, lambda data: parse_json(data, "it"), lambda _: None, threading.Event()
            )

    def read(
        self, http: urllib3.PoolManager, file: File, advance: Callable[[int], None], stop: threading.Event
    ) -> bytes:
        """The checked content of `file`. `advance` hears of bytes that arrive, or are dropped; `stop` gives up."""
        if self.cache:
            with contextlib.suppress(Error):  # Missing or damaged, it is fetched again.
                data = read_inside(self.cache, file._replace(path=file.sha256))
                advance(len(data))
                return data
        data = self._fetch(http, urljoin(self.url, quote(file.path)), file.nbytes, file.check, advance, stop)
        if self.cache:
            with contextlib.suppress(OSError):  # A full or read-only disk costs only time.
                write_whole(self.cache / file.sha256, data)
        return data

    def _fetch(
        self,
        http: urllib3.PoolManager,
        url: str,
        most: int,
        check: Callable[[bytes], _T],
        advance: Callable[[int], None],
        stop: threading.Event,
    ) -> _T:
        pauses = iter(_PAUSES)
        while True:
            received = bytearray()
            try:
                self._download(http, url, most, received, advance, stop)
                return check(received)  # pyright: ignore[reportArgumentType]
            except (_Passing, FormatError) as fault:  # Without a Content-Length, only `check` sees a cut.
                advance(-len(received))
                pause = next(pauses, None)
                if pause is None or stop.wait(max(pause, getattr(fault, "wait", 0))):
                    kind = FormatError if isinstance(fault, FormatError) else FileError
                    raise kind(f"cannot fetch {url} in {len(_PAUSES) + 1} attempts: {fault}") from None

    def _download(
        self,
        http: urllib3.PoolManager,
        url: str,
        most: int,
        received: bytearray,
        advance: Callable[[int], None],
        stop: threading.Event,
    ) -> None:
        # urllib3's own retries end where the body begins, so it is left only the redirects.
        redirects = urllib3.Retry(None, 0, 0, redirect=10, status=0, other=0, respect_retry_after_header=False)
        try:
            with http.request("GET", url, preload_content=False, retries=redirects, timeout=self.timeout) as response:
                _check_status(response, url)
                start = time.monotonic()
                while chunk := response.read1(2**20):
                    received += chunk
                    advance(len(chunk))
                    if len(received) > most:
                        raise LimitError(f"{url} has more than the {most:,} bytes that it may have.")
                    if stop.is_set() or time.monotonic() - start > self.timeout + len(received) / _SLOWEST:
                        raise _Passing("the download timed out, as too slow.")
        except Error:
            raise
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            cause = error.reason if isinstance(error, urllib3.exceptions.MaxRetryError) else error
            # Too many redirects, a redirect to what is no HTTP URL, or a certificate that is not trusted.
            if isinstance(cause, urllib3.exceptions.ResponseError | ValueError) or "CERTIFICATE_VERIFY" in str(cause):
                raise FileError(f"cannot fetch {url}: {cause}") from None
            raise _Passing(str(cause)) from None


def _check_status(response: urllib3.BaseHTTPResponse, url: str) -> None:
    status = f"HTTP {response.status} {response.reason}."
    if response.status >= 500 or response.status in (408, 429):
        wait = response.headers.get("Retry-After", "")
        raise _Passing(status, min(float(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0)
    if response.status != 200:
        raise (MissingFile if response.status in (404, 410) else FileError)(f"cannot fetch {url}: {status}")
