(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "halves_kernel") (param $x_1 i32) (param $wide_1 i32) (param $s_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $wide_shape0_1 i32) (param $wide_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $half.1:0 v128) (local $half.2:0 v128) (local $half.3:0 v128) (local $t_1:0 v128) (local $t_2:0 v128) (local $t_2:1 v128) (local $half.4:0 v128) (local $half.5:0 v128) (local $half.6:0 v128) (local $half.7:0 v128) (local $half.8:0 v128) (local $half.8:1 v128) (local $half.9:0 v128) (local $half.9:1 v128) (local $half.10:0 v128) (local $half.10:1 v128) (local $half.11:0 v128) (local $half.12:0 v128) (local $half.13:0 v128) (local $half.14:0 v128) (local $half.15:0 v128) (local $half.16:0 v128) (local $half.17:0 v128) (local $half.18:0 v128) (local $half.19:0 v128) (local $half.20:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $others:1 i32) (local $v128:1 v128) (local $i32:1 i32) (local $read:0:0 v128) (local $v128:2 v128) (local $i64:1 i64) (local $i64:2 i64) (local $i32:2 i32) (local $i32:3 i32) (local $v128:3 v128) (local $v128:4 v128) (local $v128:5 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 1 1 2 2))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 4 4 8 8))
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      block $finished
        loop $resume
          block $general
            loop $straight
              (local.set $on (local.tee $alive (i32.const 15)))
              block $skip:0
                (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
                (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $i_1 (local.get $global_x_1))
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 2))))
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $read:0:0 (v128.load16x4_u $data offset=0 (local.get $i32:1)))
                (local.set $v128:1 (local.get $read:0:0))
                (local.get $v128:1)
                (local.set $half.1:0)
                (v128.and (local.get $half.1:0) (v128.const i32x4 32767 32767 32767 32767))
                (local.set $half.2:0)
                (i32x4.add (i32x4.shl (local.get $half.2:0) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
                (local.set $half.3:0)
                (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:0)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:0) (i32x4.ge_s (local.get $half.2:0) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:0) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:0) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
                (local.set $t_1:0)
                (local.set $i32:1 (i32.add (local.get $wide_1) (i32.mul (local.get $i_1) (i32.const 8))))
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $wide_shape0_1) (i32.const 3) (i32.gt_u (local.get $wide_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                (local.get $v128:1)
                (local.get $v128:2)
                (local.set $t_2:1)
                (local.set $t_2:0)
                (local.set $v128:1 (f32x4.splat (local.get $s_1)))
                (f32x4.mul (local.get $t_1:0) (local.get $v128:1))
                (local.set $half.4:0)
                (f32x4.abs (local.get $half.4:0))
                (local.set $half.5:0)
                (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.5:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
                (local.set $half.6:0)
                (v128.bitselect (local.get $half.4:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.5:0) (local.get $half.6:0)) (local.get $half.6:0)) (f32x4.ge (local.get $half.5:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
                (local.set $half.7:0)
                (f64x2.abs (local.get $t_2:0))
                (f64x2.abs (local.get $t_2:1))
                (local.set $half.8:1)
                (local.set $half.8:0)
                (f64x2.mul (f64x2.pmin (f64x2.pmax (v128.and (local.get $half.8:0) (v128.const i64x2 9218868437227405312 9218868437227405312)) (v128.const f64x2 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f64x2 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f64x2 0x1.0000000000000p+42 0x1.0000000000000p+42))
                (f64x2.mul (f64x2.pmin (f64x2.pmax (v128.and (local.get $half.8:1) (v128.const i64x2 9218868437227405312 9218868437227405312)) (v128.const f64x2 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f64x2 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f64x2 0x1.0000000000000p+42 0x1.0000000000000p+42))
                (local.set $half.9:1)
                (local.set $half.9:0)
                (local.set $v128:1 (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (f64x2.ge (local.get $half.8:0) (v128.const f64x2 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15)) (f64x2.ge (local.get $half.8:1) (v128.const f64x2 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))))
                (v128.bitselect (local.get $t_2:0) (i64x2.relaxed_laneselect (v128.const f64x2 inf inf) (f64x2.sub (f64x2.add (local.get $half.8:0) (local.get $half.9:0)) (local.get $half.9:0)) (i8x16.shuffle 0 1 2 3 0 1 2 3 4 5 6 7 4 5 6 7 (local.get $v128:1) (local.get $v128:1))) (v128.const f64x2 -0x0.0p+0 -0x0.0p+0))
                (v128.bitselect (local.get $t_2:1) (i64x2.relaxed_laneselect (v128.const f64x2 inf inf) (f64x2.sub (f64x2.add (local.get $half.8:1) (local.get $half.9:1)) (local.get $half.9:1)) (i8x16.shuffle 8 9 10 11 8 9 10 11 12 13 14 15 12 13 14 15 (local.get $v128:1) (local.get $v128:1))) (v128.const f64x2 -0x0.0p+0 -0x0.0p+0))
                (local.set $half.10:1)
                (local.set $half.10:0)
                (f32x4.add (local.get $half.7:0) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (f32x4.demote_f64x2_zero (local.get $half.10:0)) (f32x4.demote_f64x2_zero (local.get $half.10:1))))
                (local.set $half.11:0)
                (f32x4.abs (local.get $half.11:0))
                (local.set $half.12:0)
                (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.12:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
                (local.set $half.13:0)
                (v128.bitselect (local.get $half.11:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.12:0) (local.get $half.13:0)) (local.get $half.13:0)) (f32x4.ge (local.get $half.12:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
                (local.set $half.14:0)
                (local.set $v128:1 (i32x4.splat (local.get $i_1)))
                (f32x4.convert_i32x4_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)))
                (local.set $half.15:0)
                (f32x4.abs (local.get $half.15:0))
                (local.set $half.16:0)
                (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.16:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
                (local.set $half.17:0)
                (v128.bitselect (local.get $half.15:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.16:0) (local.get $half.17:0)) (local.get $half.17:0)) (f32x4.ge (local.get $half.16:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
                (local.set $half.18:0)
                (v128.or (f32x4.pmax (local.get $half.14:0) (local.get $half.18:0)) (f32x4.ne (local.get $half.18:0) (local.get $half.18:0)))
                (local.set $half.19:0)
                (v128.and (local.get $half.19:0) (v128.const i32x4 2147483647 2147483647 2147483647 2147483647))
                (local.set $half.20:0)
                (i32.eqz (local.get $end))
                (@metadata.code.branch_hint "\00")
                if
                  (local.set $half.2:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.3:0 (v128.const i32x4 0 0 0 0))
                  (local.set $t_1:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.4:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.5:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.6:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.7:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.8:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.8:1 (v128.const i32x4 0 0 0 0))
                  (local.set $half.9:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.9:1 (v128.const i32x4 0 0 0 0))
                  (local.set $half.10:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.10:1 (v128.const i32x4 0 0 0 0))
                  (local.set $half.11:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.12:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.13:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.14:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.15:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.16:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.17:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.18:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.19:0 (v128.const i32x4 0 0 0 0))
                  (local.set $half.20:0 (v128.const i32x4 0 0 0 0))
                end
                (local.set $v128:1 (v128.or (i32x4.relaxed_laneselect (v128.const i32x4 32256 32256 32256 32256) (i32x4.relaxed_laneselect (i32x4.trunc_sat_f32x4_s (f32x4.mul (local.get $half.20:0) (v128.const f32x4 0x1.0000000000000p+24 0x1.0000000000000p+24 0x1.0000000000000p+24 0x1.0000000000000p+24))) (i32x4.min_s (i32x4.shr_s (i32x4.sub (local.get $half.20:0) (v128.const i32x4 939524096 939524096 939524096 939524096)) (i32.const 13)) (v128.const i32x4 31744 31744 31744 31744)) (i32x4.lt_s (local.get $half.20:0) (v128.const i32x4 947912704 947912704 947912704 947912704))) (i32x4.gt_s (local.get $half.20:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040))) (v128.and (i32x4.shr_s (local.get $half.19:0) (i32.const 16)) (v128.const i32x4 32768 32768 32768 32768))))
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 2))))
                (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (v128.store64_lane $data offset=0 0 (local.get $i32:1) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
              end
              (br_if $straight (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
            end
            (br $finished)
          end
          (local.set $on (local.tee $alive (i32.const 15)))
          block $skip:1
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            block $past:2
              block
                block
                  (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (br $past:2)
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 15))))
                (i32.eqz (local.get $i32:1))
                (@metadata.code.branch_hint "\01")
                br_if $past:2
                (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                (local.set $on (local.get $i32:1))
              end
              block $skip:3
                (local.set $alive (i32.xor (local.get $alive) (local.get $on)))
                (local.set $on (i32.const 0))
                (br $skip:3)
              end
              (local.set $on (i32.or (local.get $on) (local.get $others:1)))
              (br_if $skip:1 (i32.eqz (local.get $on)))
            end
            (local.set $i_1 (local.get $global_x_1))
            (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 2))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (v128.load16x4_u $data offset=0 (local.get $i32:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1216) (local.get $i_1))
                    (i32.store $scratch (i32.const 1024) (i32.const 1))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
              (local.set $v128:1 (v128.load16x4_u $data offset=0 (local.get $i32:3)))
              (i32.ne (local.get $i32:2) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
              end
            end
            (local.get $v128:1)
            (local.set $half.1:0)
            (v128.and (local.get $half.1:0) (v128.const i32x4 32767 32767 32767 32767))
            (local.set $half.2:0)
            (i32x4.add (i32x4.shl (local.get $half.2:0) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
            (local.set $half.3:0)
            (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:0)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:0) (i32x4.ge_s (local.get $half.2:0) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:0) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:0) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
            (local.set $t_1:0)
            (local.set $i32:1 (i32.add (local.get $wide_1) (i32.mul (local.get $i_1) (i32.const 8))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $wide_shape0_1) (i32.const 3) (i32.gt_u (local.get $wide_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $wide_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1216) (local.get $i_1))
                    (i32.store $scratch (i32.const 1024) (i32.const 6))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $wide_1) (local.get $i32:2)))
              (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
              (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:3)))
              (i32.ne (local.get $i32:2) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (local.set $v128:3 (i32x4.splat (local.get $i32:2)))
                (local.set $v128:4 (v128.load $scratch (i32.const 16)))
                (local.set $v128:5 (v128.load $scratch (i32.const 32)))
                (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:3) (local.get $v128:4)) (local.get $v128:4))))
                (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:3) (local.get $v128:5)) (local.get $v128:5))))
              end
            end
            (local.get $v128:1)
            (local.get $v128:2)
            (local.set $t_2:1)
            (local.set $t_2:0)
            (local.set $v128:1 (f32x4.splat (local.get $s_1)))
            (f32x4.mul (local.get $t_1:0) (local.get $v128:1))
            (local.set $half.4:0)
            (f32x4.abs (local.get $half.4:0))
            (local.set $half.5:0)
            (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.5:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
            (local.set $half.6:0)
            (v128.bitselect (local.get $half.4:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.5:0) (local.get $half.6:0)) (local.get $half.6:0)) (f32x4.ge (local.get $half.5:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
            (local.set $half.7:0)
            (f64x2.abs (local.get $t_2:0))
            (f64x2.abs (local.get $t_2:1))
            (local.set $half.8:1)
            (local.set $half.8:0)
            (f64x2.mul (f64x2.pmin (f64x2.pmax (v128.and (local.get $half.8:0) (v128.const i64x2 9218868437227405312 9218868437227405312)) (v128.const f64x2 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f64x2 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f64x2 0x1.0000000000000p+42 0x1.0000000000000p+42))
            (f64x2.mul (f64x2.pmin (f64x2.pmax (v128.and (local.get $half.8:1) (v128.const i64x2 9218868437227405312 9218868437227405312)) (v128.const f64x2 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f64x2 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f64x2 0x1.0000000000000p+42 0x1.0000000000000p+42))
            (local.set $half.9:1)
            (local.set $half.9:0)
            (local.set $v128:1 (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (f64x2.ge (local.get $half.8:0) (v128.const f64x2 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15)) (f64x2.ge (local.get $half.8:1) (v128.const f64x2 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))))
            (v128.bitselect (local.get $t_2:0) (i64x2.relaxed_laneselect (v128.const f64x2 inf inf) (f64x2.sub (f64x2.add (local.get $half.8:0) (local.get $half.9:0)) (local.get $half.9:0)) (i8x16.shuffle 0 1 2 3 0 1 2 3 4 5 6 7 4 5 6 7 (local.get $v128:1) (local.get $v128:1))) (v128.const f64x2 -0x0.0p+0 -0x0.0p+0))
            (v128.bitselect (local.get $t_2:1) (i64x2.relaxed_laneselect (v128.const f64x2 inf inf) (f64x2.sub (f64x2.add (local.get $half.8:1) (local.get $half.9:1)) (local.get $half.9:1)) (i8x16.shuffle 8 9 10 11 8 9 10 11 12 13 14 15 12 13 14 15 (local.get $v128:1) (local.get $v128:1))) (v128.const f64x2 -0x0.0p+0 -0x0.0p+0))
            (local.set $half.10:1)
            (local.set $half.10:0)
            (f32x4.add (local.get $half.7:0) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (f32x4.demote_f64x2_zero (local.get $half.10:0)) (f32x4.demote_f64x2_zero (local.get $half.10:1))))
            (local.set $half.11:0)
            (f32x4.abs (local.get $half.11:0))
            (local.set $half.12:0)
            (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.12:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
            (local.set $half.13:0)
            (v128.bitselect (local.get $half.11:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.12:0) (local.get $half.13:0)) (local.get $half.13:0)) (f32x4.ge (local.get $half.12:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
            (local.set $half.14:0)
            (local.set $v128:1 (i32x4.splat (local.get $i_1)))
            (f32x4.convert_i32x4_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)))
            (local.set $half.15:0)
            (f32x4.abs (local.get $half.15:0))
            (local.set $half.16:0)
            (f32x4.mul (f32x4.pmin (f32x4.pmax (v128.and (local.get $half.16:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (v128.const f32x4 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14 0x1.0000000000000p-14)) (v128.const f32x4 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15 0x1.0000000000000p+15)) (v128.const f32x4 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13 0x1.0000000000000p+13))
            (local.set $half.17:0)
            (v128.bitselect (local.get $half.15:0) (i32x4.relaxed_laneselect (v128.const f32x4 inf inf inf inf) (f32x4.sub (f32x4.add (local.get $half.16:0) (local.get $half.17:0)) (local.get $half.17:0)) (f32x4.ge (local.get $half.16:0) (v128.const f32x4 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15 0x1.ffe0000000000p+15))) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
            (local.set $half.18:0)
            (v128.or (f32x4.pmax (local.get $half.14:0) (local.get $half.18:0)) (f32x4.ne (local.get $half.18:0) (local.get $half.18:0)))
            (local.set $half.19:0)
            (v128.and (local.get $half.19:0) (v128.const i32x4 2147483647 2147483647 2147483647 2147483647))
            (local.set $half.20:0)
            (i32.eqz (local.get $end))
            (@metadata.code.branch_hint "\00")
            if
              (local.set $half.2:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.3:0 (v128.const i32x4 0 0 0 0))
              (local.set $t_1:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.4:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.5:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.6:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.7:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.8:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.8:1 (v128.const i32x4 0 0 0 0))
              (local.set $half.9:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.9:1 (v128.const i32x4 0 0 0 0))
              (local.set $half.10:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.10:1 (v128.const i32x4 0 0 0 0))
              (local.set $half.11:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.12:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.13:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.14:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.15:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.16:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.17:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.18:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.19:0 (v128.const i32x4 0 0 0 0))
              (local.set $half.20:0 (v128.const i32x4 0 0 0 0))
            end
            (local.set $v128:1 (v128.or (i32x4.relaxed_laneselect (v128.const i32x4 32256 32256 32256 32256) (i32x4.relaxed_laneselect (i32x4.trunc_sat_f32x4_s (f32x4.mul (local.get $half.20:0) (v128.const f32x4 0x1.0000000000000p+24 0x1.0000000000000p+24 0x1.0000000000000p+24 0x1.0000000000000p+24))) (i32x4.min_s (i32x4.shr_s (i32x4.sub (local.get $half.20:0) (v128.const i32x4 939524096 939524096 939524096 939524096)) (i32.const 13)) (v128.const i32x4 31744 31744 31744 31744)) (i32x4.lt_s (local.get $half.20:0) (v128.const i32x4 947912704 947912704 947912704 947912704))) (i32x4.gt_s (local.get $half.20:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040))) (v128.and (i32x4.shr_s (local.get $half.19:0) (i32.const 16)) (v128.const i32x4 32768 32768 32768 32768))))
            (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 2))))
            block
              block
                (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (v128.store64_lane $data offset=0 0 (local.get $i32:1) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1216) (local.get $i_1))
                    (i32.store $scratch (i32.const 1024) (i32.const 1))
                  end
                end
              end
              (local.set $i32:3 (local.get $i32:2))
              (v128.store $scratch (i32.const 384) (local.get $v128:1))
              (local.tee $i32:4 (local.get $i32:3))
              if
                loop
                  (local.set $i32:5 (i32.ctz (local.get $i32:4)))
                  (local.set $i32:6 (i32.add (local.get $i32:1) (i32.mul (local.get $i32:5) (i32.const 2))))
                  (i32.store16 $data offset=0 (local.get $i32:6) (i32.load $scratch offset=384 (i32.mul (local.get $i32:5) (i32.const 4))))
                  (br_if 0 (local.tee $i32:4 (i32.and (local.get $i32:4) (i32.sub (local.get $i32:4) (i32.const 1)))))
                end
              end
            end
          end
          (br_if $resume (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
        end
      end
    end
    (i32.load $scratch (i32.const 1024))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1024)))
      (local.set $note.lane (i32.load $scratch (i32.const 1088)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1152)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1216)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $x_shape0_1) (local.get $wide_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 4))))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1)))
      end
    end)
  (func (export "halves_kernel.cost") (param $x_1 i32) (param $wide_1 i32) (param $s_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $wide_shape0_1 i32) (param $wide_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.6000000000000p+6) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
