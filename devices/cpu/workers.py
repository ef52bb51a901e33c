"""The native code by which threads share the blocks of a launch.

Workers wait inside `serve`, so no launch needs the GIL. They sleep on Python's own locks, which every system has.
"""

from .layout import (
    ACQUIRE,
    ACTIVE,
    ASLEEP,
    CANCEL,
    CHUNK,
    EPOCH,
    HANDS,
    JOB,
    LOCK,
    OPEN,
    RELEASE,
    SHARE,
    STOP,
    THREADS,
    TOTAL,
    at,
    get,
    line,
    put,
)

_SPINS = 150_000  # About 100 µs, which bridges the gap between launches in a row.
_LEAST_CHUNK_NS = 2_000

SOURCE = f"""
; Take chunks of the job: first of this hand's own share, which its cache may hold, then of the others'.
define internal void @work(ptr %state, i32 %hand, ptr %memory) noinline {{
start:
  {get("job", "ptr", JOB)}
  {get("cancel", "ptr", CANCEL)}
  {get("hands", "i32", HANDS)}
  {get("total", "i64", TOTAL)}
  {get("share", "i64", SHARE)}
  {get("chunk", "i64", CHUNK)}
  br label %shares
shares:
  %turn = phi i32 [0, %start], [%turn.next, %empty]
  %sum = add i32 %hand, %turn
  %owner = urem i32 %sum, %hands
  {line("%owner")}
  %owner.next = add i32 %owner, 1
  %owner.64 = zext i32 %owner.next to i64
  %share.end = mul i64 %share, %owner.64
  %end = call i64 @llvm.umin.i64(i64 %share.end, i64 %total)
  br label %chunks
chunks:
  {get("word", "i32", 0, "%cancel")}
  {get("seen", "i64", 0, "%line")}
  %wanted = icmp eq i32 %word, 0
  %some = icmp ult i64 %seen, %end
  %worth = and i1 %some, %wanted
  br i1 %worth, label %take, label %empty
take:
  %first = atomicrmw add ptr %line, i64 %chunk monotonic
  %taken = icmp ult i64 %first, %end
  br i1 %taken, label %run, label %empty
run:
  %chunk.end = add i64 %first, %chunk
  %last = call i64 @llvm.umin.i64(i64 %chunk.end, i64 %end)
  call void @span(ptr %job, ptr %memory, ptr %cancel, i64 %first, i64 %last, i64 %chunk)
  br label %chunks
empty:
  %turn.next = add i32 %turn, 1
  %again = icmp ult i32 %turn.next, %hands
  br i1 %again, label %shares, label %done
done:
  ret void
}}

; Wait until the word at %address is not %value, or until woken: first in a spin, and then asleep.
define internal void @wait(ptr %state, i32 %hand, ptr %address, i32 %value) noinline {{
start:
  br label %spin
spin:
  %spins = phi i32 [{_SPINS}, %start], [%fewer, %same]
  {get("now", "i32", 0, "%address")}
  %stays = icmp eq i32 %now, %value
  br i1 %stays, label %same, label %done
same:
  %fewer = sub i32 %spins, 1
  %tired = icmp eq i32 %fewer, 0
  br i1 %tired, label %lie, label %spin
lie:
  {line("%hand")}
  {at("asleep", ASLEEP, "%line")}
  store atomic i32 1, ptr %asleep seq_cst, align 4
  {get("last", "i32", 0, "%address")}
  %still = icmp eq i32 %last, %value
  br i1 %still, label %sleep, label %rise
rise:
  %was = atomicrmw xchg ptr %asleep, i32 0 seq_cst
  %woken = icmp eq i32 %was, 0  ; Then the lock has been released, or will be, and must be taken again.
  br i1 %woken, label %sleep, label %done
sleep:
  {get("acquire", "ptr", ACQUIRE)}
  {get("lock", "ptr", LOCK, "%line")}
  call i32 %acquire(ptr %lock, i32 1)
  br label %done
done:
  ret void
}}

define internal void @wake(ptr %state, i32 %hand, i32 %hands) noinline {{
  %needed = icmp ult i32 %hand, %hands
  br i1 %needed, label %look, label %done
look:
  {line("%hand")}
  {get("asleep", "i32", ASLEEP, "%line")}
  %seems = icmp ne i32 %asleep, 0
  br i1 %seems, label %claim, label %done
claim:
  %was = atomicrmw xchg ptr %asleep.at, i32 0 seq_cst
  %sleeps = icmp ne i32 %was, 0
  br i1 %sleeps, label %rouse, label %done
rouse:
  {get("release", "ptr", RELEASE)}
  {get("lock", "ptr", LOCK, "%line")}
  call void %release(ptr %lock)
  br label %done
done:
  ret void
}}

; Waking a thread is a system call, so each thread wakes only two more.
define internal void @wake_two(ptr %state, i32 %hand, i32 %hands) {{
  %twice = shl i32 %hand, 1
  %left = add i32 %twice, 1
  %right = add i32 %twice, 2
  call void @wake(ptr %state, i32 %left, i32 %hands)
  call void @wake(ptr %state, i32 %right, i32 %hands)
  ret void
}}

; Run a command on %hands threads, for a caller that has the workers.
define internal void @share(
  ptr %state, ptr %command, ptr %memory, ptr %cancel, i64 %total, i64 %hands, float %cost, i64 %most
) {{
start:
  %hands.32 = trunc i64 %hands to i32
  %less = sub i64 %total, 1
  %each = udiv i64 %less, %hands
  %share = add i64 %each, 1
  %least.f = fdiv float {_LEAST_CHUNK_NS}.0, %cost
  %least = call i64 @llvm.fptoui.sat.i64.f32(float %least.f)
  %part = lshr i64 %share, 4
  %sum = add i64 %part, %least
  %some = add i64 %sum, 1
  %chunk = call i64 @llvm.umin.i64(i64 %some, i64 %most)
  br label %deal
deal:
  %hand = phi i32 [0, %start], [%hand.next, %deal]
  %first = phi i64 [0, %start], [%first.next, %deal]
  {line("%hand")}
  store atomic i64 %first, ptr %line monotonic, align 8
  %first.next = add i64 %first, %share
  %hand.next = add i32 %hand, 1
  %more = icmp ult i32 %hand.next, %hands.32
  br i1 %more, label %deal, label %open
open:
  {put(JOB, "ptr %command")}
  {put(CANCEL, "ptr %cancel")}
  {put(HANDS, "i32 %hands.32")}
  {put(TOTAL, "i64 %total")}
  {put(SHARE, "i64 %share")}
  {put(CHUNK, "i64 %chunk")}
  {put(OPEN, "i32 1")}
  atomicrmw add ptr %state, i32 1 seq_cst
  call void @wake_two(ptr %state, i32 0, i32 %hands.32)
  call void @work(ptr %state, i32 0, ptr %memory)
  {put(OPEN, "i32 0", "closed")}
  br label %finish
finish:
  {get("active", "i32", ACTIVE)}
  %busy = icmp ne i32 %active, 0
  br i1 %busy, label %linger, label %done
linger:
  call void @wait(ptr %state, i32 0, ptr %active.at, i32 %active)
  br label %finish
done:
  ret void
}}

; A worker's life, until it is told to stop.
define void @serve(ptr %state, i32 %hand) nounwind {{
start:
  {at("active", ACTIVE)}
  br label %look
look:
  {get("epoch", "i32", EPOCH)}
  {get("stop", "i32", STOP)}
  %stops = icmp ne i32 %stop, 0
  br i1 %stops, label %done, label %peek
peek:
  {get("seen", "i32", OPEN)}
  {get("hands", "i32", HANDS)}
  %seems = icmp ne i32 %seen, 0
  %needed = icmp ult i32 %hand, %hands
  %called = and i1 %seems, %needed
  br i1 %called, label %enter, label %rest
enter:
  call void @wake_two(ptr %state, i32 %hand, i32 %hands)
  atomicrmw add ptr %active, i32 1 seq_cst
  {get("open", "i32", OPEN)}
  %is_open = icmp ne i32 %open, 0
  br i1 %is_open, label %prepare, label %leave
prepare:
  {get("job", "ptr", JOB)}
  %memory = call ptr @allocate(ptr %job)
  %full = icmp eq ptr %memory, null  ; The others then do its share.
  br i1 %full, label %leave, label %help
help:
  call void @work(ptr %state, i32 %hand, ptr %memory)
  call void @free(ptr %memory)
  br label %leave
leave:
  %were = atomicrmw sub ptr %active, i32 1 seq_cst
  %last = icmp eq i32 %were, 1
  %one = zext i1 %last to i32
  call void @wake(ptr %state, i32 0, i32 %one)
  br label %rest
rest:
  call void @wait(ptr %state, i32 %hand, ptr %state, i32 %epoch)
  br label %look
done:
  ret void
}}

define void @stop(ptr %state) nounwind {{
start:
  {put(STOP, "i32 1")}
  atomicrmw add ptr %state, i32 1 seq_cst
  {get("threads", "i32", THREADS)}
  br label %each
each:
  %hand = phi i32 [1, %start], [%next, %each]
  call void @wake(ptr %state, i32 %hand, i32 %threads)
  %next = add i32 %hand, 1
  %more = icmp ult i32 %next, %threads
  br i1 %more, label %each, label %done
done:
  ret void
}}
"""
