"""What is known of a kernel's integers before it runs: enough to drop most checks on tiles and in plain loops."""

from collections import Counter

from .. import ir

_LIMITS = {"int32": (-(2**31), 2**31 - 1), "uint32": (0, 2**32 - 1), "int64": (-(2**63), 2**63 - 1)}
Range = tuple[int, int]  # The least and the most.


def limits(dtype: str) -> Range:
    return _LIMITS.get(dtype, _LIMITS["int64"])


class Ranges:
    """Facts about the variables that are assigned in one place only."""

    def __init__(self, kernel: ir.Kernel) -> None:
        self._block = kernel.info.block or (1, 1, 1)
        self._known: dict[str, Range] = {}
        self._below: dict[str, ir.Expr] = {}  # A loop's counter -> its stop.
        self.definitions: dict[str, ir.Expr] = {}  # Before its definition has run, a variable is 0.
        for param, about in zip(kernel.params, kernel.info.params, strict=True):
            if about.hidden in ("shape", "threads", "grid", "base"):
                self._known[param.name] = (0, 2**31 - 1)
        stmts = list(ir.statements(kernel.body))
        counts = Counter(var.name for stmt in stmts for var in ir.assigned(stmt))
        for stmt in stmts:
            if any(counts[var.name] > 1 for var in ir.assigned(stmt)):
                continue
            if isinstance(stmt, ir.Assign):
                self.definitions[stmt.target.name] = self.origin(stmt.value)
                least, most = self.of(stmt.value)
                self._known[stmt.target.name] = (min(least, 0), max(most, 0))
            elif isinstance(stmt, ir.Load) and stmt.array.dtype in ("uint8", "uint16"):
                self._known |= {var.name: (0, 255 if stmt.array.dtype == "uint8" else 65535) for var in stmt.targets}
            elif isinstance(stmt, ir.For):
                start, stop, step = map(self.of, ir.operands(stmt))
                if step[0] >= 0:
                    self._known[stmt.var.name] = (start[0], max(start[0], stop[1] - 1))
                    self._below[stmt.var.name] = self.origin(stmt.stop)
                elif step[1] <= 0:
                    self._known[stmt.var.name] = (min(stop[0] + 1, start[1]), start[1])

    def origin(self, value: ir.Expr) -> ir.Expr:
        """The expression that a variable was set from."""
        return self.definitions.get(value.name, value) if isinstance(value, ir.Var) else value

    def within(self, index: ir.Expr, size: ir.Expr, count: int) -> bool:
        """Whether `count` items from `index` on surely lie in an axis of `size`."""
        least, most = self.of(index)
        counts_to_size = count == 1 and isinstance(index, ir.Var) and self._below.get(index.name) == size
        return least >= 0 and (counts_to_size or most + count <= self.of(size)[0])

    def has_small_bytes(self, value: ir.Expr) -> bool:
        """Whether no byte of an int32 has its top bit set."""
        for _ in range(3):
            value = self.origin(value)
            if isinstance(value, ir.Cast | ir.Bitcast) and value.value.type in ("int32", "uint32"):
                value = value.value
        masks = value.args if isinstance(value, ir.Op) and value.op == "and" else (value,)
        return any(isinstance(mask, ir.Const) and not int(mask.value) & 0x80808080 for mask in masks)

    def of(self, value: ir.Expr) -> Range:
        whole = limits(value.type)
        least, most = (self._unwrapped(value) if value.type in ir.INTEGERS else None) or whole
        return (least, most) if whole[0] <= least and most <= whole[1] else whole

    def _unwrapped(self, value: ir.Expr) -> Range | None:
        match value:
            case ir.Const():
                return int(value.value), int(value.value)
            case ir.Var():
                return self._known.get(value.name)
            case ir.Id():
                return 0, (self._block[value.axis] if value.of == "local" else 2**31) - 1
            case ir.Cast() if value.value.type in ir.INTEGERS:
                return self.of(value.value)
            case ir.Select():
                a, b = self.of(value.if_true), self.of(value.if_false)
                return min(a[0], b[0]), max(a[1], b[1])
            case ir.Op() if len(value.args) == 2:
                return _combined(value.op, self.of(value.args[0]), self.of(value.args[1]))
        return None


def _combined(op: str, a: Range, b: Range) -> Range | None:
    match op:
        case "add":
            return a[0] + b[0], a[1] + b[1]
        case "sub":
            return a[0] - b[1], a[1] - b[0]
        case "mul":
            products = [x * y for x in a for y in b]
            return min(products), max(products)
        case "min":
            return min(a[0], b[0]), min(a[1], b[1])
        case "max":
            return max(a[0], b[0]), max(a[1], b[1])
        case "and" if a[0] >= 0 or b[0] >= 0:
            return 0, min(most for least, most in (a, b) if least >= 0)
        case "mod" if b[0] >= 0:
            return 0, max(b[1] - 1, 0)
        case "floordiv" if b[0] == b[1] > 0:
            return a[0] // b[0], a[1] // b[0]
        case "shr" if 0 <= b[0] == b[1] < 64:
            return a[0] >> b[0], a[1] >> b[0]
        case "shl" if 0 <= b[0] == b[1] < 32:
            return a[0] << b[0], a[1] << b[0]
    return None
