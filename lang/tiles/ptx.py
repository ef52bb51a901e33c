"""The CUDA functions that `tensor_cores` calls. A kernel's text has only those that it uses.

A factor lies in shared memory in *panels*: strips of all its rows, each 32, 64 or 128 bytes wide. In a panel, a row's
pieces of 16 bytes are permuted by the row's number, so that a column of them lies in different banks. wgmma reads just
this layout, and it suits ldmatrix too.
"""

import functools
from typing import NamedTuple

SHORT = {"float16": "f16", "bfloat16": "bf16", "int8": "s8", "float32": "f32", "int32": "s32"}
_HEAD = "static __device__ __forceinline__ void"


class Function(NamedTuple):
    name: str
    definitions: tuple[str, ...]

    def of(self, *constants: int) -> "Function":
        """A template's instance."""
        return self._replace(name=f"{self.name}<{', '.join(map(str, constants))}>")


def _function(name: str, params: str, *lines: str, template: str = "", needs: tuple[str, ...] = ()) -> Function:
    body = "\n".join(f"    {line}" for text in lines for line in text.splitlines())
    return Function(
        name, (*needs, f"{template and f'template <{template}>'}\n{_HEAD} {name}({params}) {{\n{body}\n}}".strip())
    )


def _asm(name: str, text: str, params: str = "", operands: str = "", template: str = "") -> Function:
    return _function(name, params, f'asm volatile("{text}" :: {operands} : "memory");', template=template)


def start(nbytes: int) -> Function:
    """The backend reads the size from the comment."""
    memory = f"extern __shared__ __align__(1024) char memory[]; // Dynamic shared bytes: {nbytes}"
    address = "address = ((int)__cvta_generic_to_shared(memory) + 1023) & 0x3fc00;"
    return _function("start", "int& address", address, needs=(memory,))


COMMIT_COPIES = _asm("commit_copies", "cp.async.commit_group;")
AWAIT_COPIES = _asm("await_copies", "cp.async.wait_group %0;", "", '"n"(LEFT)', "int LEFT")
SHOW_TO_WGMMA = _asm("show_to_wgmma", "fence.proxy.async.shared::cta;")
BEGIN_WGMMA = _asm("begin_wgmma", "wgmma.fence.sync.aligned;")
COMMIT_WGMMA = _asm("commit_wgmma", "wgmma.commit_group.sync.aligned;")
AWAIT_WGMMA = _asm("await_wgmma", "wgmma.wait_group.sync.aligned %0;", "", '"n"(LEFT)', "int LEFT")
PUT = {
    size: _asm(f"put{size}", f"st.shared.b{8 * size} [%0], %1;", "int to, unsigned bits", '"r"(to), "r"(bits)')
    for size in (1, 2, 4)
}
UNIFORM = _function("uniform", "int& value", "value = __shfl_sync(0xffffffff, value, 0);")
# So that the compiler neither reads sums before wgmma has ended, nor sets them after it has begun.
PIN = {
    type: _function(
        f"pin_{SHORT[type]}",
        "T&... sums",
        f'([](auto& sum) {{ asm volatile("" : "+{letter}"(sum) :: "memory"); }}(sums), ...);',
        template="class... T",
    )
    for type, letter in (("float32", "f"), ("int32", "r"))
}
PACK = {
    dtype: _function(
        f"pack_{SHORT[dtype]}",
        "unsigned& pair, float low, float high",
        f'asm("cvt.rn.{SHORT[dtype]}x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));',
    )
    for dtype in ("float16", "bfloat16")
}
HOLDS_PAIRS = _function(
    "holds_pairs",
    "bool& holds, const T* array, long long corner, long long pitch",
    "holds = ((size_t)(array + corner) | pitch * sizeof(T)) % (2 * sizeof(T)) == 0;",
    template="class T",
)
STORE_PACKED = _function(
    "store_packed", "unsigned short* array, long long at, unsigned pair", "*(unsigned*)(array + at) = pair;"
)
STORE_PAIR = _function(
    "store_pair",
    "T* array, long long at, T low, T high",
    "struct alignas(8) Pair { T low, high; };",
    "*(Pair*)(array + at) = {low, high};",
    template="class T",
)
LOAD_FRAGMENT = {
    turned: _function(
        "load_fragment" + "_turned" * turned,
        "unsigned& a, unsigned& b, unsigned& c, unsigned& d, int from",
        f'asm volatile("ldmatrix.sync.aligned.m8n8.x4{".trans" * turned}.shared.b16 {{%0, %1, %2, %3}}, [%4];"',
        '    : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(from) : "memory");',
    )
    for turned in (False, True)
}

_SWIZZLED = """\
template <int HEIGHT, int WIDTH>
static __device__ __forceinline__ int swizzled(unsigned row, unsigned byte) {
    return (byte / WIDTH * HEIGHT + row) * WIDTH + (byte % WIDTH ^ row * WIDTH / 8 & WIDTH - 16);
}"""

# A tile of ROWS x COLUMNS, with zeros past the array's edges and around it, to PANELS panels of HEIGHT rows.
COPY = _function(
    "copy",
    "int to, unsigned me, const T* array, long long origin, long long pitch, long long step,\n"
    "    I rows, I columns, I row, I column",
    """\
constexpr int ITEMS = 16 / sizeof(T), ACROSS = WIDTH / 16, DOWN = THREADS / ACROSS;
const T* corner = array + origin + row * pitch + column * step;
const int misfit = step == 1 ? ((size_t)corner | pitch * sizeof(T)) % 16 : 1;
const bool inside = row >= 0 && row <= rows - ROWS && column >= 0 && column <= columns - COLUMNS;
if (ROWS == HEIGHT && COLUMNS == PANELS * ACROSS * ITEMS && inside && !misfit) {
    const unsigned i = me / ACROSS, piece = me % ACROSS;
    const T* from = corner + i * pitch + piece * ITEMS;
    #pragma unroll
    for (int down = 0; down < HEIGHT; down += DOWN, from += DOWN * pitch) {
        if (HEIGHT % DOWN && i + down >= HEIGHT) break;
        const int at = to + swizzled<HEIGHT, WIDTH>(i + down % 8, 16 * piece) + down / 8 * 8 * WIDTH;
        #pragma unroll
        for (int panel = 0; panel < PANELS; panel++)
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;"
                :: "r"(at + panel * HEIGHT * WIDTH), "l"(from + panel * ACROSS * ITEMS) : "memory");
    }
    return;
}
// The tile's rows from `top` to `bottom` are in the array, as are its columns from `left` to `right`.
auto clamped = [](long long place, int most) { return (int)min(max(place, 0LL), (long long)most); };
const int top = clamped(-(long long)row, ROWS), bottom = clamped((long long)rows - row, ROWS);
const int left = clamped(-(long long)column, COLUMNS), right = clamped((long long)columns - column, COLUMNS);
#pragma unroll 1
for (unsigned piece = me; piece < HEIGHT * PANELS * ACROSS; piece += THREADS) {
    const int i = piece / (PANELS * ACROSS), j = piece % (PANELS * ACROSS) * ITEMS;
    const int at = to + swizzled<HEIGHT, WIDTH>(i, j * sizeof(T));
    const int bytes = i >= top && i < bottom && j + ITEMS > left ? min(max(right - j, 0), ITEMS) * sizeof(T) : 0;
    const T* from = corner + i * pitch + j * step;
    if (!bytes || (!misfit && j >= left)) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
            :: "r"(at), "l"(bytes ? from : (const T*)((size_t)array & -16)), "r"(bytes) : "memory");
    } else if (bytes == 16 && misfit % 4 == 0 && j >= left) {
        #pragma unroll
        for (int k = 0; k < 16; k += 4)
            asm volatile("cp.async.ca.shared.global [%0], [%1], 4;"
                :: "r"(at + k), "l"((const char*)from + k) : "memory");
    } else {
        unsigned words[4] = {};
        #pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (j + k >= left && j + k < right)
                words[k * 4 / ITEMS] |= (from[k * step] & (1 << 8 * sizeof(T)) - 1u) << k * 128 / ITEMS % 32;
        asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
            :: "r"(at), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
    }
}""",
    template="int ROWS, int COLUMNS, int HEIGHT, int WIDTH, int PANELS, int THREADS, class T, class I",
    needs=(_SWIZZLED,),
)


def _registers(first: int, count: int) -> str:
    return "{" + ", ".join(f"%{k}" for k in range(first, first + count)) + "}"


def _with_sums(name: str, dtype: str, count: int, params: str, text: str, operands: str) -> Function:
    type, letter = ("int", "r") if dtype == "int8" else ("float", "f")
    sums, bound = (", ".join(map(form.format, range(count))) for form in (f"{type}& d{{}}", f'"+{letter}"(d{{}})'))
    return _function(name, f"{sums}, {params}", f'asm volatile("{text}"\n    : {bound}\n    : {operands});')


def _types(dtype: str) -> str:
    return f"{'s32' if dtype == 'int8' else 'f32'}.{SHORT[dtype]}.{SHORT[dtype]}"


def _words(*names: str) -> tuple[str, str]:
    return ", ".join(f"unsigned {name}" for name in names), ", ".join(f'"r"({name})' for name in names)


@functools.cache
def mma(dtype: str) -> Function:
    """A warp's 16 x 8 sums, with 32 bytes of the inner axis."""
    shape, types = "m16n8k32" if dtype == "int8" else "m16n8k16", _types(dtype)
    registers = ", ".join(_registers(*each) for each in ((0, 4), (4, 4), (8, 2), (0, 4)))
    params, operands = _words("a0", "a1", "a2", "a3", "b0", "b1")
    text = f"mma.sync.aligned.{shape}.row.col.{types}.{types[:3]} {registers};"
    return _with_sums(f"mma_{SHORT[dtype]}", dtype, 4, params, text, operands)


@functools.cache
def wgmma(dtype: str, columns: int, left: tuple[int, bool] | None, right: tuple[int, bool]) -> Function:
    """A warpgroup's sums for 64 rows, with 32 bytes of the inner axis.

    Of a factor in shared memory it is told the width of the panels, and whether the inner axis runs down them. It then
    takes the low word of the descriptor. Without those, the left factor is four registers.
    """

    def descriptor(name: str, width: int) -> str:
        mode = {128: 1, 64: 2, 32: 3}[width]
        return f'"l"({mode << 62 | 8 * width // 16 << 32:#x}ULL | (unsigned){name})'

    count, sides = columns // 2, [side for side in (left, right) if side]
    params, operands = ("int a", descriptor("a", left[0])) if left else _words("a0", "a1", "a2", "a3")
    factors = f"%{count}, %{count + 1}" if left else f"{_registers(count, 4)}, %{count + 4}"
    options = "1" if dtype == "int8" else ", ".join(["1, 1, 1", *(str(int(turned)) for _, turned in sides)])
    shape = f"m64n{columns}k{32 if dtype == 'int8' else 16}"
    text = f"wgmma.mma_async.sync.aligned.{shape}.{_types(dtype)} {_registers(0, count)}, {factors}, {options};"
    name = "_".join(["wgmma", SHORT[dtype], shape, *(f"{width}{'t' * turned}" for width, turned in sides)])
    return _with_sums(name, dtype, count, f"{params}, int b", text, f"{operands}, {descriptor('b', right[0])}")
