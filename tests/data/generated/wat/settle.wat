(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "settle_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $i_1 i32) (local $going.1 i32) (local $t_1:0 v128) (local $t_1:1 v128) (local $t_1:2 v128) (local $t_1:3 v128) (local $low.1 f32) (local $block_max_1 f32) (local $phase.3 i32) (local $t_2:0 v128) (local $t_2:1 v128) (local $t_2:2 v128) (local $t_2:3 v128) (local $t_3:0 v128) (local $t_3:1 v128) (local $t_3:2 v128) (local $t_3:3 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $column i32) (local $low.1:after f32) (local $total v128) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $i32:1 i32) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $v128:5 v128) (local $others:1 i32) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32)
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
          end
          block $done:1
            loop $again:2
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $total (v128.const f32x4 -inf -inf -inf -inf))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      block $skip:3
                        (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (select (i32.const 65535) (i32.const 0) (i32.const 1))
                        (local.set $going.1)
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                        (local.set $v128:1 (v128.or (f32x4.pmax (local.get $t_1:2) (local.get $t_1:3)) (f32x4.ne (local.get $t_1:3) (local.get $t_1:3))))
                        (local.set $v128:2 (v128.or (f32x4.pmax (v128.or (f32x4.pmax (local.get $t_1:0) (local.get $t_1:1)) (f32x4.ne (local.get $t_1:1) (local.get $t_1:1))) (local.get $v128:1)) (f32x4.ne (local.get $v128:1) (local.get $v128:1))))
                        (local.set $total (v128.or (f32x4.pmax (local.get $total) (local.get $v128:2)) (f32x4.ne (local.get $v128:2) (local.get $v128:2))))
                        (local.set $low.1:after (local.get $low.1))
                      end
                      (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $going.1))
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  block $skip:4
                    (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                    (select (i32.const 65535) (i32.const 0) (i32.const 1))
                    (local.set $going.1)
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                    (local.set $v128:1 (v128.or (f32x4.pmax (local.get $t_1:2) (local.get $t_1:3)) (f32x4.ne (local.get $t_1:3) (local.get $t_1:3))))
                    (local.set $v128:2 (v128.or (f32x4.pmax (v128.or (f32x4.pmax (local.get $t_1:0) (local.get $t_1:1)) (f32x4.ne (local.get $t_1:1) (local.get $t_1:1))) (local.get $v128:1)) (f32x4.ne (local.get $v128:1) (local.get $v128:1))))
                    (local.set $total (v128.or (f32x4.pmax (local.get $total) (local.get $v128:2)) (f32x4.ne (local.get $v128:2) (local.get $v128:2))))
                    (local.set $low.1:after (local.get $low.1))
                  end
                  (i32.store $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8)) (local.get $going.1))
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
                end
              end
              (local.set $low.1 (local.get $low.1:after))
              (local.set $v128:3 (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total)))
              (local.set $v128:4 (v128.or (f32x4.pmax (local.get $total) (local.get $v128:3)) (f32x4.ne (local.get $v128:3) (local.get $v128:3))))
              (local.set $v128:5 (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:4) (local.get $v128:4)))
              (local.set $low.1 (f32x4.extract_lane 0 (v128.or (f32x4.pmax (local.get $v128:4) (local.get $v128:5)) (f32x4.ne (local.get $v128:5) (local.get $v128:5)))))
              (local.set $block_max_1 (local.get $low.1))
              (local.set $phase.3 (i32.eqz (f32.gt (local.get $block_max_1) (f32.const 0x1.0000000000000p+0))))
              (local.get $phase.3)
              if
                (br $done:1)
              else
              end
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      (local.set $going.1 (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8))))
                      block $skip:5
                        (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                        block $past:6
                          block
                            (local.set $i32:1 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (f32x4.lt (local.get $t_2:0) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)) (f32x4.lt (local.get $t_2:1) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0))) (i16x8.narrow_i32x4_s (f32x4.lt (local.get $t_2:2) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)) (f32x4.lt (local.get $t_2:3) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)))))))
                            (i32.eqz (local.get $i32:1))
                            br_if $past:6
                            (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                            (local.set $on (local.get $i32:1))
                          end
                          block $skip:7
                            (i32.xor (local.get $going.1) (i32.and (local.get $on) (i32.xor (local.get $going.1) (select (i32.const 65535) (i32.const 0) (i32.const 0)))))
                            (local.set $going.1)
                          end
                          (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                        end
                        block $past:8
                          block
                            (local.set $i32:1 (i32.and (local.get $on) (local.get $going.1)))
                            (i32.eqz (local.get $i32:1))
                            br_if $past:8
                            (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                            (local.set $on (local.get $i32:1))
                          end
                          block $skip:9
                            (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                            (local.set $t_3:3)
                            (local.set $t_3:2)
                            (local.set $t_3:1)
                            (local.set $t_3:0)
                            (local.set $v128:1 (f32x4.div (f32x4.pmin (local.get $t_3:0) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                            (local.set $v128:2 (f32x4.div (f32x4.pmin (local.get $t_3:1) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                            (local.set $v128:3 (f32x4.div (f32x4.pmin (local.get $t_3:2) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                            (local.set $v128:4 (f32x4.div (f32x4.pmin (local.get $t_3:3) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                            (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                            block
                              block
                                (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                                (@metadata.code.branch_hint "\00")
                                br_if 0
                                (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                                (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                                (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                                (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                                (br 1)
                              end
                              (local.set $i32:2 (local.get $on))
                              (i32.eq (i32.and (local.get $i32:2) (i32.const 15)) (i32.const 15))
                              if
                                (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                                (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 15)))
                              end
                              (i32.eq (i32.and (local.get $i32:2) (i32.const 240)) (i32.const 240))
                              if
                                (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                                (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 240)))
                              end
                              (i32.eq (i32.and (local.get $i32:2) (i32.const 3840)) (i32.const 3840))
                              if
                                (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                                (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 3840)))
                              end
                              (i32.eq (i32.and (local.get $i32:2) (i32.const 61440)) (i32.const 61440))
                              if
                                (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                                (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 61440)))
                              end
                              (v128.store $scratch (i32.const 384) (local.get $v128:1))
                              (v128.store $scratch (i32.const 400) (local.get $v128:2))
                              (v128.store $scratch (i32.const 416) (local.get $v128:3))
                              (v128.store $scratch (i32.const 432) (local.get $v128:4))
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
                          end
                          (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                        end
                      end
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 2)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  (local.set $going.1 (i32.load $scratch offset=1024 (i32.mul (local.get $gang) (i32.const 8))))
                  block $skip:10
                    (local.set $i_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 32)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                    block $past:11
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (f32x4.lt (local.get $t_2:0) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)) (f32x4.lt (local.get $t_2:1) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0))) (i16x8.narrow_i32x4_s (f32x4.lt (local.get $t_2:2) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)) (f32x4.lt (local.get $t_2:3) (v128.const f32x4 0x0.0p+0 0x0.0p+0 0x0.0p+0 0x0.0p+0)))))))
                        (i32.eqz (local.get $i32:1))
                        br_if $past:11
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:12
                        (i32.xor (local.get $going.1) (i32.and (local.get $on) (i32.xor (local.get $going.1) (select (i32.const 65535) (i32.const 0) (i32.const 0)))))
                        (local.set $going.1)
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                    end
                    block $past:13
                      block
                        (local.set $i32:1 (i32.and (local.get $on) (local.get $going.1)))
                        (i32.eqz (local.get $i32:1))
                        br_if $past:13
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                        (local.set $on (local.get $i32:1))
                      end
                      block $skip:14
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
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
                        (local.set $t_3:3)
                        (local.set $t_3:2)
                        (local.set $t_3:1)
                        (local.set $t_3:0)
                        (local.set $v128:1 (f32x4.div (f32x4.pmin (local.get $t_3:0) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                        (local.set $v128:2 (f32x4.div (f32x4.pmin (local.get $t_3:1) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                        (local.set $v128:3 (f32x4.div (f32x4.pmin (local.get $t_3:2) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                        (local.set $v128:4 (f32x4.div (f32x4.pmin (local.get $t_3:3) (v128.const f32x4 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127 0x1.fffffe0000000p+127)) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1)))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                            (br 1)
                          end
                          (local.set $i32:2 (local.get $on))
                          (i32.eq (i32.and (local.get $i32:2) (i32.const 15)) (i32.const 15))
                          if
                            (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                            (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 15)))
                          end
                          (i32.eq (i32.and (local.get $i32:2) (i32.const 240)) (i32.const 240))
                          if
                            (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:2))
                            (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 240)))
                          end
                          (i32.eq (i32.and (local.get $i32:2) (i32.const 3840)) (i32.const 3840))
                          if
                            (v128.store $data offset=32 (local.get $i32:1) (local.get $v128:3))
                            (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 3840)))
                          end
                          (i32.eq (i32.and (local.get $i32:2) (i32.const 61440)) (i32.const 61440))
                          if
                            (v128.store $data offset=48 (local.get $i32:1) (local.get $v128:4))
                            (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 61440)))
                          end
                          (v128.store $scratch (i32.const 384) (local.get $v128:1))
                          (v128.store $scratch (i32.const 400) (local.get $v128:2))
                          (v128.store $scratch (i32.const 416) (local.get $v128:3))
                          (v128.store $scratch (i32.const 432) (local.get $v128:4))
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
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                    end
                  end
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 2)))
                end
              end
              (br $again:2)
            end
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end)
  (func (export "settle_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.0000000000000p+2) (f32.mul (f32.const 0x1.9000000000000p+6) (f32.min (f32.const 0x1.6000000000000p+4) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+0))))
