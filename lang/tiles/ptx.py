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

# A tile of ROWS x COLUMNS, with zeros past the array's edges and around it, to PANELS panels of HEIGHT rows.
COPY = _function(
    "copy",
    "int to, unsigned me, const T* array, long long origin, long long pitch, long long step,\n"
    "    I rows, I columns, I row, I column",
    """\
constexpr int ITEMS = 16 / sizeof(T), ACROSS = WIDTH / 16, DOWN = THREADS / ACROSS;
constexpr int PIECES = (HEIGHT + DOWN - 1) / DOWN * PANELS;  // Of each thread.
const int i = me / ACROSS, j = me % ACROSS * ITEMS;
const T* corner = array + origin + row * pitch + column * step;
const T* first = corner + i * pitch + j * step;
auto down = [](int n) { return n / PANELS * DOWN; };
auto across = [](int n) { return n % PANELS * ACROSS * ITEMS; };
auto exists = [&](int n) { return n < PIECES && (HEIGHT % DOWN == 0 || i + down(n) < HEIGHT); };
auto from = [&](int n) { return first + down(n) * pitch + across(n) * step; };
auto at = [&](int n) {
    const int piece = j * sizeof(T) ^ (i + down(n) % 8) * WIDTH / 8 & WIDTH - 16;
    return to + i * WIDTH + piece + (n % PANELS * HEIGHT + down(n)) * WIDTH;
};
const bool aligned = step == 1 && ((size_t)corner | pitch * sizeof(T)) % 16 == 0;
const bool inside = row >= 0 && row <= rows - ROWS && column >= 0 && column <= columns - COLUMNS;
if (ROWS == HEIGHT && COLUMNS == PANELS * ACROSS * ITEMS && inside && aligned) {
    #pragma unroll
    for (int n = 0; n < PIECES; n++)
        if (exists(n))
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" :: "r"(at(n)), "l"(from(n)) : "memory");
    return;
}
// From this thread's first item, the rows from `top` to `bottom` are in range, and the columns `left` to `right`.
auto clamped = [](long long place, int most) { return (int)min(max(place, 0LL), (long long)most); };
const int top = clamped(-(long long)row, ROWS) - i, bottom = clamped((long long)rows - row, ROWS) - i;
const int left = clamped(-(long long)column, COLUMNS) - j, right = clamped((long long)columns - column, COLUMNS) - j;
auto bytes = [&](int n) -> int {
    return down(n) >= top && down(n) < bottom ? min(max(right - across(n), 0), ITEMS) * sizeof(T) : 0;
};
auto put = [&](int n, const unsigned* words) {
    asm volatile("st.shared.v4.b32 [%0], {%1, %2, %3, %4};"
        :: "r"(at(n)), "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]) : "memory");
};
if (aligned && column >= 0) {
    #pragma unroll
    for (int n = 0; n < PIECES; n++)
        if (exists(n))
            asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                :: "r"(at(n)), "l"(from(n)), "r"(bytes(n)) : "memory");
} else if (step == 1 && column >= 0) {  // From the aligned words that have any of a piece, for four pieces at once.
    #pragma unroll 1
    for (int some = 0; some < PIECES; some += 4) {
        unsigned words[4][5] = {};
        #pragma unroll
        for (int n = 0; n < 4; n++) {
            const int skipped = (size_t)from(some + n) % 4, count = some + n < PIECES ? bytes(some + n) : 0;
            const unsigned* whole = (const unsigned*)((const char*)from(some + n) - skipped);
            #pragma unroll
            for (int k = 0; k < 5; k++)
                if (count && 4 * k < skipped + count) words[n][k] = whole[k];
        }
        #pragma unroll
        for (int n = 0; n < 4; n++) {
            #pragma unroll
            for (int k = 0; k < 4; k++)
                words[n][k] = __funnelshift_r(words[n][k], words[n][k + 1], 8 * (unsigned)(size_t)from(some + n))
                    & __funnelshift_lc(~0u, 0, 8 * max(bytes(some + n) - 4 * k, 0));
            if (exists(some + n)) put(some + n, words[n]);
        }
    }
} else {
    #pragma unroll 1
    for (int n = 0; exists(n); n++) {
        unsigned words[4] = {};
        #pragma unroll
        for (int k = 0; k < ITEMS; k++)
            if (across(n) + k >= left && k * sizeof(T) < bytes(n))
                words[k * 4 / ITEMS] |= (from(n)[k * step] & (1 << 8 * sizeof(T)) - 1u) << k * 128 / ITEMS % 32;
        put(n, words);
    }
}""",
    template="int ROWS, int COLUMNS, int HEIGHT, int WIDTH, int PANELS, int THREADS, class T, class I",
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
