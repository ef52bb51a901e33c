(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 2))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "reduction_kernel") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $start_1 i32) (local $total_1:0 v128) (local $total_1:1 v128) (local $total_1:2 v128) (local $total_1:3 v128) (local $end_1 i32) (local $end_2 i32) (local $stride.1 i32) (local $stride.2 i32) (local $stride.3 i64) (local $phase.2 i32) (local $i_1 i32) (local $t_1:0 v128) (local $t_1:1 v128) (local $t_1:2 v128) (local $t_1:3 v128) (local $low.1 f32) (local $block_sum_1 f32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $out_1.privatised i32) (local $i64:1 i64) (local $i64:2 i64) (local $i64:3 i64) (local $i64:4 i64) (local $stride.3:after i64) (local $stride.2:after i32) (local $column i32) (local $i32:1 i32) (local $others:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i32:2 i32) (local $i32:3 i32) (local $low.1:after f32) (local $total v128) (local $f32:1 f32) (local $f32:2 f32) (local $i32:4 i32) (local $private:at i32) (local $private:f32 f32) (local $i32:5 i32) (local $f32:3 f32) (local $i32:6 i32) (local $i32:7 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 67584) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $i64:1 (i64.mul (i64.extend_i32_s (i32.sub (local.get $end) (local.get $first))) (i64.const 256)))
      (local.set $i64:2 (select (i64.const 1) (i64.const 2) (i64.le_u (i64.add (i64.const 2) (i64.const 1)) (i64.const 1))))
      (local.set $i64:3 (i64.rem_s (local.get $i64:1) (local.get $i64:2)))
      (local.set $i64:4 (select (i64.mul (local.get $i64:1) (i64.const 2)) (i64.sub (i64.div_s (local.get $i64:1) (local.get $i64:2)) (select (i64.const 1) (i64.const 0) (i32.and (i64.ne (local.get $i64:3) (i64.const 0)) (i64.lt_s (i64.xor (local.get $i64:3) (local.get $i64:2)) (i64.const 0))))) (i64.le_u (i64.add (i64.const 2) (i64.const 1)) (i64.const 1))))
      (local.set $out_1.privatised (i32.and (i32.and (i32.gt_s (local.get $out_shape0_1) (i32.const 0)) (i64.le_s (i64.extend_i32_s (local.get $out_shape0_1)) (select (local.get $i64:4) (i64.const 16384) (i64.lt_s (local.get $i64:4) (i64.const 16384))))) (i32.or (i64.le_s (i64.add (i64.extend_i32_u (local.get $out_1)) (i64.mul (i64.extend_i32_s (local.get $out_shape0_1)) (i64.const 4))) (i64.extend_i32_u (local.get $x_1))) (i64.le_s (i64.add (i64.extend_i32_u (local.get $x_1)) (i64.mul (i64.extend_i32_s (local.get $x_shape0_1)) (i64.const 4))) (i64.extend_i32_u (local.get $out_1))))))
      (local.get $out_1.privatised)
      if
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.mul (local.get $out_shape0_1) (i32.const 4)))
      end
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)
              (local.set $total_1:3)
              (local.set $total_1:2)
              (local.set $total_1:1)
              (local.set $total_1:0)
              (local.set $end_1 (i32.add (local.get $start_1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
              (local.set $i32:1 (i32.add (local.get $start_1) (i32.const 16384)))
              (local.set $end_2 (select (local.get $i32:1) (local.get $x_shape0_1) (i32.lt_s (local.get $i32:1) (local.get $x_shape0_1))))
              (local.set $stride.1 (local.get $start_1))
              (local.set $stride.2 (local.get $start_1))
              (local.set $stride.3 (i64.extend_i32_s (local.get $end_2)))
              (local.set $stride.3:after (local.get $stride.3))
              (local.set $stride.2:after (local.get $stride.2))
            end
            (v128.store $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:0))
            (v128.store $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:1))
            (v128.store $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:2))
            (v128.store $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:3))
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $stride.3 (local.get $stride.3:after))
          (local.set $stride.2 (local.get $stride.2:after))
          block $done:1
            loop $again:2
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
              (local.set $stride.1 (local.get $start_1))
              (local.set $phase.2 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.1) (i32.gt_s (local.get $stride.1) (i32.const 2147483392)))) (local.get $stride.3)) (i32.le_s (i32.const 256) (i32.const 0))))
              (local.get $phase.2)
              if
                (br $done:1)
              else
              end
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
              (local.set $stride.1 (local.get $start_1))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      (local.set $total_1:0 (v128.load $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $total_1:1 (v128.load $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $total_1:2 (v128.load $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64))))
                      (local.set $total_1:3 (v128.load $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64))))
                      block $skip:3
                        (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                        (i32.eqz (i32.lt_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $i_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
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
                        (local.set $t_1:3)
                        (local.set $t_1:2)
                        (local.set $t_1:1)
                        (local.set $t_1:0)
                        (local.set $v128:1 (f32x4.add (local.get $total_1:0) (local.get $t_1:0)))
                        (local.set $v128:2 (f32x4.add (local.get $total_1:1) (local.get $t_1:1)))
                        (local.set $v128:3 (f32x4.add (local.get $total_1:2) (local.get $t_1:2)))
                        (local.set $v128:4 (f32x4.add (local.get $total_1:3) (local.get $t_1:3)))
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
                      (v128.store $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:0))
                      (v128.store $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:1))
                      (v128.store $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:2))
                      (v128.store $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:3))
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  (local.set $total_1:0 (v128.load $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $total_1:1 (v128.load $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $total_1:2 (v128.load $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64))))
                  (local.set $total_1:3 (v128.load $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64))))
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
                        (local.set $i_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                            (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                            (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                            (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                            (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 67584)))
                              if
                                (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 67776) (local.get $i_1))
                                (i32.store $scratch (i32.const 67584) (i32.const 1))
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
                        (local.set $t_1:3)
                        (local.set $t_1:2)
                        (local.set $t_1:1)
                        (local.set $t_1:0)
                        (local.set $v128:1 (f32x4.add (local.get $total_1:0) (local.get $t_1:0)))
                        (local.set $v128:2 (f32x4.add (local.get $total_1:1) (local.get $t_1:1)))
                        (local.set $v128:3 (f32x4.add (local.get $total_1:2) (local.get $t_1:2)))
                        (local.set $v128:4 (f32x4.add (local.get $total_1:3) (local.get $t_1:3)))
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
                  (v128.store $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:0))
                  (v128.store $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:1))
                  (v128.store $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:2))
                  (v128.store $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64)) (local.get $total_1:3))
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                end
              end
              (local.set $stride.2 (i32.add (local.get $stride.2) (i32.const 256)))
              (local.set $stride.3 (i64.sub (local.get $stride.3) (i64.extend_i32_s (i32.const 256))))
              (br $again:2)
            end
          end
          (local.set $total (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            (local.set $total_1:0 (v128.load $scratch offset=66560 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:1 (v128.load $scratch offset=66576 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:2 (v128.load $scratch offset=66592 (i32.mul (local.get $gang) (i32.const 64))))
            (local.set $total_1:3 (v128.load $scratch offset=66608 (i32.mul (local.get $gang) (i32.const 64))))
            block $skip:7
              (local.set $total (f32x4.add (local.get $total) (f32x4.add (f32x4.add (local.get $total_1:0) (local.get $total_1:1)) (f32x4.add (local.get $total_1:2) (local.get $total_1:3)))))
              (local.set $low.1:after (local.get $low.1))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $low.1 (local.get $low.1:after))
          (local.set $v128:1 (f32x4.add (local.get $total) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total))))
          (local.set $low.1 (f32x4.extract_lane 0 (f32x4.add (local.get $v128:1) (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:1) (local.get $v128:1)))))
          (local.set $block_sum_1 (local.get $low.1))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:8
              (local.set $v128:1 (f32x4.splat (local.get $block_sum_1)))
              (local.get $v128:1)
              (local.get $v128:1)
              (local.get $v128:1)
              (local.get $v128:1)
              (local.set $total_1:3)
              (local.set $total_1:2)
              (local.set $total_1:1)
              (local.set $total_1:0)
              block $past:9
                block
                  (local.set $i32:1 (i32.sub (i32.const 0) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (local.set $i32:2 (i32.and (local.get $on) (i32.shl (i32.lt_u (local.get $i32:1) (i32.const 16)) (local.get $i32:1))))
                  (i32.eqz (local.get $i32:2))
                  br_if $past:9
                  (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                  (local.set $on (local.get $i32:2))
                end
                block $skip:10
                  (local.get $out_1.privatised)
                  if
                    block
                      (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 65535) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $out_shape0_1)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 67584)))
                        if
                          (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                          (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                          (i32.store $scratch (i32.const 67584) (i32.const 6))
                        end
                      end
                    end
                    (local.get $i32:1)
                    if
                      (local.set $v128:1 (i32x4.splat (local.get $i32:1)))
                      (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                      (local.set $v128:3 (v128.load $scratch (i32.const 16)))
                      (local.set $v128:4 (v128.load $scratch (i32.const 32)))
                      (local.set $v128:5 (v128.load $scratch (i32.const 48)))
                      (local.set $v128:6 (f32x4.add (f32x4.add (i32x4.relaxed_laneselect (local.get $total_1:0) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))) (i32x4.relaxed_laneselect (local.get $total_1:1) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:3)) (local.get $v128:3)))) (f32x4.add (i32x4.relaxed_laneselect (local.get $total_1:2) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:4)) (local.get $v128:4))) (i32x4.relaxed_laneselect (local.get $total_1:3) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:5)) (local.get $v128:5))))))
                      (local.set $v128:7 (f32x4.add (local.get $v128:6) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $v128:6) (local.get $v128:6))))
                      (local.set $i32:2 (i32.add (i32.const 1024) (i32.mul (i32.const 0) (i32.const 4))))
                      (local.set $f32:2 (f32x4.extract_lane 0 (f32x4.add (local.get $v128:7) (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:7) (local.get $v128:7)))))
                      (local.set $f32:1 (f32.load $scratch offset=0 (local.get $i32:2)))
                      (f32.store $scratch offset=0 (local.get $i32:2) (f32.add (local.get $f32:1) (local.get $f32:2)))
                    end
                  else
                    block
                      (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 65535) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $out_shape0_1)))))
                      (i32.ne (local.get $i32:1) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 67584)))
                        if
                          (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                          (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                          (i32.store $scratch (i32.const 67584) (i32.const 6))
                        end
                      end
                    end
                    (local.get $i32:1)
                    if
                      (local.set $v128:1 (i32x4.splat (local.get $i32:1)))
                      (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                      (local.set $v128:3 (v128.load $scratch (i32.const 16)))
                      (local.set $v128:4 (v128.load $scratch (i32.const 32)))
                      (local.set $v128:5 (v128.load $scratch (i32.const 48)))
                      (local.set $v128:6 (f32x4.add (f32x4.add (i32x4.relaxed_laneselect (local.get $total_1:0) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))) (i32x4.relaxed_laneselect (local.get $total_1:1) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:3)) (local.get $v128:3)))) (f32x4.add (i32x4.relaxed_laneselect (local.get $total_1:2) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:4)) (local.get $v128:4))) (i32x4.relaxed_laneselect (local.get $total_1:3) (v128.const f32x4 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0 -0x0.0p+0) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:5)) (local.get $v128:5))))))
                      (local.set $v128:7 (f32x4.add (local.get $v128:6) (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $v128:6) (local.get $v128:6))))
                      (local.set $i32:2 (i32.add (local.get $out_1) (i32.mul (i32.const 0) (i32.const 4))))
                      (local.set $f32:2 (f32x4.extract_lane 0 (f32x4.add (local.get $v128:7) (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:7) (local.get $v128:7)))))
                      loop
                        (local.set $i32:3 (i32.atomic.load $data (local.get $i32:2)))
                        (local.set $f32:1 (f32.reinterpret_i32 (local.get $i32:3)))
                        (local.set $i32:4 (i32.reinterpret_f32 (f32.add (local.get $f32:1) (local.get $f32:2))))
                        (i32.ne (local.get $i32:4) (local.get $i32:3))
                        if
                          (br_if 1 (i32.ne (local.get $i32:3) (i32.atomic.rmw.cmpxchg $data (local.get $i32:2) (local.get $i32:3) (local.get $i32:4))))
                        end
                      end
                    end
                  end
                end
                (local.set $on (i32.or (local.get $on) (local.get $others:1)))
              end
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
      (local.get $out_1.privatised)
      if
        (local.set $private:at (i32.mul (local.get $out_shape0_1) (i32.const 4)))
        loop
          (local.set $private:at (i32.sub (local.get $private:at) (i32.const 4)))
          (local.set $private:f32 (f32.load $scratch offset=1024 (local.get $private:at)))
          (f32.ne (local.get $private:f32) (f32.const 0))
          if
            (local.set $i32:5 (i32.add (local.get $out_1) (local.get $private:at)))
            loop
              (local.set $i32:6 (i32.atomic.load $data (local.get $i32:5)))
              (local.set $f32:3 (f32.reinterpret_i32 (local.get $i32:6)))
              (local.set $i32:7 (i32.reinterpret_f32 (f32.add (local.get $f32:3) (local.get $private:f32))))
              (i32.ne (local.get $i32:7) (local.get $i32:6))
              if
                (br_if 1 (i32.ne (local.get $i32:6) (i32.atomic.rmw.cmpxchg $data (local.get $i32:5) (local.get $i32:6) (local.get $i32:7))))
              end
            end
          end
          (br_if 0 (local.get $private:at))
        end
      end
    end
    (i32.load $scratch (i32.const 67584))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 67584)))
      (local.set $note.lane (i32.load $scratch (i32.const 67648)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 67712)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 67776)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $x_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 4))))
        (i32.store $data offset=20 (local.get $status_1) (select (i32.add (local.get $note.index0.int32) (local.get $note.lane)) (i32.const 0) (i32.lt_u (local.get $note.failed) (i32.const 4))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1)))
      end
    end)
  (func (export "reduction_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    (local $i32:8 i32)
    (local.set $i32:8 (i32.add (i32.mul (i32.add (i32.const 0) (local.get $base_x_1)) (i32.const 16384)) (i32.const 16384)))
    (f32.mul (f32.min (f32.add (f32.const 0x1.7800000000000p+5) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (select (local.get $i32:8) (local.get $x_shape0_1) (i32.lt_s (local.get $i32:8) (local.get $x_shape0_1)))) (f32.convert_i32_s (i32.add (i32.mul (i32.add (i32.const 0) (local.get $base_x_1)) (i32.const 16384)) (i32.const 0))))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 256))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.8000000000000p+2) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
