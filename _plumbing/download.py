"""HTTP downloads that are bounded in size and time, and that try again after a fault that may pass."""

import base64
import threading
import time
import urllib.request
from collections.abc import Callable
from typing import TypeVar
from urllib.parse import unquote_to_bytes, urlsplit

import urllib3

from ..registry import ArgumentError, Error, FileError, FormatError, LimitError, MissingFile
from . import urls

CONNECTIONS = 8
_PAUSES = (0.15, 0.3, 0.6, 1.2)  # Seconds before each further attempt.
_MAX_RETRY_AFTER = 10
_MAX_REDIRECTS = 10
_SLOWEST = 1000  # Bytes a second. Without it, a server that drips bytes would never time out.

_T = TypeVar("_T")


class _Passing(Exception):
    """A fault that may be gone at the next attempt."""

    def __init__(self, what: str, wait: float = 0) -> None:
        super().__init__(what)
        self.wait = wait


def check_url(url: str) -> str:
    """`url`, less its fragment."""
    if checked := urls.resolve(url):
        return checked
    raise ArgumentError(
        "this URL has no host and port that can be read. In a password, percent-encode any of / ? # [ and ]."
    )


class Downloader:
    """Connections for a `with` block. Threads may share it, and give up when it ends.

    The user and password of `url` go with each request to its server, and to no other.
    """

    def __init__(self, url: str, timeout: float) -> None:
        self._url, self._timeout = check_url(url), timeout
        self._pools: dict[urls.Origin, urllib3.PoolManager] = {}
        self._ended = threading.Event()

    def __enter__(self) -> "Downloader":
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        for pool in list(self._pools.values()):
            pool.clear()

    def fetch(
        self, url: str, most: int, check: Callable[[bytes], _T], advance: Callable[[int], None] = lambda _: None
    ) -> tuple[_T, str]:
        """What `check` makes of a body of at most so many bytes, and the URL to which redirects led.

        `advance` hears of bytes that arrive, or are dropped. Without a Content-Length only `check` sees a cut, so its
        `FormatError` too leads to another attempt.
        """
        url, pauses = check_url(url), iter(_PAUSES)
        while True:
            received = bytearray()
            try:
                found = self._receive(url, most, received, advance)
                return check(received), found  # pyright: ignore[reportArgumentType]
            except (_Passing, FormatError) as fault:
                advance(-len(received))
                pause = next(pauses, None)
                if pause is None or self._pause(max(pause, getattr(fault, "wait", 0))):
                    kind = FormatError if isinstance(fault, FormatError) else FileError
                    raise kind(f"cannot fetch {urls.shown(url)} in {len(_PAUSES) + 1} attempts: {fault}") from None

    def _pause(self, seconds: float) -> bool:
        """Whether the block ended meanwhile."""
        return self._ended.wait(seconds)

    def _receive(self, url: str, most: int, received: bytearray, advance: Callable[[int], None]) -> str:
        name = urls.shown(url)
        try:
            response, url = self._follow(url)
            with response:
                _check_status(response, name)
                start = time.monotonic()
                while chunk := response.read1(2**20):
                    received += chunk
                    advance(len(chunk))
                    if len(received) > most:
                        raise LimitError(f"{name} has more than the {most:,} bytes that it may have.")
                    if self._ended.is_set() or time.monotonic() - start > self._timeout + len(received) / _SLOWEST:
                        raise _Passing("the download timed out, as too slow.")
            return url
        except Error:
            raise
        except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
            if isinstance(error, ValueError) or "CERTIFICATE_VERIFY" in str(error):
                raise FileError(f"cannot fetch {name}: {error}") from None
            raise _Passing(str(error)) from None

    def _follow(self, url: str) -> tuple[urllib3.BaseHTTPResponse, str]:
        """urllib3's own redirects would log whole URLs, keep to the first one's proxy, and read bodies of any size."""
        for _ in range(_MAX_REDIRECTS + 1):
            response = self._request(url)
            if not (location := response.get_redirect_location()):
                return response, url
            response.close()
            if not (url := urls.resolve(location, url) or ""):
                raise ValueError("it redirects to what is not an HTTP or HTTPS URL.")
        raise ValueError("too many redirects.")

    def _request(self, url: str) -> urllib3.BaseHTTPResponse:
        headers = _authorisation(url) or (_authorisation(self._url) if urls.may_share_secrets(self._url, url) else {})
        url, origin = urls.without_user(url), urls.origin(url)
        pool = self._pools.get(origin) or self._pools.setdefault(origin, _connect(url))
        # urllib3's own retries end where the body begins.
        return pool.request(
            "GET", url, headers=headers, preload_content=False, retries=False, redirect=False, timeout=self._timeout
        )


def _authorisation(url: str) -> dict[str, str]:
    parts = urlsplit(url)
    pair = unquote_to_bytes(f"{parts.username or ''}:{parts.password or ''}")
    return {} if pair == b":" else {"Authorization": f"Basic {base64.b64encode(pair).decode()}"}


def _connect(url: str) -> urllib3.PoolManager:
    parts = urlsplit(url)
    proxy = urllib.request.getproxies().get(parts.scheme)
    if not proxy or urllib.request.proxy_bypass(parts.netloc):
        return urllib3.PoolManager(maxsize=CONNECTIONS)
    if not (address := urls.resolve(proxy if "://" in proxy else f"http://{proxy}")):
        raise FileError(f"{parts.scheme}_proxy in the environment is not an HTTP or HTTPS URL.")
    headers = {f"Proxy-{name}": value for name, value in _authorisation(address).items()}
    return urllib3.ProxyManager(urls.without_user(address), proxy_headers=headers, maxsize=CONNECTIONS)


def _check_status(response: urllib3.BaseHTTPResponse, name: str) -> None:
    status = f"HTTP {response.status} {response.reason}."
    if response.status >= 500 or response.status in (408, 429):
        wait = response.headers.get("Retry-After", "")
        raise _Passing(status, min(float(wait), _MAX_RETRY_AFTER) if wait.isdecimal() else 0)
    if response.status not in (200, 203):
        raise (MissingFile if response.status in (404, 410) else FileError)(f"cannot fetch {name}: {status}")
