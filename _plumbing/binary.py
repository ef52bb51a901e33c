"""Reading and writing the little-endian, length-prefixed fields that our files and TVM's are made of."""

from collections.abc import Iterable

from ..registry import ArgumentError, FormatError


class Malformed(FormatError):
    """A parse that stopped at `offset`. Of several trial parses, the one that got furthest is the one to report."""

    def __init__(self, message: str, offset: int = 0) -> None:
        super().__init__(message)
        self.offset = offset


class Reader:
    """A cursor over `data[at:end]`. Every length is checked against the bytes left before anything is allocated."""

    def __init__(self, data: bytes, title: str, at: int = 0, end: int | None = None) -> None:
        self.data, self.title, self.at = data, title, at
        self.end = len(data) if end is None else end

    @property
    def left(self) -> int:
        return self.end - self.at

    def error(self, cause: str, at: int | None = None) -> Malformed:
        at = self.at if at is None else at
        return Malformed(f"{self.title} is cut or corrupt at offset {at}: {cause}. Copy or build it again.", at)

    def skip(self, nbytes: int, what: str) -> None:
        if nbytes > self.left:
            raise self.error(f"{what} needs {nbytes:,} bytes, but {self.left:,} are left")
        self.at += nbytes

    def take(self, nbytes: int, what: str) -> bytes:
        self.skip(nbytes, what)
        return self.data[self.at - nbytes : self.at]

    def uint(self, what: str, nbytes: int = 8) -> int:
        return int.from_bytes(self.take(nbytes, what), "little")

    def count(self, what: str, item_bytes: int = 1, most: int | None = None) -> int:
        """A u64 count of items, each of which takes at least `item_bytes`."""
        count = self.uint(what)
        if count * item_bytes > self.left:
            raise self.error(f"{what} is {count:,}, but only {self.left:,} bytes are left", self.at - 8)
        if most is not None and count > most:
            raise self.error(f"{what} is {count:,}, past the limit of {most:,}", self.at - 8)
        return count

    def blob(self, what: str, most: int | None = None) -> bytes:
        return self.take(self.count(f"the length of {what}", most=most), what)

    def text(self, what: str, most: int | None = None) -> str:
        raw = self.blob(what, most)
        try:
            return raw.decode()
        except UnicodeDecodeError as error:
            raise self.error(f"{what} is not UTF-8", self.at - len(raw) + error.start) from None

    def window(self, nbytes: int, what: str) -> "Reader":
        """A reader of the next `nbytes`, which this one passes over."""
        self.skip(nbytes, what)
        return Reader(self.data, self.title, self.at - nbytes, self.at)

    def finish(self) -> None:
        if self.left:
            raise self.error(f"{self.left:,} bytes follow its end")


def u64(value: int) -> bytes:
    return value.to_bytes(8, "little")


def blob(content: str | bytes) -> bytes:
    try:
        raw = content.encode() if isinstance(content, str) else content
    except UnicodeEncodeError as error:
        near = content[max(error.start - 20, 0) : error.end + 20]
        raise ArgumentError(f"cannot save text that has a lone surrogate, in {near!a}: remove it.") from None
    return u64(len(raw)) + raw


def vector(items: Iterable[bytes]) -> bytes:
    items = list(items)
    return u64(len(items)) + b"".join(items)
