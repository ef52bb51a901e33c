"""Where the scheduler keeps each word of a command and of its state, and the LLVM instructions that reach one."""

import struct

from ..host import MAX_THREADS

# A command is the addresses of a kernel and of its cost function, the bytes of scratch that it needs, the command's own
# size, the grid, and then eight bytes for each argument. A list ends with a kernel of 0.
HEADER, END = struct.Struct("=3Q4i"), bytes(8)
COST, SCRATCH, SIZE, GRID, ARGUMENTS = 8, 16, 24, 28, HEADER.size

# What `run` returns. A positive number is one more than the offset of a command that is worth starting workers for.
DONE, CANCELLED, NO_MEMORY = 0, -1, -2

# A device's state, with the one job that its workers share. Words that different threads write are on different lines.
EPOCH = 0  # Counts jobs; workers wait for it to change.
ACTIVE = 64  # Workers inside the job.
OWNED = 128  # Whether some thread has the workers.
OPEN, HANDS, JOB, CANCEL, TOTAL, SHARE, CHUNK = 192, 196, 200, 208, 216, 224, 232
THREADS, STARTED, STOP, ACQUIRE, RELEASE = 256, 260, 264, 272, 280
# A line for each hand, of which the job's owner is 0: the first block of its share that nobody has taken, whether it
# is asleep, and the lock that wakes it.
LINES, ASLEEP, LOCK = 320, 8, 16
STATE_BYTES = LINES + 64 * MAX_THREADS

_ALIGN = {"i32": "align 4", "i64": "align 8", "ptr": "align 8"}


def at(name: str, offset: int, base: str = "%state") -> str:
    return f"%{name} = getelementptr i8, ptr {base}, i64 {offset}"


def get(name: str, kind: str, offset: int, base: str = "%state") -> str:
    return f"{at(f'{name}.at', offset, base)}\n  %{name} = load atomic {kind}, ptr %{name}.at seq_cst, {_ALIGN[kind]}"


def field(name: str, kind: str, offset: int) -> str:
    return f"{at(f'{name}.at', offset, '%command')}\n  %{name} = load {kind}, ptr %{name}.at, align 1"


def put(offset: int, value: str, name: str = "") -> str:
    name, order = f"set.{name or offset}", "seq_cst" if offset == OPEN else "monotonic"
    return f"{at(name, offset)}\n  store atomic {value}, ptr %{name} {order}, {_ALIGN[value.split()[0]]}"


def line(hand: str) -> str:
    return f"{at('lines', LINES)}\n  %line = getelementptr [64 x i8], ptr %lines, i32 {hand}"
