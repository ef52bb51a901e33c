(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "large_block_reduction_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $half.1:0 v128) (local $half.1:1 v128) (local $half.1:2 v128) (local $half.1:3 v128) (local $half.2:0 v128) (local $half.2:1 v128) (local $half.2:2 v128) (local $half.2:3 v128) (local $half.3:0 v128) (local $half.3:1 v128) (local $half.3:2 v128) (local $half.3:3 v128) (local $t_1:0 v128) (local $t_1:1 v128) (local $t_1:2 v128) (local $t_1:3 v128) (local $low.1 f32) (local $block_sum_1 f32) (local $half.4 f32) (local $half.5 f32) (local $half.6 f32) (local $half.7 i32) (local $half.8 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $low.1:after f32) (local $total v128) (local $column i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $i32:1 i32) (local $i32:2 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:3 i32) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $i32:7 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $total (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 32)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 512)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $global_x_1) (i32.const 2))))
              block
                block
                  (i32.eqz (i32.lt_u (local.get $global_x_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (local.set $v128:1 (v128.load16x4_u $data offset=0 (local.get $i32:1)))
                  (local.set $v128:2 (v128.load16x4_u $data offset=8 (local.get $i32:1)))
                  (local.set $v128:3 (v128.load16x4_u $data offset=16 (local.get $i32:1)))
                  (local.set $v128:4 (v128.load16x4_u $data offset=24 (local.get $i32:1)))
                  (br 1)
                end
                block
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $global_x_1))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                  (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                  (i32.ne (local.get $i32:2) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 512)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (local.get $global_x_1))
                      (i32.store $scratch (i32.const 1024) (i32.const 1))
                    end
                  end
                end
                (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                (local.set $v128:1 (v128.load16x4_u $data offset=0 (local.get $i32:3)))
                (local.set $v128:2 (v128.load16x4_u $data offset=8 (local.get $i32:3)))
                (local.set $v128:3 (v128.load16x4_u $data offset=16 (local.get $i32:3)))
                (local.set $v128:4 (v128.load16x4_u $data offset=24 (local.get $i32:3)))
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
              (local.set $half.1:3)
              (local.set $half.1:2)
              (local.set $half.1:1)
              (local.set $half.1:0)
              (v128.and (local.get $half.1:0) (v128.const i32x4 32767 32767 32767 32767))
              (v128.and (local.get $half.1:1) (v128.const i32x4 32767 32767 32767 32767))
              (v128.and (local.get $half.1:2) (v128.const i32x4 32767 32767 32767 32767))
              (v128.and (local.get $half.1:3) (v128.const i32x4 32767 32767 32767 32767))
              (local.set $half.2:3)
              (local.set $half.2:2)
              (local.set $half.2:1)
              (local.set $half.2:0)
              (i32x4.add (i32x4.shl (local.get $half.2:0) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
              (i32x4.add (i32x4.shl (local.get $half.2:1) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
              (i32x4.add (i32x4.shl (local.get $half.2:2) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
              (i32x4.add (i32x4.shl (local.get $half.2:3) (i32.const 13)) (v128.const i32x4 939524096 939524096 939524096 939524096))
              (local.set $half.3:3)
              (local.set $half.3:2)
              (local.set $half.3:1)
              (local.set $half.3:0)
              (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:0)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:0) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:0) (i32x4.ge_s (local.get $half.2:0) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:0) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:0) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
              (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:1)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:1) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:1) (i32x4.ge_s (local.get $half.2:1) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:1) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:1) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
              (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:2)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:2) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:2) (i32x4.ge_s (local.get $half.2:2) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:2) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:2) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
              (v128.or (i32x4.relaxed_laneselect (f32x4.mul (f32x4.convert_i32x4_s (local.get $half.2:3)) (v128.const f32x4 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24 0x1.0000000000000p-24)) (i32x4.relaxed_laneselect (v128.or (local.get $half.3:3) (v128.const i32x4 2139095040 2139095040 2139095040 2139095040)) (local.get $half.3:3) (i32x4.ge_s (local.get $half.2:3) (v128.const i32x4 31744 31744 31744 31744))) (i32x4.lt_s (local.get $half.2:3) (v128.const i32x4 1024 1024 1024 1024))) (i32x4.shl (v128.and (local.get $half.1:3) (v128.const i32x4 32768 32768 32768 32768)) (i32.const 16)))
              (local.set $t_1:3)
              (local.set $t_1:2)
              (local.set $t_1:1)
              (local.set $t_1:0)
              (local.set $total (f32x4.add (local.get $total) (f32x4.add (f32x4.add (local.get $t_1:0) (local.get $t_1:1)) (f32x4.add (local.get $t_1:2) (local.get $t_1:3)))))
              (local.set $low.1:after (local.get $low.1))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 32)))
          end
          (local.set $low.1 (local.get $low.1:after))
          (local.set $v128:1 (f32x4.add (local.get $total) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total))))
          (local.set $low.1 (f32x4.extract_lane 0 (f32x4.add (local.get $v128:1) (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:1) (local.get $v128:1)))))
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 32)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:1
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 512)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
              (local.set $block_sum_1 (local.get $low.1))
              (local.set $half.4 (f32.abs (local.get $block_sum_1)))
              (local.set $half.5 (f32.mul (f32.min (f32.max (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (local.get $half.4)) (i32.const 2139095040))) (f32.const 0x1.0000000000000p-14)) (f32.const 0x1.0000000000000p+15)) (f32.const 0x1.0000000000000p+13)))
              (local.set $half.6 (f32.copysign (select (f32.const inf) (f32.sub (f32.add (local.get $half.4) (local.get $half.5)) (local.get $half.5)) (f32.ge (local.get $half.4) (f32.const 0x1.ffe0000000000p+15))) (local.get $block_sum_1)))
              (local.set $block_sum_1 (local.get $half.6))
              (local.set $half.7 (i32.reinterpret_f32 (local.get $block_sum_1)))
              (local.set $half.8 (i32.and (local.get $half.7) (i32.const 2147483647)))
              (local.set $i32:1 (i32.shr_s (i32.sub (local.get $half.8) (i32.const 939524096)) (select (i32.const 13) (i32.const 31) (i32.lt_u (i32.const 13) (i32.const 32)))))
              (local.set $v128:1 (i32x4.splat (i32.or (select (i32.const 32256) (select (i32.trunc_sat_f32_s (f32.mul (f32.reinterpret_i32 (local.get $half.8)) (f32.const 0x1.0000000000000p+24))) (select (local.get $i32:1) (i32.const 31744) (i32.lt_s (local.get $i32:1) (i32.const 31744))) (i32.lt_s (local.get $half.8) (i32.const 947912704))) (i32.gt_s (local.get $half.8) (i32.const 2139095040))) (i32.and (i32.shr_s (local.get $half.7) (select (i32.const 16) (i32.const 31) (i32.lt_u (i32.const 16) (i32.const 32)))) (i32.const 32768)))))
              (local.set $i32:2 (i32.add (local.get $x_1) (i32.mul (local.get $global_x_1) (i32.const 2))))
              block
                block
                  (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (i32.eqz (i32.lt_u (local.get $global_x_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (v128.store64_lane $data offset=0 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (v128.store64_lane $data offset=8 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (v128.store64_lane $data offset=16 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (v128.store64_lane $data offset=24 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (br 1)
                end
                block
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $global_x_1))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                  (local.set $i32:3 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                  (i32.ne (local.get $i32:3) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:3) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 512)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (local.get $global_x_1))
                      (i32.store $scratch (i32.const 1024) (i32.const 1))
                    end
                  end
                end
                (local.set $i32:4 (local.get $i32:3))
                (i32.eq (i32.and (local.get $i32:4) (i32.const 15)) (i32.const 15))
                if
                  (v128.store64_lane $data offset=0 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (local.set $i32:4 (i32.xor (local.get $i32:4) (i32.const 15)))
                end
                (i32.eq (i32.and (local.get $i32:4) (i32.const 240)) (i32.const 240))
                if
                  (v128.store64_lane $data offset=8 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (local.set $i32:4 (i32.xor (local.get $i32:4) (i32.const 240)))
                end
                (i32.eq (i32.and (local.get $i32:4) (i32.const 3840)) (i32.const 3840))
                if
                  (v128.store64_lane $data offset=16 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (local.set $i32:4 (i32.xor (local.get $i32:4) (i32.const 3840)))
                end
                (i32.eq (i32.and (local.get $i32:4) (i32.const 61440)) (i32.const 61440))
                if
                  (v128.store64_lane $data offset=24 0 (local.get $i32:2) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                  (local.set $i32:4 (i32.xor (local.get $i32:4) (i32.const 61440)))
                end
                (v128.store $scratch (i32.const 384) (local.get $v128:1))
                (v128.store $scratch (i32.const 400) (local.get $v128:1))
                (v128.store $scratch (i32.const 416) (local.get $v128:1))
                (v128.store $scratch (i32.const 432) (local.get $v128:1))
                (local.tee $i32:5 (local.get $i32:4))
                if
                  loop
                    (local.set $i32:6 (i32.ctz (local.get $i32:5)))
                    (local.set $i32:7 (i32.add (local.get $i32:2) (i32.mul (local.get $i32:6) (i32.const 2))))
                    (i32.store16 $data offset=0 (local.get $i32:7) (i32.load $scratch offset=384 (i32.mul (local.get $i32:6) (i32.const 4))))
                    (br_if 0 (local.tee $i32:5 (i32.and (local.get $i32:5) (i32.sub (local.get $i32:5) (i32.const 1)))))
                  end
                end
              end
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 32)))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1024))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1024)))
      (local.set $note.lane (i32.load $scratch (i32.const 1088)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1152)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1216)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "large_block_reduction_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.8000000000000p+5) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+4))))
