"""WGSL from the IR: the entry point, its bindings, and the expressions that differ from C's."""

from collections.abc import Sequence

from ...devices import Target, quirks
from ...devices.dtypes import DTYPES
from .. import ir, pipeline
from ..clike import length
from ..clike.values import braced
from ..ir.build import Names, op
from ..passes import rare
from ..passes.context import Context
from ..passes.warp_nodes import FULL
from ..quirks import wgsl_forms
from . import aliases, endless, forms, uniformity
from .memory import MemoryPrinter
from .subgroups import Subgroups, warp_for


class WgslPrinter(MemoryPrinter):
    types = forms.TYPES
    forms = forms.FORMS
    _usual_quirks = quirks.UNKNOWN_WEBGPU
    _work_rounds = wgsl_forms.FORMS

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._ids = {of: self._names.new(f"{of}_index") for of in ("local", "block")}
        self._subgroups: Subgroups | None = None  # Once the code is seen to use them.

    def _context(self, names: Names, quirks: frozenset[str]) -> Context:
        warp = warp_for(self._target, self._block)
        return Context(self._has, names.new, quirks, warp, warps_vary=bool(warp))

    def _lowered(self, kernel: ir.Kernel, names: Names, quirks: frozenset[str]) -> ir.Kernel:
        proofs = () if uniformity.NOT_ASKED in self._target.features else (rare.flag_continues, uniformity.prove)
        lowered = super()._lowered(kernel, names, quirks)
        sharing = [aliases.all_writable] if aliases.HINT in self._target.features else []
        return pipeline.run((endless.add_exits, *sharing, *proofs), lowered, self._context(names, quirks))

    def _prepare(self, kernel: ir.Kernel) -> None:
        super()._prepare(kernel)
        if aliases.HINT in self._target.features:
            self._atomics = aliases.with_their_like(self._atomics, kernel)
        tests = (stmt for stmt in ir.statements(kernel.body) if isinstance(stmt, ir.If))
        if any(FULL in ir.operands(stmt.condition) for stmt in tests):
            self._subgroups = Subgroups(self._target, self._block, self._names)

    def _patience(self) -> length.Patience | None:
        return length.LAVAPIPE if "cut_loops" in (self._target.quirks or ()) else None

    def _parts(self, kernel: ir.Kernel, body: Sequence[str]) -> list[str]:
        buffers = [param for param in kernel.params if isinstance(param, ir.Array)]
        shared = [self._array(array, binding) for binding, array in enumerate(buffers)]
        pairs = zip(kernel.params, kernel.info.params, strict=True)
        scalars = {var: str(param.dtype) for var, param in pairs if isinstance(var, ir.Var)}
        struct, opening = "", []
        if scalars:
            layout, uniform = self._names.new("Scalars"), self._names.new("scalars")
            passed = {
                var: ir.Var("uint32" if var.type == "bool" else var.type, f"{uniform}.{var.name}") for var in scalars
            }
            struct = braced(f"struct {layout}", [f"{var.name}: {self._type(passed[var].type)}," for var in scalars])
            shared.append(f"@group(0) @binding({len(buffers)}) var<uniform> {uniform}: {layout};")
            for var in (var for var in scalars if var.name in self._used):
                value = op("to_float16", passed[var]) if scalars[var] == "float16" else ir.Cast(var.type, passed[var])
                opening.append(f"let {var.name} = {self._expr(value)};")
        if self._zero in self._used:
            opening.insert(0, self._zero_declaration())
        if self._tables:
            shared.append(self._table_buffer(len(buffers) + 1))
        for array in kernel.arrays:
            if array.space != "constant":
                (shared if array.space == "shared" else opening).append(self._array(array))
        builtins = {"local": "local_invocation_id", "block": "workgroup_id"}
        params = [f"@builtin({builtins[of]}) {id}: vec3<u32>" for of, id in self._ids.items() if id in self._used]
        enabled = ["enable f16;"] if any(array.dtype == "float16" for array in (*buffers, *kernel.arrays)) else []
        block = self._block
        if self._subgroups:
            block, params = self._subgroups.block, params + self._subgroups.params
            opening[:0] = self._subgroups.opening
            enabled.append("enable subgroups;")
        head = f"@compute @workgroup_size{block}\nfn {kernel.info.entry}({self._list(params)})"
        return ["\n".join(enabled), struct, "\n".join(shared), *self._definitions, braced(head, [*opening, *body])]

    def _zero_declaration(self) -> str:
        """No square is 5, not even one that wraps, as an odd square is 1 more than a multiple of 8. No driver sees it.

        The block's index is the same for all its threads, so a browser lets a barrier depend on a value that is hidden
        with this. It would not if this came from a `var<private>`, which is why functions take it as a parameter.
        """
        self._used.add(self._ids["block"])
        x = f"{self._ids['block']}.x"
        return f"let {self._zero} = select(0u, ~{x}, {x} * {x} == 5u); // Always 0: it hides values from the driver."

    def _other(self, stmt: ir.Stmt) -> None:
        if not isinstance(stmt, uniformity.UniformLoad):
            return super()._other(stmt)
        self._assign(stmt.target, f"workgroupUniformLoad(&{stmt.array.name}[0])")

    def _literal(self, const: ir.Const) -> str:
        if const.type == "float32" and abs(const.value) == DTYPES["float32"].most:  # Its shortest decimal is above it.
            return "-" * (const.value < 0) + "0x1.fffffep+127f"
        return super()._literal(const)

    def _expr(self, expr: ir.Expr) -> str:
        if isinstance(expr, ir.Id):
            if self._subgroups and expr.of != "block":
                return self._subgroups.id(expr)
            self._used.add(self._ids[expr.of])
            return f"i32({self._ids[expr.of]}.{'xyz'[expr.axis]})"
        return super()._expr(expr)

    def _op(self, expr: ir.Op) -> str:
        widely = expr.op == "mulhi" and "i64" in self._target.features
        return super()._op(ir.Op(expr.type, "mulhi_by_64", expr.args) if widely else expr)

    def _operands(self, expr: ir.Expr) -> list[str]:
        texts, operands = super()._operands(expr), ir.operands(expr)
        # In a constant expression, overflow, NaN and infinity are errors.
        if all(isinstance(operand, ir.Const) for operand in operands) and getattr(expr, "op", "") != "opaque":
            return [
                self._apply("run_time", each.type, [each.type], text)
                for each, text in zip(operands, texts, strict=True)
            ]
        return texts


def generate(kernel: ir.Kernel, target: Target | None = None) -> str:
    """WGSL for one kernel. In group 0, its i-th array is binding i, and the next is a uniform of its scalars."""
    text = WgslPrinter.generate(kernel, target)
    return aliases.with_storage_barriers(text) if target and aliases.HINT in target.features else text
