(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "three_axes_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_shape2_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $base_y_1 i32) (param $base_z_1 i32) (param $threads_x_1 i32) (param $threads_y_1 i32) (param $threads_z_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $usual.15 i32) (local $usual.16 i32) (local $usual.17 i32) (local $usual.18 i32) (local $usual.19 i32) (local $usual.20 i32) (local $usual.21 i32) (local $usual.22 i32) (local $usual.23 i32) (local $usual.24 i32) (local $usual.25 i32) (local $usual.1 i32) (local $usual.2 i32) (local $usual.3 i32) (local $usual.4 i32) (local $usual.5 i32) (local $usual.6 i32) (local $usual.7 i32) (local $usual.8 i32) (local $usual.9 i32) (local $usual.10:0 v128) (local $usual.11 i32) (local $usual.12:0 v128) (local $usual.13 i32) (local $usual.14:0 v128) (local $block_z_1 i32) (local $global_z_1 i32) (local $block_y_1 i32) (local $global_y_1 i32) (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $j_1 i32) (local $k_1 i32) (local $t_1:0 v128) (local $low.1 i32) (local $low.2:0 v128) (local $low.3 i32) (local $t_2:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $row i32) (local $i32:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $v128:1 v128) (local $read:0:0 v128) (local $v128:2 v128) (local $v128:3 v128) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $i32:7 i32) (local $i32:8 i32) (local $others:1 i32) (local $v128:4 v128) (local $v128:5 v128) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.thread1 i32) (local $note.thread2 i32) (local $note.index0.int32 i32) (local $note.index1.int32 i32) (local $note.index2.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (i32.store $scratch (i32.const 1408) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 384))
        block $block
          (local.set $survivors (i32.const 0))
          (local.set $row (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)))
            block
              block
                (i32.eqz (i32.lt_s (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0)) (i32.sub (select (i32.const 3) (i32.const -2147483645) (i32.gt_s (i32.const 3) (i32.const -2147483645))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $i32:1 (i32.const 15))
                (br 1)
              end
              (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.const 3)) (i64.extend_i32_s (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0)))) (i64.const 0)))
              (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
              (local.set $i32:1 (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))
            end
            (local.set $on (local.get $i32:1))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $usual.15 (i32.add (local.get $z) (local.get $base_z_1)))
              (local.set $usual.16 (i32.add (i32.mul (local.get $usual.15) (i32.const 2)) (select (i32.const 0) (i32.div_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2)))) (i32.eqz (i32.const 2)))))
              (local.set $usual.17 (i32.add (local.get $y) (local.get $base_y_1)))
              (local.set $usual.18 (i32.add (i32.mul (local.get $usual.17) (i32.const 2)) (i32.rem_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2))))))
              (local.set $usual.19 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $usual.20 (i32.add (i32.mul (local.get $usual.19) (i32.const 3)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
              (local.set $usual.21 (local.get $usual.16))
              (local.set $usual.22 (local.get $usual.18))
              (local.set $usual.23 (local.get $usual.20))
              (local.set $usual.24 (i32.and (local.get $usual.21) (i32.const 1)))
              (local.set $usual.25 (i32.and (local.get $usual.22) (i32.const 1)))
              block
                block
                  (i32.eqz (i32.eqz (i32.ge_s (local.get $usual.18) (local.get $threads_y_1))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (i32.eqz (i32.eqz (i32.ge_s (local.get $usual.16) (local.get $threads_z_1))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (i32.eqz (i32.and (i32.lt_u (local.get $usual.21) (local.get $x_shape0_1)) (i32.lt_u (local.get $usual.22) (local.get $x_shape1_1))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (i32.eqz (i32.lt_s (local.get $usual.20) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (i32.eqz (i32.lt_u (local.get $usual.23) (i32.sub (select (local.get $x_shape2_1) (i32.const 3) (i32.gt_u (local.get $x_shape2_1) (i32.const 3))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (local.set $usual.1 (local.get $usual.15))
                  (local.set $usual.2 (local.get $usual.16))
                  (local.set $usual.3 (local.get $usual.17))
                  (local.set $usual.4 (local.get $usual.18))
                  (local.set $usual.5 (local.get $usual.19))
                  (local.set $usual.6 (local.get $usual.20))
                  (local.set $usual.7 (local.get $usual.21))
                  (local.set $usual.8 (local.get $usual.22))
                  (local.set $usual.9 (local.get $usual.23))
                  (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.mul (i32.add (i32.const 0) (local.get $usual.21)) (local.get $x_shape1_1)) (local.get $usual.22)) (local.get $x_shape2_1)) (i32.const 4))) (i32.mul (local.get $usual.23) (i32.const 4))))
                  (local.set $read:0:0 (v128.load $data offset=0 (local.get $i32:1)))
                  (local.set $v128:1 (local.get $read:0:0))
                  (local.get $v128:1)
                  (local.set $usual.10:0)
                  (local.set $usual.11 (local.get $usual.24))
                  (local.set $v128:1 (i32x4.splat (local.get $usual.23)))
                  (local.set $v128:2 (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)))
                  (v128.andnot (i32x4.sub (local.get $v128:2) (i32x4.mul (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (f64x2.add (f64x2.floor (f64x2.div (f64x2.convert_low_i32x4_s (local.get $v128:2)) (f64x2.convert_low_i32x4_s (v128.const i32x4 3 3 3 3)))) (v128.const f64x2 0x1.8000000000000p+52 0x1.8000000000000p+52)) (f64x2.add (f64x2.floor (f64x2.div (f64x2.convert_low_i32x4_s (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (local.get $v128:2) (local.get $v128:2))) (f64x2.convert_low_i32x4_s (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (v128.const i32x4 3 3 3 3) (v128.const i32x4 3 3 3 3))))) (v128.const f64x2 0x1.8000000000000p+52 0x1.8000000000000p+52))) (v128.const i32x4 3 3 3 3))) (i32x4.eq (v128.const i32x4 3 3 3 3) (v128.const i32x4 0 0 0 0)))
                  (local.set $usual.12:0)
                  (local.set $v128:1 (i32x4.splat (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)) (i32.const 96))) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $usual.24)) (i32.const 3)) (i32.const 16)))))
                  (local.set $v128:2 (i32x4.add (i32x4.add (local.get $v128:1) (v128.const i32x4 0 4 8 12)) (i32x4.shl (local.get $usual.12:0) (i32.const 4))))
                  (i32.eq (local.get $on) (i32.const 15))
                  (@metadata.code.branch_hint "\01")
                  if
                    (local.set $i32:1 (i32x4.extract_lane 0 (local.get $v128:2)))
                    (local.set $v128:3 (i32x4.splat (local.get $i32:1)))
                    (i32.and (i32.eq (i32.const 15) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:3) (i32x4.sub (local.get $v128:2) (v128.const i32x4 0 4 8 12)))))))
                    if
                      (v128.store $scratch offset=0 (local.get $i32:1) (local.get $usual.10:0))
                    else
                      (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:2)))
                      (f32.store $scratch offset=0 (local.get $i32:2) (f32x4.extract_lane 0 (local.get $usual.10:0)))
                      (local.set $i32:3 (i32x4.extract_lane 1 (local.get $v128:2)))
                      (f32.store $scratch offset=0 (local.get $i32:3) (f32x4.extract_lane 1 (local.get $usual.10:0)))
                      (local.set $i32:4 (i32x4.extract_lane 2 (local.get $v128:2)))
                      (f32.store $scratch offset=0 (local.get $i32:4) (f32x4.extract_lane 2 (local.get $usual.10:0)))
                      (local.set $i32:5 (i32x4.extract_lane 3 (local.get $v128:2)))
                      (f32.store $scratch offset=0 (local.get $i32:5) (f32x4.extract_lane 3 (local.get $usual.10:0)))
                    end
                  else
                    (v128.store $scratch (i32.const 384) (local.get $usual.10:0))
                    (v128.store $scratch (i32.const 256) (local.get $v128:2))
                    (local.tee $i32:6 (local.get $on))
                    if
                      loop
                        (local.set $i32:7 (i32.ctz (local.get $i32:6)))
                        (local.set $i32:8 (i32.load $scratch offset=256 (i32.mul (local.get $i32:7) (i32.const 4))))
                        (f32.store $scratch offset=0 (local.get $i32:8) (f32.load $scratch offset=384 (i32.mul (local.get $i32:7) (i32.const 4))))
                        (br_if 0 (local.tee $i32:6 (i32.and (local.get $i32:6) (i32.sub (local.get $i32:6) (i32.const 1)))))
                      end
                    end
                  end
                  (local.set $usual.13 (local.get $usual.25))
                  (local.set $i32:1 (i32.add (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)) (i32.const 96))) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $usual.25)) (i32.const 3)) (i32.const 16))) (i32.mul (i32.const 1) (i32.const 16))))
                  (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                  (local.get $v128:1)
                  (local.set $usual.14:0)
                  (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.mul (i32.add (i32.const 0) (local.get $usual.21)) (local.get $x_shape1_1)) (local.get $usual.22)) (local.get $x_shape2_1)) (i32.const 4))) (i32.mul (local.get $usual.23) (i32.const 4))))
                  block
                    block
                      (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (v128.store $data offset=0 (local.get $i32:1) (local.get $usual.14:0))
                      (br 1)
                    end
                    (local.set $i32:2 (local.get $on))
                    (v128.store $scratch (i32.const 384) (local.get $usual.14:0))
                    (local.tee $i32:3 (local.get $i32:2))
                    if
                      loop
                        (local.set $i32:4 (i32.ctz (local.get $i32:3)))
                        (local.set $i32:5 (i32.add (local.get $i32:1) (i32.mul (local.get $i32:4) (i32.const 4))))
                        (f32.store $data offset=0 (local.get $i32:5) (f32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                        (br_if 0 (local.tee $i32:3 (i32.and (local.get $i32:3) (i32.sub (local.get $i32:3) (i32.const 1)))))
                      end
                    end
                  end
                  (br 1)
                end
                (local.set $block_z_1 (i32.add (local.get $z) (local.get $base_z_1)))
                (local.set $global_z_1 (i32.add (i32.mul (local.get $block_z_1) (i32.const 2)) (select (i32.const 0) (i32.div_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2)))) (i32.eqz (i32.const 2)))))
                (local.set $block_y_1 (i32.add (local.get $y) (local.get $base_y_1)))
                (local.set $global_y_1 (i32.add (i32.mul (local.get $block_y_1) (i32.const 2)) (i32.rem_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2))))))
                (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
                (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 3)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                block $past:1
                  block
                    block
                      (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (i32.eqz (i32.eqz (i32.ge_s (local.get $global_y_1) (local.get $threads_y_1))))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (i32.eqz (i32.eqz (i32.ge_s (local.get $global_z_1) (local.get $threads_z_1))))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (br $past:1)
                      (br 1)
                    end
                    (local.set $v128:1 (i32x4.splat (local.get $global_x_1)))
                    (local.set $v128:2 (i32x4.splat (local.get $threads_x_1)))
                    (local.set $i32:1 (i32.and (local.get $on) (i32.or (i32.or (i32x4.bitmask (i32x4.ge_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)) (local.get $v128:2))) (select (i32.const 15) (i32.const 0) (i32.ge_s (local.get $global_y_1) (local.get $threads_y_1)))) (select (i32.const 15) (i32.const 0) (i32.ge_s (local.get $global_z_1) (local.get $threads_z_1))))))
                    (i32.eqz (local.get $i32:1))
                    (@metadata.code.branch_hint "\01")
                    br_if $past:1
                    (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                    (local.set $on (local.get $i32:1))
                  end
                  block $skip:2
                    (local.set $alive (i32.xor (local.get $alive) (local.get $on)))
                    (local.set $on (i32.const 0))
                    (br $skip:2)
                  end
                  (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                  (br_if $skip:0 (i32.eqz (local.get $on)))
                end
                (local.set $i_1 (local.get $global_z_1))
                (local.set $j_1 (local.get $global_y_1))
                (local.set $k_1 (local.get $global_x_1))
                (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.mul (i32.add (i32.const 0) (local.get $i_1)) (local.get $x_shape1_1)) (local.get $j_1)) (local.get $x_shape2_1)) (i32.const 4))) (i32.mul (local.get $k_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.and (i32.lt_u (local.get $i_1) (local.get $x_shape0_1)) (i32.lt_u (local.get $j_1) (local.get $x_shape1_1))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $k_1) (i32.sub (select (local.get $x_shape2_1) (i32.const 3) (i32.gt_u (local.get $x_shape2_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                    (br 1)
                  end
                  block
                    (local.set $v128:2 (i32x4.splat (local.get $k_1)))
                    (local.set $v128:3 (i32x4.splat (local.get $x_shape2_1)))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 15) (i32.const 0) (i32.and (i32.lt_u (local.get $i_1) (local.get $x_shape0_1)) (i32.lt_u (local.get $j_1) (local.get $x_shape1_1)))) (i32x4.bitmask (i32x4.lt_u (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)) (local.get $v128:3))))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1408)))
                      if
                        (i32.store $scratch (i32.const 1472) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1536) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 3)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1600) (i32.add (i32.mul (i32.add (local.get $y) (local.get $base_y_1)) (i32.const 2)) (i32.rem_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2))))))
                        (i32.store $scratch (i32.const 1664) (i32.add (i32.mul (i32.add (local.get $z) (local.get $base_z_1)) (i32.const 2)) (select (i32.const 0) (i32.div_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2)))) (i32.eqz (i32.const 2)))))
                        (i32.store $scratch (i32.const 1728) (local.get $i_1))
                        (i32.store $scratch (i32.const 1792) (local.get $j_1))
                        (i32.store $scratch (i32.const 1856) (local.get $k_1))
                        (i32.store $scratch (i32.const 1408) (i32.const 1))
                      end
                    end
                  end
                  (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                  (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                  (i32.ne (local.get $i32:2) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (local.set $v128:4 (i32x4.splat (local.get $i32:2)))
                    (local.set $v128:5 (v128.load $scratch (i32.const 0)))
                    (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:4) (local.get $v128:5)) (local.get $v128:5))))
                  end
                end
                (local.get $v128:1)
                (local.set $t_1:0)
                (local.set $low.1 (i32.and (local.get $i_1) (i32.const 1)))
                (local.set $v128:1 (i32x4.splat (local.get $k_1)))
                (local.set $v128:2 (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)))
                (v128.andnot (i32x4.sub (local.get $v128:2) (i32x4.mul (i8x16.shuffle 0 1 2 3 8 9 10 11 16 17 18 19 24 25 26 27 (f64x2.add (f64x2.floor (f64x2.div (f64x2.convert_low_i32x4_s (local.get $v128:2)) (f64x2.convert_low_i32x4_s (v128.const i32x4 3 3 3 3)))) (v128.const f64x2 0x1.8000000000000p+52 0x1.8000000000000p+52)) (f64x2.add (f64x2.floor (f64x2.div (f64x2.convert_low_i32x4_s (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (local.get $v128:2) (local.get $v128:2))) (f64x2.convert_low_i32x4_s (i8x16.shuffle 8 9 10 11 12 13 14 15 8 9 10 11 12 13 14 15 (v128.const i32x4 3 3 3 3) (v128.const i32x4 3 3 3 3))))) (v128.const f64x2 0x1.8000000000000p+52 0x1.8000000000000p+52))) (v128.const i32x4 3 3 3 3))) (i32x4.eq (v128.const i32x4 3 3 3 3) (v128.const i32x4 0 0 0 0)))
                (local.set $low.2:0)
                (local.set $v128:1 (i32x4.splat (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)) (i32.const 96))) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $low.1)) (i32.const 3)) (i32.const 16)))))
                (local.set $v128:2 (i32x4.add (i32x4.add (local.get $v128:1) (v128.const i32x4 0 4 8 12)) (i32x4.shl (local.get $low.2:0) (i32.const 4))))
                (i32.eq (local.get $on) (i32.const 15))
                (@metadata.code.branch_hint "\01")
                if
                  (local.set $i32:1 (i32x4.extract_lane 0 (local.get $v128:2)))
                  (local.set $v128:3 (i32x4.splat (local.get $i32:1)))
                  (i32.and (i32.eq (i32.const 15) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:3) (i32x4.sub (local.get $v128:2) (v128.const i32x4 0 4 8 12)))))))
                  if
                    (v128.store $scratch offset=0 (local.get $i32:1) (local.get $t_1:0))
                  else
                    (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:2)))
                    (f32.store $scratch offset=0 (local.get $i32:2) (f32x4.extract_lane 0 (local.get $t_1:0)))
                    (local.set $i32:3 (i32x4.extract_lane 1 (local.get $v128:2)))
                    (f32.store $scratch offset=0 (local.get $i32:3) (f32x4.extract_lane 1 (local.get $t_1:0)))
                    (local.set $i32:4 (i32x4.extract_lane 2 (local.get $v128:2)))
                    (f32.store $scratch offset=0 (local.get $i32:4) (f32x4.extract_lane 2 (local.get $t_1:0)))
                    (local.set $i32:5 (i32x4.extract_lane 3 (local.get $v128:2)))
                    (f32.store $scratch offset=0 (local.get $i32:5) (f32x4.extract_lane 3 (local.get $t_1:0)))
                  end
                else
                  (v128.store $scratch (i32.const 384) (local.get $t_1:0))
                  (v128.store $scratch (i32.const 256) (local.get $v128:2))
                  (local.tee $i32:6 (local.get $on))
                  if
                    loop
                      (local.set $i32:7 (i32.ctz (local.get $i32:6)))
                      (local.set $i32:8 (i32.load $scratch offset=256 (i32.mul (local.get $i32:7) (i32.const 4))))
                      (f32.store $scratch offset=0 (local.get $i32:8) (f32.load $scratch offset=384 (i32.mul (local.get $i32:7) (i32.const 4))))
                      (br_if 0 (local.tee $i32:6 (i32.and (local.get $i32:6) (i32.sub (local.get $i32:6) (i32.const 1)))))
                    end
                  end
                end
                (local.set $low.3 (i32.and (local.get $j_1) (i32.const 1)))
                (local.set $i32:1 (i32.add (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)) (i32.const 96))) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $low.3)) (i32.const 3)) (i32.const 16))) (i32.mul (i32.const 1) (i32.const 16))))
                (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                (local.get $v128:1)
                (local.set $t_2:0)
                (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.mul (i32.add (i32.const 0) (local.get $i_1)) (local.get $x_shape1_1)) (local.get $j_1)) (local.get $x_shape2_1)) (i32.const 4))) (i32.mul (local.get $k_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.and (i32.lt_u (local.get $i_1) (local.get $x_shape0_1)) (i32.lt_u (local.get $j_1) (local.get $x_shape1_1))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $k_1) (i32.sub (select (local.get $x_shape2_1) (i32.const 3) (i32.gt_u (local.get $x_shape2_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $t_2:0))
                    (br 1)
                  end
                  block
                    (local.set $v128:1 (i32x4.splat (local.get $k_1)))
                    (local.set $v128:2 (i32x4.splat (local.get $x_shape2_1)))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 15) (i32.const 0) (i32.and (i32.lt_u (local.get $i_1) (local.get $x_shape0_1)) (i32.lt_u (local.get $j_1) (local.get $x_shape1_1)))) (i32x4.bitmask (i32x4.lt_u (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)) (local.get $v128:2))))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1408)))
                      if
                        (i32.store $scratch (i32.const 1472) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1536) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 3)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1600) (i32.add (i32.mul (i32.add (local.get $y) (local.get $base_y_1)) (i32.const 2)) (i32.rem_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2))))))
                        (i32.store $scratch (i32.const 1664) (i32.add (i32.mul (i32.add (local.get $z) (local.get $base_z_1)) (i32.const 2)) (select (i32.const 0) (i32.div_u (local.get $row) (select (i32.const 1) (i32.const 2) (i32.eqz (i32.const 2)))) (i32.eqz (i32.const 2)))))
                        (i32.store $scratch (i32.const 1728) (local.get $i_1))
                        (i32.store $scratch (i32.const 1792) (local.get $j_1))
                        (i32.store $scratch (i32.const 1856) (local.get $k_1))
                        (i32.store $scratch (i32.const 1408) (i32.const 4))
                      end
                    end
                  end
                  (local.set $i32:3 (local.get $i32:2))
                  (v128.store $scratch (i32.const 384) (local.get $t_2:0))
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
            end
            (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 4)))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1408))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1408)))
      (local.set $note.lane (i32.load $scratch (i32.const 1472)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1536)))
      (local.set $note.thread1 (i32.load $scratch (i32.const 1600)))
      (local.set $note.thread2 (i32.load $scratch (i32.const 1664)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1728)))
      (local.set $note.index1.int32 (i32.load $scratch (i32.const 1792)))
      (local.set $note.index2.int32 (i32.load $scratch (i32.const 1856)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 307))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $note.thread1))
        (i32.store $data offset=20 (local.get $status_1) (local.get $note.thread2))
        (i32.store $data offset=24 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=28 (local.get $status_1) (local.get $note.index0.int32))
        (i32.store $data offset=32 (local.get $status_1) (local.get $x_shape1_1))
        (i32.store $data offset=36 (local.get $status_1) (local.get $note.index1.int32))
        (i32.store $data offset=40 (local.get $status_1) (local.get $x_shape2_1))
        (i32.store $data offset=44 (local.get $status_1) (i32.add (local.get $note.index2.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "three_axes_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_shape2_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $base_y_1 i32) (param $base_z_1 i32) (param $threads_x_1 i32) (param $threads_y_1 i32) (param $threads_z_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.1000000000000p+5) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.3333333333334p-1))))
