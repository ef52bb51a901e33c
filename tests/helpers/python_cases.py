"""Functions that are both Python and the kernel language."""

import textwrap

from anydevice import lang as al

# Each defines f(a, b), of two small integers.
CASES = {
    "branches": """
        def f(a, b):
            if a < 0:
                r = 1
            elif a == b:
                return 50
            elif b > 2:
                r = 3
            else:
                r = 4
            return r + (10 if a > b else 20)
    """,
    "equal tuples": """
        def f(a, b):
            return ((a, b) == (1, 2)) + 2 * ((a, (b, 3)) != (b, (a, 3))) + 4 * ((a,) == (a, b)) + 8 * (() == ())
    """,
    "rounded ends": """
        def f(a, b):
            total = 0
            for i in range(math.floor(a / 4), math.ceil(b / 2)):
                total = total * 2 + i
            return total
    """,
    "many arms": "def f(a, b):\n    if a == -20:\n        r = 0\n"
    + "".join(f"    elif a + b == {k}:\n        r = {k * k}\n" for k in range(-10, 90))
    + "    else:\n        return -1\n    return r",
    "ranges": """
        def f(a, b):
            total = 0
            for i in range(a):
                total += i
            for i in range(a, b):
                total = total * 3 % 101 + i
            for i in range(a, b, -2):
                total -= i
            for i in range(0, 9, b or 4):
                total += 7
            for i in reversed(range(a, b)):
                total = total * 2 % 97 + i
            return total
    """,
    "a loop's variable may be changed, and outlives it": """
        def f(a, b):
            i, n = -1, 0
            for i in range(b):
                i += a
                b = 0
                n += 1
            for k in range(3):
                n += k
            return i * 100 + n + k
    """,
    "while, break and continue": """
        def f(a, b):
            total = 0
            while a < 20:
                a += 1
                if a % 3 == 0:
                    continue
                while True:
                    total += 1
                    if total > b:
                        break
                if a == b:
                    break
            return total * 100 + a
    """,
    "comparisons": """
        def f(a, b):
            return (-4 < a <= b != 3) + 2 * (a in (1, 7)) + 4 * (b not in range(3)) + 8 * (not a) + 16 * (a < 2**40)
    """,
    "and and or give an operand": """
        def f(a, b):
            return (a and b) + 100 * (a or b or 5) + (1000 if a and not b or b > 5 else 0)
    """,
    "tuples": """
        def f(a, b):
            a, b = b, a + b
            pair = (a, (b, 1))
            for _ in range(3):
                pair = (pair[1][0], (pair[0] + pair[1][1], pair[-1][1] * 2))
            c = d = a = a + 1
            (x, (y, _)), z = pair, divmod(a, 5)
            return x + 3 * y + 5 * z[0] + 7 * z[1] + c + d + len(pair) + sum((*z, a)[1:])
    """,
    "comprehensions": """
        def f(a, b):
            k = 5
            terms = tuple(a * k + j for k in range(3) for j in (b, 1) if k != 1)
            return k + max(terms) + sum(n * x * y for n, (x, y) in enumerate(zip(terms, reversed(terms)), 1))
    """,
    "bits": """
        def f(a, b):
            a ^= b << 3
            a |= 0x40
            b &= ~5
            a >>= 1
            return (a & 0xFF) - (b >> 1) + (1 << (a & 7))
    """,
    "division": """
        def f(a, b):
            return a // (b or 5) + 100 * (a % (b or 5)) + a // 4 + a % 8 + int(a / 4) + abs(-a) + min(a, b, 2)
    """,
    "powers": """
        def f(a, b):
            return a**2 + a**5 + a**0 + 2 ** abs(b) + (a % 4) ** abs(b) + int(float(a) ** 3)
    """,
    "rounding gives an integer where one is needed": """
        def whole(x: int):
            return x
        def f(a, b):
            return whole(math.floor(a / 4)) + 10 * whole(math.ceil(b / 4)) + 100 * whole(round(a / 2))
    """,
    "tables": """
        PRIMES = (2, 3, 5, 7, 11)
        MOVES = [(0, 1), (1, 0), (-1, 2)]
        def f(a, b):
            x, y = MOVES[b % 3]
            return PRIMES[a % len(PRIMES)] + PRIMES[-1] * x + y + (a, b, 9)[a % 3]
    """,
    "helpers return early": """
        def search(target, limit=6, *, step=1):
            if target < 0:
                return -1, 0
            for i in range(0, limit, step):
                for j in range(i):
                    if i + j == target:
                        return i, j
                if i > 4:
                    break
            return 0, limit
        def f(a, b):
            total = 0
            for turn in range(3):
                i, j = search(a + turn, step=2) if b > 0 else search(b - turn, a)
                total = total * 20 + i * 3 + j
            return total
    """,
    "a helper's parameters are its own": """
        def halve(a):
            a //= 2
            return a
        def f(a, b):
            return halve(a) + halve(halve(b)) * 10 + a * 100
    """,
    "many early returns": "def f(a, b):\n"
    + "".join(f"    if a * b == {k}:\n        return {k + 100}\n" for k in range(-40, 40))
    + "    return 0",
    "unrolled loops": """
        def f(a, b):
            total = 0
            for k in al.unroll(1, 20, 2):
                if k == b:
                    continue
                if k > a + 5:
                    break
                for value in (a, b, total):
                    total = (total + value * k) % 1000
                if total == 6:
                    return -1
            return total
    """,
    "a constant is forgotten where paths meet": """
        def f(a, b):
            x, y, z = 1, 2, 3
            if a > 0:
                x = 5
            for _ in range(b):
                z += y
                y = 7
            for k in al.unroll(2):
                if k == 0 or a > b:
                    w = k
                x += w * 10
            return x + y * 100 + z * 1000
    """,
    "a constant chooses the code": """
        MODE = "sum"
        def combine(a, b, extra=None):
            if extra is not None:
                return extra
            if MODE == "sum":
                return a + b
            return undefined
        def f(a, b):
            return combine(a, b) + combine(a, b, 100)
    """,
}

KERNEL = """
@al.kernel(block=32)
def run(pairs: al.Array2D[al.i32], out: al.Array[al.i32]):
    i = al.global_id()
    out[i] = f(pairs[i, 0], pairs[i, 1])
"""


def compiled(text):
    return al.compile(textwrap.dedent(text).replace("def ", "@al.func\ndef ") + KERNEL)
