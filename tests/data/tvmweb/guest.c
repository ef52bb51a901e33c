// A small model library that speaks TVM's web ABIs: tvm-ffi, or with -DC_API the earlier one. Inside, values are
// always as tvm-ffi has them; the exports at the end translate. The model is forward(x) = 2 * x + bias + 1.
#include <stdint.h>

#include "blob.h"

#define EXPORT(name) __attribute__((export_name(#name))) name
#define IMPORT(module, name) __attribute__((import_module(module), import_name(#name))) name
#define WASI "wasi_snapshot_preview1"

typedef struct { const char *data; uint32_t size; } Bytes;
typedef struct { void *data; int device, id, ndim; uint8_t code, bits; uint16_t lanes; int64_t *shape, *strides; uint64_t offset; } Tensor;
typedef struct Object Object;
typedef struct { int type; uint32_t length; union { int64_t i; double f; void *p; Object *o; char small[8]; }; } Any;
typedef int Native(const Any *args, int count, Any *result);
struct Object {
  int references, type, unused[4];
  union { Bytes bytes; Tensor tensor; struct { Any *items; int count; }; struct { Native *native; void *host; }; };
};
enum { NONE, INT, BOOL, FLOAT, POINTER, DTYPE, DEVICE, DLTENSOR, C_STRING, BYTE_ARRAY, SMALL_STRING = 11 };
enum { OBJECT = 64, STRING, BYTES, FUNCTION = 68, SHAPE, TENSOR, ARRAY, MODULE = 73 };
enum { CPU = 1, WEBGPU = 15 };

int IMPORT(WASI, fd_write)(int file, const Bytes *pieces, int count, int *written);
int IMPORT(WASI, fd_read)(int file, const Bytes *pieces, int count, int *read);
int IMPORT(WASI, environ_sizes_get)(int *count, int *size);
void IMPORT(WASI, proc_exit)(int status);
void IMPORT("env", emscripten_notify_memory_growth)(int index);
static int call_host(void *host, const Any *args, int count, Any *result);
static void forget_host(void *host);

// Memory: one free list for each power of two.

extern char __heap_base;
static char *top = &__heap_base;
static void *free_lists[32];
static int live_blocks;

void *EXPORT(TVMWasmAllocSpace)(int size) {
  int class = 32 - __builtin_clz(size + 15);
  int64_t *block = free_lists[class];
  if (block) {
    free_lists[class] = *(void **)block;
  } else {
    block = (int64_t *)top;
    top += 1 << class;
    int pages = ((uintptr_t)top >> 16) + 1 - __builtin_wasm_memory_size(0);
    if (pages > 0) __builtin_wasm_memory_grow(0, pages), emscripten_notify_memory_growth(0);
  }
  live_blocks++;
  *block = class;
  return __builtin_memset(block + 1, 0, size);
}

void EXPORT(TVMWasmFreeSpace)(void *data) {
  int64_t *block = (int64_t *)data - 1;
  int class = *block;
  *(void **)block = free_lists[class];
  free_lists[class] = block;
  live_blocks--;
}

static int length(const char *text) { int n = 0; while (text[n]) n++; return n; }
static int equal(const char *a, const char *b) { while (*a && *a == *b) a++, b++; return *a == *b; }
static char *copy(const void *data, int size) { return __builtin_memcpy(TVMWasmAllocSpace(size + 1), data, size); }

// Errors: a status with a message, or, as a failed check in TVM, a printed line and an exit.

static char last_error[256];
static int fail(const char *message) {
  int size = length(message) < 255 ? length(message) : 255;
  __builtin_memcpy(last_error, message, size);
  last_error[size] = 0;
  return -1;
}

static void check(int holds, const char *message) {
  int written;
  if (!holds) fd_write(2, (Bytes[]){{"noise\n[FATAL] ", 14}, {message, length(message)}}, 2, &written), proc_exit(1);
}

// Values and objects.

static Any integer(int64_t value) { return (Any){INT, .i = value}; }
static Any pointer(int type, const void *value) { return (Any){type, .i = (uintptr_t)value}; }
static const char *text(const Any *value) { return value->type == C_STRING ? value->p : value->o->bytes.data; }

static Any new_object(int type) {
  Object *object = TVMWasmAllocSpace(sizeof(Object));
  *object = (Object){1, type};
  return pointer(type, object);
}

static Any own(Any view) {
  if (view.type == C_STRING || view.type == BYTE_ARRAY) {
    Bytes content = view.type == C_STRING ? (Bytes){view.p, length(view.p)} : *(Bytes *)view.p;
    Any owned = new_object(view.type == C_STRING ? STRING : BYTES);
    owned.o->bytes = (Bytes){copy(content.data, content.size), content.size};
    return owned;
  }
  if (view.type >= OBJECT) view.o->references++;
  return view;
}

static int call(Object *function, const Any *args, int count, Any *result) {
  return function->native ? function->native(args, count, result) : call_host(function->host, args, count, result);
}

static Any must(Object *function, const Any *args, int count) {
  Any result = {};
  check(!call(function, args, count, &result), last_error);
  return result;
}
#define CALL(function, ...) must(function, (Any[]){__VA_ARGS__}, sizeof((Any[]){__VA_ARGS__}) / sizeof(Any))

static Object *gpu_alloc, *gpu_free, *copy_to, *copy_from, *copy_within, *kernel;

static void release(Object *object) {
  if (--object->references) return;
  if (object->type == TENSOR) {
    if (object->tensor.device == CPU) TVMWasmFreeSpace(object->tensor.data);
    else CALL(gpu_free, pointer(POINTER, object->tensor.data));
    TVMWasmFreeSpace(object->tensor.shape);
  } else if (object->type == FUNCTION) {
    if (!object->native) forget_host(object->host);
  } else if (object->type != MODULE) {
    for (int i = 0; object->type == ARRAY && i < object->count; i++)
      if (object->items[i].type >= OBJECT) release(object->items[i].o);
    TVMWasmFreeSpace(object->items);
  }
  TVMWasmFreeSpace(object);
}

static Any new_function(Native *native, void *host) {
  Any function = new_object(FUNCTION);
  function.o->native = native, function.o->host = host;
  return function;
}

static int64_t nbytes(const Tensor *tensor) {
  int64_t size = tensor->bits / 8;
  for (int i = 0; i < tensor->ndim; i++) size *= tensor->shape[i];
  return size;
}

static Any tensor_like(Tensor like, int device) {
  Any made = new_object(TENSOR);
  like.device = device, like.lanes = 1, like.shape = (int64_t *)copy(like.shape, 8 * like.ndim);
  if (device == CPU) like.data = TVMWasmAllocSpace(nbytes(&like));
  else like.data = (void *)(uintptr_t)CALL(gpu_alloc, integer(nbytes(&like))).f;
  made.o->tensor = like;
  return made;
}

static struct { const char *name; Object *function; } globals[64];

static Object **global(const char *name) {
  int i = 0;
  while (globals[i].name && !equal(globals[i].name, name)) i++;
  if (!globals[i].name) globals[i].name = copy(name, length(name));
  return &globals[i].function;
}

static int get_global(const char *name, Object **out) {
  if ((*out = *global(name))) (*out)->references++;
  return 0;
}

static int set_global(const char *name, Object *function) {
  if (*global(name)) release(*global(name));
  (*global(name) = function)->references++;
  return 0;
}

// The runtime's own functions.

#define NATIVE(name) static int name(const Any *args, int count, Any *result)
#define RETURN(...) return *result = (__VA_ARGS__), 0

NATIVE(make_shape) {
  int64_t *sizes = TVMWasmAllocSpace(8 * count);
  for (int i = 0; i < count; i++) sizes[i] = args[i].i;
  *result = new_object(SHAPE);
  result->o->bytes = (Bytes){(char *)sizes, count};
  return 0;
}

NATIVE(make_array) {
  *result = new_object(ARRAY);
  result->o->items = TVMWasmAllocSpace(count * sizeof(Any)), result->o->count = count;
  for (int i = 0; i < count; i++) result->o->items[i] = own(args[i]);
  return 0;
}

NATIVE(size_of) { RETURN(integer(args[0].o->count)); }
NATIVE(array_item) { RETURN(own(args[0].o->items[args[1].i])); }

NATIVE(make_tensor) {
  const char *dtype = text(&args[1]);
  Tensor like = {.ndim = args[0].o->count, .shape = (int64_t *)args[0].o->bytes.data};
  like.code = dtype[0] == 'f' ? 2 : dtype[0] == 'u';
  for (; *dtype; dtype++) like.bits = *dtype <= '9' ? 10 * like.bits + *dtype - '0' : 0;
  RETURN(tensor_like(like, (int)args[2].i));
}

// The model. As TVM's VM does, it keeps its scratch, and reuses a block only for the same size.

static Object *pool[4096];
static int pooled;

NATIVE(clear_pool) {
  while (pooled) release(pool[--pooled]);
  return 0;
}

static Tensor *scratch_like(const Tensor *like) {
  for (int i = 0; i < pooled; i++)
    if (nbytes(&pool[i]->tensor) == nbytes(like)) return &pool[i]->tensor;
  return &(pool[pooled++] = tensor_like(*like, WEBGPU).o)->tensor;
}

NATIVE(use_scratch) { return !scratch_like(&args[0].o->tensor); }

NATIVE(forward) {
  check(args[0].type == TENSOR && args[0].o->tensor.code == 2, "forward: x must be a float32 tensor");
  Tensor *x = &args[0].o->tensor, *bias = &args[1].o->items[0].o->tensor, *y = scratch_like(x);
  check(nbytes(x) == nbytes(bias), "forward: x must be as long as bias");
  if (!kernel)
    kernel = CALL(*global("wasm.WebGPUCreateShader"), pointer(C_STRING, RECORD), pointer(C_STRING, SHADER)).o;
  Any n = integer(nbytes(x) / 4), size = integer(nbytes(x)), zero = integer(0), y_id = pointer(POINTER, y->data);
  CALL(copy_within, pointer(POINTER, bias->data), zero, y_id, zero, size);
  CALL(kernel, pointer(POINTER, x->data), y_id, {FLOAT, .f = 2}, n, integer(1), integer((n.i + 127) / 128), integer(128));
  *result = tensor_like(*x, WEBGPU);
  CALL(copy_within, y_id, zero, pointer(POINTER, result->o->tensor.data), zero, size);
  return 0;
}

NATIVE(metadata) {
  RETURN(own(pointer(C_STRING, "{\"model_type\": \"tiny\", \"quantization\": \"q0f32\", \"memory_usage\": {\"forward\": 0},"
    "\"params\": [{\"name\": \"bias\", \"shape\": [\"width\"], \"dtype\": \"float32\"}]}")));
}

NATIVE(start_vm) {
  check(count == 6 && args[0].i == WEBGPU && args[3].i == CPU, "the GPU must come first, then the CPU");
  Object *api = *global("wasm.WebGPUDeviceAPI");
  gpu_alloc = CALL(api, pointer(C_STRING, "deviceAllocDataSpace")).o;
  gpu_free = CALL(api, pointer(C_STRING, "deviceFreeDataSpace")).o;
  copy_to = CALL(api, pointer(C_STRING, "deviceCopyToGPU")).o;
  copy_from = CALL(api, pointer(C_STRING, "deviceCopyFromGPU")).o;
  copy_within = CALL(api, pointer(C_STRING, "deviceCopyWithinGPU")).o;
  return 0;
}

NATIVE(make_module) { RETURN(new_object(MODULE)); }
NATIVE(arity) { RETURN(integer(2)); }
NATIVE(parameter_name) { RETURN(own(pointer(C_STRING, args[1].i ? "packed_params" : "x"))); }

typedef struct { const char *name; Native *native; } Entry;

NATIVE(module_function) {
  static const Entry members[] = {
    {"vm_load_executable", make_module}, {"vm_initialization", start_vm}, {"_metadata", metadata},
    {"get_function_arity", arity}, {"get_function_param_name", parameter_name}, {"forward", forward}, {},
  };
  for (const Entry *member = members; member->name; member++)
    if (equal(member->name, text(&args[1]))) RETURN(new_function(member->native, 0));
  return 0;
}

// Functions for tests.

NATIVE(echo) { RETURN(own(args[0])); }
NATIVE(call_first) { return call(args[0].o, args + 1, count - 1, result); }
NATIVE(call_global) { RETURN(must(*global(text(&args[0])), args + 1, count - 1)); }
NATIVE(return_error) { return fail(text(&args[0])); }
NATIVE(trap) { __builtin_trap(); }
NATIVE(spin) { for (volatile int forever = 1; forever;) {} return 0; }
NATIVE(count_blocks) { RETURN(integer(live_blocks)); }
NATIVE(wild_pointer) { RETURN(pointer(BYTE_ARRAY, (void *)0xfffffff0)); }
NATIVE(copy_anything) { RETURN(must(copy_to, args, count)); }

NATIVE(move_tensor) {
  Tensor *from = &args[0].o->tensor;
  *result = tensor_like(*from, from->device == CPU ? WEBGPU : CPU);
  Any source = pointer(POINTER, from->data), target = pointer(POINTER, result->o->tensor.data);
  if (from->device == CPU) CALL(copy_to, source, target, integer(0), integer(nbytes(from)));
  else CALL(copy_from, source, integer(0), target, integer(nbytes(from)));
  must(*global("__asyncify.WebGPUWaitForTasks"), 0, 0);
  return 0;
}

NATIVE(look_around) {
  int variables = -1, size, done;
  char room[4];
  environ_sizes_get(&variables, &size);
  Any seen[] = {integer(variables), integer(fd_read(0, &(Bytes){room, 4}, 1, &done)),
                integer(fd_write(3, &(Bytes){"data", 4}, 1, &done))};
  return make_shape(seen, 3, result);
}

#ifdef C_API
NATIVE(shape_item) { RETURN(integer(((int64_t *)args[0].o->bytes.data)[args[1].i])); }
NATIVE(c_string) { RETURN(pointer(C_STRING, text(&args[0]))); }
#else
NATIVE(small_string) { RETURN((Any){SMALL_STRING, 5, .small = "shortXY"}); }
#endif

void EXPORT(_initialize)(void) {
  static const Entry entries[] = {
#ifdef C_API
    {"runtime.ShapeTuple", make_shape}, {"runtime.GetShapeTupleSize", size_of}, {"runtime.GetShapeTupleElem", shape_item},
    {"runtime.Array", make_array}, {"runtime.ArraySize", size_of}, {"runtime.ArrayGetItem", array_item},
    {"runtime.String", echo}, {"runtime.GetFFIString", c_string}, {"runtime.TVMArrayAllocWithScope", make_tensor},
    {"runtime.SystemLib", make_module}, {"runtime.ModuleGetFunction", module_function},
#else
    {"ffi.Shape", make_shape}, {"ffi.Array", make_array}, {"ffi.ArraySize", size_of}, {"ffi.ArrayGetItem", array_item},
    {"runtime.TVMTensorAllocWithScope", make_tensor}, {"ffi.SystemLib", make_module},
    {"ffi.ModuleGetFunction", module_function}, {"test.small_string", small_string},
#endif
    {"vm.builtin.memory_manager.clear", clear_pool}, {"test.echo", echo}, {"test.call", call_first},
    {"test.call_global", call_global}, {"test.fail", return_error}, {"test.trap", trap}, {"test.spin", spin},
    {"test.blocks", count_blocks}, {"test.wild_pointer", wild_pointer}, {"test.copy_to_gpu", copy_anything},
    {"test.move", move_tensor}, {"test.look_around", look_around}, {"test.use_scratch", use_scratch}, {},
  };
  for (const Entry *entry = entries; entry->name; entry++) *global(entry->name) = new_function(entry->native, 0).o;
}

const void *EXPORT(keep_blob)(void) { return BLOB; }

#ifndef C_API

int IMPORT("env", TVMFFIWasmSafeCall)(void *host, const Any *args, int count, Any *result);
void IMPORT("env", TVMFFIWasmFunctionDeleter)(void *host);
static int call_host(void *host, const Any *args, int count, Any *result) { return TVMFFIWasmSafeCall(host, args, count, result); }
static void forget_host(void *host) { TVMFFIWasmFunctionDeleter(host); }

int EXPORT(TVMFFIFunctionCall)(Object *function, const Any *args, int count, Any *result) { return call(function, args, count, result); }
int EXPORT(TVMFFIFunctionGetGlobal)(const Bytes *name, Object **out) { return get_global(name->data, out); }
int EXPORT(TVMFFIFunctionSetGlobal)(const Bytes *name, Object *function, int replace) { return set_global(name->data, function); }
int EXPORT(TVMFFIWasmFunctionCreate)(void *host, Object **out) { return *out = new_function(0, host).o, 0; }
int EXPORT(TVMFFIAnyViewToOwnedAny)(const Any *view, Any *result) { RETURN(own(*view)); }
int EXPORT(TVMFFIObjectIncRef)(Object *object) { return object->references++, 0; }
int EXPORT(TVMFFIObjectDecRef)(Object *object) { return release(object), 0; }
void EXPORT(TVMFFIErrorSetRaisedFromCStr)(const char *kind, const char *message) { fail(message); }
const char *EXPORT(TVMFFIWasmGetLastError)(void) { return last_error; }

#else

int IMPORT("env", TVMWasmPackedCFunc)(int64_t *values, int *codes, int count, Any *result, void *host);
void IMPORT("env", TVMWasmPackedCFuncFinalizer)(void *host);
static const int TYPE_OF_CODE[] = {INT, INT, FLOAT, POINTER, NONE, DTYPE, DEVICE, DLTENSOR, OBJECT, MODULE, FUNCTION, C_STRING, BYTE_ARRAY, TENSOR};

static Any from_c(int64_t value, int code) {
  Any any = {TYPE_OF_CODE[code], .i = value};
  if (any.type == TENSOR) any.i -= 24;  // A handle points at the DLTensor.
  if (any.type == OBJECT) any.type = any.o->type;
  return any;
}

static void to_c(Any any, int64_t *value, int *code) {
  *value = any.type == TENSOR ? any.i + 24 : any.i;
  *code = 8;
  for (int i = 13; i >= 0; i--)
    if (TYPE_OF_CODE[i] == any.type) *code = i;
}

static int call_host(void *host, const Any *args, int count, Any *result) {
  int64_t values[count + 1];
  int codes[count + 1];
  for (int i = 0; i < count; i++) to_c(args[i], &values[i], &codes[i]);
  return TVMWasmPackedCFunc(values, codes, count, result, host);
}
static void forget_host(void *host) { TVMWasmPackedCFuncFinalizer(host); }

int EXPORT(TVMFuncCall)(Object *function, int64_t *values, int *codes, int count, int64_t *value, int *code) {
  static Object *last_bytes;  // Bytes are returned as a view, which lasts until the next such call.
  Any args[count + 1], result = {};
  for (int i = 0; i < count; i++) args[i] = from_c(values[i], codes[i]);
  if (call(function, args, count, &result)) return -1;
  if (result.type == BYTES) {
    if (last_bytes) release(last_bytes);
    result = pointer(BYTE_ARRAY, &(last_bytes = result.o)->bytes);
  }
  return to_c(result, value, code), 0;
}

int EXPORT(TVMFuncGetGlobal)(const char *name, Object **out) { return get_global(name, out); }
int EXPORT(TVMFuncRegisterGlobal)(const char *name, Object *function, int replace) { return set_global(name, function); }
int EXPORT(TVMWasmFuncCreateFromCFunc)(void *host, Object **out) { return *out = new_function(0, host).o, 0; }
int EXPORT(TVMCFuncSetReturn)(Any *result, int64_t *value, int *code, int count) { RETURN(own(from_c(*value, *code))); }
int EXPORT(TVMCbArgToReturn)(int64_t *value, int *code) { return to_c(own(from_c(*value, *code)), value, code), 0; }
int EXPORT(TVMObjectGetTypeIndex)(Object *object, int *out) { return *out = object->type == STRING ? 3 : object->type == ARRAY ? 4 : object->type == SHAPE ? 6 : 99, 0; }
int EXPORT(TVMObjectFree)(Object *object) { return release(object), 0; }
int EXPORT(TVMArrayFree)(char *tensor) { return release((Object *)(tensor - 24)), 0; }
void EXPORT(TVMAPISetLastError)(const char *message) { fail(message); }
const char *EXPORT(TVMGetLastError)(void) { return last_error; }

#endif
