"""The two kernels, in LLVM's IR, through which the cpu device runs a library's code."""

from . import shim
from .packing import DLTENSOR, TENSOR, VALUE

HEARD = 1  # Python's answer when it has passed a failure on. Else the kernel reports it, in its error word.


def _arguments(**types: str) -> str:
    load = "%{0}.at = getelementptr i64, ptr %arguments, i64 {2}\n  %{0} = load {1}, ptr %{0}.at, align 1"
    return "\n  ".join(load.format(name, kind, k) for k, (name, kind) in enumerate(types.items()))


# `invoke` takes an error word and its site, the addresses of the shim's `ask` and of the function, the count of
# values, those as `Packed` has them, the call's word `FAILED`, and then the tensors' memory. It calls the function on a
# copy of the values that points there.
# `tasks` takes `ask`, a loop's body, its closure, its count of tasks, and a number by which to report a failure.
SOURCE = f"""
@invoke.scratch = constant i64 0
@tasks.scratch = constant i64 0
define float @invoke.cost(ptr %arguments) {{ ret float 1.0 }}
define float @tasks.cost(ptr %arguments) {{ ret float 1.0e6 }}

define void @invoke.run(ptr %arguments, ptr %scratch, ptr %cancel, i32 %first, i32 %end, i32 %y, i32 %z) {{
start:
  {_arguments(word="ptr", site="i32", ask="ptr", function="ptr", count="i64", packed="ptr", failed="ptr")}
  %values = alloca [{VALUE.size} x i8], i64 %count, align 8
  %tensors = alloca [{TENSOR.size} x i8], i64 %count, align 8
  %result = alloca [2 x i64]
  store [2 x i64] zeroinitializer, ptr %result
  %their_tensors = getelementptr [{VALUE.size} x i8], ptr %packed, i64 %count
  %earlier = load i32, ptr %failed
  %sound = icmp eq i32 %earlier, 0
  br i1 %sound, label %next, label %done
next:
  %k = phi i64 [0, %start], [%k.next, %copy], [%k.next, %point]
  %place = phi i64 [7, %start], [%place, %copy], [%place.next, %point]
  %more = icmp ult i64 %k, %count
  br i1 %more, label %copy, label %call
copy:
  %k.next = add i64 %k, 1
  %theirs = getelementptr [2 x i64], ptr %packed, i64 %k
  %value = getelementptr [2 x i64], ptr %values, i64 %k
  %both = load [2 x i64], ptr %theirs
  store [2 x i64] %both, ptr %value
  %tag = load i32, ptr %theirs
  %is_tensor = icmp eq i32 %tag, {DLTENSOR}
  br i1 %is_tensor, label %point, label %next
point:
  %their_tensor = getelementptr [6 x i64], ptr %their_tensors, i64 %k
  %tensor = getelementptr [6 x i64], ptr %tensors, i64 %k
  %fields = load [6 x i64], ptr %their_tensor
  store [6 x i64] %fields, ptr %tensor
  %argument = getelementptr i64, ptr %arguments, i64 %place
  %data = load i64, ptr %argument, align 1
  store i64 %data, ptr %tensor
  %payload = getelementptr i64, ptr %value, i64 1
  store ptr %tensor, ptr %payload
  %place.next = add i64 %place, 1
  br label %next
call:
  %count.32 = trunc i64 %count to i32
  %status = call i32 %function(ptr null, ptr %values, i32 %count.32, ptr %result)
  %returned = load i32, ptr %result
  %either = or i32 %status, %returned
  %plain = icmp eq i32 %either, 0
  br i1 %plain, label %done, label %tell
tell:
  store i32 %status, ptr %failed
  %status.64 = zext i32 %status to i64
  %result.64 = ptrtoint ptr %result to i64
  %answer = call i32 %ask(i32 {shim.FINISHED}, i64 %status.64, i64 %result.64, i64 0)
  %heard = icmp eq i32 %answer, {HEARD}
  br i1 %heard, label %done, label %report
report:
  store i32 %site, ptr %word
  br label %done
done:
  ret void
}}

define void @tasks.run(ptr %arguments, ptr %scratch, ptr %cancel, i32 %first, i32 %end, i32 %y, i32 %z) {{
start:
  {_arguments(ask="ptr", body="ptr", closure="ptr", count="i64", loop="i64")}
  %group = alloca [2 x i64]
  %fields = insertvalue [2 x i64] zeroinitializer, i64 %count, 1
  store [2 x i64] %fields, ptr %group
  br label %next
next:
  %task = phi i32 [%first, %start], [%task.next, %sound]
  %status = call i32 %body(i32 %task, ptr %group, ptr %closure)
  %fine = icmp eq i32 %status, 0
  br i1 %fine, label %sound, label %failed
sound:
  %task.next = add i32 %task, 1
  %more = icmp ult i32 %task.next, %end
  br i1 %more, label %next, label %done
failed:
  %status.64 = zext i32 %status to i64
  call i32 %ask(i32 {shim.TASK_FAILED}, i64 %status.64, i64 %loop, i64 0)
  br label %done
done:
  ret void
}}
"""
