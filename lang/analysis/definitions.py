"""Looks through the variables that are assigned in one place only."""

from collections import Counter

from .. import ir


class Definitions(dict[str, ir.Expr]):
    """Such a variable's name -> its expression. Until that has run, the variable is 0."""

    def __init__(self, kernel: ir.Kernel) -> None:
        stmts = list(ir.statements(kernel.body))
        counts = Counter(var.name for stmt in stmts for var in ir.assigned(stmt))
        for stmt in stmts:
            if isinstance(stmt, ir.Assign) and counts[stmt.target.name] == 1:
                self[stmt.target.name] = self.origin(stmt.value)
        self._masked: set[str] = set()
        masks = Counter(s.target.name for s in stmts if isinstance(s, ir.Assign) and self.has_small_bytes(s.value))
        self._masked = {name for name, count in masks.items() if count == counts[name]}

    def origin(self, value: ir.Expr) -> ir.Expr:
        return self.get(value.name, value) if isinstance(value, ir.Var) else value

    def has_small_bytes(self, value: ir.Expr) -> bool:
        """Whether no byte of an int32 has its top bit set."""
        for _ in range(3):
            value = self.origin(value)
            if isinstance(value, ir.Cast | ir.Bitcast) and value.value.type in ("int32", "uint32"):
                value = value.value
        if isinstance(value, ir.Var):
            return value.name in self._masked
        if value.type not in ("int32", "uint32"):
            return False
        masks = value.args if isinstance(value, ir.Op) and value.op == "and" else (value,)
        return any(isinstance(mask, ir.Const) and not int(mask.value) & 0x80808080 for mask in masks)
