"""A compiled function: its pipelines, and a cache of bind groups for the buffers it has been given."""

import threading
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from ...registry import ArgumentError, CompileError, LimitError
from ..api import Launcher, Triple
from ..info import FunctionInfo
from . import shader
from .batch import Batcher, Bound, Memory, Op
from .layout import Binding, Layout, round_up

if TYPE_CHECKING:
    from .driver import Driver
    from .transfer import Transfers

_MAX_CACHED = 4096
_MAX_ELEMENT_BYTES = 2**16

Buffers = tuple[tuple[Memory, int, int], ...]


@dataclass
class _Pipeline:
    pipeline: Any
    raw: Any
    group_layouts: list[Any]
    writable: bool  # Whether all storage bindings are, whatever the parameters say.
    immediates: bool
    proven_sizes: list[int] = field(default_factory=list)  # The least size of each binding that wgpu has accepted.


class _Plan(NamedTuple):
    """How to launch on one set of buffers."""

    bound: Bound
    before: list[Op]


class Code(NamedTuple):
    """A function's WGSL. Where it takes some bindings as whole vectors, `plain` gives a variant that does not."""

    text: str
    wide_bindings: Set[Binding] = frozenset()
    plain: Callable[[], str] = str
    tables: Mapping[Binding, bytes] = {}


@contextmanager
def compiling(driver: "Driver", name: str) -> Iterator[None]:
    try:
        yield
    except (driver.failure, UnicodeError, OverflowError) as error:
        raise driver.translate(error, f"{name} does not compile as WGSL", CompileError) from None


class Kernel:
    """One entry point, with the given values of its pipeline constants."""

    def __init__(self, transfers: "Transfers", code: Code, info: FunctionInfo, constants: dict[str, float]) -> None:
        self._transfers, self._code, self._info, self._constants = transfers, code, info, constants
        self._batcher: Batcher = transfers.batcher
        self._driver = self._batcher.driver
        self._limits = self._driver.device.limits
        self._layout = Layout(info, self._limits, transfers.alignment)
        self._lock = threading.RLock()
        self._plans: dict[Buffers, _Plan] = {}
        self._plain: dict[Buffers, Bound] = {}  # Those plans that are one launch, which may wait in a batch.
        self._keys: dict[Memory, set[Buffers]] = {}
        self._pipelines: dict[tuple[bool, bool], _Pipeline] = {}
        create = self._driver.device.create_buffer_with_data
        self._tables = {
            binding: (create(data=words, usage="STORAGE"), 0, len(words)) for binding, words in code.tables.items()
        }
        self._pipeline(aliased=False, wide=bool(code.wide_bindings))

    def launcher(self) -> Launcher:
        batcher, plain = self._batcher, self._plain
        ops, buffers_of, scalars_of, pack = (
            batcher.ops,
            self._layout.buffers_of,
            self._layout.scalars_of,
            self._layout.pack,
        )

        def launch(args: tuple[Any, ...], grid: Triple, block: Triple, shared_bytes: int, stream: Any) -> None:
            bound = plain.get(buffers_of(args))
            if bound is None:
                return batcher.put(self.ops(args, grid), [memory for memory, _, _ in buffers_of(args)])
            ops.append((bound, pack(*scalars_of(args)), grid))
            if len(ops) > batcher.room:
                batcher.attend()

        return launch

    def ops(self, args: tuple[Any, ...], grid: Triple) -> list[Op]:
        """The operations of one launch, which wgpu is known to accept."""
        buffers = self._layout.buffers_of(args)
        plan = self._plans.get(buffers) or self._new_plan(buffers)
        return [*plan.before, (plan.bound, self._layout.pack(*self._layout.scalars_of(args)), grid)]

    def forget(self, memory: Memory) -> None:
        """Drop the bind groups that hold `memory`."""
        with self._lock:
            for buffers in self._keys.pop(memory, ()):
                del self._plans[buffers]
                self._plain.pop(buffers, None)
                for other, _, _ in buffers:
                    self._keys.get(other, set()).discard(buffers)

    def _pipeline(self, aliased: bool, wide: bool) -> _Pipeline:
        if (aliased, wide) not in self._pipelines:
            code = self._code.text if wide or not self._code.wide_bindings else self._code.plain()
            try:
                self._pipelines[aliased, wide] = self._compile(code, writable=aliased)
            except CompileError as error:
                if aliased:
                    raise
                # The info may call a buffer writable that the code only reads, or the reverse. wgpu needs them equal.
                try:
                    self._pipelines[aliased, wide] = self._pipeline(aliased=True, wide=wide)
                except CompileError:
                    raise error from None
        return self._pipelines[aliased, wide]

    def _compile(self, code: str, writable: bool) -> _Pipeline:
        code = shader.all_writable(code) if writable else code
        layout, device = self._layout, self._driver.device
        fits = "immediates" in device.features and layout.nbytes <= self._limits.get("max-immediate-size", 0)
        if fits and len(layout.uniforms) == 1 and (edited := shader.with_immediates(code, *layout.uniforms)):
            with suppress(CompileError):  # Not every struct may be an immediate. Errors should quote the user's text.
                return self._build(edited, writable, immediates=True)
        return self._build(code, writable, immediates=False)

    def _build(self, code: str, writable: bool, immediates: bool) -> _Pipeline:
        layout, device = self._layout, self._driver.device
        kinds: dict[Binding, dict[str, Any]] = {}
        for param, binding in layout.buffers:
            storage = "storage" if writable or param.writable else "read-only-storage"
            kinds[binding] = {"type": "uniform" if param.uniform else storage}
        kinds |= {binding: {"type": "storage" if writable else "read-only-storage"} for binding in self._tables}
        if not immediates:
            for binding, (_, size) in layout.uniforms.items():
                kinds[binding] = {"type": "uniform", "has_dynamic_offset": True, "min_binding_size": size}
        with compiling(self._driver, self._info.name):
            module = self._driver.shader(code)
            # The automatic layout would drop the bindings that the code does not use.
            group_layouts = [
                device.create_bind_group_layout(
                    entries=[{"binding": b, "visibility": "COMPUTE", "buffer": kinds[g, b]} for g, b in kinds if g == n]
                )
                for n in range(max((group + 1 for group, _ in kinds), default=0))
            ]
            pipeline = device.create_compute_pipeline(
                layout=device.create_pipeline_layout(
                    bind_group_layouts=group_layouts, immediate_size=layout.nbytes if immediates else 0
                ),
                compute={"module": module, "entry_point": self._info.entry, "constants": self._constants},
            )
        return _Pipeline(pipeline, self._driver.raw(pipeline), group_layouts, writable, immediates)

    def _new_plan(self, buffers: Buffers) -> _Plan:
        with self._lock:
            plan = self._plan(buffers)
            if len(self._plans) >= _MAX_CACHED:
                for cache in (self._plans, self._plain, self._keys):
                    cache.clear()
            self._plans[buffers] = plan
            if not (plan.before or any(memory.shared for memory, _, _ in buffers)):
                self._plain[buffers] = plan.bound
            for memory, _, _ in buffers:
                self._keys.setdefault(memory, set()).add(buffers)
            return plan

    def _plan(self, buffers: Buffers) -> _Plan:
        layout, transfers = self._layout, self._transfers
        given = [(param, *buffer) for (param, _), buffer in zip(layout.buffers, buffers, strict=True)]
        # By buffer, not by handle: one that is wrapped twice has two handles.
        storage = [
            (param.writable, memory.buffer) for param, memory, _, nbytes in given if nbytes and not param.uniform
        ]
        written = {buffer for writable, buffer in storage if writable}
        aliased = any(buffer in written for writable, buffer in storage if not writable)
        sizes = self._wide_sizes(buffers)
        pipeline = self._pipeline(aliased, wide=sizes is not None)
        sizes = sizes or [round_up(nbytes, 4) for _, _, nbytes in buffers]
        if pipeline.writable:
            written = {buffer for _, buffer in storage}

        before, ranges = [], []
        for (param, memory, offset, nbytes), size in zip(given, sizes, strict=True):
            if memory.shared:
                self._batcher.check_usable(memory.buffer)
            if param.uniform and size > (limit := self._limits["max-uniform-buffer-binding-size"]):
                raise LimitError(
                    f"{self._info.name}: {param.name!r} is a uniform, which holds at most {limit:,} bytes here, "
                    f"not {nbytes:,}. Pass a slice, or declare it as storage."
                )
            if param.uniform and nbytes and (memory.buffer in written or not transfers.can(memory, "UNIFORM")):
                # No variant lets one buffer be a uniform and be written.
                copy = transfers.alloc(size)
                before += transfers.copy_ops(memory, offset, copy, 0, size)
                memory, offset = copy, 0
            ranges.append((memory.buffer, offset, size))
        return _Plan(self._bind_any(pipeline, ranges), before)

    def _wide_sizes(self, buffers: Buffers) -> list[int] | None:
        """The sizes to bind for the wide variant, if they fit. It leaves the extra bytes alone."""
        if not self._code.wide_bindings:
            return None
        sizes = []
        for (_, binding), (memory, offset, nbytes) in zip(self._layout.buffers, buffers, strict=True):
            sizes.append(round_up(nbytes, 16 if binding in self._code.wide_bindings else 4))
            if sizes[-1] > min(memory.buffer.size - offset, self._limits["max-storage-buffer-binding-size"]):
                return None
        return sizes

    def _bind_any(self, pipeline: _Pipeline, ranges: list[tuple[Any, int, int]]) -> Bound:
        """A binding cannot be empty, so an empty buffer is replaced by the fewest spare bytes that the code accepts."""
        spare_bytes, any_empty = 4, not all(size for _, _, size in ranges)
        while True:
            try:
                filled = [r if r[2] else (self._transfers.alloc(spare_bytes).buffer, 0, spare_bytes) for r in ranges]
                return self._bind(pipeline, filled)
            except self._driver.failure as error:
                if not any_empty or spare_bytes >= _MAX_ELEMENT_BYTES:
                    what = f"{self._info.name} cannot take these buffers"
                    raise self._driver.translate(error, what, ArgumentError) from None
                spare_bytes *= 2

    def _bind(self, pipeline: _Pipeline, ranges: list[tuple[Any, int, int]]) -> Bound:
        layout, driver = self._layout, self._driver
        resources = {binding: place for (_, binding), place in zip(layout.buffers, ranges, strict=True)}
        uniforms = {} if pipeline.immediates else layout.uniforms
        resources |= {binding: (self._batcher.arena, *place) for binding, place in uniforms.items()} | self._tables
        groups = [
            driver.device.create_bind_group(
                layout=group_layout,
                entries=[
                    {"binding": binding, "resource": {"buffer": buffer, "offset": offset, "size": size}}
                    for (group, binding), (buffer, offset, size) in resources.items()
                    if group == index
                ],
            )
            for index, group_layout in enumerate(pipeline.group_layouts)
        ]
        immediate_size = driver.size(layout.nbytes) if pipeline.immediates else None
        bound = Bound(pipeline.raw, [], [], immediate_size, (pipeline.pipeline, groups))
        for index, group in enumerate(groups):
            if count := sum(binding[0] == index for binding in uniforms):
                bound.scalar_groups.append((index, driver.raw(group), driver.size(count), count))
            else:
                bound.groups.append((index, driver.raw(group), driver.size(0), driver.offsets(0, 0)))

        # Only wgpu knows the least size that the code needs of each binding, and it tells when a batch is finished.
        # A trial of no blocks brings that error to the call which caused it. It has to be submitted: wgpu never frees
        # a command buffer that is not, nor the memory that it uses.
        sizes, proven = [size for _, _, size in ranges], pipeline.proven_sizes
        if not proven or any(size < least for size, least in zip(sizes, proven, strict=True)):
            self._batcher.submit_ahead([(bound, bytes(layout.nbytes), (0, 0, 0))])
            pipeline.proven_sizes = list(map(min, sizes, proven or sizes))
        return bound
