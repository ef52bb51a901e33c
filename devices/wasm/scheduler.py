"""The part of the device that is itself wasm: it runs lists of commands, and shares blocks out among threads.

It works in a second memory, `$control`, which no kernel can reach. That holds the state of the one job that the
workers share, a context for each store, and commands. Workers wait inside `serve`, so no launch needs the GIL.
"""

import struct

from ..host import MAX_THREADS
from .binary import CANCEL, CANCELS
from .rewrite import LEAST_PAGES, MOST_PAGES

# A context holds the address of its next command, the slot that is being linked, a worker's number, and one command.
SLOT, HAND, COMMAND = 4, 8, 16

# A command is its slot in the table, its size, the grid, the threads of a block, room for a result, and then eight
# bytes for each argument. A function for several threads has an odd slot, and its cost function the one before.
HEADER = struct.Struct("<6i8x")
GRID, BLOCK, RESULT, ARGUMENTS = 8, 20, 24, HEADER.size
END, COPY, FILL, FIRST_SLOT = 0, 1, 2, 4

DONE, CANCELLED, WORKER_FAILED, NEEDS_WORKERS = range(4)  # What `run` returns.

# The shared job. Words that different threads write are on different cache lines.
_EPOCH = 0  # Counts jobs; workers wait on it.
_ACTIVE = 64  # Workers inside the job.
_SLEEPERS, _WAKES = 128, 132  # Workers that wait in the system, and how many more of them the job is worth.
_OWNER = 192  # The context whose job it is, or 0.
_OPEN, _FAILED, _JOB, _HANDS, _TOTAL, _SHARE, _CHUNK = 256, 260, 264, 268, 272, 280, 288
THREADS, STARTED, _STOP = 320, 324, 328
_NEXT = 512  # For each share of the blocks, on a line of its own, the first that nobody has taken.
RESERVED = _NEXT + 64 * MAX_THREADS

_SPINS = 150_000  # About 100 µs, which bridges the gap between launches in a row.
_HAND_NS = 12_000  # A thread is worth calling on for this much work.
_LEAST_CHUNK_NS, _MOST_CHUNK_NS = 2_000, 2_000_000

_IMPORTS = f"""
  (import "env" "memory" (memory $data {LEAST_PAGES} {MOST_PAGES} shared))
  (import "env" "control" (memory $control 1 {MOST_PAGES} shared))
  (import "env" "context" (global $context i32))"""


def _get(address: int, kind: str = "i32") -> str:
    return f"({kind}.atomic.load $control (i32.const {address}))"


def _set(address: int, value: str | int, kind: str = "i32") -> str:
    value = f"(i32.const {value})" if isinstance(value, int) else value
    return f"({kind}.atomic.store $control (i32.const {address}) {value})"


def _add(address: int, amount: int) -> str:
    """The value before."""
    return f"(i32.atomic.rmw.add $control (i32.const {address}) (i32.const {amount}))"


def _field(offset: int, load: str = "i32.load") -> str:
    return f"({load} $control offset={offset} (local.get $command))"


_CANCELLED = f"(i32.atomic.load $data (i32.const {CANCEL}))"
# This changes before the cancel word is cleared, so that no other thread takes a kernel that gave up for finished.
_CANCELS = f"(i32.atomic.load $data (i32.const {CANCELS}))"

SOURCE = f"""(module {_IMPORTS}
  (table (export "table") {FIRST_SLOT} funcref)
  (type $cost (func (param i32) (result f32)))
  (type $entry (func (param i32 i32 i32 i32 i32)))
  (global $seen (mut i32) (i32.const -1))

  (func $min (param i64 i64) (result i64) (select (local.get 0) (local.get 1) (i64.lt_u (local.get 0) (local.get 1))))

  ;; Run the blocks numbered from $first to $end: one call for each row of the grid, and for each $chunk of a row.
  (func $span (param $command i32) (param $first i64) (param $end i64) (param $chunk i64)
    (local $x i64) (local $row i64) (local $count i64)
    (loop $next
      (local.set $row (i64.div_u (local.get $first) {_field(GRID, "i64.load32_u")}))
      (local.set $x (i64.sub (local.get $first) (i64.mul (local.get $row) {_field(GRID, "i64.load32_u")})))
      (local.set $count (call $min
        (call $min (i64.sub (local.get $end) (local.get $first)) (local.get $chunk))
        (i64.sub {_field(GRID, "i64.load32_u")} (local.get $x))))
      (call_indirect (type $entry)
        (local.get $command)
        (i32.wrap_i64 (local.get $x))
        (i32.wrap_i64 (i64.add (local.get $x) (local.get $count)))
        (i32.rem_u (i32.wrap_i64 (local.get $row)) {_field(GRID + 4)})
        (i32.div_u (i32.wrap_i64 (local.get $row)) {_field(GRID + 4)})
        {_field(0)})
      (local.set $first (i64.add (local.get $first) (local.get $count)))
      (br_if $next (i32.and (i64.lt_u (local.get $first) (local.get $end)) (i32.eqz {_CANCELLED})))))

  ;; Take chunks of the job: first of this thread's own share, which its cache may hold, then of the others'.
  (func $work (param $hand i32)
    (local $left i32) (local $next i32) (local $first i64) (local $end i64) (local $chunk i64)
    (local.set $left {_get(_HANDS)})
    (local.set $chunk {_get(_CHUNK, "i64")})
    (loop $shares
      (local.set $hand (i32.rem_u (local.get $hand) {_get(_HANDS)}))
      (local.set $next (i32.add (i32.const {_NEXT}) (i32.shl (local.get $hand) (i32.const 6))))
      (local.set $end (call $min {_get(_TOTAL, "i64")}
        (i64.mul {_get(_SHARE, "i64")} (i64.extend_i32_u (i32.add (local.get $hand) (i32.const 1))))))
      (block $empty (loop $chunks
        (br_if $empty (i32.or (i32.eqz {_get(_OPEN)}) {_CANCELLED}))
        (br_if $empty (i64.ge_u (i64.atomic.load $control (local.get $next)) (local.get $end)))
        (local.set $first (i64.atomic.rmw.add $control (local.get $next) (local.get $chunk)))
        (br_if $empty (i64.ge_u (local.get $first) (local.get $end)))
        (call $span {_get(_JOB)} (local.get $first)
          (call $min (i64.add (local.get $first) (local.get $chunk)) (local.get $end)) (local.get $chunk))
        (br $chunks)))
      (local.set $hand (i32.add (local.get $hand) (i32.const 1)))
      (br_if $shares (local.tee $left (i32.sub (local.get $left) (i32.const 1))))))

  ;; Waking a thread is a system call, so each thread wakes only two more.
  (func $wake
    (if {_get(_SLEEPERS)} (then (if (i32.gt_s {_add(_WAKES, -2)} (i32.const 0)) (then
      (drop (memory.atomic.notify $control (i32.const {_EPOCH}) (i32.const 2))))))))

  ;; Whether the word at $address is still $value after a short spin.
  (func $stays (param $address i32) (param $value i32) (result i32) (local $spins i32)
    (local.set $spins (i32.const {_SPINS}))
    (loop $spin
      (if (i32.ne (i32.atomic.load $control (local.get $address)) (local.get $value)) (then (return (i32.const 0))))
      (br_if $spin (local.tee $spins (i32.sub (local.get $spins) (i32.const 1)))))
    (i32.const 1))

  ;; If this context owns the job, close it and wait for the workers to leave.
  (func $finish (export "finish") (result i32) (local $active i32) (local $failed i32)
    (if (i32.ne {_get(_OWNER)} (global.get $context)) (then (return (i32.const {DONE}))))
    {_set(_OPEN, 0)}
    (loop $wait
      (if (local.tee $active {_get(_ACTIVE)}) (then
        (if (call $stays (i32.const {_ACTIVE}) (local.get $active)) (then
          (drop (memory.atomic.wait32 $control (i32.const {_ACTIVE}) (local.get $active) (i64.const -1)))))
        (br $wait))))
    (local.set $failed {_get(_FAILED)})
    {_set(_OWNER, 0)}
    (local.get $failed))

  (func $parallel (param $command i32) (result i32)
    (local $total i64) (local $share i64) (local $chunk i64) (local $cost f32) (local $hands i32) (local $hand i32)
    (local.set $total (i64.mul {_field(GRID, "i64.load32_u")}
      (i64.mul {_field(GRID + 4, "i64.load32_u")} {_field(GRID + 8, "i64.load32_u")})))
    (if (i64.eq (local.get $total) (i64.const 1)) (then
      (call $span (local.get $command) (i64.const 0) (i64.const 1) (i64.const 1))
      (return (i32.const {DONE}))))
    (local.set $cost (f32.max (f32.const 1)
      (call_indirect (type $cost) (local.get $command) (i32.sub {_field(0)} (i32.const 1)))))
    (local.set $chunk
      (i64.add (i64.const 1) (i64.trunc_sat_f32_s (f32.div (f32.const {_MOST_CHUNK_NS}) (local.get $cost)))))
    (local.set $hands (i32.wrap_i64 (call $min
      (call $min (local.get $total) (i64.extend_i32_u {_get(THREADS)}))
      (i64.trunc_sat_f32_s
        (f32.mul (f32.convert_i64_s (local.get $total)) (f32.mul (local.get $cost) (f32.const {1 / _HAND_NS})))))))
    (block $alone
      (br_if $alone (i32.lt_u (local.get $hands) (i32.const 2)))
      (if (i32.eqz {_get(STARTED)}) (then (return (i32.const {NEEDS_WORKERS}))))
      ;; While another thread has the workers, this one does its own work.
      (br_if $alone (i32.atomic.rmw.cmpxchg $control (i32.const {_OWNER}) (i32.const 0) (global.get $context)))
      (local.set $share (i64.add (i64.const 1)
        (i64.div_u (i64.sub (local.get $total) (i64.const 1)) (i64.extend_i32_u (local.get $hands)))))
      (loop $deal
        (i64.store $control offset={_NEXT} (i32.shl (local.get $hand) (i32.const 6))
          (i64.mul (local.get $share) (i64.extend_i32_u (local.get $hand))))
        (br_if $deal (i32.lt_u (local.tee $hand (i32.add (local.get $hand) (i32.const 1))) (local.get $hands))))
      {_set(_JOB, "(local.get $command)")}
      {_set(_HANDS, "(local.get $hands)")}
      {_set(_WAKES, "(i32.sub (local.get $hands) (i32.const 1))")}
      {_set(_TOTAL, "(local.get $total)", "i64")}
      {_set(_SHARE, "(local.get $share)", "i64")}
      (i64.atomic.store $control (i32.const {_CHUNK}) (call $min (local.get $chunk)
        (i64.add (i64.add (i64.const 1) (i64.shr_u (local.get $share) (i64.const 4)))
          (i64.trunc_sat_f32_s (f32.div (f32.const {_LEAST_CHUNK_NS}) (local.get $cost))))))
      {_set(_FAILED, DONE)}
      {_set(_OPEN, 1)}
      (drop {_add(_EPOCH, 1)})
      (call $wake)
      (call $work (i32.const 0))
      (return (call $finish)))
    (call $span (local.get $command) (i64.const 0) (local.get $total) (local.get $chunk))
    (i32.const {DONE}))

  ;; Run commands from the cursor on. After NEEDS_WORKERS, another call goes on where this one stopped.
  (func (export "run") (result i32) (local $command i32) (local $slot i32) (local $outcome i32) (local $cancels i32)
    (local.set $cancels {_CANCELS})
    (if {_CANCELLED} (then (return (i32.const {CANCELLED}))))
    (local.set $command (i32.load $control (global.get $context)))
    (loop $next
      (block $done (block $kernel (block $fill (block $copy (block $end
        (br_table $end $copy $fill $kernel (local.tee $slot {_field(0)})))
        (return (i32.const {DONE})))
        (memory.copy $data $data {_field(ARGUMENTS)} {_field(ARGUMENTS + 8)} {_field(ARGUMENTS + 16)})
        (br $done))
        (memory.fill $data {_field(ARGUMENTS)} (i32.const 0) {_field(ARGUMENTS + 16)})
        (br $done))
        (if (i32.and (local.get $slot) (i32.const 1))
          (then (if (local.tee $outcome (call $parallel (local.get $command))) (then (return (local.get $outcome)))))
          (else (call_indirect (type $entry) (local.get $command)
            {_field(GRID)} {_field(BLOCK)} (i32.const 0) (i32.const 0) (local.get $slot)))))
      (if (i32.or {_CANCELLED} (i32.ne {_CANCELS} (local.get $cancels))) (then (return (i32.const {CANCELLED}))))
      (local.set $command (i32.add (local.get $command) {_field(4)}))
      (i32.store $control (global.get $context) (local.get $command))
      (br $next))
    unreachable)

  (func $leave
    (if (i32.eq {_add(_ACTIVE, -1)} (i32.const 1)) (then
      (drop (memory.atomic.notify $control (i32.const {_ACTIVE}) (i32.const 1))))))

  ;; For a worker whose part of the job trapped.
  (func (export "give_up") {_set(_FAILED, WORKER_FAILED)} {_set(_OPEN, 0)} (call $leave))

  ;; A worker's life. It returns 0 when told to stop, or the slot of a function that its table lacks.
  (func (export "serve") (result i32) (local $slot i32)
    (loop $jobs
      (if {_get(_STOP)} (then (return (i32.const 0))))
      (if (call $stays (i32.const {_EPOCH}) (global.get $seen)) (then
        (drop {_add(_SLEEPERS, 1)})
        (drop (memory.atomic.wait32 $control (i32.const {_EPOCH}) (global.get $seen) (i64.const -1)))
        (drop {_add(_SLEEPERS, -1)})))
      (global.set $seen {_get(_EPOCH)})
      (br_if $jobs (i32.eqz {_get(_OPEN)}))
      (call $wake)
      (drop {_add(_ACTIVE, 1)})
      (block $missing
        (if {_get(_OPEN)} (then
          (local.set $slot (i32.load $control {_get(_JOB)}))
          (br_if $missing (i32.ge_u (local.get $slot) (table.size)))
          (br_if $missing (ref.is_null (table.get (local.get $slot))))
          (call $work (i32.load $control offset={HAND} (global.get $context)))))
        (call $leave)
        (br $jobs)))
    (call $leave)
    (global.set $seen (i32.sub (global.get $seen) (i32.const 1)))
    (local.get $slot))

  ;; For a worker that cannot link that function, and so is not to come back to this job.
  (func (export "pass") (global.set $seen {_get(_EPOCH)}))

  (func (export "stop")
    {_set(_STOP, 1)}
    (drop {_add(_EPOCH, 1)})
    (drop (memory.atomic.notify $control (i32.const {_EPOCH}) (i32.const -1)))))
"""


def adapter(params: tuple[str, ...], results: tuple[str, ...], tail: int, parallel: bool) -> str:
    """A module that calls a function with a command's arguments, and then `tail` of the scheduler's four values.

    It enters itself in the table. Each step from Python would give up the GIL, and all workers link at once.
    """
    loads = " ".join(
        f"(f32.demote_f64 {_field(at, 'f64.load')})" if kind == "f32" else _field(at, f"{kind}.load")
        for at, kind in zip(range(ARGUMENTS, ARGUMENTS + 8 * len(params), 8), params, strict=True)
    )
    call = f"(call $function {loads} {' '.join(f'(local.get {k + 1})' for k in range(tail))})"
    if results:
        call = f"({results[0]}.store $control offset={RESULT} (local.get $command) {call})"
    declared = " ".join(params)
    cost_import = f'(import "kernel" "cost" (func $cost (param {declared}) (result f32)))'
    cost = f"(func $estimate (param $command i32) (result f32) (call $cost {loads})) (elem declare func $estimate)"
    return f"""(module {_IMPORTS}
      (import "env" "table" (table 0 funcref))
      (import "kernel" "function" (func $function (param {declared} {"i32 " * tail}) (result {" ".join(results)})))
      {cost_import * parallel}
      (func $entry (param $command i32) (param i32 i32 i32 i32) {call}) (elem declare func $entry)
      {cost * parallel}
      (func $install (local $slot i32)
        (if (i32.ge_u (local.tee $slot (i32.load $control offset={SLOT} (global.get $context))) (table.size))
          (then (drop (table.grow (ref.null func) (i32.sub (i32.add (local.get $slot) (i32.const 64)) (table.size))))))
        (table.set (local.get $slot) (ref.func $entry))
        {"(table.set (i32.sub (local.get $slot) (i32.const 1)) (ref.func $estimate))" * parallel})
      (start $install))"""
