"""WGSL from the IR. The text is the same for every device, and right on each driver that we know."""

import math
from collections.abc import Sequence

import numpy as np

from . import ir, wgsl_forms
from .clike_nodes import Access, Let, Step
from .clike_values import braced
from .wgsl_hiding import Hiding
from .wgsl_memory import MemoryPrinter
from .wgsl_scalars import deeply_used

__all__ = ["generate"]

_FOLDED_WITH_ZERO = ("mul", "div", "fma", "floordiv", "mod")  # As if the other operand could not be NaN.

_CUT_LOOPS = """\
// lavapipe allows a thread 65,535 turns in all, and from then on ends every loop after its first.
const LOOPS_MAY_BE_CUT = true;

fn $name(few: u32) -> bool {
    if (!LOOPS_MAY_BE_CUT) { return false; }
    var turns = 0u;
    while (turns < few) { turns++; }
    return turns < few;
}"""


class WgslPrinter(MemoryPrinter):
    types = wgsl_forms.TYPES
    forms = wgsl_forms.FORMS

    def __init__(self, kernel: ir.Kernel) -> None:
        super().__init__(kernel)
        self._ids = {of: self._names.new(f"{of}_index") for of in ("local", "block")}
        self._hiding = Hiding(kernel)
        self._zero = ""  # The name, once it is needed, of a u32 that is 0 although no driver can prove it.

    def _parts(self, arrays: Sequence[ir.Array], body: Sequence[str]) -> list[str]:
        buffers = [param for param in self._kernel.params if isinstance(param, ir.Array)]
        scalars = [param for param in self._kernel.params if isinstance(param, ir.Var)]
        shared = [self._array(array, binding) for binding, array in enumerate(buffers)]
        struct, opening = "", []
        if scalars:
            layout, uniform = self._names.new("Scalars"), self._names.new("scalars")
            fields = [f"{var.name}: {'u32' if var.type == 'bool' else self._type(var.type)}," for var in scalars]
            struct = braced(f"struct {layout}", fields)
            shared.append(f"@group(0) @binding({len(buffers)}) var<uniform> {uniform}: {layout};")
            hidden = deeply_used(self._kernel)
            for var in (var for var in scalars if var.name in self._used):
                source, text = {"bool": "uint32", "float16": "float32"}.get(var.type, var.type), f"{uniform}.{var.name}"
                if var.name in hidden and source.endswith("32"):
                    text = self._unknown(f"bitcast<u32>({text})", source)
                opening.append(f"let {var.name} = {self._cast(text, source, var.type)};")
        if self._zero:
            self._used.add(block := self._ids["block"])
            opening.insert(0, f"{self._zero} = u32({block}.x * {block}.x == 5u);")
        for array in arrays:
            (shared if array.space == "shared" else opening).append(self._array(array))
        builtins = {"local": "local_invocation_id", "block": "workgroup_id"}
        params = [f"@builtin({builtins[of]}) {id}: vec3<u32>" for of, id in self._ids.items() if id in self._used]
        head = f"@compute @workgroup_size{self._block}\nfn {self._kernel.info.entry}({self._list(params)})"
        enable = "enable f16;" if any(array.dtype == "float16" for array in (*buffers, *arrays)) else ""
        return [enable, struct, "\n".join(shared), *self._definitions, braced(head, [*opening, *body])]

    # Expressions.

    def _expr(self, expr: ir.Expr) -> str:
        if isinstance(expr, ir.Id):
            self._used.add(self._ids[expr.of])
            return f"i32({self._ids[expr.of]}.{'xyz'[expr.axis]})"
        if masking := self._hiding.masking(expr):
            return super()._expr(ir.Op(expr.type, "hidden_and", masking))
        return super()._expr(expr)

    def _operands(self, expr: ir.Expr) -> list[str]:
        texts, operands = super()._operands(expr), ir.operands(expr)
        # In a constant expression, overflow, NaN and infinity are errors. A call of our own function is not one.
        if all(isinstance(operand, ir.Const) for operand in operands):
            texts = [self._at_run_time(operand.type, text) for operand, text in zip(operands, texts, strict=True)]
        if isinstance(expr, ir.Op) and expr.op in _FOLDED_WITH_ZERO and expr.type in ir.FLOATS:
            for k, operand in enumerate(operands):
                if isinstance(operand, ir.Const) and operand.value == 0:
                    texts[k] = self._unknown_float(operand)
        if isinstance(expr, ir.Op) and len(operands) == 2 and operands[0].type in (*ir.FLOATS, "int64"):
            for k in self._hiding.operands(expr.op, *operands):
                texts[k] = self._apply("settled", operands[k].type, [operands[k].type], texts[k])
        return texts

    def _literal(self, const: ir.Const) -> str:
        # NVIDIA's driver may drop any code that depends on a NaN or an infinity that it knows of.
        return super()._literal(const) if math.isfinite(const.value) else self._unknown_float(const)

    def _unknown_float(self, const: ir.Const) -> str:
        type, word = ("float64", "uint64") if const.type == "float64" else ("float32", "uint32")
        bits = np.dtype(type).type(const.value).view(word)
        return self._unknown(f"{bits:#x}{'lu' if word == 'uint64' else 'u'}", type)

    def _unknown(self, bits: str, type: str) -> str:
        self._zero = self._define("zero", "var<private> $name: u32;")
        return f"bitcast<{self._type(type)}>({bits} | {f'u64({self._zero})' if type == 'float64' else self._zero})"

    def _steps(self, steps: Sequence[Step]) -> None:
        for step in steps:
            super()._steps([step])
            if isinstance(step, ir.Assign | Let):
                self._hiding.assigned(step.target, step.value)
            elif isinstance(step, Access):
                self._hiding.loaded(step.targets, step.array, step.index)

    def _at_run_time(self, type: str, text: str) -> str:
        return self._apply("run_time", type, [type], text)

    def _check_loops(self, site: int) -> None:
        were_cut = self._define("loops_were_cut", _CUT_LOOPS)
        # The compiler must not know the count. No site's number is so large that this is anything but 4.
        assert self._kernel.site_base
        few = f"4u + u32(u32({self._expr(self._kernel.site_base)}) == 0xffffffffu)"
        with self._inside(f"if ({self._expr(self._failed)} == 0u && {were_cut}({few}))"):
            self._steps([ir.Fail(site)])


def generate(kernel: ir.Kernel) -> str:
    """WGSL for one kernel. In group 0, its i-th array is binding i, and the next is a uniform of its scalars."""
    return WgslPrinter.generate(kernel)
