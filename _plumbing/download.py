"""HTTP downloads that are bounded in size and time, and that try again after a fault that may pass."""

import threading
import time
import urllib.request
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote, urlsplit

import urllib3
from urllib3.util import parse_url

from ..registry import ArgumentError, Error, FileError, FormatError, LimitError, MissingFile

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


def check_url(url: str) -> None:
    try:
        urlsplit(url)
        if not parse_url(url).host:
            raise ValueError("it has no host")
    except ValueError as error:
        raise ArgumentError(f"{url!r} is not a valid URL: {error}.") from None


class Downloader:
    """Connections to the server of `url`, for a `with` block. Threads may share it, and give up when it ends."""

    def __init__(self, url: str, timeout: float) -> None:
        self._http, self._timeout = _connect(url), timeout
        self._ended = threading.Event()

    def __enter__(self) -> "Downloader":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._http.clear()

    def fetch(
        self, url: str, most: int, check: Callable[[bytes], _T], advance: Callable[[int], None] = lambda _: None
    ) -> _T:
        """What `check` makes of a body of at most so many bytes. `advance` hears of bytes that arrive, or are dropped.

        Without a Content-Length only `check` sees a cut, so its `FormatError` too leads to another attempt.
        """
        pauses = iter(_PAUSES)
        while True:
            received = bytearray()
            try:
                self._receive(url, most, received, advance)
                return check(received)  # pyright: ignore[reportArgumentType]
            except (_Passing, FormatError) as fault:
                advance(-len(received))
                pause = next(pauses, None)
                if pause is None or self._pause(max(pause, getattr(fault, "wait", 0))):
                    kind = FormatError if isinstance(fault, FormatError) else FileError
                    raise kind(f"cannot fetch {url} in {len(_PAUSES) + 1} attempts: {fault}") from None

    def _pause(self, seconds: float) -> bool:
        """Whether the block ended meanwhile."""
        return self._ended.wait(seconds)

    def _receive(self, url: str, most: int, received: bytearray, advance: Callable[[int], None]) -> None:
        # urllib3's own retries end where the body begins, so it is left only the redirects.
        redirects = urllib3.Retry(None, 0, 0, redirect=10, status=0, other=0, respect_retry_after_header=False)
        try:
            with self._http.request(
                "GET", url, preload_content=False, retries=redirects, timeout=self._timeout
            ) as response:
                _check_status(response, url)
                start = time.monotonic()
                while chunk := response.read1(2**20):
                    received += chunk
                    advance(len(chunk))
                    if len(received) > most:
                        raise LimitError(f"{url} has more than the {most:,} bytes that it may have.")
                    if self._ended.is_set() or time.monotonic() - start > self._timeout + len(received) / _SLOWEST:
                        raise _Passing("the download timed out, as too slow.")
        except Error:
            raise
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            cause = error.reason if isinstance(error, urllib3.exceptions.MaxRetryError) else error
            # Too many redirects, a redirect to what is no HTTP URL, or a certificate that is not trusted.
            if isinstance(cause, urllib3.exceptions.ResponseError | ValueError) or "CERTIFICATE_VERIFY" in str(cause):
                raise FileError(f"cannot fetch {url}: {cause}") from None
            raise _Passing(str(cause)) from None


def _connect(url: str) -> urllib3.PoolManager:
    parts = urlsplit(url)
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return urllib3.PoolManager(maxsize=CONNECTIONS)
    try:
        address = parse_url(proxy if "://" in proxy else f"http://{proxy}")
        headers = urllib3.make_headers(proxy_basic_auth=address.auth and unquote(address.auth))
        return urllib3.ProxyManager(address.url, proxy_headers=headers, maxsize=CONNECTIONS)
    except ValueError:
        raise FileError(f"{parts.scheme}_proxy in the environment is not an HTTP or HTTPS URL.") from None


def _check_status(response: urllib3.BaseHTTPResponse, url: str) -> None:
    status = f"HTTP {response.status} {response.reason}."
    if response.status >= 500 or response.status in (408, 429):
        wait = response.headers.get("Retry-After", "")
        raise _Passing(status, min(float(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0)
    if response.status not in (200, 203):
        raise (MissingFile if response.status in (404, 410) else FileError)(f"cannot fetch {url}: {status}")
