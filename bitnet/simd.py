"""The product of int8 rows in wasm SIMD, written by hand to sum in 16 bits, which the kernel language cannot do.

It takes the same arrays as `product.product`, and gives the same integer sums.
"""

import functools

from .. import modules


def _four(text: str) -> str:
    """`text` for each k of 0 to 3. A tile is four vectors of four outputs, and a word four groups of four inputs."""
    lanes = ["0 1 2 3 ", "4 5 6 7 ", "8 9 10 11 ", "12 13 14 15 "]
    return "".join(text.format(k=k, offset=16 * k, splat=lanes[k] * 4) for k in range(4))


def _pair(group: int, mask: str) -> str:
    """The products of two groups of inputs with the codes that `mask` takes from the two halves of each byte."""
    low, high = "(local.get $codes)", "(i16x8.shr_u (local.get $codes) (i32.const 4))"
    first, second = (
        f"(i16x8.relaxed_dot_i8x16_i7x16_s (local.get $group{j}) (v128.and {half} (v128.const i32x4 {mask * 4})))"
        for j, half in ((group, low), (group + 2, high))
    )
    return f"(i16x8.add {first} {second})"


# Groups 1 and 3 are multiplied by four times their codes, so that one shift of their sum replaces two of the codes.
_ADD_VECTOR = f"""
    (local.set $codes (v128.load offset={{offset}} (local.get $weights)))
    (local.set $sums{{k}} (i16x8.add (local.get $sums{{k}})
      (i16x8.add {_pair(0, " 0x03030303")} (i16x8.shr_s {_pair(1, " 0x0C0C0C0C")} (i32.const 2)))))"""

_WIDEN = "(local.set $total{k} (i32x4.add (local.get $total{k}) (i32x4.extadd_pairwise_i16x8_s (local.get $sums{k}))))"
_PARAMS = """(param $q i32) (param $weights i32) (param $affine i32) (param $y i32)
    (param $rows i32) (param $outs i32) (param $words i32)"""

_SOURCE = f"""
(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))

  ;; One tile of weights times one row, whose inputs end at $end. The 16 sums go to the start of $scratch.
  (func $dot (param $weights i32) (param $q i32) (param $end i32)
    (local $stop i32) (local $inputs v128) (local $codes v128)
    {_four("(local $group{k} v128) (local $sums{k} v128) (local $total{k} v128)")}
    (loop $runs
      ;; A word adds at most 8 * 2 * 127 to a sum, so 16 bits hold a run of 16 words.
      (local.set $stop (i32.add (local.get $q) (i32.const 256)))
      (local.set $stop (select (local.get $stop) (local.get $end) (i32.lt_u (local.get $stop) (local.get $end))))
      {_four("(local.set $sums{k} (v128.const i64x2 0 0))")}
      (loop $words
        (local.set $inputs (v128.load (local.get $q)))
        {_four("(local.set $group{k} (i8x16.shuffle {splat} (local.get $inputs) (local.get $inputs)))")}
        {_four(_ADD_VECTOR)}
        (local.set $weights (i32.add (local.get $weights) (i32.const 64)))
        (br_if $words (i32.ne (local.tee $q (i32.add (local.get $q) (i32.const 16))) (local.get $stop))))
      {_four(_WIDEN)}
      (br_if $runs (i32.ne (local.get $q) (local.get $end))))
    {_four("(v128.store $scratch offset={offset} (i32.const 0) (local.get $total{k}))")})

  (func (export "bitnet_simd.cost") {_PARAMS} (result f32)
    (f32.mul (f32.convert_i32_s (local.get $words)) (f32.const 7)))

  ;; Block b is row b % rows of tile b / rows, so that a tile stays in the cache for all rows.
  (func (export "bitnet_simd") {_PARAMS} (param $block i32) (param $last i32) (param i32 i32)
    (local $row i32) (local $out i32) (local $end i32) (local $done i32) (local $at i32)
    (loop $blocks
      (local.set $row (i32.rem_u (local.get $block) (local.get $rows)))
      (local.set $out (i32.shl (i32.div_u (local.get $block) (local.get $rows)) (i32.const 4)))
      (local.set $at (i32.add (local.get $q)
        (i32.shl (i32.mul (local.get $row) (i32.add (local.get $words) (i32.const 1))) (i32.const 4))))
      (call $dot
        (i32.add (local.get $weights) (i32.shl (i32.mul (local.get $out) (local.get $words)) (i32.const 2)))
        (local.get $at)
        (local.tee $end (i32.add (local.get $at) (i32.shl (local.get $words) (i32.const 4)))))
      (local.set $done (i32.const 0))
      (loop $outputs
        (local.set $at (i32.add (local.get $affine) (i32.shl (local.get $out) (i32.const 2))))
        (f32.store
          (i32.add (local.get $y)
            (i32.shl (i32.add (i32.mul (local.get $row) (local.get $outs)) (local.get $out)) (i32.const 2)))
          (f32.add
            (f32.mul (f32.load (local.get $at)) (f32.mul (f32.load (local.get $end))
              (f32.convert_i32_s (i32.sub (i32.load $scratch (local.get $done)) (i32.load offset=4 (local.get $end))))))
            (f32.load (i32.add (local.get $at) (i32.shl (local.get $outs) (i32.const 2))))))
        (br_if $outputs (i32.and
          (i32.lt_u (local.tee $out (i32.add (local.get $out) (i32.const 1))) (local.get $outs))
          (i32.lt_u (local.tee $done (i32.add (local.get $done) (i32.const 4))) (i32.const 64)))))
      (br_if $blocks (i32.lt_u (local.tee $block (i32.add (local.get $block) (i32.const 1))) (local.get $last))))))
"""


@functools.cache
def product() -> modules.Function:
    return modules.from_source(_SOURCE, format="wat")["bitnet_simd"]
