"""The native functions that a library calls in place of TVM's runtime. Most pass the question on to Python."""

LOOK_UP, CALL, PARALLEL, ALLOCATE, FINISHED, TASK_FAILED = range(6)  # The questions.
# Python raises KeyboardInterrupt on entry to a callback, where nothing can catch it. Then the answer stays at this.
UNANSWERED = -1

HOOKS = (
    "TVMFFIEnvModLookupFromImports",
    "TVMFFIHandleInitOnce",
    "TVMFFIFunctionCall",
    "TVMBackendParallelLaunch",
    "TVMBackendParallelBarrier",
    "TVMBackendAllocWorkspace",
    "TVMBackendFreeWorkspace",
)

SOURCE = f"""
declare void @python(i32, i64, i64, i64, ptr)
declare ptr @aligned_alloc(i64, i64)
declare void @free(ptr)

define i32 @ask(i32 %question, i64 %a, i64 %b, i64 %c) {{
  %answer = alloca i64
  store i64 {UNANSWERED}, ptr %answer
  call void @python(i32 %question, i64 %a, i64 %b, i64 %c, ptr %answer)
  %status = load i64, ptr %answer
  %narrow = trunc i64 %status to i32
  ret i32 %narrow
}}

define i32 @TVMFFIEnvModLookupFromImports(ptr %library, i64 %name, i64 %handle) {{
  %status = call i32 @ask(i32 {LOOK_UP}, i64 %name, i64 %handle, i64 0)
  ret i32 %status
}}

; Two threads may both call %start, as they get the same handle.
define i32 @TVMFFIHandleInitOnce(ptr %slot, ptr %start) {{
  %handle = load atomic ptr, ptr %slot acquire, align 8
  %empty = icmp eq ptr %handle, null
  br i1 %empty, label %first, label %done
first:
  %status = call i32 %start(ptr %slot)
  ret i32 %status
done:
  ret i32 0
}}

define i32 @TVMFFIFunctionCall(i64 %handle, i64 %values, i32 %count, ptr %result) {{
  %wide = zext i32 %count to i64
  %status = call i32 @ask(i32 {CALL}, i64 %handle, i64 %values, i64 %wide)
  ret i32 %status
}}

define i32 @TVMBackendParallelLaunch(i64 %body, i64 %closure, i32 %tasks) {{
  %status = call i32 @ask(i32 {PARALLEL}, i64 %body, i64 %closure, i64 0)
  ret i32 %status
}}

; A library that has barriers gets one task for each loop.
define i32 @TVMBackendParallelBarrier(i32 %task, ptr %group) {{
  ret i32 0
}}

; The host's scratch is asked for within parallel loops, where threads must not wait for the GIL.
define ptr @TVMBackendAllocWorkspace(i32 %device, i32 %id, i64 %bytes, i32 %code, i32 %bits) {{
  %cell = alloca ptr
  %on_host = icmp eq i32 %device, 1
  br i1 %on_host, label %host, label %ask
host:
  %padded = or i64 %bytes, 63
  %whole = add i64 %padded, 1
  %memory = call ptr @aligned_alloc(i64 64, i64 %whole)
  %full = icmp eq ptr %memory, null
  br i1 %full, label %ask, label %done
done:
  ret ptr %memory
ask:
  store ptr null, ptr %cell
  %type = zext i32 %device to i64
  %out = ptrtoint ptr %cell to i64
  call i32 @ask(i32 {ALLOCATE}, i64 %type, i64 %bytes, i64 %out)
  %given = load ptr, ptr %cell
  ret ptr %given
}}

define i32 @TVMBackendFreeWorkspace(i32 %device, i32 %id, ptr %memory) {{
  %on_host = icmp eq i32 %device, 1
  %ours = select i1 %on_host, ptr %memory, ptr null
  call void @free(ptr %ours)
  ret i32 0
}}
"""
