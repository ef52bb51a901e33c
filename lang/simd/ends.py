"""Shows that a comparison holds in every lane of a gang from the gang's two ends, with no vectors."""

from .. import ir
from ..analysis.intervals import LIMITS
from ..ir.build import op
from ..ir.operators import MIRRORED, OPPOSITE
from .divergence import Divergence

_MOST_STRIDE = 2**20


def comparison(condition: ir.Expr, divergence: Divergence) -> tuple[str, ir.Expr, ir.Expr] | None:
    """(operator, ramp, bound), where a value that has a stride is compared with a uniform one."""
    if isinstance(condition, ir.Op) and condition.op in MIRRORED:
        a, b = condition.args
        for name, ramp, bound in ((condition.op, a, b), (MIRRORED[condition.op], b, a)):
            spacing = divergence.stride_of(ramp)
            if spacing and 0 < abs(spacing.stride) < _MOST_STRIDE and divergence.is_uniform(bound):
                return name, ramp, bound
    return None


def surely(condition: ir.Expr, divergence: Divergence, holds: bool = True) -> list[ir.Expr] | None:
    """Tests for lane 0 which, when all pass, show that `condition` is `holds` in every lane."""
    if divergence.stride_of(condition):
        return [condition if holds else op("not", condition)]
    if isinstance(condition, ir.Op) and condition.op == "not":
        return surely(condition.args[0], divergence, not holds)
    if isinstance(condition, ir.Op) and condition.op == ("and" if holds else "or"):
        a, b = (surely(arg, divergence, holds) for arg in condition.args)
        return a and b and a + b
    if not (found := comparison(condition, divergence)) or not (spacing := divergence.stride_of(found[1])):
        return None
    name, first, bound = found
    name, (least, most) = name if holds else OPPOSITE[name], LIMITS[first.type]
    span, rises = abs(spacing.stride) * (divergence.lanes - 1), spacing.stride > 0
    if name == "eq" or (name == "ne" and first.type == "int64"):
        return None
    if name == "ne":
        return [op("gt", ir.Cast("uint32", op("sub", bound, first) if rises else op("sub", first, bound)), span)]
    # The room that the other lanes need is the same for many gangs, so it is worked out once.
    if rises and name in ("lt", "le"):
        return [op("lt", first, op("sub", op("max", bound, least + span), span))]
    if not rises and name in ("gt", "ge"):
        return [op("gt", first, op("add", op("min", bound, most - span), span))]
    unwrapped = op("le", first, most - span) if rises else op("ge", first, least + span)
    return [op(name, first, bound), *([] if rises and 2**spacing.zeros > span else [unwrapped])]
