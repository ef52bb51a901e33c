(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "chain_of_branches_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $t_1:0 v128) (local $t_2 i32) (local $t_3:0 v128) (local $t_4:0 v128) (local $t_5:0 v128) (local $t_6:0 v128) (local $t_7:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $others:1 i32) (local $i32:1 i32) (local $i32:2 i32) (local $v128:1 v128) (local $i64:1 i64) (local $i64:2 i64) (local $i32:3 i32) (local $v128:2 v128) (local $v128:3 v128) (local $others:2 i32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $others:3 i32) (local $i32:7 i32) (local $i32:8 i32) (local $i32:9 i32) (local $i32:10 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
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
                block $past:1
                  block
                    (local.set $i32:1 (i32.sub (i32.const 0) (local.get $i_1)))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.shl (i32.lt_u (local.get $i32:1) (i32.const 4)) (local.get $i32:1))))
                    (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                    (local.set $on (local.get $i32:2))
                  end
                  block $skip:2
                    (br_if $skip:2 (i32.eqz (local.get $on)))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                            (i32.store $scratch (i32.const 1024) (i32.const 2))
                          end
                        end
                      end
                      (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                      (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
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
                    (i32x4.bitmask (i32x4.lt_u (local.get $t_1:0) (v128.const i32x4 3 3 3 3)))
                    (local.set $t_2)
                    block $past:3
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (i32.xor (local.get $t_2) (i32.const 15))))
                        (i32.eqz (local.get $i32:1))
                        br_if $past:3
                        (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:4
                        (i32.eqz (i32.load $scratch (i32.const 1024)))
                        if
                          (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                          (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1024) (i32.const 9))
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                    end
                    (i32x4.lt_s (local.get $t_1:0) (v128.const i32x4 2 2 2 2))
                    (local.set $t_3:0)
                    (i32x4.lt_s (local.get $t_1:0) (v128.const i32x4 1 1 1 1))
                    (local.set $t_4:0)
                    (local.set $v128:1 (i32x4.splat (local.get $t_2)))
                    (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                    (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))
                    (local.set $t_5:0)
                    (local.set $v128:1 (i32x4.relaxed_laneselect (i32x4.relaxed_laneselect (v128.const i32x4 3 3 3 3) (i32x4.relaxed_laneselect (v128.const i32x4 1 1 1 1) (v128.const i32x4 4 4 4 4) (local.get $t_3:0)) (local.get $t_4:0)) (v128.const i32x4 0 0 0 0) (local.get $t_5:0)))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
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
                            (i32.store $scratch (i32.const 1024) (i32.const 2))
                          end
                        end
                      end
                      (local.set $i32:3 (local.get $i32:2))
                      (v128.store $scratch (i32.const 384) (local.get $v128:1))
                      (local.tee $i32:4 (local.get $i32:3))
                      if
                        loop
                          (local.set $i32:5 (i32.ctz (local.get $i32:4)))
                          (local.set $i32:6 (i32.add (local.get $i32:1) (i32.mul (local.get $i32:5) (i32.const 4))))
                          (i32.store $data offset=0 (local.get $i32:6) (i32.load $scratch offset=384 (i32.mul (local.get $i32:5) (i32.const 4))))
                          (br_if 0 (local.tee $i32:4 (i32.and (local.get $i32:4) (i32.sub (local.get $i32:4) (i32.const 1)))))
                        end
                      end
                    end
                  end
                  (local.get $on)
                  (local.get $others:1)
                  (local.set $on)
                  (local.set $others:1)
                  block $skip:5
                    (br_if $skip:5 (i32.eqz (local.get $on)))
                    block $past:6
                      block
                        block
                          (i32.eqz (i32.lt_s (local.get $i_1) (i32.sub (select (i32.const 5) (i32.const -2147483645) (i32.gt_s (i32.const 5) (i32.const -2147483645))) (i32.const 3))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $others:2 (i32.const 0))
                          (br 1)
                        end
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.const 5)) (i64.extend_i32_s (local.get $i_1))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                        (local.set $i32:1 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                        (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:7
                        (br_if $skip:7 (i32.eqz (local.get $on)))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                                (i32.store $scratch (i32.const 1024) (i32.const 4))
                              end
                            end
                          end
                          (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                          (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                          (i32.ne (local.get $i32:2) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                            (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                            (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
                          end
                        end
                        (local.get $v128:1)
                        (local.set $t_6:0)
                        block $past:8
                          block
                            (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32x4.bitmask (i32x4.gt_s (local.get $t_6:0) (v128.const i32x4 0 0 0 0))) (i32.const 15))))
                            (i32.eqz (local.get $i32:1))
                            br_if $past:8
                            (local.set $others:3 (i32.xor (local.get $on) (local.get $i32:1)))
                            (local.set $on (local.get $i32:1))
                          end
                          block $skip:9
                            (i32.eqz (i32.load $scratch (i32.const 1024)))
                            if
                              (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                              (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                              (i32.store $scratch (i32.const 1024) (i32.const 11))
                            end
                          end
                          (local.set $on (i32.or (local.get $on) (local.get $others:3)))
                        end
                      end
                      (local.get $on)
                      (local.get $others:2)
                      (local.set $on)
                      (local.set $others:2)
                      block $skip:10
                        (br_if $skip:10 (i32.eqz (local.get $on)))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                                (i32.store $scratch (i32.const 1024) (i32.const 6))
                              end
                            end
                          end
                          (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                          (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                          (i32.ne (local.get $i32:2) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                            (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                            (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
                          end
                        end
                        (local.get $v128:1)
                        (local.set $t_7:0)
                        block $past:11
                          block
                            (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32x4.bitmask (i32x4.ge_s (local.get $t_7:0) (v128.const i32x4 0 0 0 0))) (i32.const 15))))
                            (i32.eqz (local.get $i32:1))
                            br_if $past:11
                            (local.set $others:3 (i32.xor (local.get $on) (local.get $i32:1)))
                            (local.set $on (local.get $i32:1))
                          end
                          block $skip:12
                            (i32.eqz (i32.load $scratch (i32.const 1024)))
                            if
                              (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                              (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                              (i32.store $scratch (i32.const 1024) (i32.const 13))
                            end
                          end
                          (local.set $on (i32.or (local.get $on) (local.get $others:3)))
                        end
                        (local.set $i32:1 (i32x4.extract_lane 0 (local.get $t_7:0)))
                        (local.set $i32:2 (i32x4.extract_lane 1 (local.get $t_7:0)))
                        (local.set $i32:3 (i32x4.extract_lane 2 (local.get $t_7:0)))
                        (local.set $i32:4 (i32x4.extract_lane 3 (local.get $t_7:0)))
                        (local.set $v128:1 (i32x4.replace_lane 3 (i32x4.replace_lane 2 (i32x4.replace_lane 1 (i32x4.splat (select (i32.shl (i32x4.extract_lane 0 (v128.const i32x4 1 1 1 1)) (local.get $i32:1)) (i32.const 0) (i32.lt_u (local.get $i32:1) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 1 (v128.const i32x4 1 1 1 1)) (local.get $i32:2)) (i32.const 0) (i32.lt_u (local.get $i32:2) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 2 (v128.const i32x4 1 1 1 1)) (local.get $i32:3)) (i32.const 0) (i32.lt_u (local.get $i32:3) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 3 (v128.const i32x4 1 1 1 1)) (local.get $i32:4)) (i32.const 0) (i32.lt_u (local.get $i32:4) (i32.const 32)))))
                        (local.set $i32:5 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (v128.store $data offset=0 (local.get $i32:5) (local.get $v128:1))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                            (local.set $i32:6 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                            (i32.ne (local.get $i32:6) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 1024)))
                              if
                                (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:6) (local.get $on))))
                                (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                                (i32.store $scratch (i32.const 1216) (local.get $i_1))
                                (i32.store $scratch (i32.const 1024) (i32.const 6))
                              end
                            end
                          end
                          (local.set $i32:7 (local.get $i32:6))
                          (v128.store $scratch (i32.const 384) (local.get $v128:1))
                          (local.tee $i32:8 (local.get $i32:7))
                          if
                            loop
                              (local.set $i32:9 (i32.ctz (local.get $i32:8)))
                              (local.set $i32:10 (i32.add (local.get $i32:5) (i32.mul (local.get $i32:9) (i32.const 4))))
                              (i32.store $data offset=0 (local.get $i32:10) (i32.load $scratch offset=384 (i32.mul (local.get $i32:9) (i32.const 4))))
                              (br_if 0 (local.tee $i32:8 (i32.and (local.get $i32:8) (i32.sub (local.get $i32:8) (i32.const 1)))))
                            end
                          end
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                    end
                  end
                  (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                end
              end
              (br_if $straight (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
            end
            (br $finished)
          end
          (local.set $on (local.tee $alive (i32.const 15)))
          block $skip:13
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            block $past:14
              block
                block
                  (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (br $past:14)
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 15))))
                (i32.eqz (local.get $i32:1))
                (@metadata.code.branch_hint "\01")
                br_if $past:14
                (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                (local.set $on (local.get $i32:1))
              end
              block $skip:15
                (local.set $alive (i32.xor (local.get $alive) (local.get $on)))
                (local.set $on (i32.const 0))
                (br $skip:15)
              end
              (local.set $on (i32.or (local.get $on) (local.get $others:1)))
              (br_if $skip:13 (i32.eqz (local.get $on)))
            end
            (local.set $i_1 (local.get $global_x_1))
            block $past:16
              block
                (local.set $i32:1 (i32.sub (i32.const 0) (local.get $i_1)))
                (local.set $i32:2 (i32.and (local.get $on) (i32.shl (i32.lt_u (local.get $i32:1) (i32.const 4)) (local.get $i32:1))))
                (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                (local.set $on (local.get $i32:2))
              end
              block $skip:17
                (br_if $skip:17 (i32.eqz (local.get $on)))
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                        (i32.store $scratch (i32.const 1024) (i32.const 2))
                      end
                    end
                  end
                  (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                  (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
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
                (i32x4.bitmask (i32x4.lt_u (local.get $t_1:0) (v128.const i32x4 3 3 3 3)))
                (local.set $t_2)
                block $past:18
                  block
                    (local.set $i32:1 (i32.and (local.get $on) (i32.xor (local.get $t_2) (i32.const 15))))
                    (i32.eqz (local.get $i32:1))
                    br_if $past:18
                    (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:1)))
                    (local.set $on (local.get $i32:1))
                  end
                  block $skip:19
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1024) (i32.const 9))
                    end
                  end
                  (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                end
                (i32x4.lt_s (local.get $t_1:0) (v128.const i32x4 2 2 2 2))
                (local.set $t_3:0)
                (i32x4.lt_s (local.get $t_1:0) (v128.const i32x4 1 1 1 1))
                (local.set $t_4:0)
                (local.set $v128:1 (i32x4.splat (local.get $t_2)))
                (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))
                (local.set $t_5:0)
                (local.set $v128:1 (i32x4.relaxed_laneselect (i32x4.relaxed_laneselect (v128.const i32x4 3 3 3 3) (i32x4.relaxed_laneselect (v128.const i32x4 1 1 1 1) (v128.const i32x4 4 4 4 4) (local.get $t_3:0)) (local.get $t_4:0)) (v128.const i32x4 0 0 0 0) (local.get $t_5:0)))
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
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
                        (i32.store $scratch (i32.const 1024) (i32.const 2))
                      end
                    end
                  end
                  (local.set $i32:3 (local.get $i32:2))
                  (v128.store $scratch (i32.const 384) (local.get $v128:1))
                  (local.tee $i32:4 (local.get $i32:3))
                  if
                    loop
                      (local.set $i32:5 (i32.ctz (local.get $i32:4)))
                      (local.set $i32:6 (i32.add (local.get $i32:1) (i32.mul (local.get $i32:5) (i32.const 4))))
                      (i32.store $data offset=0 (local.get $i32:6) (i32.load $scratch offset=384 (i32.mul (local.get $i32:5) (i32.const 4))))
                      (br_if 0 (local.tee $i32:4 (i32.and (local.get $i32:4) (i32.sub (local.get $i32:4) (i32.const 1)))))
                    end
                  end
                end
              end
              (local.get $on)
              (local.get $others:1)
              (local.set $on)
              (local.set $others:1)
              block $skip:20
                (br_if $skip:20 (i32.eqz (local.get $on)))
                block $past:21
                  block
                    block
                      (i32.eqz (i32.lt_s (local.get $i_1) (i32.sub (select (i32.const 5) (i32.const -2147483645) (i32.gt_s (i32.const 5) (i32.const -2147483645))) (i32.const 3))))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (local.set $others:2 (i32.const 0))
                      (br 1)
                    end
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.const 5)) (i64.extend_i32_s (local.get $i_1))) (i64.const 0)))
                    (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                    (local.set $i32:1 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                    (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:1)))
                    (local.set $on (local.get $i32:1))
                  end
                  block $skip:22
                    (br_if $skip:22 (i32.eqz (local.get $on)))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                            (i32.store $scratch (i32.const 1024) (i32.const 4))
                          end
                        end
                      end
                      (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                      (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                      (i32.ne (local.get $i32:2) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                        (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
                      end
                    end
                    (local.get $v128:1)
                    (local.set $t_6:0)
                    block $past:23
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32x4.bitmask (i32x4.gt_s (local.get $t_6:0) (v128.const i32x4 0 0 0 0))) (i32.const 15))))
                        (i32.eqz (local.get $i32:1))
                        br_if $past:23
                        (local.set $others:3 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:24
                        (i32.eqz (i32.load $scratch (i32.const 1024)))
                        if
                          (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                          (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1024) (i32.const 11))
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:3)))
                    end
                  end
                  (local.get $on)
                  (local.get $others:2)
                  (local.set $on)
                  (local.set $others:2)
                  block $skip:25
                    (br_if $skip:25 (i32.eqz (local.get $on)))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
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
                            (i32.store $scratch (i32.const 1024) (i32.const 6))
                          end
                        end
                      end
                      (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                      (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                      (i32.ne (local.get $i32:2) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $v128:2 (i32x4.splat (local.get $i32:2)))
                        (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))))
                      end
                    end
                    (local.get $v128:1)
                    (local.set $t_7:0)
                    block $past:26
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32x4.bitmask (i32x4.ge_s (local.get $t_7:0) (v128.const i32x4 0 0 0 0))) (i32.const 15))))
                        (i32.eqz (local.get $i32:1))
                        br_if $past:26
                        (local.set $others:3 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:27
                        (i32.eqz (i32.load $scratch (i32.const 1024)))
                        if
                          (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                          (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1024) (i32.const 13))
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:3)))
                    end
                    (local.set $i32:1 (i32x4.extract_lane 0 (local.get $t_7:0)))
                    (local.set $i32:2 (i32x4.extract_lane 1 (local.get $t_7:0)))
                    (local.set $i32:3 (i32x4.extract_lane 2 (local.get $t_7:0)))
                    (local.set $i32:4 (i32x4.extract_lane 3 (local.get $t_7:0)))
                    (local.set $v128:1 (i32x4.replace_lane 3 (i32x4.replace_lane 2 (i32x4.replace_lane 1 (i32x4.splat (select (i32.shl (i32x4.extract_lane 0 (v128.const i32x4 1 1 1 1)) (local.get $i32:1)) (i32.const 0) (i32.lt_u (local.get $i32:1) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 1 (v128.const i32x4 1 1 1 1)) (local.get $i32:2)) (i32.const 0) (i32.lt_u (local.get $i32:2) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 2 (v128.const i32x4 1 1 1 1)) (local.get $i32:3)) (i32.const 0) (i32.lt_u (local.get $i32:3) (i32.const 32)))) (select (i32.shl (i32x4.extract_lane 3 (v128.const i32x4 1 1 1 1)) (local.get $i32:4)) (i32.const 0) (i32.lt_u (local.get $i32:4) (i32.const 32)))))
                    (local.set $i32:5 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 3) (i32.gt_u (local.get $x_shape0_1) (i32.const 3))) (i32.const 3))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (v128.store $data offset=0 (local.get $i32:5) (local.get $v128:1))
                        (br 1)
                      end
                      block
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                        (local.set $i32:6 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                        (i32.ne (local.get $i32:6) (local.get $on))
                        (@metadata.code.branch_hint "\00")
                        if
                          (i32.eqz (i32.load $scratch (i32.const 1024)))
                          if
                            (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:6) (local.get $on))))
                            (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                            (i32.store $scratch (i32.const 1216) (local.get $i_1))
                            (i32.store $scratch (i32.const 1024) (i32.const 6))
                          end
                        end
                      end
                      (local.set $i32:7 (local.get $i32:6))
                      (v128.store $scratch (i32.const 384) (local.get $v128:1))
                      (local.tee $i32:8 (local.get $i32:7))
                      if
                        loop
                          (local.set $i32:9 (i32.ctz (local.get $i32:8)))
                          (local.set $i32:10 (i32.add (local.get $i32:5) (i32.mul (local.get $i32:9) (i32.const 4))))
                          (i32.store $data offset=0 (local.get $i32:10) (i32.load $scratch offset=384 (i32.mul (local.get $i32:9) (i32.const 4))))
                          (br_if 0 (local.tee $i32:8 (i32.and (local.get $i32:8) (i32.sub (local.get $i32:8) (i32.const 1)))))
                        end
                      end
                    end
                  end
                  (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                end
              end
              (local.set $on (i32.or (local.get $on) (local.get $others:1)))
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
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (select (i32.const 273) (i32.const 1) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "chain_of_branches_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.4000000000000p+5) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
