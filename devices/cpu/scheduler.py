"""The part of the device that is itself native code: it runs lists of commands, alone or with the workers."""

from . import workers
from .layout import (
    ARGUMENTS,
    CANCELLED,
    COST,
    DONE,
    GRID,
    NO_MEMORY,
    OWNED,
    SCRATCH,
    SIZE,
    STARTED,
    THREADS,
    at,
    field,
    get,
)

_HAND_NS = 12_000  # A thread is worth calling on for this much work.
_MOST_CHUNK_NS = 2_000_000

SOURCE = f"""
declare ptr @malloc(i64)
declare void @free(ptr)
declare i64 @llvm.umin.i64(i64, i64)
declare i64 @llvm.fptoui.sat.i64.f32(float)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

; Two kernels, for graphs. Their arguments are a target, a source and a count of bytes.
define void @copy(ptr %command, ptr %scratch, ptr %cancel, i32 %first, i32 %last, i32 %y, i32 %z) nounwind {{
  {field("target", "ptr", 0)}
  {field("source", "ptr", 8)}
  {field("bytes", "i64", 16)}
  call void @llvm.memcpy.p0.p0.i64(ptr %target, ptr %source, i64 %bytes, i1 0)
  ret void
}}

define void @fill(ptr %command, ptr %scratch, ptr %cancel, i32 %first, i32 %last, i32 %y, i32 %z) nounwind {{
  {field("target", "ptr", 0)}
  {field("bytes", "i64", 16)}
  call void @llvm.memset.p0.i64(ptr %target, i8 0, i64 %bytes, i1 0)
  ret void
}}

; Run the blocks numbered from %first to %end: one call for each row of the grid, and for each %chunk of a row.
define internal void @span(ptr %command, ptr %memory, ptr %cancel, i64 %first, i64 %end, i64 %chunk) noinline {{
start:
  {field("kernel", "ptr", 0)}
  {field("columns", "i32", GRID)}
  {field("rows", "i32", GRID + 4)}
  {at("arguments", ARGUMENTS, "%command")}
  %width = zext i32 %columns to i64
  %address = ptrtoint ptr %memory to i64
  %negated = sub i64 0, %address
  %padding = and i64 %negated, 63
  %scratch = getelementptr i8, ptr %memory, i64 %padding
  %row = udiv i64 %first, %width
  %x.first = urem i64 %first, %width
  %row.32 = trunc i64 %row to i32
  %y.first = urem i32 %row.32, %rows
  %z.first = udiv i32 %row.32, %rows
  br label %next
next:
  %at = phi i64 [%first, %start], [%after, %next]
  %x = phi i64 [%x.first, %start], [%x.next, %next]
  %y = phi i32 [%y.first, %start], [%y.next, %next]
  %z = phi i32 [%z.first, %start], [%z.next, %next]
  %left = sub i64 %end, %at
  %room = sub i64 %width, %x
  %most = call i64 @llvm.umin.i64(i64 %left, i64 %room)
  %count = call i64 @llvm.umin.i64(i64 %most, i64 %chunk)
  %x.end = add i64 %x, %count
  %x.32 = trunc i64 %x to i32
  %x.end.32 = trunc i64 %x.end to i32
  call void %kernel(ptr %arguments, ptr %scratch, ptr %cancel, i32 %x.32, i32 %x.end.32, i32 %y, i32 %z)
  %after = add i64 %at, %count
  %x.wraps = icmp eq i64 %x.end, %width
  %x.next = select i1 %x.wraps, i64 0, i64 %x.end
  %y.carry = zext i1 %x.wraps to i32
  %y.more = add i32 %y, %y.carry
  %y.wraps = icmp eq i32 %y.more, %rows
  %y.next = select i1 %y.wraps, i32 0, i32 %y.more
  %z.carry = zext i1 %y.wraps to i32
  %z.next = add i32 %z, %z.carry
  {get("word", "i32", 0, "%cancel")}
  %wanted = icmp eq i32 %word, 0
  %more = icmp ult i64 %after, %end
  %again = and i1 %more, %wanted
  br i1 %again, label %next, label %done
done:
  ret void
}}

; Memory in which a command's scratch can be aligned, or null.
define internal ptr @allocate(ptr %command) {{
  {field("bytes", "i64", SCRATCH)}
  %padded = add i64 %bytes, 64
  %memory = call ptr @malloc(i64 %padded)
  ret ptr %memory
}}

define i64 @run(ptr %state, ptr %commands, ptr %cancel) nounwind {{
start:
  br label %next
next:
  %offset = phi i64 [0, %start], [%offset.next, %ran]
  %command = getelementptr i8, ptr %commands, i64 %offset
  {get("word", "i32", 0, "%cancel")}
  %wanted = icmp eq i32 %word, 0
  br i1 %wanted, label %fetch, label %cancelled
fetch:
  {field("kernel", "ptr", 0)}
  %ends = icmp eq ptr %kernel, null
  br i1 %ends, label %done, label %prepare
prepare:
  {field("x", "i32", GRID)}
  {field("y", "i32", GRID + 4)}
  {field("z", "i32", GRID + 8)}
  %rows = mul i32 %y, %z
  %rows.64 = zext i32 %rows to i64
  %x.64 = zext i32 %x to i64
  %total = mul i64 %x.64, %rows.64
  %memory = call ptr @allocate(ptr %command)
  %full = icmp eq ptr %memory, null
  br i1 %full, label %no_memory, label %count
count:
  %single = icmp eq i64 %total, 1
  br i1 %single, label %alone, label %estimate
estimate:
  {field("cost_of", "ptr", COST)}
  {at("arguments", ARGUMENTS, "%command")}
  %given = call float %cost_of(ptr %arguments)
  %sound = fcmp ogt float %given, 1.0
  %cost = select i1 %sound, float %given, float 1.0
  %most.f = fdiv float {_MOST_CHUNK_NS}.0, %cost
  %most.less = call i64 @llvm.fptoui.sat.i64.f32(float %most.f)
  %most = add i64 %most.less, 1
  %total.f = uitofp i64 %total to float
  %time = fmul float %total.f, %cost
  %worth.f = fdiv float %time, {_HAND_NS}.0
  %worth = call i64 @llvm.fptoui.sat.i64.f32(float %worth.f)
  {get("threads", "i32", THREADS)}
  %threads.64 = zext i32 %threads to i64
  %useful = call i64 @llvm.umin.i64(i64 %worth, i64 %total)
  %hands = call i64 @llvm.umin.i64(i64 %useful, i64 %threads.64)
  %several = icmp ugt i64 %hands, 1
  br i1 %several, label %ask, label %alone
ask:
  {get("started", "i32", STARTED)}
  %unstarted = icmp eq i32 %started, 0
  br i1 %unstarted, label %needs_workers, label %claim
claim:  ; While another thread has the workers, this one does its own work.
  {at("owned", OWNED)}
  %was = atomicrmw xchg ptr %owned, i32 1 seq_cst
  %ours = icmp eq i32 %was, 0
  br i1 %ours, label %together, label %alone
together:
  call void @share(ptr %state, ptr %command, ptr %memory, ptr %cancel, i64 %total, i64 %hands, float %cost, i64 %most)
  store atomic i32 0, ptr %owned release, align 4
  br label %ran
alone:
  %chunk = phi i64 [1, %count], [%most, %estimate], [%most, %claim]
  call void @span(ptr %command, ptr %memory, ptr %cancel, i64 0, i64 %total, i64 %chunk)
  br label %ran
ran:
  call void @free(ptr %memory)
  {field("size", "i32", SIZE)}
  %size.64 = zext i32 %size to i64
  %offset.next = add i64 %offset, %size.64
  br label %next
needs_workers:
  call void @free(ptr %memory)
  %resume = add i64 %offset, 1
  ret i64 %resume
no_memory:
  ret i64 {NO_MEMORY}
cancelled:
  ret i64 {CANCELLED}
done:
  ret i64 {DONE}
}}
{workers.SOURCE}"""
