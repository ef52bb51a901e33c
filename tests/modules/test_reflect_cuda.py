"""Reflection of CUDA C++ and PTX. Where NVRTC is installed, its own output is the reference."""

import pickle
import random
import re

import numpy as np
import pytest
from helpers import DATA
from helpers.devices import compile_cuda, nvrtc_or_skip

from anydevice import modules, registry
from anydevice.devices.cuda import images, nvrtc, symbols
from anydevice.modules.reflect import cuda, ptx

REAL = r"""
#include <cuda_fp16.h>
// __global__ void commented(float* x) {}
/* __global__ void also_commented(float* x) { */
#define KERNEL extern "C" __global__ void
#define THREADS (64 * 4)
#define IN(T) const T* __restrict__
#define STAMP(T, name, ...) \
    KERNEL fill_##name(T* out, T value, ##__VA_ARGS__) { out[threadIdx.x] = value; }
#if defined(USE_DOUBLE) || (1 << 2) - 4 > 0
typedef double real;
#elif __CUDA_ARCH__ >= 530
typedef float real, *real_ptr;
#else
#error "it's too old"
#endif
using index_t = unsigned long long;
typedef struct { float x, y; } Point;
enum class Mode : unsigned char { add, sub };
enum Plain { one };
struct Helper { __device__ int get() const { return '}'; } };
__device__ const char* note = "__global__ void in_string(int x) {";
__device__ const char* raw = R"x(") __global__ void in_raw(int x) {)x";
__constant__ float table[2] = {1.0f, 1'000.0f};

KERNEL __launch_bounds__(THREADS, 2 > 1) axpy(IN(real) x, real_ptr const y, real a, index_t n);
KERNEL __launch_bounds__(THREADS, 2 > 1)
axpy(IN(real) x,  // in
     real_ptr const y, /* out, */ real a, index_t n) { if (threadIdx.x < n) { y[threadIdx.x] += a * x[threadIdx.x]; } }
STAMP(short, i16)
STAMP(unsigned char, u8, bool flag)
static __global__ void vectors(const float4* a, half2 b[], uchar4* c, Point* p, void* any, float (*rows)[4]) {}
__global__ void nothing(void) {}
void __global__ unnamed(float const*, unsigned, long long int, signed char, Mode, Plain, half h, double d = 1.5) {}
namespace outer::inner {
typedef int real;
__global__ void scale(real* x, ::real by) {}
extern "C" { __global__ void flat(char* bytes, float** lists, size_t n) {} }
}
namespace other { __global__ void scale(outer::inner::real n) {} }
namespace { __global__ void hidden(volatile int* x) {} }
template <typename T, int N = (3 > 2)> __global__ void generic(T* x) {}
template __global__ void generic<unsigned int, 2>(unsigned int*);
"""


def brief(info):
    def one(p):
        star = "" if p.kind == "scalar" else {"buffer": "*", "either": "?"}[p.kind]
        return f"{'' if p.writable else 'const '}{p.dtype or 'any'}{star}{f'@{p.align}' * (p.align > 1)} {p.name}"

    return f"{info.entry}({', '.join(map(one, info.params))})"


def sizes_of(info):
    return [8 if p.kind == "buffer" else p.min_bytes or np.dtype(p.dtype).itemsize for p in info.params]


def compiled_ptx(source):
    return compile_cuda(source, "compute_90").rstrip(b"\0").decode()


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_real_source(newline):
    assert {name: brief(info) for name, info in cuda.reflect("\ufeff" + REAL.replace("\n", newline)).items()} == {
        "axpy": "axpy(const float32* x, float32* y, float32 a, uint64 n)",
        "fill_i16": "fill_i16(int16* out, int16 value)",
        "fill_u8": "fill_u8(uint8* out, uint8 value, bool flag)",
        "vectors": "vectors(const float32*@16 a, float16*@4 b, uint8*@4 c, any*@16 p, any* any, float32* rows)",
        "nothing": "nothing()",
        "unnamed": "unnamed(const float32* arg0, uint32 arg1, int64 arg2, int8 arg3, uint8 arg4, int32 arg5, "
        "float16 h, float64 d)",
        "outer::inner::scale": "outer::inner::scale(int32* x, float32 by)",
        "flat": "flat(any* bytes, any*@8 lists, uint64 n)",
        "other::scale": "other::scale(int32 n)",
        "hidden": "hidden(int32* x)",
        "generic<unsigned int,2>": "generic<unsigned int,2>(uint32* arg0)",
    }


def test_the_compiler_agrees_on_every_symbol_and_size():
    entries = dict(re.findall(r"\.entry (\w+)\(([^)]*)\)", compiled_ptx(REAL)))
    fmap = cuda.reflect(REAL)
    assert len(fmap) == len(entries)
    for info in fmap.values():
        symbol = nvrtc.build(REAL, "sm_90", info.entry)[1] if "<" in info.entry else info.entry
        declared = re.findall(
            r"\.[busf](\d+)\b.*?(?:\[(\d+)\])?,?$", entries[images.pick_symbol(entries, symbol)], re.M
        )
        assert sizes_of(info) == [int(bits) // 8 * int(count or 1) for bits, count in declared], info.name


@pytest.mark.parametrize(
    "condition, holds",
    [
        ("0", False),
        ("010 == 8 && 0x10 == 16UL", True),
        ("1 + 2 * 3 == 7", True),
        ("-7 / 2 == -3 && -7 % 2 == -1", True),
        ("!defined A && defined(B) && B == 2", True),
        ("UNKNOWN", False),
        ("B > 1 ? 0 : 1", False),
        ("TWICE(B) >> 1 == 2", True),
        ("defined(__has_include) && __has_include(<cuda_fp16.h>)", True),
        ('__has_include("absent.h")', False),
    ],
)
def test_conditions(condition, holds):
    source = (
        f"#define B 2\n#define TWICE(x) (2 * (x))\n#if {condition}\n#define T int\n#else\n#define T float\n#endif\n"
    )
    assert cuda.reflect(source + "__global__ void k(T x) {}")["k"].params[0].dtype == ("int32" if holds else "float32")


@pytest.mark.parametrize(
    "source, expected",
    [
        ("#define int int\n__global__ void k(int x) {}", "k(int32 x)"),
        ("#define T (x)\n__global__ void k(int T) {}", "k(int32 x)"),
        ("#define T int\n#undef T\ntypedef float T;\n__global__ void k(T x) {}", "k(float32 x)"),
        ("#define A(x) x\n#define B A\n__global__ void k(B(A(int)) x) {}", "k(int32 x)"),
        ("#if 0\n#if 1\n__global__ void a() {}\n#else\n{\n#endif\n#endif\n__global__ void k() {}", "k()"),
        ("__global__ void k(std::uint8_t* a, cuda::std::int64_t n) {}", "k(uint8* a, int64 n)"),
        ("namespace n { using T = half; }\nusing namespace n;\n__global__ void k(T* x) {}", "k(float16* x)"),
        ("typedef const int* P;\n__global__ void k(P a, const P b) {}", "k(const int32* a, const int32* b)"),
        ("typedef int* P;\n__global__ void k(const P a) {}", "k(int32* a)"),
        ("typedef float Row[4];\n__global__ void k(Row* rows) {}", "k(float32* rows)"),
        ("[[deprecated]] __global__ void k([[maybe_unused]] int x, Pair<int, int>* p) {}", "k(int32 x, any*@16 p)"),
        ('namespace n { extern "C" __global__ void k(); __global__ void k() {} }', "k()"),
        ("namespace n { __global__ void k(); }\n__global__ void n::k() {}", "n::k()"),
        ("HEADER_BOUNDS(1, 2) __global__ void k(float* HEADER_RESTRICT x) noexcept {}", "k(float32* x)"),
        ("__global__ void k(float x[][4], float* y[]) {}", "k(float32* x, any*@8 y)"),
        ("typedef float (*F)(float, float);\n__global__ void k(float a, F f) {}", "k(float32 a, uint64 f)"),
        ("typedef int F(float);\n__global__ void k(float* a, int (*f)(int)) {}", "k(float32* a, uint64 f)"),
        ("using F = half (*)(half);\ntypedef F (*G[2])(half);\n__global__ void k(half a) {}", "k(float16 a)"),
        ("typedef float Row[4];\n__global__ void k(Row row) {}", "k(float32* row)"),
        ("__global__ void k(uint n, ushort* x) {}", "k(uint32 n, uint16* x)"),
        ("UNKNOWN_MACRO { int a; }\n__global__ void k(int x) {}", "k(int32 x)"),
        ("S operator<(S a, S b) { return a; }\nint a[] = {1}, b{2};\n__global__ void k(int x) {}", "k(int32 x)"),
    ],
)
def test_one_construct(source, expected):
    assert [brief(info) for info in cuda.reflect(source).values()] == [expected]


@pytest.mark.parametrize(
    "source, named",
    [
        *(
            (f"{definition}; __global__ void k(P p) {{}}", "P p")
            for definition in [
                "struct P { int a : 3, b : 5; }",
                "union P { int a; float b; }",
                "struct P { int a; union { int b; float c; }; }",
                "struct B { int a; }; struct P : B { int b; }",
                "struct P { int a; virtual void f() {} }",
                "struct P { char a; int b; } __attribute__((packed))",
                "#pragma pack(1)\nstruct P { char a; int b; }",
                "struct P { int a[sizeof(int)]; }",
                "struct P { int a; decltype(a) b; }",
                "struct P { int a; from_a_header b; }",
                "struct P { char a; alignas(double) char b; }",
                "struct P { char a[1 << 20]; }",
                "struct P { char a; } __attribute__((aligned(8)))",
                "struct P {}",
            ]
        ),
        ("__global__ void k(from_a_header n) {}", "from_a_header n"),
        ("__global__ void k(const int& n) {}", "const int&n"),
        ("__global__ void k(long double n) {}", "long double"),
        ("__global__ void k(int* x) {} __global__ void k(float* x) {}", "several"),
        ("__global__ void (k)(int x) {}", "declaration"),
    ],
)
def test_what_cannot_be_reflected_advises_fmap(source, named):
    with pytest.raises(registry.CompileError, match="fmap=") as caught:
        cuda.reflect(source)
    assert named in str(caught.value)


@pytest.mark.parametrize(
    "source",
    [
        "#define A0 x\n" + "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(60)) + "A60",
        "#define F(x) x\n" + "F(" * 1000 + ")" * 1000,
        "#define C(a) a##a\n#define D(a) C(a)\n" + "D(" * 40 + "x" + ")" * 40,
        "#if " + "(" * 1000 + "\n#endif",
        "namespace a {" * 1000,
        "__global__ void k(" + "int," * 5000 + "int) {}",
        " " * (cuda.MAX_CHARS + 1),
    ],
    ids=["doubling", "calls", "pasting", "condition", "namespaces", "parameters", "size"],
)
def test_limits(source):
    with pytest.raises(registry.LimitError):
        cuda.reflect(source)


STRUCTS = """
#include <cuda_fp16.h>
#define SIDE 2
enum { first = 1 << 1, second, };
namespace n { constexpr int width = second + 1; enum class Mode : short { a }; }
typedef struct { char tag; double weight; } Padded;
struct __align__(16) Aligned { float x, y, z; };
struct alignas(8) After { char c; };
typedef float Row[n::width];
struct Busy {
    typedef unsigned short Index;
    static constexpr int count = 3;
    Busy() : flag{true}, shifted{2} {}
    Busy(int) = delete;
    bool operator<(const Busy&) const { return flag; }
    template <class T> T as() const { return T(shifted); }
  public:
    bool flag{false};
    int shifted = 1 << 3, after;
    float *from, scale;
    float (*function)(float);
    Index indices[count][SIDE];
    struct Inner { half h; uchar3 colour; } inner;
    Padded two[SIDE];
    Row rows[2];
    float4 corners[2];
    alignas(8) char lone;
    n::Mode mode;
    Aligned aligned;
    After last;
};
__global__ void k(Padded a, const struct Aligned b, After c, Busy d, float3 e, int2 f, half2 g, dim3 h, double4 i) {}
"""


def test_structs_and_vectors_by_value():
    params = {param.name: param for param in cuda.reflect(STRUCTS)["k"].params}
    assert params["a"].fields == (("tag", "int8", 0, 1), ("weight", "float64", 8, 1))
    assert params["e"].fields == (("x", "float32", 0, 1), ("y", "float32", 4, 1), ("z", "float32", 8, 1))
    assert [(path, count) for path, _, _, count in params["d"].fields] == [
        *[("flag", 1), ("shifted", 1), ("after", 1), ("from", 1), ("scale", 1), ("function", 1), ("indices", 6)],
        *[("inner.h", 1), ("inner.colour", 3), ("two[0].tag", 1), ("two[0].weight", 1), ("two[1].tag", 1)],
        *[("two[1].weight", 1), ("rows", 8), ("corners", 8), ("lone", 1), ("mode", 1), ("aligned.x", 1)],
        *[("aligned.y", 1), ("aligned.z", 1), ("last.c", 1)],
    ]


def test_the_compiler_agrees_on_every_layout():
    """Each offset is a difference of addresses, which the compiler folds to the number that it stores."""
    params = cuda.reflect(STRUCTS)["k"].params
    facts = [(f"sizeof {p.name}", p.min_bytes) for p in params]
    for p in params:
        for path, dtype, offset, count in p.fields:
            facts.append((f"(char*)&{p.name}.{path} - (char*)&{p.name}", offset))
            facts.append((f"sizeof {p.name}.{path}", count * np.dtype(dtype).itemsize))
    stores = "".join(f'asm volatile("// fact %0" :: "r"(int({fact})));' for fact, _ in facts)
    text = compiled_ptx(STRUCTS.replace("double4 i) {}", f"double4 i) {{ {stores} }}"))
    registers = dict(re.findall(r"mov\.[bu]32\s+(%r\d+), (\d+);", text))
    assert [int(registers.get(name, name)) for name in re.findall(r"// fact (\S+)", text)] == [n for _, n in facts]


TEMPLATES = """
#define REAL double
struct Pair { int a, b; };
namespace n {
typedef short index;
template <typename T, int N = 2, class U = T> __global__ void scale(const T* x, U by, index n);
template <typename T, int N, class U> __global__ void scale(const T* x, U by, index n) {}
}
template <class T> __global__ void dependent(typename T::value v) {}
"""


@pytest.mark.parametrize(
    "name, expected",
    [
        ("scale<float>", "n::scale<float>(const float32* x, float32 by, int16 n)"),
        ("n::scale<uint, (3 > 2), REAL>", "n::scale<uint,(3>2),double>(const uint32* x, float64 by, int16 n)"),
        ("scale<float2, 1 << 2, Pair>", "n::scale<float2,1<<2,Pair>(const float32*@8 x, uint8 by, int16 n)"),
    ],
)
def test_an_instance_is_made_when_it_is_named(name, expected):
    saved = modules.load(modules.from_source(TEMPLATES).to_bytes())
    function = pickle.loads(pickle.dumps(saved[name]))
    assert brief(function.info) == expected
    assert name in saved and saved[name] is saved[name] and not saved.fmap
    image, symbol = nvrtc.build(saved.source(name), "sm_90", function.info.entry, nvrtc_or_skip(13))
    assert symbols.read(image).kernels[symbol] == sizes_of(function.info)


def test_a_name_that_is_no_instance():
    module = modules.from_source(TEMPLATES)
    for name, why in [("scale", "name an instance"), ("scale<int", "name an instance"), ("dependent<Pair>", "fmap=")]:
        with pytest.raises(registry.CompileError, match=why):
            module[name]
        assert name not in module
    with pytest.raises(registry.NotFound, match=r"n::scale<\.\.\.>"):
        module["other<int>"]


def test_an_unreadable_kernel_leaves_the_others():
    module = modules.from_source("""
        __global__ void odd(long double x) {}
        __global__ void (bracketed)(int x) {}
        __global__ void thrice(int) {} __global__ void thrice(float) {} __global__ void thrice(char) {}
        __global__ void fine(int* x) {}
    """)
    assert list(module) == ["fine"]
    for name, why in [("odd", "long double x"), ("bracketed", "declaration"), ("thrice", "several")]:
        with pytest.raises(registry.CompileError, match=f"{why}.*fmap="):
            module[name]


def test_the_dtype_and_shape_of_a_variable():
    source = """
        const int rows = 2;
        static __constant__ float table[rows][3] = {{1}}, gain;
        namespace n { __device__ uchar4 colours[5]; }
        extern "C" { __constant__ double open[] = {1, 2}; }
        __device__ struct { int a; float b; } record;
    """
    assert [cuda.variable(source, name) for name in ("table", "gain", "colours", "open", "record")] == [
        *[("float32", (2, 3)), ("float32", ()), ("uint8", (5, 4)), ("float64", (0,)), None]
    ]


def test_a_device_that_has_no_variables(open_device):
    with pytest.raises(registry.NotSupported, match="no hand-written code for wasm"):
        modules.from_source(REAL).variable("table", open_device("wasm"))
    with pytest.raises(registry.NotSupported, match="pass a buffer"):
        modules.from_source('(module (func (export "f")))').variable("table", open_device("wasm"))


HAND_WRITTEN = """
.version 8.0
.target sm_75
.address_size 64
// .entry commented(.param .u32 n) {
.file 1 "a .entry in a name"
.func helper(.param .b32 x) { ret; }
.entry declared(.param .u32 n);
.visible .entry k(
    .param .u64 .ptr .global .align 16 vectors, /* a, comment */ .param .u64 plain, .param.u64 unsure,
    .param .s64 big, .param .u32 n, .param .s16 small, .param .f32 a, .param .b8 byte
) .reqntid 32, 2 {
    ld.param.u64 %rd1, [unsure];
    ld.param.u64 %rd1, [plain];
    @!%p cvta.to.global.u64 %rd2, %rd1;
}
.entry bare { ret; }
"""


def test_hand_written_ptx():
    fmap = ptx.reflect(HAND_WRITTEN)
    assert [brief(info) for info in fmap.values()] == [
        "k(any*@16 vectors, any* plain, uint64? unsure, int64? big, uint32 n, int16 small, float32 a, uint8 byte)",
        "bare()",
    ]
    assert [info.block for info in fmap.values()] == [(32, 2, 1), None]


def test_compiled_ptx_gets_back_what_it_lost():
    fmap = ptx.reflect(
        compiled_ptx("""
        namespace n { __global__ void typed(float* a, float* b, int i, unsigned u, size_t s, bool f) {} }
        __global__ void twice(int) {}
        __global__ void twice(float) {}
        extern "C" __global__ void plain(int* x, int add, unsigned n) { if (threadIdx.x < n) x[threadIdx.x] += add; }
        """)
    )
    kinds = {name: [p.dtype if p.kind == "scalar" else p.kind for p in info.params] for name, info in fmap.items()}
    assert kinds == {
        "typed": ["buffer", "buffer", "int32", "uint32", "uint64", "bool"],
        "_Z5twicei": ["int32"],
        "_Z5twicef": ["float32"],
        "plain": ["buffer", "int32", "uint32"],
    }
    assert fmap["typed"].entry == "_ZN1n5typedEPfS0_ijmb"


def test_tvm_ptx():
    info = ptx.reflect((DATA / "tvm/cuda_matmul.ptx").read_text())["matmul_kernel"]
    assert [param.kind for param in info.params] == ["buffer"] * 3


def test_a_ptx_struct_advises_fmap():
    with pytest.raises(registry.CompileError, match=r"p\[16\].*fmap="):
        ptx.reflect(".entry k(.param .align 8 .b8 p[16]) { ret; }")


@pytest.mark.parametrize(
    "reflect, sample",
    [(cuda.reflect, REAL), (cuda.reflect, STRUCTS + TEMPLATES), (ptx.reflect, HAND_WRITTEN)],
    ids=["cuda", "structs", "ptx"],
)
def test_fuzz_gives_only_our_errors(reflect, sample):
    rng = random.Random(7)
    pieces = re.findall(r"\w+|\s+|.", sample)
    outcomes = set()
    for _ in range(600):
        mutant = list(pieces)
        for _ in range(rng.randint(1, 6)):
            at = rng.randrange(len(mutant))
            mutant[at : at + rng.choice([0, 1, 1, 5])] = rng.choices(pieces, k=rng.choice([0, 1, 2]))
        try:
            outcomes.add(type(reflect("".join(mutant))))
        except registry.Error:
            outcomes.add(registry.Error)
    assert outcomes == {dict, registry.Error}


@pytest.mark.parametrize(
    "declared, dtype",
    [
        ("enum E { a = -1, b };", "int32"),
        ("enum E { a = 0x7fffffff, b };", "uint32"),
        ("enum E { a = 1ull << 40 };", "uint64"),
        ("enum E { a = -1, b = 0x80000000 };", "int64"),
        ("typedef cudaTextureObject_t E;", "uint64"),
    ],
)
def test_an_enum_or_a_handle_is_as_wide_as_the_compiler_makes_it(declared, dtype):
    source = declared + 'extern "C" __global__ void k(E e) {}'
    assert modules.from_source(source).fmap["k"].params[0].dtype == dtype
    assert symbols.read(compile_cuda(source)).kernels == {"k": [np.dtype(dtype).itemsize]}


def test_a_using_directive_holds_in_its_own_namespace():
    source = """
        namespace a { using T = float; }
        namespace b { using T = int; }
        namespace x { using namespace a; __global__ void f(T value) {} }
        namespace y { using namespace b; __global__ void g(T value) {} }
    """
    assert [info.params[0].dtype for info in cuda.reflect(source).values()] == ["float32", "int32"]
