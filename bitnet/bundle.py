"""Opening and saving sets of named layers."""

import contextlib
import difflib
import os
import re
import reprlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from .. import devices
from .._plumbing import urls
from .._plumbing.download import CONNECTIONS
from ..registry import ArgumentError, ArgumentTypeError, NotFound
from . import huggingface, manifest
from .files import File, about, file_errors, read_inside, read_json
from .linear import Linear, find_device
from .progress import Callback, Progress, reporter
from .remote import Remote
from .weights import Weights

_AHEAD = 4  # Layers whose files are fetched at once, and so held in memory.

# Gives a layer's weights, and meanwhile tells its argument the bytes done and the bytes in all.
_Pending = Callable[[Callable[[int, int], object]], Weights]


class Bundle:
    """Named layers, from `load`. A layer's tensors are read, and checked, only when it is asked for."""

    def __init__(self, where: str, source: "_Files | huggingface.Checkpoint", progress: Callback | bool) -> None:
        self._where, self._source, self._progress = where, source, progress
        self._names = dict.fromkeys(source.names)

    @property
    def names(self) -> list[str]:
        """The names of the ternary layers."""
        return list(self._names)

    def layer(self, name: str, device: devices.Device | str | None = None) -> Linear:
        """Load one layer onto `device`, by default the best one."""
        return self.layers([name], device)[name]

    def layers(
        self, names: Iterable[str] | None = None, device: devices.Device | str | None = None
    ) -> dict[str, Linear]:
        """Load several layers, by default all, and fetch the next ones' files meanwhile."""
        if isinstance(names, str) or not isinstance(names, Iterable | None):
            raise ArgumentTypeError(f"names must be a list of names, not {reprlib.repr(names)}. For one, use layer().")
        wanted = list(dict.fromkeys(map(self._known, self._names if names is None else names)))
        device = find_device(device)
        layers = {}
        with reporter(self._progress) as report, self._reader() as begin:
            pending = deque(map(begin, wanted[:_AHEAD]))
            for index, name in enumerate(wanted):
                now = Progress("tensors", name, index + 1, len(wanted))

                def tell(done: int, total: int) -> None:
                    nonlocal now
                    report(now := replace(now, bytes_done=done, bytes_total=total))

                with about(f"{self._where}: layer {name[:200]!r}"):
                    weights = pending.popleft()(tell)
                pending.extend(map(begin, wanted[index + _AHEAD : index + _AHEAD + 1]))
                report(replace(now, phase="upload"))
                layers[name] = Linear._of(weights, device)
                report(replace(now, phase="compile"))
                layers[name]._plan(1)
        return layers

    def _known(self, name: object) -> str:
        if not isinstance(name, str):
            raise ArgumentTypeError(f"a layer's name must be a str, not {reprlib.repr(name)}.")
        if name not in self._names:
            near = difflib.get_close_matches(name[:200], [known[:200] for known in self.names[:2000]], cutoff=0)
            raise NotFound(f"{self._where} has no layer {name!r}. The nearest of its .names are {near}.")
        return name

    @contextlib.contextmanager
    def _reader(self) -> Iterator[Callable[[str], _Pending]]:
        source = self._source
        if isinstance(source, _Files):
            with source.reader() as begin:
                yield begin
            return

        def read(name: str, tell: Callable[[int, int], object]) -> Weights:
            tell(0, 0)
            return source.weights(name)

        yield lambda name: partial(read, name)

    def __repr__(self) -> str:
        return f"<Bundle of {len(self._names)} layers from {self._where}>"


class _Files:
    """The layers of a manifest, whose files are read from a folder or a server by several threads."""

    def __init__(self, entries: dict[str, manifest.Entry], place: Path | Remote) -> None:
        self.names, self._entries, self._place = list(entries), entries, place

    @contextlib.contextmanager
    def reader(self) -> Iterator[Callable[[str], _Pending]]:
        place = self._place
        with contextlib.ExitStack() as stack:
            http: Any = stack.enter_context(place.connect()) if isinstance(place, Remote) else None
            pool = ThreadPoolExecutor(CONNECTIONS, "anydevice-bitnet")
            stack.callback(pool.shutdown, wait=False, cancel_futures=True)  # An error need not wait for the rest.

            def read(file: File, advance: Callable[[int], None]) -> bytes:
                return place.read(http, file, advance) if isinstance(place, Remote) else read_inside(place, file)

            def begin(name: str) -> _Pending:
                entry, arrived = self._entries[name], []
                jobs = {role: pool.submit(read, file, arrived.append) for role, file in entry.files.items()}
                return partial(_finish, entry, jobs, arrived)

            yield begin


def _finish(
    entry: manifest.Entry, jobs: dict[str, Future[bytes]], arrived: list[int], tell: Callable[[int, int], object]
) -> Weights:
    """Wait for a layer's files. Progress is told from here, so that the callback runs in the caller's thread."""
    total = sum(file.nbytes for file in entry.files.values())
    waiting = set(jobs.values())
    while waiting:
        tell(min(sum(arrived), total), total)
        done, waiting = wait(waiting, 0.1, FIRST_EXCEPTION)
        for job in done:
            job.result()
    tell(total, total)
    return entry.decode({role: job.result() for role, job in jobs.items()})


def load(
    source: str | os.PathLike[str],
    *,
    progress: Callback | bool | None = None,
    cache: str | os.PathLike[str] | bool = True,
    timeout: float = 30.0,
) -> Bundle:
    """Open a browser bundle (a folder, a manifest, or the URL of either), or a Hugging Face model's folder or file.

    `progress` is a function that takes a `Progress`, or whether to show a bar on a terminal: by default, for a URL.
    `cache` is the folder for downloads, True for the user's cache folder, or False for none.
    `timeout` is the seconds for which a server may be silent before the attempt fails.
    """
    if not (progress is None or isinstance(progress, bool) or callable(progress)):
        raise ArgumentTypeError(f"progress must be a function or a bool, not {reprlib.repr(progress)}.")
    if not isinstance(timeout, int | float) or not 0 < timeout < 1e6:
        raise ArgumentError(f"timeout must be a positive number of seconds, not {reprlib.repr(timeout)}.")
    remote = urls.is_http(source)
    progress = remote if progress is None else progress
    with reporter(progress) as report:
        report(Progress("manifest", where := urls.shown(source)))
        if remote:
            return Bundle(where, _open_url(str(source), cache, timeout), progress)
        return Bundle(where, _open_path(_path(source, "source")), progress)


def _open_url(url: str, cache: str | os.PathLike[str] | bool, timeout: float) -> _Files:
    remote = Remote(url, cache if isinstance(cache, bool) else _path(cache, "cache"), timeout)
    if re.search(r"(\.safetensors|/config\.json)($|/)", urlsplit(remote.url).path):
        raise ArgumentError(
            "a Hugging Face model loads from a folder: fetch it with huggingface_hub.snapshot_download."
        )
    content = remote.manifest()
    with about(urls.shown(remote.url)):
        return _Files(manifest.parse(content), remote)


def _open_path(path: Path) -> _Files | huggingface.Checkpoint:
    with file_errors("read", path):
        if path.is_dir():
            is_model = (path / huggingface.CONFIG).exists() or any(path.glob("*.safetensors"))
            if is_model and not (path / manifest.MANIFEST).exists():
                return huggingface.Checkpoint(path)
            path = path / manifest.MANIFEST
        elif path.name == huggingface.CONFIG or path.name.endswith((".safetensors", ".safetensors.index.json")):
            path.stat()
            return huggingface.Checkpoint(path)
    content = read_json(path)
    with about(str(path)):
        return _Files(manifest.parse(content), path.parent)


def _path(value: object, what: str) -> Path:
    """An absolute path, since the current folder may change before a layer is read."""
    name = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not isinstance(name, str):
        raise ArgumentTypeError(f"{what} must be a str or a path, not {reprlib.repr(value)}.")
    if name.lower().startswith("file:///"):
        name = url2pathname(urlsplit(name).path)
    elif urls.is_url(name):
        scheme = name.partition("://")[0]
        raise ArgumentError(f"{what} cannot be a {scheme}:// URL. Bundles load from paths, http:// and https://.")
    return Path(os.path.expanduser(name)).absolute()


def save(folder: str | os.PathLike[str], layers: Mapping[str, Linear]) -> None:
    """Write `layers`, by name, as a browser bundle in `folder`, which is made if need be."""
    if not isinstance(layers, Mapping) or not all(
        isinstance(name, str) and isinstance(layer, Linear) for name, layer in layers.items()
    ):
        raise ArgumentTypeError(
            f"save takes a folder and a dict of names to Linear layers, not {reprlib.repr(layers)}."
        )
    manifest.write(_path(folder, "folder"), ((name, layer._weights()) for name, layer in layers.items()))
