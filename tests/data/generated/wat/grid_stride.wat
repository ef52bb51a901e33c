(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "grid_stride_kernel") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $grid_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $end_1 i32) (local $end_2 i32) (local $end_3 i32) (local $stride.1 i32) (local $stride.2 i32) (local $stride.3 i64) (local $phase.2 i32) (local $i_1 i32) (local $t_1:0 v128) (local $t_1:1 v128) (local $t_1:2 v128) (local $t_1:3 v128) (local $low.1 i32) (local $low.2 i32) (local $low.3 i32) (local $low.4 i32) (local $low.5 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $stride.3:after i64) (local $stride.2:after i32) (local $column i32) (local $others:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $i32:2 i32) (local $v128:5 v128) (local $v128:6 v128) (local $i32:3 i32) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $v128:10 v128) (local $v128:11 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $entered:0 i32) (local $staying:0 i32) (local $others:2 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 1088) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 255) (i32.const 32))
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 4)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $on (i32.and (local.get $on) (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)))))
            (local.set $alive (local.get $on))
            block $skip:0
              (br_if $skip:0 (i32.eqz (local.get $on)))
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
              block $past:1
                block
                  block
                    (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483633) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483633))) (i32.const 15))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (br $past:1)
                    (br 1)
                  end
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                  (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 65535))))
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
              (local.set $end_1 (local.get $global_x_1))
              (local.set $end_2 (local.get $n_1))
              (local.set $end_3 (i32.mul (local.get $grid_x_1) (i32.const 64)))
              (local.set $stride.1 (i32.mul (local.get $block_x_1) (i32.const 64)))
              (local.set $stride.2 (i32.mul (local.get $block_x_1) (i32.const 64)))
              (local.set $stride.3 (i64.extend_i32_s (local.get $end_2)))
              (local.set $stride.3:after (local.get $stride.3))
              (local.set $stride.2:after (local.get $stride.2))
            end
            (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $alive))
            (local.set $survivors (i32.or (local.get $survivors) (local.get $alive)))
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 4)))
          end
          (local.set $stride.3 (local.get $stride.3:after))
          (local.set $stride.2 (local.get $stride.2:after))
          (br_if $block (i32.eqz (local.get $survivors)))
          block $done:3
            loop $again:4
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $stride.1 (i32.mul (local.get $block_x_1) (i32.const 64)))
              (local.set $phase.2 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.1) (i32.gt_s (local.get $stride.1) (i32.const 2147483584)))) (local.get $stride.3)) (i32.le_s (local.get $threads_x_1) (i32.const 0))))
              (local.get $phase.2)
              if
                (br $done:3)
              else
              end
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $stride.1 (i32.mul (local.get $block_x_1) (i32.const 64)))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 4)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $on (i32.and (local.get $on) (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)))))
                      (local.set $alive (local.get $on))
                      block $skip:5
                        (br_if $skip:5 (i32.eqz (local.get $on)))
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
                        (local.set $v128:1 (f32x4.add (local.get $t_1:0) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:2 (f32x4.add (local.get $t_1:1) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:3 (f32x4.add (local.get $t_1:2) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:4 (f32x4.add (local.get $t_1:3) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                        (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                        (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                        (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                      end
                      (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $alive))
                      (local.set $survivors (i32.or (local.get $survivors) (local.get $alive)))
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 4)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 4)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $on (i32.and (local.get $on) (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)))))
                  (local.set $alive (local.get $on))
                  block $skip:6
                    (br_if $skip:6 (i32.eqz (local.get $on)))
                    (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                    block $past:7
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
                        br_if $past:7
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                        (local.set $on (local.get $i32:2))
                      end
                      block $skip:8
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
                            (local.set $v128:5 (i32x4.splat (local.get $i_1)))
                            (local.set $v128:6 (i32x4.splat (local.get $x_shape0_1)))
                            (local.set $i32:2 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 0 1 2 3)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 4 5 6 7)) (local.get $v128:6))) (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 8 9 10 11)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 12 13 14 15)) (local.get $v128:6)))))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 1088)))
                              if
                                (i32.store $scratch (i32.const 1152) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 1280) (local.get $i_1))
                                (i32.store $scratch (i32.const 1088) (i32.const 1))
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
                            (local.set $v128:7 (i32x4.splat (local.get $i32:2)))
                            (local.set $v128:8 (v128.load $scratch (i32.const 0)))
                            (local.set $v128:9 (v128.load $scratch (i32.const 16)))
                            (local.set $v128:10 (v128.load $scratch (i32.const 32)))
                            (local.set $v128:11 (v128.load $scratch (i32.const 48)))
                            (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:8)) (local.get $v128:8))))
                            (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:9)) (local.get $v128:9))))
                            (local.set $v128:3 (v128.and (local.get $v128:3) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:10)) (local.get $v128:10))))
                            (local.set $v128:4 (v128.and (local.get $v128:4) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:11)) (local.get $v128:11))))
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
                        (local.set $v128:1 (f32x4.add (local.get $t_1:0) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:2 (f32x4.add (local.get $t_1:1) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:3 (f32x4.add (local.get $t_1:2) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $v128:4 (f32x4.add (local.get $t_1:3) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                            (br 1)
                          end
                          block
                            (local.set $v128:5 (i32x4.splat (local.get $i_1)))
                            (local.set $v128:6 (i32x4.splat (local.get $x_shape0_1)))
                            (local.set $i32:2 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 0 1 2 3)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 4 5 6 7)) (local.get $v128:6))) (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 8 9 10 11)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 12 13 14 15)) (local.get $v128:6)))))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 1088)))
                              if
                                (i32.store $scratch (i32.const 1152) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 1280) (local.get $i_1))
                                (i32.store $scratch (i32.const 1088) (i32.const 1))
                              end
                            end
                          end
                          (local.set $i32:3 (local.get $i32:2))
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 15)) (i32.const 15))
                          if
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 15)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 240)) (i32.const 240))
                          if
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 3840)) (i32.const 3840))
                          if
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 3840)))
                          end
                          (i32.eq (i32.and (local.get $i32:3) (i32.const 61440)) (i32.const 61440))
                          if
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                            (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 61440)))
                          end
                          (v128.store $scratch (i32.const 384) (local.get $v128:1))
                          (v128.store $scratch (i32.const 400) (local.get $v128:2))
                          (v128.store $scratch (i32.const 416) (local.get $v128:3))
                          (v128.store $scratch (i32.const 432) (local.get $v128:4))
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
                  (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $alive))
                  (local.set $survivors (i32.or (local.get $survivors) (local.get $alive)))
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 4)))
                end
              end
              (br_if $block (i32.eqz (local.get $survivors)))
              (local.set $stride.2 (i32.add (local.get $stride.2) (local.get $threads_x_1)))
              (local.set $stride.3 (i64.sub (local.get $stride.3) (i64.extend_i32_s (local.get $threads_x_1))))
              (br $again:4)
            end
          end
          (local.set $end_2 (local.get $n_1))
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 4)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $on (i32.and (local.get $on) (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)))))
            (local.set $alive (local.get $on))
            block $skip:9
              (br_if $skip:9 (i32.eqz (local.get $on)))
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
              (local.set $end_1 (local.get $global_x_1))
              (i32.lt_s (local.get $threads_x_1) (i32.const 0))
              if
                (local.set $low.1 (local.get $end_2))
                (local.set $low.2 (local.get $threads_x_1))
                (local.set $low.3 (local.get $end_1))
                block
                  block
                    (i32.eqz (i32.lt_s (local.get $low.3) (i32.sub (select (local.get $low.1) (i32.const -2147483633) (i32.gt_s (local.get $low.1) (i32.const -2147483633))) (i32.const 15))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $i32:1 (i32.const 65535))
                    (br 1)
                  end
                  (local.set $v128:1 (i32x4.splat (local.get $low.3)))
                  (local.set $v128:2 (i32x4.splat (local.get $low.1)))
                  (local.set $i32:1 (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)) (local.get $v128:2)) (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 4 5 6 7)) (local.get $v128:2))) (i16x8.narrow_i32x4_s (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 8 9 10 11)) (local.get $v128:2)) (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 12 13 14 15)) (local.get $v128:2))))))
                end
                (local.get $i32:1)
                (local.set $low.4)
                (local.set $i32:1 (i32.add (local.get $low.2) (i32.const -2147483648)))
                (local.set $low.5 (i32.sub (select (local.get $low.1) (local.get $i32:1) (i32.gt_s (local.get $low.1) (local.get $i32:1))) (local.get $low.2)))
                (local.set $entered:0 (local.tee $staying:0 (local.get $on)))
                loop $again:10
                  (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                  block $skip:11
                    block $past:12
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (i32.xor (local.get $low.4) (i32.const 65535))))
                        (i32.eqz (local.get $i32:1))
                        (@metadata.code.branch_hint "\01")
                        br_if $past:12
                        (local.set $others:2 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:13
                        (local.set $on (i32.const 0))
                        (br $skip:13)
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:2)))
                      (br_if $skip:11 (i32.eqz (local.get $on)))
                    end
                    (local.set $i_1 (local.get $low.3))
                    (local.set $low.3 (i32.add (local.get $i_1) (local.get $low.2)))
                    block
                      block
                        (i32.eqz (i32.lt_s (local.get $i_1) (i32.sub (select (local.get $low.5) (i32.const -2147483633) (i32.gt_s (local.get $low.5) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (local.set $i32:1 (i32.const 65535))
                        (br 1)
                      end
                      (local.set $v128:1 (i32x4.splat (local.get $i_1)))
                      (local.set $v128:2 (i32x4.splat (local.get $low.5)))
                      (local.set $i32:1 (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3)) (local.get $v128:2)) (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 4 5 6 7)) (local.get $v128:2))) (i16x8.narrow_i32x4_s (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 8 9 10 11)) (local.get $v128:2)) (i32x4.lt_s (i32x4.add (local.get $v128:1) (v128.const i32x4 12 13 14 15)) (local.get $v128:2))))))
                    end
                    (local.get $i32:1)
                    (local.set $low.4)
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
                        (local.set $v128:5 (i32x4.splat (local.get $i_1)))
                        (local.set $v128:6 (i32x4.splat (local.get $x_shape0_1)))
                        (local.set $i32:2 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 0 1 2 3)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 4 5 6 7)) (local.get $v128:6))) (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 8 9 10 11)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 12 13 14 15)) (local.get $v128:6)))))))
                        (i32.ne (local.get $i32:2) (local.get $on))
                        (@metadata.code.branch_hint "\00")
                        if
                          (i32.eqz (i32.load $scratch (i32.const 1088)))
                          if
                            (i32.store $scratch (i32.const 1152) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                            (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                            (i32.store $scratch (i32.const 1280) (local.get $i_1))
                            (i32.store $scratch (i32.const 1088) (i32.const 1))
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
                        (local.set $v128:7 (i32x4.splat (local.get $i32:2)))
                        (local.set $v128:8 (v128.load $scratch (i32.const 0)))
                        (local.set $v128:9 (v128.load $scratch (i32.const 16)))
                        (local.set $v128:10 (v128.load $scratch (i32.const 32)))
                        (local.set $v128:11 (v128.load $scratch (i32.const 48)))
                        (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:8)) (local.get $v128:8))))
                        (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:9)) (local.get $v128:9))))
                        (local.set $v128:3 (v128.and (local.get $v128:3) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:10)) (local.get $v128:10))))
                        (local.set $v128:4 (v128.and (local.get $v128:4) (i32x4.eq (v128.and (local.get $v128:7) (local.get $v128:11)) (local.get $v128:11))))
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
                    (local.set $v128:1 (f32x4.add (local.get $t_1:0) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                    (local.set $v128:2 (f32x4.add (local.get $t_1:1) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                    (local.set $v128:3 (f32x4.add (local.get $t_1:2) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                    (local.set $v128:4 (f32x4.add (local.get $t_1:3) (v128.const f32x4 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0 0x1.0000000000000p+0)))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                    block
                      block
                        (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if 0
                        (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                        (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                        (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                        (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                        (br 1)
                      end
                      block
                        (local.set $v128:5 (i32x4.splat (local.get $i_1)))
                        (local.set $v128:6 (i32x4.splat (local.get $x_shape0_1)))
                        (local.set $i32:2 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 0 1 2 3)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 4 5 6 7)) (local.get $v128:6))) (i16x8.narrow_i32x4_s (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 8 9 10 11)) (local.get $v128:6)) (i32x4.lt_u (i32x4.add (local.get $v128:5) (v128.const i32x4 12 13 14 15)) (local.get $v128:6)))))))
                        (i32.ne (local.get $i32:2) (local.get $on))
                        (@metadata.code.branch_hint "\00")
                        if
                          (i32.eqz (i32.load $scratch (i32.const 1088)))
                          if
                            (i32.store $scratch (i32.const 1152) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                            (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 64)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                            (i32.store $scratch (i32.const 1280) (local.get $i_1))
                            (i32.store $scratch (i32.const 1088) (i32.const 1))
                          end
                        end
                      end
                      (local.set $i32:3 (local.get $i32:2))
                      (i32.eq (i32.and (local.get $i32:3) (i32.const 15)) (i32.const 15))
                      if
                        (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                        (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 15)))
                      end
                      (i32.eq (i32.and (local.get $i32:3) (i32.const 240)) (i32.const 240))
                      if
                        (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                        (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                      end
                      (i32.eq (i32.and (local.get $i32:3) (i32.const 3840)) (i32.const 3840))
                      if
                        (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                        (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 3840)))
                      end
                      (i32.eq (i32.and (local.get $i32:3) (i32.const 61440)) (i32.const 61440))
                      if
                        (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                        (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 61440)))
                      end
                      (v128.store $scratch (i32.const 384) (local.get $v128:1))
                      (v128.store $scratch (i32.const 400) (local.get $v128:2))
                      (v128.store $scratch (i32.const 416) (local.get $v128:3))
                      (v128.store $scratch (i32.const 432) (local.get $v128:4))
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
                    (br $again:10)
                  end
                end
                (local.set $on (i32.and (local.get $entered:0) (i32.const -1)))
              end
            end
            (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $alive))
            (local.set $survivors (i32.or (local.get $survivors) (local.get $alive)))
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 4)))
          end
          (br_if $block (i32.eqz (local.get $survivors)))
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1088))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1088)))
      (local.set $note.lane (i32.load $scratch (i32.const 1152)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1216)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1280)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "grid_stride_kernel.cost") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $grid_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.8000000000000p+2) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $n_1)) (f32.convert_i32_s (i32.add (i32.mul (i32.add (i32.const 0) (local.get $base_x_1)) (i32.const 64)) (i32.const 0))))) (f32.max (f32.abs (f32.convert_i32_s (local.get $threads_x_1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.4000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+1))))
