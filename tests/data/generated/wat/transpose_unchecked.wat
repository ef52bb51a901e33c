(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "transpose_unchecked_kernel") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_shape1_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $base_y_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_y_1 i32) (local $global_y_1 i32) (local $block_x_1 i32) (local $global_x_1 i32) (local $tx_1 i32) (local $ty_1 i32) (local $t_1:0 v128) (local $t_1:1 v128) (local $t_1:2 v128) (local $t_1:3 v128) (local $t_2:0 v128) (local $t_2:1 v128) (local $t_2:2 v128) (local $t_2:3 v128) (local $low.1 i32) (local $low.2 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $row i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $i32:1 i32) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $v128:10 v128) (local $v128:11 v128) (local $v128:12 v128) (local $v128:13 v128) (local $v128:14 v128) (local $v128:15 v128) (local $v128:16 v128) (local $v128:17 v128) (local $v128:18 v128) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 1088))
        block $block
          (local.set $block_y_1 (i32.add (local.get $y) (local.get $base_y_1)))
          (local.set $survivors (i32.const 0))
          (local.set $row (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $global_y_1 (i32.add (i32.mul (local.get $block_y_1) (i32.const 16)) (local.get $row)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 16)) (i32.add (i32.mul (i32.const 0) (i32.const 16)) (i32.const 0))))
              (local.set $tx_1 (i32.add (i32.mul (i32.const 0) (i32.const 16)) (i32.const 0)))
              (local.set $ty_1 (local.get $row))
              (local.set $i32:1 (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $global_y_1)) (local.get $x_shape1_1)) (i32.const 4))) (i32.mul (local.get $global_x_1) (i32.const 4))))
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
              (local.set $i32:1 (i32.add (i32.add (i32.const 1024) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $ty_1)) (i32.const 17)) (i32.const 4))) (i32.mul (local.get $tx_1) (i32.const 4))))
              block
                block
                  (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (v128.store $scratch offset=0 (local.get $i32:1) (local.get $t_1:0))
                  (v128.store $scratch offset=16 (local.get $i32:1) (local.get $t_1:1))
                  (v128.store $scratch offset=32 (local.get $i32:1) (local.get $t_1:2))
                  (v128.store $scratch offset=48 (local.get $i32:1) (local.get $t_1:3))
                  (br 1)
                end
                (local.get $on)
                if
                  (local.set $v128:1 (i32x4.splat (local.get $on)))
                  (local.set $v128:2 (v128.load $scratch (i32.const 0)))
                  (local.set $v128:3 (v128.load $scratch (i32.const 16)))
                  (local.set $v128:4 (v128.load $scratch (i32.const 32)))
                  (local.set $v128:5 (v128.load $scratch (i32.const 48)))
                  (local.set $v128:6 (i32x4.relaxed_laneselect (local.get $t_1:0) (v128.load $scratch offset=0 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:2)) (local.get $v128:2))))
                  (local.set $v128:7 (i32x4.relaxed_laneselect (local.get $t_1:1) (v128.load $scratch offset=16 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:3)) (local.get $v128:3))))
                  (local.set $v128:8 (i32x4.relaxed_laneselect (local.get $t_1:2) (v128.load $scratch offset=32 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:4)) (local.get $v128:4))))
                  (local.set $v128:9 (i32x4.relaxed_laneselect (local.get $t_1:3) (v128.load $scratch offset=48 (local.get $i32:1)) (i32x4.eq (v128.and (local.get $v128:1) (local.get $v128:5)) (local.get $v128:5))))
                  (v128.store $scratch offset=0 (local.get $i32:1) (local.get $v128:6))
                  (v128.store $scratch offset=16 (local.get $i32:1) (local.get $v128:7))
                  (v128.store $scratch offset=32 (local.get $i32:1) (local.get $v128:8))
                  (v128.store $scratch offset=48 (local.get $i32:1) (local.get $v128:9))
                end
              end
            end
            (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 16)))
          end
          (local.set $survivors (i32.const 0))
          (local.set $row (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:1
              (local.set $ty_1 (local.get $row))
              (local.set $tx_1 (i32.add (i32.mul (i32.const 0) (i32.const 16)) (i32.const 0)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $block_y_1 (i32.add (local.get $y) (local.get $base_y_1)))
              (local.set $v128:5 (i32x4.splat (i32.add (i32.add (i32.const 1024) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $tx_1)) (i32.const 17)) (i32.const 4))) (i32.mul (local.get $ty_1) (i32.const 4)))))
              (local.set $v128:6 (i32x4.add (local.get $v128:5) (v128.const i32x4 0 68 136 204)))
              (local.set $v128:7 (i32x4.add (local.get $v128:5) (v128.const i32x4 272 340 408 476)))
              (local.set $v128:8 (i32x4.add (local.get $v128:5) (v128.const i32x4 544 612 680 748)))
              (local.set $v128:9 (i32x4.add (local.get $v128:5) (v128.const i32x4 816 884 952 1020)))
              (local.set $v128:10 (local.get $v128:6))
              (local.set $v128:11 (local.get $v128:7))
              (local.set $v128:12 (local.get $v128:8))
              (local.set $v128:13 (local.get $v128:9))
              (i32.ne (local.get $on) (i32.const 65535))
              if
                (local.set $v128:14 (i32x4.splat (local.get $on)))
                (local.set $v128:15 (v128.load $scratch (i32.const 0)))
                (local.set $v128:16 (v128.load $scratch (i32.const 16)))
                (local.set $v128:17 (v128.load $scratch (i32.const 32)))
                (local.set $v128:18 (v128.load $scratch (i32.const 48)))
                (local.set $v128:10 (i32x4.relaxed_laneselect (local.get $v128:6) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:14) (local.get $v128:15)) (local.get $v128:15))))
                (local.set $v128:11 (i32x4.relaxed_laneselect (local.get $v128:7) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:14) (local.get $v128:16)) (local.get $v128:16))))
                (local.set $v128:12 (i32x4.relaxed_laneselect (local.get $v128:8) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:14) (local.get $v128:17)) (local.get $v128:17))))
                (local.set $v128:13 (i32x4.relaxed_laneselect (local.get $v128:9) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:14) (local.get $v128:18)) (local.get $v128:18))))
              end
              (local.set $v128:1 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:10)))) (f32.load $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:10)))) (f32.load $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:10)))) (f32.load $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:10)))))
              (local.set $v128:2 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:11)))) (f32.load $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:11)))) (f32.load $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:11)))) (f32.load $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:11)))))
              (local.set $v128:3 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:12)))) (f32.load $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:12)))) (f32.load $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:12)))) (f32.load $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:12)))))
              (local.set $v128:4 (f32x4.replace_lane 3 (f32x4.replace_lane 2 (f32x4.replace_lane 1 (f32x4.splat (f32.load $scratch offset=0 (i32x4.extract_lane 0 (local.get $v128:13)))) (f32.load $scratch offset=0 (i32x4.extract_lane 1 (local.get $v128:13)))) (f32.load $scratch offset=0 (i32x4.extract_lane 2 (local.get $v128:13)))) (f32.load $scratch offset=0 (i32x4.extract_lane 3 (local.get $v128:13)))))
              (local.get $v128:1)
              (local.get $v128:2)
              (local.get $v128:3)
              (local.get $v128:4)
              (local.set $t_2:3)
              (local.set $t_2:2)
              (local.set $t_2:1)
              (local.set $t_2:0)
              (local.set $low.1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 16)) (local.get $ty_1)))
              (local.set $low.2 (i32.add (i32.mul (local.get $block_y_1) (i32.const 16)) (local.get $tx_1)))
              (local.set $i32:1 (i32.add (i32.add (local.get $out_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $low.1)) (local.get $out_shape1_1)) (i32.const 4))) (i32.mul (local.get $low.2) (i32.const 4))))
              block
                block
                  (i32.eqz (i32.eq (local.get $on) (i32.const 65535)))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (v128.store $data offset=0 (local.get $i32:1) (local.get $t_2:0))
                  (v128.store $data offset=16 (local.get $i32:1) (local.get $t_2:1))
                  (v128.store $data offset=32 (local.get $i32:1) (local.get $t_2:2))
                  (v128.store $data offset=48 (local.get $i32:1) (local.get $t_2:3))
                  (br 1)
                end
                (local.set $i32:2 (local.get $on))
                (i32.eq (i32.and (local.get $i32:2) (i32.const 15)) (i32.const 15))
                if
                  (v128.store $data offset=0 (local.get $i32:1) (local.get $t_2:0))
                  (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 15)))
                end
                (i32.eq (i32.and (local.get $i32:2) (i32.const 240)) (i32.const 240))
                if
                  (v128.store $data offset=16 (local.get $i32:1) (local.get $t_2:1))
                  (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 240)))
                end
                (i32.eq (i32.and (local.get $i32:2) (i32.const 3840)) (i32.const 3840))
                if
                  (v128.store $data offset=32 (local.get $i32:1) (local.get $t_2:2))
                  (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 3840)))
                end
                (i32.eq (i32.and (local.get $i32:2) (i32.const 61440)) (i32.const 61440))
                if
                  (v128.store $data offset=48 (local.get $i32:1) (local.get $t_2:3))
                  (local.set $i32:2 (i32.xor (local.get $i32:2) (i32.const 61440)))
                end
                (v128.store $scratch (i32.const 384) (local.get $t_2:0))
                (v128.store $scratch (i32.const 400) (local.get $t_2:1))
                (v128.store $scratch (i32.const 416) (local.get $t_2:2))
                (v128.store $scratch (i32.const 432) (local.get $t_2:3))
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
            (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 16)))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end)
  (func (export "transpose_unchecked_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_shape1_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $base_y_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.b000000000000p+4) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
