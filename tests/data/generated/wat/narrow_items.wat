(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "narrow_items_kernel") (param $a_1 i32) (param $b_1 i32) (param $c_1 i32) (param $a_shape0_1 i32) (param $a_offset_1 i32) (param $b_shape0_1 i32) (param $b_offset_1 i32) (param $c_shape0_1 i32) (param $c_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $i_1 i32) (local $t_1:0 v128) (local $t_2:0 v128) (local $t_3:0 v128) (local $t_4:0 v128) (local $t_5:0 v128) (local $low.1:0 v128) (local $t_6:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $v128:1 v128) (local $i32:1 i32) (local $i32:2 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:3 i32) (local $v128:2 v128) (local $v128:3 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $i32:7 i32) (local $i32:8 i32) (local $v128:4 v128) (local $v128:5 v128) (local $v128:6 v128) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (i32.store $scratch (i32.const 1280) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 256))
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 15))
          (local.set $alive (local.get $on))
          block $skip:0
            (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            (local.set $i32:1 (i32.add (local.get $b_1) (i32.mul (local.get $i_1) (i32.const 2))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $b_shape0_1) (i32.const 3) (i32.gt_u (local.get $b_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (v128.load16x4_s $data offset=0 (local.get $i32:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $b_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1280)))
                  if
                    (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1472) (local.get $i_1))
                    (i32.store $scratch (i32.const 1280) (i32.const 1))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $b_1) (local.get $i32:2)))
              (local.set $v128:1 (v128.load16x4_s $data offset=0 (local.get $i32:3)))
              (i32.ne (local.get $i32:2) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
              end
            end
            (local.get $v128:1)
            (local.set $t_1:0)
            (local.set $i32:1 (i32.add (local.get $a_1) (i32.mul (local.get $i_1) (i32.const 1))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $a_shape0_1) (i32.const 3) (i32.gt_u (local.get $a_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (i32x4.extend_low_i16x8_u (i16x8.extend_low_i8x16_u (v128.load32_zero $data offset=0 (local.get $i32:1)))))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $a_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1280)))
                  if
                    (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1472) (local.get $i_1))
                    (i32.store $scratch (i32.const 1280) (i32.const 10))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $a_1) (local.get $i32:2)))
              (local.set $v128:1 (i32x4.extend_low_i16x8_u (i16x8.extend_low_i8x16_u (v128.load32_zero $data offset=0 (local.get $i32:3)))))
              (i32.ne (local.get $i32:2) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
              end
            end
            (local.get $v128:1)
            (local.set $t_2:0)
            (local.set $v128:1 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:0) (i32.const 0))))
            (i32.eq (local.get $on) (i32.const 15))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32x4.extract_lane 0 (local.get $v128:1)))
              (local.set $v128:2 (i32x4.splat (local.get $i32:1)))
              (i32.and (i32.eq (i32.const 15) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:2) (i32x4.sub (local.get $v128:1) (v128.const i32x4 0 1 2 3)))))))
              if
                (v128.store32_lane $scratch offset=0 0 (local.get $i32:1) (i8x16.shuffle 0 4 8 12 0 4 8 12 0 4 8 12 0 4 8 12 (local.get $t_1:0) (local.get $t_1:0)))
              else
                (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:1)))
                (i32.store8 $scratch offset=0 (local.get $i32:2) (i32x4.extract_lane 0 (local.get $t_1:0)))
                (local.set $i32:3 (i32x4.extract_lane 1 (local.get $v128:1)))
                (i32.store8 $scratch offset=0 (local.get $i32:3) (i32x4.extract_lane 1 (local.get $t_1:0)))
                (local.set $i32:4 (i32x4.extract_lane 2 (local.get $v128:1)))
                (i32.store8 $scratch offset=0 (local.get $i32:4) (i32x4.extract_lane 2 (local.get $t_1:0)))
                (local.set $i32:5 (i32x4.extract_lane 3 (local.get $v128:1)))
                (i32.store8 $scratch offset=0 (local.get $i32:5) (i32x4.extract_lane 3 (local.get $t_1:0)))
              end
            else
              (v128.store $scratch (i32.const 384) (local.get $t_1:0))
              (v128.store $scratch (i32.const 256) (local.get $v128:1))
              (local.tee $i32:6 (local.get $on))
              if
                loop
                  (local.set $i32:7 (i32.ctz (local.get $i32:6)))
                  (local.set $i32:8 (i32.load $scratch offset=256 (i32.mul (local.get $i32:7) (i32.const 4))))
                  (i32.store8 $scratch offset=0 (local.get $i32:8) (i32.load $scratch offset=384 (i32.mul (local.get $i32:7) (i32.const 4))))
                  (br_if 0 (local.tee $i32:6 (i32.and (local.get $i32:6) (i32.sub (local.get $i32:6) (i32.const 1)))))
                end
              end
            end
          end
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 15))
          (local.set $alive (local.get $on))
          block $skip:1
            (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            (local.set $i32:1 (i32.add (local.get $a_1) (i32.mul (local.get $i_1) (i32.const 1))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $a_shape0_1) (i32.const 3) (i32.gt_u (local.get $a_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (i32x4.extend_low_i16x8_u (i16x8.extend_low_i8x16_u (v128.load32_zero $data offset=0 (local.get $i32:1)))))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $a_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1280)))
                  if
                    (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1472) (local.get $i_1))
                    (i32.store $scratch (i32.const 1280) (i32.const 12))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $a_1) (local.get $i32:2)))
              (local.set $v128:1 (i32x4.extend_low_i16x8_u (i16x8.extend_low_i8x16_u (v128.load32_zero $data offset=0 (local.get $i32:3)))))
              (i32.ne (local.get $i32:2) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
              end
            end
            (local.get $v128:1)
            (local.set $t_3:0)
            (local.set $v128:2 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_3:0) (i32.const 0))))
            (local.set $i32:1 (i32x4.extract_lane 0 (local.get $v128:2)))
            (local.set $v128:3 (i32x4.splat (local.get $i32:1)))
            (i32.and (i32.eq (local.get $on) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:3) (i32x4.sub (local.get $v128:2) (v128.const i32x4 0 1 2 3)))))))
            if
              (local.set $v128:1 (i32x4.extend_low_i16x8_s (i16x8.extend_low_i8x16_s (v128.load32_zero $scratch offset=0 (local.get $i32:1)))))
            else
              (local.set $v128:4 (local.get $v128:2))
              (i32.ne (local.get $on) (i32.const 15))
              if
                (local.set $v128:5 (i32x4.splat (local.get $on)))
                (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                (local.set $v128:4 (i32x4.relaxed_laneselect (local.get $v128:2) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
              end
              (local.set $v128:1 (i32x4.replace_lane 3 (i32x4.replace_lane 2 (i32x4.replace_lane 1 (i32x4.splat (i32.load8_s $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:4)))))
            end
            (local.get $v128:1)
            (local.set $t_4:0)
            (local.set $i32:1 (i32.add (local.get $c_1) (i32.mul (local.get $i_1) (i32.const 2))))
            block
              block
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $c_shape0_1) (i32.const 3) (i32.gt_u (local.get $c_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (local.set $v128:1 (v128.load16x4_u $data offset=0 (local.get $i32:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $c_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1280)))
                  if
                    (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1472) (local.get $i_1))
                    (i32.store $scratch (i32.const 1280) (i32.const 22))
                  end
                end
              end
              (local.set $i32:3 (select (local.get $i32:1) (local.get $c_1) (local.get $i32:2)))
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
            (local.set $t_5:0)
            (i32x4.shr_s (local.get $t_5:0) (i32.const 8))
            (local.set $low.1:0)
            (local.set $v128:2 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $low.1:0) (i32.const 0))))
            (local.set $i32:1 (i32x4.extract_lane 0 (local.get $v128:2)))
            (local.set $v128:3 (i32x4.splat (local.get $i32:1)))
            (i32.and (i32.eq (local.get $on) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:3) (i32x4.sub (local.get $v128:2) (v128.const i32x4 0 1 2 3)))))))
            if
              (local.set $v128:1 (i32x4.extend_low_i16x8_s (i16x8.extend_low_i8x16_s (v128.load32_zero $scratch offset=0 (local.get $i32:1)))))
            else
              (local.set $v128:4 (local.get $v128:2))
              (i32.ne (local.get $on) (i32.const 15))
              if
                (local.set $v128:5 (i32x4.splat (local.get $on)))
                (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                (local.set $v128:4 (i32x4.relaxed_laneselect (local.get $v128:2) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
              end
              (local.set $v128:1 (i32x4.replace_lane 3 (i32x4.replace_lane 2 (i32x4.replace_lane 1 (i32x4.splat (i32.load8_s $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:4)))) (i32.load8_s $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:4)))))
            end
            (local.get $v128:1)
            (local.set $t_6:0)
            (local.set $v128:1 (i32x4.add (local.get $t_4:0) (local.get $t_6:0)))
            (local.set $i32:1 (i32.add (local.get $c_1) (i32.mul (local.get $i_1) (i32.const 2))))
            block
              block
                (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $c_shape0_1) (i32.const 3) (i32.gt_u (local.get $c_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (v128.store64_lane $data offset=0 0 (local.get $i32:1) (i8x16.shuffle 0 1 4 5 8 9 12 13 0 1 4 5 8 9 12 13 (local.get $v128:1) (local.get $v128:1)))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $c_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.ne (local.get $i32:2) (local.get $on))
                (@metadata.code.branch_hint "\00")
                if
                  (i32.eqz (i32.load $scratch (i32.const 1280)))
                  if
                    (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                    (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                    (i32.store $scratch (i32.const 1472) (local.get $i_1))
                    (i32.store $scratch (i32.const 1280) (i32.const 22))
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
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1280))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1280)))
      (local.set $note.lane (i32.load $scratch (i32.const 1344)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1408)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1472)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $b_shape0_1) (select (local.get $a_shape0_1) (local.get $c_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 16))) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "narrow_items_kernel.cost") (param $a_1 i32) (param $b_1 i32) (param $c_1 i32) (param $a_shape0_1 i32) (param $a_offset_1 i32) (param $b_shape0_1 i32) (param $b_offset_1 i32) (param $c_shape0_1 i32) (param $c_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.3000000000000p+5) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
