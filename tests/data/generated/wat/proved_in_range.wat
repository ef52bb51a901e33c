(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "proved_in_range_kernel") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $end_1 i32) (local $first.1 i32) (local $stop.1 i32) (local $t.1 i32) (local $count.1 i32) (local $low.1 i32) (local $low.2 i32) (local $turn.1 i32) (local $j_1 i32) (local $low.3 i32) (local $low.4 i32) (local $at.1 i32) (local $low.5 i32) (local $t.2:0 v128) (local $t.3:0 v128) (local $t.4:0 v128) (local $t.5:0 v128) (local $low.6 i32) (local $low.7 i32) (local $low.8 i32) (local $at.2 i32) (local $t.6:0 v128) (local $low.9 i32) (local $end_2 i32) (local $low.10 i32) (local $low.11 i32) (local $j_3 i32) (local $t_1:0 v128) (local $t_2:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $others:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $others:2 i32) (local $i32:2 i32) (local $i32:3 i32) (local $v128:4 v128) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $i32:7 i32) (local $i32:8 i32) (local $i32:9 i32) (local $v128:10 v128) (local $v128:11 v128) (local $v128:12 v128) (local $v128:13 v128) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index1.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (i32.store $scratch (i32.const 1280) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 15))
          (local.set $alive (local.get $on))
          block $skip:0
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            block $past:1
              block
                block
                  (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (br $past:1)
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 15))))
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
            (local.set $i_1 (local.get $global_x_1))
            block $past:3
              block
                block
                  (i32.eqz (i32.lt_s (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const -2147483645) (i32.gt_s (local.get $x_shape0_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (local.set $others:1 (i32.const 0))
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $x_shape0_1)) (i64.extend_i32_s (local.get $i_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                (i32.eqz (local.get $i32:1))
                br_if $past:3
                (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                (local.set $on (local.get $i32:1))
              end
              block $skip:4
                (local.set $end_1 (local.get $x_shape1_1))
                (local.set $first.1 (i32.const 0))
                (local.set $stop.1 (local.get $end_1))
                block $done:6
                  loop $again:5
                    (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                    (i32.ge_s (local.get $first.1) (local.get $stop.1))
                    if
                      (br $done:6)
                    end
                    (local.set $i32:1 (i32.sub (local.get $stop.1) (local.get $first.1)))
                    (local.set $t.1 (select (local.get $i32:1) (i32.const 16) (i32.lt_u (local.get $i32:1) (i32.const 16))))
                    (local.set $count.1 (select (local.get $t.1) (i32.and (local.get $t.1) (i32.const 28)) (i32.lt_s (local.get $t.1) (i32.const 4))))
                    (local.set $low.1 (local.get $count.1))
                    (local.set $low.2 (i32.const 0))
                    block $done:8
                      loop $again:7
                        (i32.eqz (i32.lt_s (local.get $low.2) (local.get $low.1)))
                        if
                          (br $done:8)
                        end
                        (local.set $turn.1 (local.get $low.2))
                        (local.set $low.2 (i32.add (local.get $turn.1) (i32.const 1)))
                        (local.set $j_1 (i32.add (local.get $first.1) (local.get $turn.1)))
                        (local.set $i32:1 (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)) (i32.const 256))) (i32.mul (local.get $turn.1) (i32.const 16))))
                        block
                          block
                            (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (v128.store $scratch offset=0 (local.get $i32:1) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0))
                            (br 1)
                          end
                          (local.get $on)
                          if
                            (local.set $v128:1 (i32x4.splat (local.get $on)))
                            (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                            (local.set $v128:3 (i32x4.relaxed_laneselect (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0) (v128.load $scratch offset=0 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))))
                            (v128.store $scratch offset=0 (local.get $i32:1) (local.get $v128:3))
                          end
                        end
                        (br $again:7)
                      end
                    end
                    (local.set $i32:1 (i32.sub (local.get $x_shape1_1) (i32.sub (local.get $count.1) (i32.const 1))))
                    block $past:9
                      block
                        block
                          (i32.eqz (i32.ge_s (local.get $count.1) (i32.const 4)))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (i32.eqz (i32.lt_u (local.get $first.1) (select (local.get $i32:1) (i32.const 0) (i32.gt_s (local.get $i32:1) (i32.const 0)))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $others:2 (i32.const 0))
                          (br 1)
                        end
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                        (local.set $i32:2 (i32.sub (local.get $x_shape1_1) (i32.sub (local.get $count.1) (i32.const 1))))
                        (local.set $i32:3 (i32.and (local.get $on) (i32.and (i32.and (select (i32.const 15) (i32.const 0) (i32.ge_s (local.get $count.1) (i32.const 4))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))) (select (i32.const 15) (i32.const 0) (i32.lt_u (local.get $first.1) (select (local.get $i32:2) (i32.const 0) (i32.gt_s (local.get $i32:2) (i32.const 0))))))))
                        (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:3)))
                        (local.set $on (local.get $i32:3))
                      end
                      block $skip:10
                        (br_if $skip:10 (i32.eqz (local.get $on)))
                        (local.set $low.3 (local.get $count.1))
                        (local.set $low.4 (i32.const 0))
                        block $done:12
                          loop $again:11
                            (i32.eqz (i32.lt_s (local.get $low.4) (local.get $low.3)))
                            if
                              (br $done:12)
                            end
                            (local.set $at.1 (local.get $low.4))
                            (local.set $low.4 (i32.add (local.get $at.1) (i32.const 4)))
                            (local.set $low.5 (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)) (i32.const 256))) (i32.mul (local.get $at.1) (i32.const 16))))
                            (local.set $i32:1 (i32.add (local.get $low.5) (i32.const 0)))
                            (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                            (local.get $v128:1)
                            (local.set $t.2:0)
                            (local.set $i32:1 (i32.add (local.get $low.5) (i32.const 16)))
                            (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                            (local.get $v128:1)
                            (local.set $t.3:0)
                            (local.set $i32:1 (i32.add (local.get $low.5) (i32.const 32)))
                            (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                            (local.get $v128:1)
                            (local.set $t.4:0)
                            (local.set $i32:1 (i32.add (local.get $low.5) (i32.const 48)))
                            (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                            (local.get $v128:1)
                            (local.set $t.5:0)
                            (local.set $low.6 (i32.add (local.get $first.1) (local.get $at.1)))
                            (local.set $v128:1 (i32x4.splat (local.get $x_1)))
                            (local.set $v128:2 (i32x4.splat (local.get $x_shape1_1)))
                            (local.set $v128:3 (i32x4.splat (i32.add (i32.const 0) (local.get $i_1))))
                            (local.set $v128:4 (i32x4.splat (i32.mul (local.get $low.6) (i32.const 4))))
                            (local.set $v128:5 (i32x4.add (i32x4.add (local.get $v128:1) (i32x4.shl (i32x4.mul (local.get $v128:2) (i32x4.add (local.get $v128:3) (v128.const i32x4 0 1 2 3))) (i32.const 2))) (local.get $v128:4)))
                            (i32.eq (local.get $on) (i32.const 15))
                            (@metadata.code.branch_hint "\01")
                            if
                              (local.set $v128:6 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t.2:0) (local.get $t.3:0)))
                              (local.set $v128:7 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t.4:0) (local.get $t.5:0)))
                              (local.set $v128:8 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t.2:0) (local.get $t.3:0)))
                              (local.set $v128:9 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t.4:0) (local.get $t.5:0)))
                              (v128.store $data (i32x4.extract_lane 0 (local.get $v128:5)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:6) (local.get $v128:7)))
                              (v128.store $data (i32x4.extract_lane 1 (local.get $v128:5)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:6) (local.get $v128:7)))
                              (v128.store $data (i32x4.extract_lane 2 (local.get $v128:5)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:8) (local.get $v128:9)))
                              (v128.store $data (i32x4.extract_lane 3 (local.get $v128:5)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:8) (local.get $v128:9)))
                            else
                              (v128.store $scratch (i32.const 384) (local.get $t.2:0))
                              (v128.store $scratch (i32.const 512) (local.get $t.3:0))
                              (v128.store $scratch (i32.const 640) (local.get $t.4:0))
                              (v128.store $scratch (i32.const 768) (local.get $t.5:0))
                              (v128.store $scratch (i32.const 256) (local.get $v128:5))
                              (local.tee $i32:1 (local.get $on))
                              if
                                loop
                                  (local.set $i32:2 (i32.ctz (local.get $i32:1)))
                                  (local.set $i32:3 (i32.load $scratch offset=256 (i32.mul (local.get $i32:2) (i32.const 4))))
                                  (f32.store $data offset=0 (local.get $i32:3) (f32.load $scratch offset=384 (i32.mul (local.get $i32:2) (i32.const 4))))
                                  (f32.store $data offset=4 (local.get $i32:3) (f32.load $scratch offset=512 (i32.mul (local.get $i32:2) (i32.const 4))))
                                  (f32.store $data offset=8 (local.get $i32:3) (f32.load $scratch offset=640 (i32.mul (local.get $i32:2) (i32.const 4))))
                                  (f32.store $data offset=12 (local.get $i32:3) (f32.load $scratch offset=768 (i32.mul (local.get $i32:2) (i32.const 4))))
                                  (br_if 0 (local.tee $i32:1 (i32.and (local.get $i32:1) (i32.sub (local.get $i32:1) (i32.const 1)))))
                                end
                              end
                            end
                            (br $again:11)
                          end
                        end
                      end
                      (local.get $on)
                      (local.get $others:2)
                      (local.set $on)
                      (local.set $others:2)
                      block $skip:13
                        (br_if $skip:13 (i32.eqz (local.get $on)))
                        (local.set $low.7 (local.get $count.1))
                        (local.set $low.8 (i32.const 0))
                        block $done:15
                          loop $again:14
                            (i32.eqz (i32.lt_s (local.get $low.8) (local.get $low.7)))
                            if
                              (br $done:15)
                            end
                            (local.set $at.2 (local.get $low.8))
                            (local.set $low.8 (i32.add (local.get $at.2) (i32.const 1)))
                            (local.set $i32:1 (i32.add (i32.add (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 1024)) (i32.mul (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)) (i32.const 256))) (i32.mul (local.get $at.2) (i32.const 16))))
                            (local.set $v128:1 (v128.load $scratch offset=0 (local.get $i32:1)))
                            (local.get $v128:1)
                            (local.set $t.6:0)
                            (local.set $low.9 (i32.add (local.get $first.1) (local.get $at.2)))
                            block
                              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (local.get $low.9) (local.get $x_shape1_1)))))
                              (i32.ne (local.get $i32:1) (local.get $on))
                              (@metadata.code.branch_hint "\00")
                              if
                                (i32.eqz (i32.load $scratch (i32.const 1280)))
                                if
                                  (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                                  (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                                  (i32.store $scratch (i32.const 1472) (local.get $low.9))
                                  (i32.store $scratch (i32.const 1280) (i32.const 1))
                                end
                              end
                            end
                            (local.set $v128:1 (i32x4.splat (local.get $x_1)))
                            (local.set $v128:2 (i32x4.splat (local.get $x_shape1_1)))
                            (local.set $v128:3 (i32x4.splat (i32.add (i32.const 0) (local.get $i_1))))
                            (local.set $v128:4 (i32x4.splat (i32.mul (local.get $low.9) (i32.const 4))))
                            (local.set $v128:5 (i32x4.add (i32x4.add (local.get $v128:1) (i32x4.shl (i32x4.mul (local.get $v128:2) (i32x4.add (local.get $v128:3) (v128.const i32x4 0 1 2 3))) (i32.const 2))) (local.get $v128:4)))
                            (i32.eq (local.get $i32:1) (i32.const 15))
                            (@metadata.code.branch_hint "\01")
                            if
                              (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:5)))
                              (local.set $v128:6 (i32x4.splat (local.get $i32:2)))
                              (i32.and (i32.eq (i32.const 15) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:6) (i32x4.sub (local.get $v128:5) (v128.const i32x4 0 4 8 12)))))))
                              if
                                (v128.store $data offset=0 (local.get $i32:2) (local.get $t.6:0))
                              else
                                (local.set $i32:3 (i32x4.extract_lane 0 (local.get $v128:5)))
                                (f32.store $data offset=0 (local.get $i32:3) (f32x4.extract_lane 0 (local.get $t.6:0)))
                                (local.set $i32:4 (i32x4.extract_lane 1 (local.get $v128:5)))
                                (f32.store $data offset=0 (local.get $i32:4) (f32x4.extract_lane 1 (local.get $t.6:0)))
                                (local.set $i32:5 (i32x4.extract_lane 2 (local.get $v128:5)))
                                (f32.store $data offset=0 (local.get $i32:5) (f32x4.extract_lane 2 (local.get $t.6:0)))
                                (local.set $i32:6 (i32x4.extract_lane 3 (local.get $v128:5)))
                                (f32.store $data offset=0 (local.get $i32:6) (f32x4.extract_lane 3 (local.get $t.6:0)))
                              end
                            else
                              (v128.store $scratch (i32.const 384) (local.get $t.6:0))
                              (v128.store $scratch (i32.const 256) (local.get $v128:5))
                              (local.tee $i32:7 (local.get $i32:1))
                              if
                                loop
                                  (local.set $i32:8 (i32.ctz (local.get $i32:7)))
                                  (local.set $i32:9 (i32.load $scratch offset=256 (i32.mul (local.get $i32:8) (i32.const 4))))
                                  (f32.store $data offset=0 (local.get $i32:9) (f32.load $scratch offset=384 (i32.mul (local.get $i32:8) (i32.const 4))))
                                  (br_if 0 (local.tee $i32:7 (i32.and (local.get $i32:7) (i32.sub (local.get $i32:7) (i32.const 1)))))
                                end
                              end
                            end
                            (br $again:14)
                          end
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                      (br_if $skip:4 (i32.eqz (local.get $on)))
                    end
                    (local.set $first.1 (i32.add (local.get $first.1) (local.get $count.1)))
                    (br $again:5)
                  end
                end
                (local.set $end_2 (local.get $n_1))
                (local.set $low.10 (local.get $end_2))
                (local.set $low.11 (i32.const 0))
                block $done:17
                  loop $again:16
                    (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                    (i32.eqz (i32.lt_s (local.get $low.11) (local.get $low.10)))
                    if
                      (br $done:17)
                    end
                    (local.set $j_3 (local.get $low.11))
                    (local.set $low.11 (i32.add (local.get $j_3) (i32.const 1)))
                    (local.set $v128:2 (i32x4.splat (local.get $x_1)))
                    (local.set $v128:3 (i32x4.splat (local.get $x_shape1_1)))
                    (local.set $v128:4 (i32x4.splat (i32.add (i32.const 0) (local.get $i_1))))
                    (local.set $v128:5 (i32x4.splat (i32.mul (local.get $j_3) (i32.const 4))))
                    (local.set $v128:6 (i32x4.add (i32x4.add (local.get $v128:2) (i32x4.shl (i32x4.mul (local.get $v128:3) (i32x4.add (local.get $v128:4) (v128.const i32x4 0 1 2 3))) (i32.const 2))) (local.get $v128:5)))
                    block
                      (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (local.get $j_3) (local.get $x_shape1_1)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 1280)))
                        if
                          (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                          (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1472) (local.get $j_3))
                          (i32.store $scratch (i32.const 1280) (i32.const 2))
                        end
                      end
                    end
                    (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:6)))
                    (local.set $v128:7 (i32x4.splat (local.get $i32:2)))
                    (i32.and (i32.eq (local.get $i32:1) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:7) (i32x4.sub (local.get $v128:6) (v128.const i32x4 0 4 8 12)))))))
                    if
                      (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:2)))
                    else
                      (local.set $v128:8 (local.get $v128:6))
                      (i32.ne (local.get $i32:1) (i32.const 15))
                      if
                        (local.set $v128:9 (i32x4.splat (local.get $x_1)))
                        (local.set $v128:10 (i32x4.splat (local.get $i32:1)))
                        (local.set $v128:11 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:8 (i32x4.relaxed_laneselect (local.get $v128:6) (local.get $v128:9) (i32x4.eq (v128.and (local.get $v128:10) (local.get $v128:11)) (local.get $v128:11))))
                      end
                      (local.set $v128:1 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $data offset=0 (i32x4.extract_lane 0 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 1 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 2 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 3 (local.get $v128:8)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $v128:12 (i32x4.splat (local.get $i32:1)))
                        (local.set $v128:13 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:12) (local.get $v128:13)) (local.get $v128:13))))
                      end
                    end
                    (local.get $v128:1)
                    (local.set $t_1:0)
                    (local.set $v128:2 (i32x4.splat (local.get $x_1)))
                    (local.set $v128:3 (i32x4.splat (local.get $x_shape1_1)))
                    (local.set $v128:4 (i32x4.splat (i32.add (i32.const 0) (local.get $i_1))))
                    (local.set $v128:5 (i32x4.splat (i32.mul (i32.const 2) (i32.const 4))))
                    (local.set $v128:6 (i32x4.add (i32x4.add (local.get $v128:2) (i32x4.shl (i32x4.mul (local.get $v128:3) (i32x4.add (local.get $v128:4) (v128.const i32x4 0 1 2 3))) (i32.const 2))) (local.get $v128:5)))
                    block
                      (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 2) (local.get $x_shape1_1)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 1280)))
                        if
                          (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                          (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1472) (i32.const 2))
                          (i32.store $scratch (i32.const 1280) (i32.const 2))
                        end
                      end
                    end
                    (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:6)))
                    (local.set $v128:7 (i32x4.splat (local.get $i32:2)))
                    (i32.and (i32.eq (local.get $i32:1) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:7) (i32x4.sub (local.get $v128:6) (v128.const i32x4 0 4 8 12)))))))
                    if
                      (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:2)))
                    else
                      (local.set $v128:8 (local.get $v128:6))
                      (i32.ne (local.get $i32:1) (i32.const 15))
                      if
                        (local.set $v128:9 (i32x4.splat (local.get $x_1)))
                        (local.set $v128:10 (i32x4.splat (local.get $i32:1)))
                        (local.set $v128:11 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:8 (i32x4.relaxed_laneselect (local.get $v128:6) (local.get $v128:9) (i32x4.eq (v128.and (local.get $v128:10) (local.get $v128:11)) (local.get $v128:11))))
                      end
                      (local.set $v128:1 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $data offset=0 (i32x4.extract_lane 0 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 1 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 2 (local.get $v128:8)))) (f32.load $data offset=0 (i32x4.extract_lane 3 (local.get $v128:8)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $v128:12 (i32x4.splat (local.get $i32:1)))
                        (local.set $v128:13 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:12) (local.get $v128:13)) (local.get $v128:13))))
                      end
                    end
                    (local.get $v128:1)
                    (local.set $t_2:0)
                    (local.set $v128:1 (f32x4.add (local.get $t_1:0) (local.get $t_2:0)))
                    block
                      (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (local.get $j_3) (local.get $x_shape1_1)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 1280)))
                        if
                          (i32.store $scratch (i32.const 1344) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                          (i32.store $scratch (i32.const 1408) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1472) (local.get $j_3))
                          (i32.store $scratch (i32.const 1280) (i32.const 2))
                        end
                      end
                    end
                    (local.set $v128:2 (i32x4.splat (local.get $x_1)))
                    (local.set $v128:3 (i32x4.splat (local.get $x_shape1_1)))
                    (local.set $v128:4 (i32x4.splat (i32.add (i32.const 0) (local.get $i_1))))
                    (local.set $v128:5 (i32x4.splat (i32.mul (local.get $j_3) (i32.const 4))))
                    (local.set $v128:6 (i32x4.add (i32x4.add (local.get $v128:2) (i32x4.shl (i32x4.mul (local.get $v128:3) (i32x4.add (local.get $v128:4) (v128.const i32x4 0 1 2 3))) (i32.const 2))) (local.get $v128:5)))
                    (i32.eq (local.get $i32:1) (i32.const 15))
                    (@metadata.code.branch_hint "\01")
                    if
                      (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:6)))
                      (local.set $v128:7 (i32x4.splat (local.get $i32:2)))
                      (i32.and (i32.eq (i32.const 15) (i32.const 15)) (i32.eqz (v128.any_true (v128.or (v128.const i32x4 0 0 0 0) (v128.xor (local.get $v128:7) (i32x4.sub (local.get $v128:6) (v128.const i32x4 0 4 8 12)))))))
                      if
                        (v128.store $data offset=0 (local.get $i32:2) (local.get $v128:1))
                      else
                        (local.set $i32:3 (i32x4.extract_lane 0 (local.get $v128:6)))
                        (f32.store $data offset=0 (local.get $i32:3) (f32x4.extract_lane 0 (local.get $v128:1)))
                        (local.set $i32:4 (i32x4.extract_lane 1 (local.get $v128:6)))
                        (f32.store $data offset=0 (local.get $i32:4) (f32x4.extract_lane 1 (local.get $v128:1)))
                        (local.set $i32:5 (i32x4.extract_lane 2 (local.get $v128:6)))
                        (f32.store $data offset=0 (local.get $i32:5) (f32x4.extract_lane 2 (local.get $v128:1)))
                        (local.set $i32:6 (i32x4.extract_lane 3 (local.get $v128:6)))
                        (f32.store $data offset=0 (local.get $i32:6) (f32x4.extract_lane 3 (local.get $v128:1)))
                      end
                    else
                      (v128.store $scratch (i32.const 384) (local.get $v128:1))
                      (v128.store $scratch (i32.const 256) (local.get $v128:6))
                      (local.tee $i32:7 (local.get $i32:1))
                      if
                        loop
                          (local.set $i32:8 (i32.ctz (local.get $i32:7)))
                          (local.set $i32:9 (i32.load $scratch offset=256 (i32.mul (local.get $i32:8) (i32.const 4))))
                          (f32.store $data offset=0 (local.get $i32:9) (f32.load $scratch offset=384 (i32.mul (local.get $i32:8) (i32.const 4))))
                          (br_if 0 (local.tee $i32:7 (i32.and (local.get $i32:7) (i32.sub (local.get $i32:7) (i32.const 1)))))
                        end
                      end
                    end
                    (br $again:16)
                  end
                end
              end
              (local.set $on (i32.or (local.get $on) (local.get $others:1)))
              (br_if $skip:0 (i32.eqz (local.get $on)))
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
      (local.set $note.index1.int32 (i32.load $scratch (i32.const 1472)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 289))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.const 0))
        (i32.store $data offset=24 (local.get $status_1) (local.get $x_shape1_1))
        (i32.store $data offset=28 (local.get $status_1) (local.get $note.index1.int32))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "proved_in_range_kernel.cost") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.add (f32.const 0x1.8000000000000p+2) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $n_1)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.c000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $x_shape1_1)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.4000000000000p+2) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
