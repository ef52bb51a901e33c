(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "softmax_kernel") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_shape1_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $row_1 i32) (local $t_1 i32) (local $top_1:0 v128) (local $top_1:1 v128) (local $top_1:2 v128) (local $top_1:3 v128) (local $end_1 i32) (local $end_2 i32) (local $stride.1 i32) (local $stride.2 i32) (local $stride.3 i64) (local $phase.2 i32) (local $j_1 i32) (local $t_2:0 v128) (local $t_2:1 v128) (local $t_2:2 v128) (local $t_2:3 v128) (local $low.1 f32) (local $block_max_1 f32) (local $total_1:0 v128) (local $total_1:1 v128) (local $total_1:2 v128) (local $total_1:3 v128) (local $end_3 i32) (local $end_4 i32) (local $stride.4 i32) (local $stride.5 i32) (local $stride.6 i64) (local $phase.10 i32) (local $j_3 i32) (local $t_3:0 v128) (local $t_3:1 v128) (local $t_3:2 v128) (local $t_3:3 v128) (local $argument_1:0 v128) (local $argument_1:1 v128) (local $argument_1:2 v128) (local $argument_1:3 v128) (local $x_2:0 v128) (local $x_2:1 v128) (local $x_2:2 v128) (local $x_2:3 v128) (local $n_3:0 v128) (local $n_3:1 v128) (local $n_3:2 v128) (local $n_3:3 v128) (local $rest_4:0 v128) (local $rest_4:1 v128) (local $rest_4:2 v128) (local $rest_4:3 v128) (local $series_5:0 v128) (local $series_5:1 v128) (local $series_5:2 v128) (local $series_5:3 v128) (local $both_6:0 v128) (local $both_6:1 v128) (local $both_6:2 v128) (local $both_6:3 v128) (local $half_7:0 v128) (local $half_7:1 v128) (local $half_7:2 v128) (local $half_7:3 v128) (local $value_8:0 v128) (local $value_8:1 v128) (local $value_8:2 v128) (local $value_8:3 v128) (local $e_1:0 v128) (local $e_1:1 v128) (local $e_1:2 v128) (local $e_1:3 v128) (local $low.2 f32) (local $block_sum_1 f32) (local $scale_1 f32) (local $end_5 i32) (local $end_6 i32) (local $stride.7 i32) (local $stride.8 i32) (local $stride.9 i64) (local $phase.18 i32) (local $j_4 i32) (local $t_4:0 v128) (local $t_4:1 v128) (local $t_4:2 v128) (local $t_4:3 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $stride.3:after i64) (local $stride.2:after i32) (local $column i32) (local $others:1 i32) (local $i32:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i64:1 i64) (local $i64:2 i64) (local $i32:2 i32) (local $i32:3 i32) (local $low.1:after f32) (local $total v128) (local $stride.6:after i64) (local $stride.5:after i32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $low.2:after f32) (local $stride.9:after i64) (local $stride.8:after i32) (local $scale_1:after f32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32) (local $note.index1.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 2048) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $row_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (v128.const f32x4 -inf -inf -inf -inf)
              (v128.const f32x4 -inf -inf -inf -inf)
              (v128.const f32x4 -inf -inf -inf -inf)
              (v128.const f32x4 -inf -inf -inf -inf)
              (local.set $top_1:3)
              (local.set $top_1:2)
              (local.set $top_1:1)
              (local.set $top_1:0)
              (local.set $end_1 (local.get $t_1))
              (local.set $end_2 (local.get $x_shape1_1))
              (local.set $stride.1 (i32.const 0))
              (local.set $stride.2 (i32.const 0))
              (local.set $stride.3 (i64.extend_i32_s (local.get $end_2)))
              (local.set $stride.3:after (local.get $stride.3))
              (local.set $stride.2:after (local.get $stride.2))
            end
            (v128.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:0))
            (v128.store $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:1))
            (v128.store $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:2))
            (v128.store $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:3))
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $stride.3 (local.get $stride.3:after))
          (local.set $stride.2 (local.get $stride.2:after))
          block $done:1
            loop $again:2
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $stride.1 (i32.const 0))
              (local.set $phase.2 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.1) (i32.gt_s (local.get $stride.1) (i32.const 2147483392)))) (local.get $stride.3)) (i32.le_s (i32.const 256) (i32.const 0))))
              (local.get $phase.2)
              if
                (br $done:1)
              else
              end
              (local.set $stride.1 (i32.const 0))
              (local.set $row_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      (local.set $top_1:0 (v128.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $top_1:1 (v128.load $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $top_1:2 (v128.load $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $top_1:3 (v128.load $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64))))
                      block $skip:3
                        (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                        (i32.eqz (i32.lt_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $j_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $x_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_1) (i32.const 4))))
                        (i32.eqz (i32.lt_u (local.get $row_1) (local.get $x_shape0_1)))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (i32.eqz (i32.lt_u (local.get $j_1) (i32.sub (select (local.get $x_shape1_1) (i32.const 15) (i32.gt_u (local.get $x_shape1_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $read:0:0 (v128.load $data offset=0 (local.get $i32:1)))
                        (local.set $read:0:1 (v128.load $data offset=16 (local.get $i32:1)))
                        (local.set $read:0:2 (v128.load $data offset=32 (local.get $i32:1)))
                        (local.set $read:0:3 (v128.load $data offset=48 (local.get $i32:1)))
                        (local.set $v128:1 (local.get $read:0:0))
                        (local.set $v128:2 (local.get $read:0:1))
                        (local.set $v128:3 (local.get $read:0:2))
                        (local.set $v128:4 (local.get $read:0:3))
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $t_2:3)
                        (local.set $t_2:2)
                        (local.set $t_2:1)
                        (local.set $t_2:0)
                        (local.set $v128:1 (v128.or (f32x4.pmax (local.get $top_1:0) (local.get $t_2:0)) (f32x4.ne (local.get $t_2:0) (local.get $t_2:0))))
                        (local.set $v128:2 (v128.or (f32x4.pmax (local.get $top_1:1) (local.get $t_2:1)) (f32x4.ne (local.get $t_2:1) (local.get $t_2:1))))
                        (local.set $v128:3 (v128.or (f32x4.pmax (local.get $top_1:2) (local.get $t_2:2)) (f32x4.ne (local.get $t_2:2) (local.get $t_2:2))))
                        (local.set $v128:4 (v128.or (f32x4.pmax (local.get $top_1:3) (local.get $t_2:3)) (f32x4.ne (local.get $t_2:3) (local.get $t_2:3))))
                        (i32.ne (local.get $on) (i32.const 65535))
                        (@metadata.code.branch_hint "\00")
                        if
                          (local.set $v128:5 (i32x4.splat (local.get $on)))
                          (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                          (local.set $v128:7 (v128.load $scratch (i32.const 16)))
                          (local.set $v128:8 (v128.load $scratch (i32.const 32)))
                          (local.set $v128:9 (v128.load $scratch (i32.const 48)))
                          (local.set $v128:1 (i32x4.relaxed_laneselect (local.get $v128:1) (local.get $top_1:0) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
                          (local.set $v128:2 (i32x4.relaxed_laneselect (local.get $v128:2) (local.get $top_1:1) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:7)) (local.get $v128:7))))
                          (local.set $v128:3 (i32x4.relaxed_laneselect (local.get $v128:3) (local.get $top_1:2) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:8)) (local.get $v128:8))))
                          (local.set $v128:4 (i32x4.relaxed_laneselect (local.get $v128:4) (local.get $top_1:3) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:9)) (local.get $v128:9))))
                        end
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $top_1:3)
                        (local.set $top_1:2)
                        (local.set $top_1:1)
                        (local.set $top_1:0)
                      end
                      (v128.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:0))
                      (v128.store $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:1))
                      (v128.store $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:2))
                      (v128.store $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:3))
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  (local.set $top_1:0 (v128.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $top_1:1 (v128.load $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $top_1:2 (v128.load $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $top_1:3 (v128.load $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64))))
                  block $skip:4
                    (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                    block $past:5
                      block
                        block
                          (i32.eqz (i32.lt_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $others:1 (i32.const 0))
                          (br 1)
                        end
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.wrap_i64 (local.get $stride.3))) (i64.extend_i32_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                        (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                        (i32.eqz (local.get $i32:2))
                        br_if $past:5
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                        (local.set $on (local.get $i32:2))
                      end
                      block $skip:6
                        (local.set $j_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $x_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $row_1) (local.get $x_shape0_1)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $j_1) (i32.sub (select (local.get $x_shape1_1) (i32.const 15) (i32.gt_u (local.get $x_shape1_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                            (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                            (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                            (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape1_1)) (i64.extend_i32_u (local.get $j_1))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                            (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 65535) (i32.const 0) (i32.lt_u (local.get $row_1) (local.get $x_shape0_1))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 2048)))
                              if
                                (i32.store $scratch (i32.const 2112) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 2176) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 2240) (local.get $row_1))
                                (i32.store $scratch (i32.const 2304) (local.get $j_1))
                                (i32.store $scratch (i32.const 2048) (i32.const 1))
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
                        (local.set $v128:1 (v128.or (f32x4.pmax (local.get $top_1:0) (local.get $t_2:0)) (f32x4.ne (local.get $t_2:0) (local.get $t_2:0))))
                        (local.set $v128:2 (v128.or (f32x4.pmax (local.get $top_1:1) (local.get $t_2:1)) (f32x4.ne (local.get $t_2:1) (local.get $t_2:1))))
                        (local.set $v128:3 (v128.or (f32x4.pmax (local.get $top_1:2) (local.get $t_2:2)) (f32x4.ne (local.get $t_2:2) (local.get $t_2:2))))
                        (local.set $v128:4 (v128.or (f32x4.pmax (local.get $top_1:3) (local.get $t_2:3)) (f32x4.ne (local.get $t_2:3) (local.get $t_2:3))))
                        (i32.ne (local.get $on) (i32.const 65535))
                        (@metadata.code.branch_hint "\00")
                        if
                          (local.set $v128:5 (i32x4.splat (local.get $on)))
                          (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                          (local.set $v128:7 (v128.load $scratch (i32.const 16)))
                          (local.set $v128:8 (v128.load $scratch (i32.const 32)))
                          (local.set $v128:9 (v128.load $scratch (i32.const 48)))
                          (local.set $v128:1 (i32x4.relaxed_laneselect (local.get $v128:1) (local.get $top_1:0) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
                          (local.set $v128:2 (i32x4.relaxed_laneselect (local.get $v128:2) (local.get $top_1:1) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:7)) (local.get $v128:7))))
                          (local.set $v128:3 (i32x4.relaxed_laneselect (local.get $v128:3) (local.get $top_1:2) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:8)) (local.get $v128:8))))
                          (local.set $v128:4 (i32x4.relaxed_laneselect (local.get $v128:4) (local.get $top_1:3) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:9)) (local.get $v128:9))))
                        end
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $top_1:3)
                        (local.set $top_1:2)
                        (local.set $top_1:1)
                        (local.set $top_1:0)
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                    end
                  end
                  (v128.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:0))
                  (v128.store $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:1))
                  (v128.store $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:2))
                  (v128.store $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:3))
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                end
              end
              (local.set $stride.2 (i32.add (local.get $stride.2) (i32.const 256)))
              (local.set $stride.3 (i64.sub (local.get $stride.3) (i64.extend_i32_s (i32.const 256))))
              (br $again:2)
            end
          end
          (local.set $total (v128.const f32x4 -inf -inf -inf -inf))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            (local.set $top_1:0 (v128.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $top_1:1 (v128.load $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $top_1:2 (v128.load $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $top_1:3 (v128.load $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64))))
            block $skip:7
              (local.set $v128:1 (v128.or (f32x4.pmax (local.get $top_1:2) (local.get $top_1:3)) (f32x4.ne (local.get $top_1:3) (local.get $top_1:3))))
              (local.set $v128:2 (v128.or (f32x4.pmax (v128.or (f32x4.pmax (local.get $top_1:0) (local.get $top_1:1)) (f32x4.ne (local.get $top_1:1) (local.get $top_1:1))) (local.get $v128:1)) (f32x4.ne (local.get $v128:1) (local.get $v128:1))))
              (local.set $total (v128.or (f32x4.pmax (local.get $total) (local.get $v128:2)) (f32x4.ne (local.get $v128:2) (local.get $v128:2))))
              (local.set $low.1:after (local.get $low.1))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $low.1 (local.get $low.1:after))
          (local.set $v128:3 (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total)))
          (local.set $v128:4 (v128.or (f32x4.pmax (local.get $total) (local.get $v128:3)) (f32x4.ne (local.get $v128:3) (local.get $v128:3))))
          (local.set $v128:5 (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:4) (local.get $v128:4)))
          (local.set $low.1 (f32x4.extract_lane 0 (v128.or (f32x4.pmax (local.get $v128:4) (local.get $v128:5)) (f32x4.ne (local.get $v128:5) (local.get $v128:5)))))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:8
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (local.set $block_max_1 (local.get $low.1))
              (local.set $v128:1 (f32x4.splat (local.get $block_max_1)))
              (local.get $v128:1)
              (local.get $v128:1)
              (local.get $v128:1)
              (local.get $v128:1)
              (local.set $top_1:3)
              (local.set $top_1:2)
              (local.set $top_1:1)
              (local.set $top_1:0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (local.set $total_1:3)
              (local.set $total_1:2)
              (local.set $total_1:1)
              (local.set $total_1:0)
              (local.set $end_3 (local.get $t_1))
              (local.set $end_4 (local.get $x_shape1_1))
              (local.set $stride.4 (i32.const 0))
              (local.set $stride.5 (i32.const 0))
              (local.set $stride.6 (i64.extend_i32_s (local.get $end_4)))
              (local.set $stride.6:after (local.get $stride.6))
              (local.set $stride.5:after (local.get $stride.5))
            end
            (v128.store $scratch offset=2368 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:0))
            (v128.store $scratch offset=2384 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:1))
            (v128.store $scratch offset=2400 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:2))
            (v128.store $scratch offset=2416 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:3))
            (v128.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:0))
            (v128.store $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:1))
            (v128.store $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:2))
            (v128.store $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64)) (local.get $top_1:3))
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $stride.6 (local.get $stride.6:after))
          (local.set $stride.5 (local.get $stride.5:after))
          block $done:9
            loop $again:10
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $stride.4 (i32.const 0))
              (local.set $phase.10 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.4) (i32.gt_s (local.get $stride.4) (i32.const 2147483392)))) (local.get $stride.6)) (i32.le_s (i32.const 256) (i32.const 0))))
              (local.get $phase.10)
              if
                (br $done:9)
              else
              end
              (local.set $stride.4 (i32.const 0))
              (local.set $row_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              loop
                (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                (local.set $on (i32.const 65535))
                (local.set $alive (local.get $on))
                (local.set $total_1:0 (v128.load $scratch offset=2368 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $total_1:1 (v128.load $scratch offset=2384 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $total_1:2 (v128.load $scratch offset=2400 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $total_1:3 (v128.load $scratch offset=2416 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $top_1:0 (v128.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $top_1:1 (v128.load $scratch offset=1040 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $top_1:2 (v128.load $scratch offset=1056 (i32.mul (local.get $gang) (i32.const 64))))
                (local.set $top_1:3 (v128.load $scratch offset=1072 (i32.mul (local.get $gang) (i32.const 64))))
                block $skip:11
                  (local.set $i32:1 (i32.wrap_i64 (local.get $stride.6)))
                  block $past:12
                    block
                      block
                        (i32.eqz (i32.lt_s (i32.add (local.get $stride.4) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (local.set $others:1 (i32.const 0))
                        (br 1)
                      end
                      (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.wrap_i64 (local.get $stride.6))) (i64.extend_i32_s (i32.add (local.get $stride.4) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))) (i64.const 0)))
                      (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                      (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                      (i32.eqz (local.get $i32:2))
                      br_if $past:12
                      (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                      (local.set $on (local.get $i32:2))
                    end
                    block $skip:13
                      (local.set $j_3 (i32.add (local.get $stride.5) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                      (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $x_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_3) (i32.const 4))))
                      block
                        block
                          (i32.eqz (i32.lt_u (local.get $row_1) (local.get $x_shape0_1)))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (i32.eqz (i32.lt_u (local.get $j_3) (i32.sub (select (local.get $x_shape1_1) (i32.const 15) (i32.gt_u (local.get $x_shape1_1) (i32.const 15))) (i32.const 15))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                          (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                          (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                          (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                          (br 1)
                        end
                        block
                          (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape1_1)) (i64.extend_i32_u (local.get $j_3))) (i64.const 0)))
                          (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                          (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 65535) (i32.const 0) (i32.lt_u (local.get $row_1) (local.get $x_shape0_1))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))))
                          (i32.ne (local.get $i32:2) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (i32.eqz (i32.load $scratch (i32.const 2048)))
                            if
                              (i32.store $scratch (i32.const 2112) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                              (i32.store $scratch (i32.const 2176) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                              (i32.store $scratch (i32.const 2240) (local.get $row_1))
                              (i32.store $scratch (i32.const 2304) (local.get $j_3))
                              (i32.store $scratch (i32.const 2048) (i32.const 2))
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
                      (local.set $t_3:3)
                      (local.set $t_3:2)
                      (local.set $t_3:1)
                      (local.set $t_3:0)
                      (f32x4.sub (local.get $t_3:0) (local.get $top_1:0))
                      (f32x4.sub (local.get $t_3:1) (local.get $top_1:1))
                      (f32x4.sub (local.get $t_3:2) (local.get $top_1:2))
                      (f32x4.sub (local.get $t_3:3) (local.get $top_1:3))
                      (local.set $argument_1:3)
                      (local.set $argument_1:2)
                      (local.set $argument_1:1)
                      (local.set $argument_1:0)
                      (f32x4.pmax (f32x4.pmin (local.get $argument_1:0) (v128.const f32x4 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6)) (v128.const f32x4 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6))
                      (f32x4.pmax (f32x4.pmin (local.get $argument_1:1) (v128.const f32x4 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6)) (v128.const f32x4 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6))
                      (f32x4.pmax (f32x4.pmin (local.get $argument_1:2) (v128.const f32x4 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6)) (v128.const f32x4 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6))
                      (f32x4.pmax (f32x4.pmin (local.get $argument_1:3) (v128.const f32x4 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6 0x1.fc00000000000p+6)) (v128.const f32x4 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6 -0x1.fc00000000000p+6))
                      (local.set $x_2:3)
                      (local.set $x_2:2)
                      (local.set $x_2:1)
                      (local.set $x_2:0)
                      (f32x4.nearest (f32x4.mul (local.get $x_2:0) (v128.const f32x4 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0)))
                      (f32x4.nearest (f32x4.mul (local.get $x_2:1) (v128.const f32x4 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0)))
                      (f32x4.nearest (f32x4.mul (local.get $x_2:2) (v128.const f32x4 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0)))
                      (f32x4.nearest (f32x4.mul (local.get $x_2:3) (v128.const f32x4 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0 0x1.7154760000000p+0)))
                      (local.set $n_3:3)
                      (local.set $n_3:2)
                      (local.set $n_3:1)
                      (local.set $n_3:0)
                      (f32x4.relaxed_madd (local.get $n_3:0) (v128.const f32x4 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15) (f32x4.relaxed_madd (local.get $n_3:0) (v128.const f32x4 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1) (local.get $x_2:0)))
                      (f32x4.relaxed_madd (local.get $n_3:1) (v128.const f32x4 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15) (f32x4.relaxed_madd (local.get $n_3:1) (v128.const f32x4 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1) (local.get $x_2:1)))
                      (f32x4.relaxed_madd (local.get $n_3:2) (v128.const f32x4 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15) (f32x4.relaxed_madd (local.get $n_3:2) (v128.const f32x4 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1) (local.get $x_2:2)))
                      (f32x4.relaxed_madd (local.get $n_3:3) (v128.const f32x4 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15 -0x1.0bfbe80000000p-15) (f32x4.relaxed_madd (local.get $n_3:3) (v128.const f32x4 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1 -0x1.62e0000000000p-1) (local.get $x_2:3)))
                      (local.set $rest_4:3)
                      (local.set $rest_4:2)
                      (local.set $rest_4:1)
                      (local.set $rest_4:0)
                      (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (local.get $rest_4:0) (v128.const f32x4 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10) (v128.const f32x4 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7)) (local.get $rest_4:0) (v128.const f32x4 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5)) (local.get $rest_4:0) (v128.const f32x4 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3)) (local.get $rest_4:0) (v128.const f32x4 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1))
                      (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (local.get $rest_4:1) (v128.const f32x4 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10) (v128.const f32x4 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7)) (local.get $rest_4:1) (v128.const f32x4 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5)) (local.get $rest_4:1) (v128.const f32x4 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3)) (local.get $rest_4:1) (v128.const f32x4 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1))
                      (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (local.get $rest_4:2) (v128.const f32x4 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10) (v128.const f32x4 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7)) (local.get $rest_4:2) (v128.const f32x4 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5)) (local.get $rest_4:2) (v128.const f32x4 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3)) (local.get $rest_4:2) (v128.const f32x4 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1))
                      (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (f32x4.relaxed_madd (local.get $rest_4:3) (v128.const f32x4 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10 0x1.6d119a0000000p-10) (v128.const f32x4 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7 0x1.120c000000000p-7)) (local.get $rest_4:3) (v128.const f32x4 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5 0x1.5555180000000p-5)) (local.get $rest_4:3) (v128.const f32x4 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3 0x1.5554dc0000000p-3)) (local.get $rest_4:3) (v128.const f32x4 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1 0x1.0000000000000p-1))
                      (local.set $series_5:3)
                      (local.set $series_5:2)
                      (local.set $series_5:1)
                      (local.set $series_5:0)
                      (f32x4.add (local.get $n_3:0) (v128.const f32x4 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23))
                      (f32x4.add (local.get $n_3:1) (v128.const f32x4 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23))
                      (f32x4.add (local.get $n_3:2) (v128.const f32x4 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23))
                      (f32x4.add (local.get $n_3:3) (v128.const f32x4 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23 0x1.8001fc0000000p+23))
                      (local.set $both_6:3)
                      (local.set $both_6:2)
                      (local.set $both_6:1)
                      (local.set $both_6:0)
                      (i32x4.shr_s (local.get $both_6:0) (i32.const 1))
                      (i32x4.shr_s (local.get $both_6:1) (i32.const 1))
                      (i32x4.shr_s (local.get $both_6:2) (i32.const 1))
                      (i32x4.shr_s (local.get $both_6:3) (i32.const 1))
                      (local.set $half_7:3)
                      (local.set $half_7:2)
                      (local.set $half_7:1)
                      (local.set $half_7:0)
                      (f32x4.mul (f32x4.mul (f32x4.add (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0) (f32x4.relaxed_madd (f32x4.mul (local.get $rest_4:0) (local.get $rest_4:0)) (local.get $series_5:0) (local.get $rest_4:0))) (i32x4.shl (local.get $half_7:0) (i32.const 23))) (i32x4.shl (i32x4.sub (local.get $both_6:0) (local.get $half_7:0)) (i32.const 23)))
                      (f32x4.mul (f32x4.mul (f32x4.add (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0) (f32x4.relaxed_madd (f32x4.mul (local.get $rest_4:1) (local.get $rest_4:1)) (local.get $series_5:1) (local.get $rest_4:1))) (i32x4.shl (local.get $half_7:1) (i32.const 23))) (i32x4.shl (i32x4.sub (local.get $both_6:1) (local.get $half_7:1)) (i32.const 23)))
                      (f32x4.mul (f32x4.mul (f32x4.add (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0) (f32x4.relaxed_madd (f32x4.mul (local.get $rest_4:2) (local.get $rest_4:2)) (local.get $series_5:2) (local.get $rest_4:2))) (i32x4.shl (local.get $half_7:2) (i32.const 23))) (i32x4.shl (i32x4.sub (local.get $both_6:2) (local.get $half_7:2)) (i32.const 23)))
                      (f32x4.mul (f32x4.mul (f32x4.add (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0) (f32x4.relaxed_madd (f32x4.mul (local.get $rest_4:3) (local.get $rest_4:3)) (local.get $series_5:3) (local.get $rest_4:3))) (i32x4.shl (local.get $half_7:3) (i32.const 23))) (i32x4.shl (i32x4.sub (local.get $both_6:3) (local.get $half_7:3)) (i32.const 23)))
                      (local.set $value_8:3)
                      (local.set $value_8:2)
                      (local.set $value_8:1)
                      (local.set $value_8:0)
                      (local.get $value_8:0)
                      (local.get $value_8:1)
                      (local.get $value_8:2)
                      (local.get $value_8:3)
                      (local.set $e_1:3)
                      (local.set $e_1:2)
                      (local.set $e_1:1)
                      (local.set $e_1:0)
                      (i32.eqz (local.get $end))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $argument_1:0 (v128.const i32x4 0 0 0 0))
                        (local.set $argument_1:1 (v128.const i32x4 0 0 0 0))
                        (local.set $argument_1:2 (v128.const i32x4 0 0 0 0))
                        (local.set $argument_1:3 (v128.const i32x4 0 0 0 0))
                        (local.set $x_2:0 (v128.const i32x4 0 0 0 0))
                        (local.set $x_2:1 (v128.const i32x4 0 0 0 0))
                        (local.set $x_2:2 (v128.const i32x4 0 0 0 0))
                        (local.set $x_2:3 (v128.const i32x4 0 0 0 0))
                        (local.set $n_3:0 (v128.const i32x4 0 0 0 0))
                        (local.set $n_3:1 (v128.const i32x4 0 0 0 0))
                        (local.set $n_3:2 (v128.const i32x4 0 0 0 0))
                        (local.set $n_3:3 (v128.const i32x4 0 0 0 0))
                        (local.set $rest_4:0 (v128.const i32x4 0 0 0 0))
                        (local.set $rest_4:1 (v128.const i32x4 0 0 0 0))
                        (local.set $rest_4:2 (v128.const i32x4 0 0 0 0))
                        (local.set $rest_4:3 (v128.const i32x4 0 0 0 0))
                        (local.set $series_5:0 (v128.const i32x4 0 0 0 0))
                        (local.set $series_5:1 (v128.const i32x4 0 0 0 0))
                        (local.set $series_5:2 (v128.const i32x4 0 0 0 0))
                        (local.set $series_5:3 (v128.const i32x4 0 0 0 0))
                        (local.set $both_6:0 (v128.const i32x4 0 0 0 0))
                        (local.set $both_6:1 (v128.const i32x4 0 0 0 0))
                        (local.set $both_6:2 (v128.const i32x4 0 0 0 0))
                        (local.set $both_6:3 (v128.const i32x4 0 0 0 0))
                        (local.set $half_7:0 (v128.const i32x4 0 0 0 0))
                        (local.set $half_7:1 (v128.const i32x4 0 0 0 0))
                        (local.set $half_7:2 (v128.const i32x4 0 0 0 0))
                        (local.set $half_7:3 (v128.const i32x4 0 0 0 0))
                        (local.set $value_8:0 (v128.const i32x4 0 0 0 0))
                        (local.set $value_8:1 (v128.const i32x4 0 0 0 0))
                        (local.set $value_8:2 (v128.const i32x4 0 0 0 0))
                        (local.set $value_8:3 (v128.const i32x4 0 0 0 0))
                        (local.set $e_1:0 (v128.const i32x4 0 0 0 0))
                        (local.set $e_1:1 (v128.const i32x4 0 0 0 0))
                        (local.set $e_1:2 (v128.const i32x4 0 0 0 0))
                        (local.set $e_1:3 (v128.const i32x4 0 0 0 0))
                      end
                      (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_3) (i32.const 4))))
                      block
                        block
                          (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (i32.eqz (i32.lt_u (local.get $row_1) (local.get $out_shape0_1)))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (i32.eqz (i32.lt_u (local.get $j_3) (i32.sub (select (local.get $out_shape1_1) (i32.const 15) (i32.gt_u (local.get $out_shape1_1) (i32.const 15))) (i32.const 15))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (v128.store $data offset=0 (local.get $i32:1) (local.get $e_1:0))
                          (v128.store $data offset=16 (local.get $i32:1) (local.get $e_1:1))
                          (v128.store $data offset=32 (local.get $i32:1) (local.get $e_1:2))
                          (v128.store $data offset=48 (local.get $i32:1) (local.get $e_1:3))
                          (br 1)
                        end
                        block
                          (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape1_1)) (i64.extend_i32_u (local.get $j_3))) (i64.const 0)))
                          (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                          (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 65535) (i32.const 0) (i32.lt_u (local.get $row_1) (local.get $out_shape0_1))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))))
                          (i32.ne (local.get $i32:2) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (i32.eqz (i32.load $scratch (i32.const 2048)))
                            if
                              (i32.store $scratch (i32.const 2112) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                              (i32.store $scratch (i32.const 2176) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                              (i32.store $scratch (i32.const 2240) (local.get $row_1))
                              (i32.store $scratch (i32.const 2304) (local.get $j_3))
                              (i32.store $scratch (i32.const 2048) (i32.const 11))
                            end
                          end
                        end
                        (local.set $i32:3 (local.get $i32:2))
                        (i32.eq (i32.and (local.get $i32:3) (i32.const 15)) (i32.const 15))
                        if
                          (v128.store $data offset=0 (local.get $i32:1) (local.get $e_1:0))
                          (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 15)))
                        end
                        (i32.eq (i32.and (local.get $i32:3) (i32.const 240)) (i32.const 240))
                        if
                          (v128.store $data offset=16 (local.get $i32:1) (local.get $e_1:1))
                          (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                        end
                        (i32.eq (i32.and (local.get $i32:3) (i32.const 3840)) (i32.const 3840))
                        if
                          (v128.store $data offset=32 (local.get $i32:1) (local.get $e_1:2))
                          (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 3840)))
                        end
                        (i32.eq (i32.and (local.get $i32:3) (i32.const 61440)) (i32.const 61440))
                        if
                          (v128.store $data offset=48 (local.get $i32:1) (local.get $e_1:3))
                          (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 61440)))
                        end
                        (v128.store $scratch (i32.const 384) (local.get $e_1:0))
                        (v128.store $scratch (i32.const 400) (local.get $e_1:1))
                        (v128.store $scratch (i32.const 416) (local.get $e_1:2))
                        (v128.store $scratch (i32.const 432) (local.get $e_1:3))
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
                      (local.set $v128:1 (f32x4.add (local.get $total_1:0) (local.get $e_1:0)))
                      (local.set $v128:2 (f32x4.add (local.get $total_1:1) (local.get $e_1:1)))
                      (local.set $v128:3 (f32x4.add (local.get $total_1:2) (local.get $e_1:2)))
                      (local.set $v128:4 (f32x4.add (local.get $total_1:3) (local.get $e_1:3)))
                      (i32.ne (local.get $on) (i32.const 65535))
                      (@metadata.code.branch_hint "\00")
                      if
                        (local.set $v128:5 (i32x4.splat (local.get $on)))
                        (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:7 (v128.load $scratch (i32.const 16)))
                        (local.set $v128:8 (v128.load $scratch (i32.const 32)))
                        (local.set $v128:9 (v128.load $scratch (i32.const 48)))
                        (local.set $v128:1 (i32x4.relaxed_laneselect (local.get $v128:1) (local.get $total_1:0) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
                        (local.set $v128:2 (i32x4.relaxed_laneselect (local.get $v128:2) (local.get $total_1:1) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:7)) (local.get $v128:7))))
                        (local.set $v128:3 (i32x4.relaxed_laneselect (local.get $v128:3) (local.get $total_1:2) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:8)) (local.get $v128:8))))
                        (local.set $v128:4 (i32x4.relaxed_laneselect (local.get $v128:4) (local.get $total_1:3) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:9)) (local.get $v128:9))))
                      end
                      (local.get $v128:1)
                      (local.get $v128:2)
                      (local.get $v128:3)
                      (local.get $v128:4)
                      (local.set $total_1:3)
                      (local.set $total_1:2)
                      (local.set $total_1:1)
                      (local.set $total_1:0)
                    end
                    (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                  end
                end
                (v128.store $scratch offset=2368 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:0))
                (v128.store $scratch offset=2384 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:1))
                (v128.store $scratch offset=2400 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:2))
                (v128.store $scratch offset=2416 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:3))
                (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
              end
              (local.set $stride.5 (i32.add (local.get $stride.5) (i32.const 256)))
              (local.set $stride.6 (i64.sub (local.get $stride.6) (i64.extend_i32_s (i32.const 256))))
              (br $again:10)
            end
          end
          (local.set $total (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            (local.set $total_1:0 (v128.load $scratch offset=2368 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:1 (v128.load $scratch offset=2384 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:2 (v128.load $scratch offset=2400 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:3 (v128.load $scratch offset=2416 (i32.mul (local.get $gang) (i32.const 64))))
            block $skip:14
              (local.set $total (f32x4.add (local.get $total) (f32x4.add (f32x4.add (local.get $total_1:0) (local.get $total_1:1)) (f32x4.add (local.get $total_1:2) (local.get $total_1:3)))))
              (local.set $low.2:after (local.get $low.2))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $low.2 (local.get $low.2:after))
          (local.set $v128:1 (f32x4.add (local.get $total) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total))))
          (local.set $low.2 (f32x4.extract_lane 0 (f32x4.add (local.get $v128:1) (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:1) (local.get $v128:1)))))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:15
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (local.set $block_sum_1 (local.get $low.2))
              (local.set $scale_1 (f32.div (f32.const 0x1.0000000000000p+0) (local.get $block_sum_1)))
              (local.set $end_5 (local.get $t_1))
              (local.set $end_6 (local.get $x_shape1_1))
              (local.set $stride.7 (i32.const 0))
              (local.set $stride.8 (i32.const 0))
              (local.set $stride.9 (i64.extend_i32_s (local.get $end_6)))
              (local.set $stride.9:after (local.get $stride.9))
              (local.set $stride.8:after (local.get $stride.8))
              (local.set $scale_1:after (local.get $scale_1))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $stride.9 (local.get $stride.9:after))
          (local.set $stride.8 (local.get $stride.8:after))
          (local.set $scale_1 (local.get $scale_1:after))
          block $done:16
            loop $again:17
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $stride.7 (i32.const 0))
              (local.set $phase.18 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.7) (i32.gt_s (local.get $stride.7) (i32.const 2147483392)))) (local.get $stride.9)) (i32.le_s (i32.const 256) (i32.const 0))))
              (local.get $phase.18)
              if
                (br $done:16)
              else
              end
              (local.set $stride.7 (i32.const 0))
              (local.set $row_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      block $skip:18
                        (local.set $i32:1 (i32.wrap_i64 (local.get $stride.9)))
                        (i32.eqz (i32.lt_s (i32.add (local.get $stride.7) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $j_4 (i32.add (local.get $stride.8) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_4) (i32.const 4))))
                        (i32.eqz (i32.lt_u (local.get $row_1) (local.get $out_shape0_1)))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (i32.eqz (i32.lt_u (local.get $j_4) (i32.sub (select (local.get $out_shape1_1) (i32.const 15) (i32.gt_u (local.get $out_shape1_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $read:0:0 (v128.load $data offset=0 (local.get $i32:1)))
                        (local.set $read:0:1 (v128.load $data offset=16 (local.get $i32:1)))
                        (local.set $read:0:2 (v128.load $data offset=32 (local.get $i32:1)))
                        (local.set $read:0:3 (v128.load $data offset=48 (local.get $i32:1)))
                        (local.set $v128:1 (local.get $read:0:0))
                        (local.set $v128:2 (local.get $read:0:1))
                        (local.set $v128:3 (local.get $read:0:2))
                        (local.set $v128:4 (local.get $read:0:3))
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $t_4:3)
                        (local.set $t_4:2)
                        (local.set $t_4:1)
                        (local.set $t_4:0)
                        (local.set $v128:1 (f32x4.splat (local.get $scale_1)))
                        (local.set $v128:2 (f32x4.mul (local.get $t_4:0) (local.get $v128:1)))
                        (local.set $v128:3 (f32x4.mul (local.get $t_4:1) (local.get $v128:1)))
                        (local.set $v128:4 (f32x4.mul (local.get $t_4:2) (local.get $v128:1)))
                        (local.set $v128:5 (f32x4.mul (local.get $t_4:3) (local.get $v128:1)))
                        (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_4) (i32.const 4))))
                        (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (i32.eqz (i32.lt_u (local.get $row_1) (local.get $out_shape0_1)))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (i32.eqz (i32.lt_u (local.get $j_4) (i32.sub (select (local.get $out_shape1_1) (i32.const 15) (i32.gt_u (local.get $out_shape1_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:2))
                        (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:3))
                        (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:4))
                        (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:5))
                      end
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  block $skip:19
                    (local.set $i32:1 (i32.wrap_i64 (local.get $stride.9)))
                    block $past:20
                      block
                        block
                          (i32.eqz (i32.lt_s (i32.add (local.get $stride.7) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $others:1 (i32.const 0))
                          (br 1)
                        end
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.wrap_i64 (local.get $stride.9))) (i64.extend_i32_s (i32.add (local.get $stride.7) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                        (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                        (i32.eqz (local.get $i32:2))
                        br_if $past:20
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                        (local.set $on (local.get $i32:2))
                      end
                      block $skip:21
                        (local.set $j_4 (i32.add (local.get $stride.8) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_4) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $row_1) (local.get $out_shape0_1)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $j_4) (i32.sub (select (local.get $out_shape1_1) (i32.const 15) (i32.gt_u (local.get $out_shape1_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                            (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                            (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                            (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape1_1)) (i64.extend_i32_u (local.get $j_4))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                            (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 65535) (i32.const 0) (i32.lt_u (local.get $row_1) (local.get $out_shape0_1))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 2048)))
                              if
                                (i32.store $scratch (i32.const 2112) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 2176) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 2240) (local.get $row_1))
                                (i32.store $scratch (i32.const 2304) (local.get $j_4))
                                (i32.store $scratch (i32.const 2048) (i32.const 12))
                              end
                            end
                          end
                          (local.set $i32:3 (select (local.get $i32:1) (local.get $out_1) (local.get $i32:2)))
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
                        (local.set $t_4:3)
                        (local.set $t_4:2)
                        (local.set $t_4:1)
                        (local.set $t_4:0)
                        (local.set $v128:1 (f32x4.splat (local.get $scale_1)))
                        (local.set $v128:2 (f32x4.mul (local.get $t_4:0) (local.get $v128:1)))
                        (local.set $v128:3 (f32x4.mul (local.get $t_4:1) (local.get $v128:1)))
                        (local.set $v128:4 (f32x4.mul (local.get $t_4:2) (local.get $v128:1)))
                        (local.set $v128:5 (f32x4.mul (local.get $t_4:3) (local.get $v128:1)))
                        (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $row_1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $j_4) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $row_1) (local.get $out_shape0_1)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $j_4) (i32.sub (select (local.get $out_shape1_1) (i32.const 15) (i32.gt_u (local.get $out_shape1_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:2))
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:3))
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:4))
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:5))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape1_1)) (i64.extend_i32_u (local.get $j_4))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                            (local.set $i32:2 (i32.and (local.get $on) (i32.and (select (i32.const 65535) (i32.const 0) (i32.lt_u (local.get $row_1) (local.get $out_shape0_1))) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 2048)))
                              if
                                (i32.store $scratch (i32.const 2112) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 2176) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 2240) (local.get $row_1))
                                (i32.store $scratch (i32.const 2304) (local.get $j_4))
                                (i32.store $scratch (i32.const 2048) (i32.const 12))
                              end
                            end
                          end
                          (local.set $i32:3 (local.get $i32:2))
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 15)) (i32.const 15))
                          if
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:2))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 15)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 240)) (i32.const 240))
                          if
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:3))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 3840)) (i32.const 3840))
                          if
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:4))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 3840)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 61440)) (i32.const 61440))
                          if
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:5))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 61440)))
                          end
                          (v128.store $scratch (i32.const 384) (local.get $v128:2))
                          (v128.store $scratch (i32.const 400) (local.get $v128:3))
                          (v128.store $scratch (i32.const 416) (local.get $v128:4))
                          (v128.store $scratch (i32.const 432) (local.get $v128:5))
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
                      (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                    end
                  end
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                end
              end
              (local.set $stride.8 (i32.add (local.get $stride.8) (i32.const 256)))
              (local.set $stride.9 (i64.sub (local.get $stride.9) (i64.extend_i32_s (i32.const 256))))
              (br $again:17)
            end
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 2048))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 2048)))
      (local.set $note.lane (i32.load $scratch (i32.const 2112)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 2176)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 2240)))
      (local.set $note.index1.int32 (i32.load $scratch (i32.const 2304)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 289))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $x_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=20 (local.get $status_1) (local.get $note.index0.int32))
        (i32.store $data offset=24 (local.get $status_1) (select (local.get $x_shape1_1) (local.get $out_shape1_1) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=28 (local.get $status_1) (i32.add (local.get $note.index1.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "softmax_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_shape1_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.add (f32.add (f32.const 0x1.8000000000000p+1) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $x_shape1_1)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 256))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.4000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $x_shape1_1)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 256))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.f000000000000p+4) (f32.const 0x1.0000000000000p+50)))) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $x_shape1_1)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 256))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.8000000000000p+2) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
