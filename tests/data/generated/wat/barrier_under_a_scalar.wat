(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "barrier_under_a_scalar_kernel") (param $x_1 i32) (param $a_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $t_1 i32) (local $argument_1 f32) (local $x_2 f32) (local $n_3 f32) (local $rest_4 f32) (local $series_5 f32) (local $both_6 i32) (local $half_7 i32) (local $value_8 f32) (local $phase.1 i32) (local $t_2:0 v128) (local $t_2:1 v128) (local $t_2:2 v128) (local $t_2:3 v128) (local $low.1 i32) (local $t_3:0 v128) (local $t_3:1 v128) (local $t_3:2 v128) (local $t_3:3 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $phase.1:after i32) (local $column i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $i32:1 i32) (local $i32:2 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:3 i32) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $f32:1 f32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 1152) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 128))
        block $block
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (local.set $argument_1 (local.get $a_1))
              (local.set $x_2 (f32.max (f32.min (local.get $argument_1) (f32.const 0x1.fc00000000000p+6)) (f32.const -0x1.fc00000000000p+6)))
              (local.set $n_3 (f32.nearest (f32.mul (local.get $x_2) (f32.const 0x1.7154760000000p+0))))
              (local.set $rest_4 (f32.add (f32.add (local.get $x_2) (f32.mul (local.get $n_3) (f32.const -0x1.62e0000000000p-1))) (f32.mul (local.get $n_3) (f32.const -0x1.0bfbe80000000p-15))))
              (local.set $series_5 (f32.add (f32.const 0x1.0000000000000p-1) (f32.mul (f32.add (f32.const 0x1.5554dc0000000p-3) (f32.mul (f32.add (f32.const 0x1.5555180000000p-5) (f32.mul (f32.add (f32.const 0x1.120c000000000p-7) (f32.mul (local.get $rest_4) (f32.const 0x1.6d119a0000000p-10))) (local.get $rest_4))) (local.get $rest_4))) (local.get $rest_4))))
              (local.set $both_6 (i32.reinterpret_f32 (f32.add (local.get $n_3) (f32.const 0x1.8001fc0000000p+23))))
              (local.set $half_7 (i32.shr_s (local.get $both_6) (select (i32.const 1) (i32.const 31) (i32.lt_u (i32.const 1) (i32.const 32)))))
              (local.set $value_8 (f32.mul (f32.mul (f32.add (f32.const 0x1.0000000000000p+0) (f32.add (local.get $rest_4) (f32.mul (f32.mul (local.get $rest_4) (local.get $rest_4)) (local.get $series_5)))) (f32.reinterpret_i32 (select (i32.shl (local.get $half_7) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (f32.reinterpret_i32 (select (i32.shl (i32.sub (local.get $both_6) (local.get $half_7)) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))))
              (local.set $phase.1 (f32.gt (local.get $value_8) (f32.const 0x1.0000000000000p+1)))
              (local.set $phase.1:after (local.get $phase.1))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
          end
          (local.set $phase.1 (local.get $phase.1:after))
          (local.get $phase.1)
          if
            (local.set $survivors (i32.const 0))
            (local.set $column (i32.const 0))
            loop
              (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
              (local.set $on (i32.const 65535))
              (local.set $alive (local.get $on))
              block $skip:1
                (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $t_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.lt_u (local.get $t_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                    (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                    (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                    (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                    (br 1)
                  end
                  block
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $t_1))) (i64.const 0)))
                    (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1152)))
                      if
                        (i32.store $scratch (i32.const 1216) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1280) (i32.add (i32.mul (local.get $x) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1344) (local.get $t_1))
                        (i32.store $scratch (i32.const 1152) (i32.const 1))
                      end
                    end
                  end
                  (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                  (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                  (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:3)))
                  (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:3)))
                  (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:3)))
                  (i32.ne (local.get $i32:2) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (local.set $v128:5 (i32x4.splat (local.get $i32:2)))
                    (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                    (local.set $v128:7 (v128.load $scratch (i32.const 16)))
                    (local.set $v128:8 (v128.load $scratch (i32.const 32)))
                    (local.set $v128:9 (v128.load $scratch (i32.const 48)))
                    (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
                    (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:7)) (local.get $v128:7))))
                    (local.set $v128:3 (v128.and (local.get $v128:3) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:8)) (local.get $v128:8))))
                    (local.set $v128:4 (v128.and (local.get $v128:4) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:9)) (local.get $v128:9))))
                  end
                end
                (local.get $v128:1)
                (local.get $v128:2)
                (local.get $v128:3)
                (local.get $v128:4)
                (local.set $t_2:3)
                (local.set $t_2:2)
                (local.set $t_2:1)
                (local.set $t_2:0)
                (local.set $i32:1 (i32.add (i32.const 1024) (i32.mul (local.get $t_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $scratch offset=0 (local.get $i32:1) (local.get $t_2:0))
                    (v128.store $scratch offset=16 (local.get $i32:1) (local.get $t_2:1))
                    (v128.store $scratch offset=32 (local.get $i32:1) (local.get $t_2:2))
                    (v128.store $scratch offset=48 (local.get $i32:1) (local.get $t_2:3))
                    (br 1)
                  end
                  (local.get $on)
                  if
                    (local.set $v128:1 (i32x4.splat (local.get $on)))
                    (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                    (local.set $v128:3 (v128.load $scratch (i32.const 16)))
                    (local.set $v128:4 (v128.load $scratch (i32.const 32)))
                    (local.set $v128:5 (v128.load $scratch (i32.const 48)))
                    (local.set $v128:6 (i32x4.relaxed_laneselect (local.get $t_2:0) (v128.load $scratch offset=0 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))))
                    (local.set $v128:7 (i32x4.relaxed_laneselect (local.get $t_2:1) (v128.load $scratch offset=16 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:3)) (local.get $v128:3))))
                    (local.set $v128:8 (i32x4.relaxed_laneselect (local.get $t_2:2) (v128.load $scratch offset=32 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:4)) (local.get $v128:4))))
                    (local.set $v128:9 (i32x4.relaxed_laneselect (local.get $t_2:3) (v128.load $scratch offset=48 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:5)) (local.get $v128:5))))
                    (v128.store $scratch offset=0 (local.get $i32:1) (local.get $v128:6))
                    (v128.store $scratch offset=16 (local.get $i32:1) (local.get $v128:7))
                    (v128.store $scratch offset=32 (local.get $i32:1) (local.get $v128:8))
                    (v128.store $scratch offset=48 (local.get $i32:1) (local.get $v128:9))
                  end
                end
              end
              (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
            end
            (local.set $survivors (i32.const 0))
            (local.set $column (i32.const 0))
            loop
              (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
              (local.set $on (i32.const 65535))
              (local.set $alive (local.get $on))
              block $skip:2
                (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
                (local.set $low.1 (i32.sub (i32.const 31) (local.get $t_1)))
                block
                  block
                    (local.set $i32:1 (i32.add (i32.add (i32.const 1024) (i32.mul (local.get $low.1) (i32.const 4))) (i32.const -60)))
                    (local.set $v128:1 (i8x16.relaxed_swizzle (v128.load $scratch offset=48 (local.get $i32:1)) (v128.const i8x16 12 13 14 15 8 9 10 11 4 5 6 7 0 1 2 3)))
                    (local.set $v128:2 (i8x16.relaxed_swizzle (v128.load $scratch offset=32 (local.get $i32:1)) (v128.const i8x16 12 13 14 15 8 9 10 11 4 5 6 7 0 1 2 3)))
                    (local.set $v128:3 (i8x16.relaxed_swizzle (v128.load $scratch offset=16 (local.get $i32:1)) (v128.const i8x16 12 13 14 15 8 9 10 11 4 5 6 7 0 1 2 3)))
                    (local.set $v128:4 (i8x16.relaxed_swizzle (v128.load $scratch offset=0 (local.get $i32:1)) (v128.const i8x16 12 13 14 15 8 9 10 11 4 5 6 7 0 1 2 3)))
                    (br 1)
                  end
                  (local.set $v128:5 (i32x4.splat (i32.add (i32.const 1024) (i32.mul (local.get $low.1) (i32.const 4)))))
                  (local.set $v128:6 (i32x4.add (local.get $v128:5) (v128.const i32x4 0 4294967292 4294967288 4294967284)))
                  (local.set $v128:7 (i32x4.add (local.get $v128:5) (v128.const i32x4 4294967280 4294967276 4294967272 4294967268)))
                  (local.set $v128:8 (i32x4.add (local.get $v128:5) (v128.const i32x4 4294967264 4294967260 4294967256 4294967252)))
                  (local.set $v128:9 (i32x4.add (local.get $v128:5) (v128.const i32x4 4294967248 4294967244 4294967240 4294967236)))
                  (v128.store $scratch (i32.const 256) (local.get $v128:6))
                  (v128.store $scratch (i32.const 272) (local.get $v128:7))
                  (v128.store $scratch (i32.const 288) (local.get $v128:8))
                  (v128.store $scratch (i32.const 304) (local.get $v128:9))
                  (v128.store $scratch (i32.const 384) (v128.const i32x4 0 0 0 0))
                  (v128.store $scratch (i32.const 400) (v128.const i32x4 0 0 0 0))
                  (v128.store $scratch (i32.const 416) (v128.const i32x4 0 0 0 0))
                  (v128.store $scratch (i32.const 432) (v128.const i32x4 0 0 0 0))
                  (local.tee $i32:2 (local.get $on))
                  if
                    loop
                      (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                      (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                      (local.set $f32:1 (f32.load $scratch offset=0 (local.get $i32:4)))
                      (f32.store $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4)) (local.get $f32:1))
                      (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                    end
                  end
                  (local.set $v128:1 (v128.load $scratch (i32.const 384)))
                  (local.set $v128:2 (v128.load $scratch (i32.const 400)))
                  (local.set $v128:3 (v128.load $scratch (i32.const 416)))
                  (local.set $v128:4 (v128.load $scratch (i32.const 432)))
                end
                (local.get $v128:1)
                (local.get $v128:2)
                (local.get $v128:3)
                (local.get $v128:4)
                (local.set $t_3:3)
                (local.set $t_3:2)
                (local.set $t_3:1)
                (local.set $t_3:0)
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $t_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $t_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $t_3:0))
                    (v128.store $data offset=16 (local.get $i32:1) (local.get $t_3:1))
                    (v128.store $data offset=32 (local.get $i32:1) (local.get $t_3:2))
                    (v128.store $data offset=48 (local.get $i32:1) (local.get $t_3:3))
                    (br 1)
                  end
                  block
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $t_1))) (i64.const 0)))
                    (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1152)))
                      if
                        (i32.store $scratch (i32.const 1216) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1280) (i32.add (i32.mul (local.get $x) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1344) (local.get $t_1))
                        (i32.store $scratch (i32.const 1152) (i32.const 4))
                      end
                    end
                  end
                  (local.set $i32:3 (local.get $i32:2))
                  (i32.eq (i32.and (local.get $i32:3) (i32.const 15)) (i32.const 15))
                  if
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $t_3:0))
                    (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 15)))
                  end
                  (i32.eq (i32.and (local.get $i32:3) (i32.const 240)) (i32.const 240))
                  if
                    (v128.store $data offset=16 (local.get $i32:1) (local.get $t_3:1))
                    (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                  end
                  (i32.eq (i32.and (local.get $i32:3) (i32.const 3840)) (i32.const 3840))
                  if
                    (v128.store $data offset=32 (local.get $i32:1) (local.get $t_3:2))
                    (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 3840)))
                  end
                  (i32.eq (i32.and (local.get $i32:3) (i32.const 61440)) (i32.const 61440))
                  if
                    (v128.store $data offset=48 (local.get $i32:1) (local.get $t_3:3))
                    (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 61440)))
                  end
                  (v128.store $scratch (i32.const 384) (local.get $t_3:0))
                  (v128.store $scratch (i32.const 400) (local.get $t_3:1))
                  (v128.store $scratch (i32.const 416) (local.get $t_3:2))
                  (v128.store $scratch (i32.const 432) (local.get $t_3:3))
                  (local.tee $i32:4 (local.get $i32:3))
                  if
                    loop
                      (local.set $i32:5 (i32.ctz (local.get $i32:4)))
                      (local.set $i32:6 (i32.add (local.get $i32:1) (i32.mul (local.get $i32:5) (i32.const 4))))
                      (f32.store $data offset=0 (local.get $i32:6) (f32.load $scratch offset=384 (i32.mul (local.get $i32:5) (i32.const 4))))
                      (br_if 0 (local.tee $i32:4 (i32.and (local.get $i32:4) (i32.sub (local.get $i32:4) (i32.const 1)))))
                    end
                  end
                end
              end
              (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
            end
          else
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1152))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1152)))
      (local.set $note.lane (i32.load $scratch (i32.const 1216)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1280)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1344)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "barrier_under_a_scalar_kernel.cost") (param $x_1 i32) (param $a_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.3800000000000p+5) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+0))))
