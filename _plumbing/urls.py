"""URLs, whose user, password and query may be secrets."""

import contextlib
import re
from urllib.parse import urljoin, urlsplit

from urllib3.util import parse_url

_PORTS = {"http": 80, "https": 443}

Origin = tuple[str, str, int]


def is_http(source: object) -> bool:
    return isinstance(source, str) and source.lstrip().lower().startswith(("http://", "https://"))


def is_url(source: object) -> bool:
    """Of any scheme. One letter is a drive's."""
    return isinstance(source, str) and bool(re.match(r"\s*\w[\w+.-]+://", source))


def resolve(reference: str, base: str = "") -> str | None:
    """The HTTP URL that `reference` names. If there is none, no error says why, as it would quote the secrets."""
    with contextlib.suppress(ValueError):
        url = urlsplit(urljoin(base, reference.strip()))._replace(fragment="").geturl()
        if origin(url)[1] and is_http(url):
            return url
    return None


def origin(url: str) -> Origin:
    scheme, _, host, port, *_ = parse_url(url)
    return scheme or "", host or "", port or _PORTS.get(scheme or "", 0)


def may_share_secrets(url: str, other: str) -> bool:
    """Whether `other` is on the server of `url`, or on the HTTPS side of it."""
    here, there = origin(url), origin(other)
    return here == there or (here, there) == (("http", here[1], 80), ("https", here[1], 443))


def without_user(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def shown(source: object) -> str:
    """A path or URL for a message: with no user, password or query."""
    text = str(source)
    if not is_url(text) or text.lower().startswith("file:///"):
        return text
    if url := resolve(text):
        return without_user(url).partition("?")[0]
    return f"{text.partition('://')[0].strip()}://..."  # There is no telling where its password ends.
