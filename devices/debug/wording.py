"""The errors that only this device finds."""

from collections.abc import Sequence

from ...registry import BoundsError, DeviceError
from .. import templates
from .program import Program
from .threads import Position


def heading(program: Program, line: int) -> str:
    return f"kernel {program.info.name!r} ({program.where(line)}): "


def _item(program: Program, position: Position) -> str:
    access = program.accesses[position.line]
    return f"{access.label}[{', '.join(map(str, access.indices(position.variables)))}]"


def race(program: Program, position: Position, thread: str, other: str, other_line: int, apart: bool) -> DeviceError:
    own, earlier = program.accesses[position.line], program.accesses[other_line]
    alias = f", which is also an item of {earlier.label}" if earlier.label != own.label else ""
    values = " with another value" if own.verb == earlier.verb == "writes" else ""
    remedy = (
        "They are in different blocks, which no barrier orders: use atomics, another array, or a second launch."
        if apart
        else "No barrier is between them: add al.barrier(), or use atomics."
    )
    if program.has_results:
        remedy += " An atomic's result orders only what follows a wait for it, or is under a test of it with == or !=."
    return DeviceError(
        f"{heading(program, position.line)}a data race on {_item(program, position)} in {own.space} memory{alias}.\n"
        f"  {other} {earlier.verb} it at {program.where(other_line)}\n"
        f"  {thread} {own.verb} it{values} at {program.where(position.line)}\n{remedy}"
    )


def unwritten(program: Program, position: Position, thread: str) -> DeviceError:
    return DeviceError(
        f"{heading(program, position.line)}{thread} reads {_item(program, position)}, which is uninitialised: nothing "
        "has written it since dev.empty. Write it first, or get zeros from dev.alloc."
    )


def unchecked(
    program: Program, position: Position, thread: Sequence[int], index: Sequence[int], shape: Sequence[int], *form: int
) -> BoundsError:
    problem = (
        f"{heading(program, position.line)}an index of {program.accesses[position.line].label!r} is out of range, "
        "which with checked=False may corrupt memory on other devices. Guard the access, or launch fewer threads."
    )
    return BoundsError(templates.with_facts(problem, thread, index, shape, *form))
