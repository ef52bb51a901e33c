"""One entry point of hand-written WGSL: the code that it needs, and what its overrides decide."""

import math
from collections.abc import Sequence
from typing import Any

from ...registry import ArgumentError, CompileError, Error, LimitError, NotSupported
from ..api import Triple
from ..info import FunctionInfo
from . import shader
from .wgsl_syntax import Declaration, Source
from .wgsl_types import Evaluator, Unset
from .wgsl_values import convert

RENAMED = "override_"  # Goes before the name of an override, where a call has another use for that.

Values = Sequence[Any]  # One for each override among the function's parameters, or None where it is left out.


class TexturesNotSupported(NotSupported, CompileError):
    """The code binds something other than a buffer."""


class Entry:
    """`text` is the code without what only other entry points use, which this device may be unable to compile."""

    def __init__(self, source: Source, info: FunctionInfo, max_shared_bytes: int) -> None:
        self._source, self._name, self._max_shared_bytes = source, info.name, max_shared_bytes
        self._entry, self._default_block = source.declarations[info.entry], info.block
        reached = source.reached(self._entry)
        for variable in reached:
            if kind := source.resource(variable):
                raise TexturesNotSupported(
                    f"{info.name} uses var {variable.name} ({kind}), and anydevice has no textures, samplers or arrays "
                    "of bindings, on any adapter. Pass the data in a var<storage> array, and index that."
                )
        code = source.only({d.name for d in source.reached(self._entry, *source.assertions)})
        as_buffer = any(p.kind == "buffer" and p.binding == shader.IMMEDIATE for p in info.params)
        self.text = shader.bind_immediates(code, "storage" if as_buffer else "uniform")
        self.overrides = {d.name: d for d in reached if d.kind == "override"}
        self._shared = [d for d in reached if d.space[:1] == ["workgroup"]]
        self._axes = source.block_overrides(self._entry)
        self._types = Evaluator(source, stand_ins=True)
        self._params = [self._declared_name(param.name) for param in info.params if param.override]
        self.sizes_block = bool(self.overrides) and any(
            source.varies(name) for name in source.attribute_uses(self._entry, "workgroup_size")
        )

    def block(self, values: Values) -> Triple | None:
        """The block that these values give, or None if it needs another."""
        try:
            return self._evaluator(self._given(values)).block(self._entry)
        except Unset:
            return None
        except CompileError as error:
            raise self._bad_size(self._given(values), error) from None

    def constants(self, values: Values, block: Triple) -> dict[str, float]:
        """A pipeline's constants. The block sets the overrides that are its extents, unless they are given."""
        given = self._given(values)
        # The default block may not be the caller's choice, so it does not undo what the given values imply.
        if self.sizes_block and not (given and block == self._default_block and self.block(values)):
            given = {name: size for name, size in zip(self._axes, block, strict=True) if name} | given
        evaluator = self._evaluator(given)
        try:
            found = evaluator.block(self._entry) if self.sizes_block else block
            shared_bytes = sum(map(evaluator.shared_bytes, self._shared))
        except Unset as unset:
            raise ArgumentError(f"{self._name}: the override {unset} has no value. Declare it in fmap=.") from None
        except Error as error:
            if self._params:
                raise self._bad_size(given, error) from None
            found, shared_bytes = block, 0  # `fmap` stands for code that reflection cannot read.
        if found != block:
            raise ArgumentError(
                f"{self._name}: the block {block} does not fit its @workgroup_size, which is {found} {_with(given)}. "
                "Change one of them."
            )
        if shared_bytes > self._max_shared_bytes:  # wgpu does not check this.
            raise LimitError(
                f"{self._name} has {shared_bytes:,} bytes of shared memory {_with(given)}, and a block may have "
                f"{self._max_shared_bytes:,} here (max_shared_bytes). Use smaller workgroup arrays."
            )
        return {self._key(self.overrides[name]): float(value) for name, value in given.items()}

    def _declared_name(self, param: str) -> str:
        for name in (param, param.removeprefix(RENAMED)):
            if self._source.kind(name) == "override":
                return name
        raise ArgumentError(f"{self._name}: its code has no override {param!r}. Mend its fmap.")

    def _given(self, values: Values) -> dict[str, Any]:
        pairs = zip(self._params, values, strict=True)
        given = {name: value for name, value in pairs if value is not None and name in self.overrides}
        for name, value in given.items():
            if not math.isfinite(value):
                raise ArgumentError(f"{self._name}: the override {name!r} must be finite, not {value}. Use a uniform.")
        return given

    def _evaluator(self, given: dict[str, Any]) -> Evaluator:
        dtype = self._types.dtype
        return Evaluator(self._source, {name: convert(v, dtype(self.overrides[name])) for name, v in given.items()})

    def _key(self, override: Declaration) -> str:
        return str(self._types.count(override.attributes["id"])[0]) if "id" in override.attributes else override.name

    def _bad_size(self, given: dict[str, Any], error: Error) -> ArgumentError:
        cause = str(error).partition(". ")[0]
        return ArgumentError(f"{self._name}: a size is not valid {_with(given)} ({cause}). Give other values.")


def find_entry(code: str, info: FunctionInfo, max_shared_bytes: int) -> Entry | None:
    """None where the code is broken or lacks the function, which wgpu's compiler explains better."""
    try:
        source = Source(code)
    except CompileError:
        return None
    return Entry(source, info, max_shared_bytes) if source.kind(info.entry) == "fn" else None


def _with(given: dict[str, Any]) -> str:
    return f"with {', '.join(f'{name}={value}' for name, value in given.items()) or 'its defaults'}"
