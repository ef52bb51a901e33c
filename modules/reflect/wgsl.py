"""Finds the compute entry points of WGSL, and what each takes.

Parameters come in the order of group and binding. A uniform of numbers and vectors becomes one scalar for each number;
one with an array or a matrix is a buffer. A lone entry point takes every binding, and one of several those it uses.
Overrides follow, by the same rule.
"""

import dataclasses
import keyword
from collections import Counter

from ...devices.info import MAX_PARAMS, FunctionInfo, Param
from ...devices.webgpu.shader import IMMEDIATE
from ...devices.webgpu.wgsl_entry import RENAMED
from ...devices.webgpu.wgsl_syntax import Declaration, Source
from ...devices.webgpu.wgsl_types import Evaluator, Type, Unset
from ...registry import CompileError, LimitError

MAX_USES = 2**18  # Parameters and workgroup variables, summed over all entry points.

_STAGES = {"compute", "vertex", "fragment", "mesh", "task"}
_BOUND = (["storage"], ["uniform"])
_LAUNCH_KEYWORDS = ("grid", "block", "threads", "shared_bytes", "device")
_TYPE_FEATURES = {"f64": "f64", "i64": "i64", "u64": "i64"}


def reflect(code: str) -> dict[str, FunctionInfo]:
    """The signature of each `@compute` function."""
    return _Reflection(Source(code)).functions()


class _Reflection:
    def __init__(self, source: Source) -> None:
        self._source, self._evaluator = source, Evaluator(source)
        self._types = Evaluator(source, stand_ins=True)
        self._variables = [
            d for d in source.declarations.values() if d.kind in ("var", "override") and d.space != ["private"]
        ]
        if len(self._variables) > MAX_PARAMS:
            raise LimitError(f"WGSL may have up to {MAX_PARAMS:,} bindings, overrides and shared variables. Split it.")
        self._bits = {variable.name: 1 << i for i, variable in enumerate(self._variables)}
        self._reach: dict[str, int] = {}  # For each name, the variables that it reaches.
        self._params: dict[str, list[Param]] = {}
        self._uses = 0
        tokens = set(source.tokens) - source.declarations.keys()
        self._requires = {
            **{feature: f"the type {name}" for name, feature in _TYPE_FEATURES.items() if name in tokens},
            **{name: f"enable {name};" for name in source.enabled if name in ("f16", "subgroups")},
        }

    def functions(self) -> dict[str, FunctionInfo]:
        entries = [d for d in self._source.declarations.values() if d.kind == "fn" and _STAGES & d.attributes.keys()]
        return {
            entry.name: self._function(entry, len(entries) == 1) for entry in entries if "compute" in entry.attributes
        }

    def _function(self, entry: Declaration, alone: bool) -> FunctionInfo:
        used, bits = [], self._reached(entry)
        while bits:
            used.append(self._variables[(bits & -bits).bit_length() - 1])
            bits &= bits - 1
        buffers = self._buffers(self._variables) if alone else []
        if not alone or len({self._params_of(v)[0].binding for v in buffers}) < len(buffers):
            buffers = self._buffers(used)  # Variables may share a binding, if no entry point uses two of them.
        bound = sorted(buffers, key=lambda variable: self._params_of(variable)[0].binding or ())
        bound += [variable for variable in used if variable.space[:1] == ["immediate"]]
        pairs = [(variable, param) for variable in bound for param in self._params_of(variable)]
        self._uses += len(pairs) + len(used)
        if self._uses > MAX_USES or len(pairs) > MAX_PARAMS:
            raise LimitError(f"{entry.name}: too many parameters ({MAX_PARAMS:,} each, {MAX_USES:,} in all). Split it.")
        names = Counter(param.name for _, param in pairs)
        params = [
            dataclasses.replace(p, name=f"{v.name}_{p.name}") if names[p.name] > 1 and p.name != v.name else p
            for v, p in pairs
        ]
        # The backend checks an array that an override sizes, once it has the value.
        shared = [v for v in used if v.space[:1] == ["workgroup"] and not self._source.varies(v.name)]
        return FunctionInfo(
            entry.name,
            (*params, *self._overrides(entry, self._variables if alone else used, params)),
            block=self._block(entry),
            shared_bytes=min(sum(map(self._evaluator.shared_bytes, shared)), 2**32),
            requires=tuple(self._requires.items()),
        )

    def _buffers(self, variables: list[Declaration]) -> list[Declaration]:
        """The backend refuses a function that uses any other binding, so that its neighbours still run."""
        return [v for v in variables if v.space[:1] in _BOUND and not self._source.resource(v)]

    def _overrides(self, entry: Declaration, variables: list[Declaration], others: list[Param]) -> list[Param]:
        taken, params = {*_LAUNCH_KEYWORDS, *keyword.kwlist, *(param.name for param in others)}, []
        axes = self._source.block_overrides(entry)
        for override in (variable for variable in variables if variable.kind == "override"):
            name, has_default = override.name, "=" in self._source.tokens[override.at : override.end]
            optional = has_default or name in axes or not self._reach[entry.name] & self._bits[name]
            name = RENAMED + name if name in taken else name
            params.append(Param(name, "scalar", self._types.dtype(override), override=True, optional=optional))
        return params

    def _reached(self, entry: Declaration) -> int:
        """Walks the names without recursion, and each declaration once for all entry points."""
        declarations, reach = self._source.declarations, self._reach
        stack = [(entry, False)]
        while stack:
            declaration, visited = stack.pop()
            names = self._source.uses(declaration)
            if visited:
                for name in names:
                    reach[declaration.name] |= reach[name]
            elif declaration.name not in reach:
                reach[declaration.name] = self._bits.get(declaration.name, 0)
                stack += [(declaration, True), *((declarations[name], False) for name in names)]
        return reach[entry.name]

    def _block(self, entry: Declaration) -> tuple[int, int, int] | None:
        """None where it waits for the value of an override."""
        try:
            return self._evaluator.block(entry)
        except Unset:
            return None
        except CompileError:  # A default such as 0 may only hold the place.
            if any(map(self._source.varies, self._source.attribute_uses(entry, "workgroup_size"))):
                return None
            raise

    def _params_of(self, variable: Declaration) -> list[Param]:
        if variable.name not in self._params:
            try:
                binding, held = self._binding(variable), self._evaluator.type_of(variable)
            except Unset as unset:
                raise self._source.error(variable.at, f"a binding cannot depend on the override {unset}") from None
            self._params[variable.name] = _params(variable, binding, held)
        return self._params[variable.name]

    def _binding(self, variable: Declaration) -> tuple[int, int]:
        if variable.space[0] == "immediate":
            return IMMEDIATE
        if not {"group", "binding"} <= variable.attributes.keys():
            raise self._source.error(variable.at, f"{variable.name[:40]} needs @group and @binding")
        group, binding = (self._evaluator.count(variable.attributes[name])[0] for name in ("group", "binding"))
        return group, binding


def _params(variable: Declaration, binding: tuple[int, int], held: Type) -> list[Param]:
    if variable.space[0] == "storage" or held.scalars is None:
        writable = "read_write" in variable.space
        return [
            Param(
                variable.name,
                "buffer",
                held.dtype,
                writable=writable,
                min_bytes=held.size,
                binding=binding,
                uniform=variable.space[0] == "uniform",
                stride=held.stride,
            )
        ]
    is_struct = held.length == 1 and held.scalars[0][0]
    return [
        Param(
            name if is_struct else f"{variable.name}_{name}" if name else variable.name,
            "scalar",
            dtype,
            min_bytes=held.size,
            binding=binding,
            offset=offset,
            hidden="last_block" if (name, dtype) == ("packGridDimX", "uint32") else None,  # TVM's own.
        )
        for name, offset, dtype in held.scalars
    ]
