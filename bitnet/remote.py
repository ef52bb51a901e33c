"""A bundle on an HTTP server, with a disk cache in which a file's name is its checksum."""

import contextlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote, urljoin, urlsplit

from .._plumbing import urls
from .._plumbing.download import Downloader, check_url
from .._plumbing.files import cache_folder, write_whole
from ..registry import Error, FileError, MissingFile
from .files import MAX_JSON_BYTES, File, parse_json, read_inside
from .manifest import MANIFEST


class Remote:
    _moved: str | None = None  # The manifest's URL, if redirects led to another.

    def __init__(self, url: str, cache: Path | bool, timeout: float) -> None:
        parts = urlsplit(check_url(url))
        if not parts.path.lower().endswith(".json"):
            parts = parts._replace(path=f"{parts.path.rstrip('/')}/{MANIFEST}")
        self.url = parts.geturl()
        self.timeout = timeout
        self.cache = cache_folder("bitnet") if cache is True else cache or None

    def connect(self) -> Downloader:
        """Connections for one batch of files. None is kept between batches, so a bundle pickles and forks."""
        return Downloader(self.url, self.timeout)

    def manifest(self) -> dict[str, Any]:
        """Never from the cache: it has no checksum by which to tell that it is current."""
        with self.connect() as downloader:
            content, found = downloader.fetch(self.url, MAX_JSON_BYTES, lambda data: parse_json(data, "it"))
        self._moved = None if found == self.url else found
        return content

    def read(self, downloader: Downloader, file: File, advance: Callable[[int], None]) -> bytes:
        """The checked content of `file`. `advance` hears of bytes that arrive, or are dropped."""
        if self.cache:
            with contextlib.suppress(Error):  # Missing or damaged, it is fetched again.
                data = read_inside(self.cache, file._replace(path=file.sha256))
                advance(len(data))
                return data
        data = self._fetch(downloader, file, advance)
        if self.cache:
            with contextlib.suppress(OSError):  # A full or read-only disk costs only time.
                self.cache.mkdir(parents=True, exist_ok=True)
                write_whole(self.cache / file.sha256, data)
        return data

    def _fetch(self, downloader: Downloader, file: File, advance: Callable[[int], None]) -> bytes:
        def beside(base: str) -> bytes:
            own = urlsplit(self.url).query if urls.may_share_secrets(self.url, base) else ""
            url = urlsplit(urljoin(base, quote(file.path)))._replace(query=urlsplit(base).query or own).geturl()
            return downloader.fetch(url, file.nbytes, file.check, advance)[0]

        try:
            return beside(self._moved or self.url)
        except FileError:
            # Some hosts redirect each file to a signed address of its own, beside which there is nothing.
            if self._moved:
                with contextlib.suppress(MissingFile):
                    return beside(self.url)
            raise
