(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "four_wide_kernel") (param $x_1 i32) (param $out_1 i32) (param $skew_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $low.1 i32) (local $t_1:0 v128) (local $t_2:0 v128) (local $t_3:0 v128) (local $t_4:0 v128) (local $low.2 i32) (local $low.3 i32) (local $t_5:0 v128) (local $t_6:0 v128) (local $t_7:0 v128) (local $t_8:0 v128) (local $low.4 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $v128:5 v128) (local $v128:6 v128) (local $i32:1 i32) (local $v128:7 v128) (local $i32:2 i32) (local $v128:8 v128) (local $v128:9 v128) (local $v128:10 v128) (local $v128:11 v128) (local $v128:12 v128) (local $v128:13 v128) (local $v128:14 v128) (local $v128:15 v128) (local $v128:16 v128) (local $v128:17 v128) (local $v128:18 v128) (local $v128:19 v128) (local $v128:20 v128) (local $v128:21 v128) (local $v128:22 v128) (local $v128:23 v128) (local $v128:24 v128) (local $v128:25 v128) (local $v128:26 v128) (local $v128:27 v128) (local $v128:28 v128) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32) (local $note.index1.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (i32.store $scratch (i32.const 1152) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 128))
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 15))
          (local.set $alive (local.get $on))
          block $skip:0
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            (local.set $i_1 (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0)))
            (local.set $low.1 (i32.mul (i32.const 4) (local.get $i_1)))
            (local.set $v128:5 (i32x4.splat (i32.add (i32.add (local.get $x_1) (i32.mul (i32.mul (i32.add (i32.const 0) (local.get $block_x_1)) (local.get $x_shape1_1)) (i32.const 4))) (i32.mul (local.get $low.1) (i32.const 4)))))
            (local.set $v128:6 (i32x4.add (local.get $v128:5) (v128.const i32x4 0 16 32 48)))
            block
              (local.set $v128:7 (i32x4.splat (local.get $low.1)))
              (local.set $i32:2 (i32.sub (local.get $x_shape1_1) (i32.const 3)))
              (local.set $v128:8 (i32x4.splat (select (local.get $i32:2) (i32.const 0) (i32.gt_s (local.get $i32:2) (i32.const 0)))))
              (local.set $i32:1 (i32.and (local.get $on) (i32.and (select (i32.const 15) (i32.const 0) (i32.lt_u (local.get $block_x_1) (local.get $x_shape0_1))) (i32x4.bitmask (i32x4.lt_u (i32x4.add (local.get $v128:7) (v128.const i32x4 0 4 8 12)) (local.get $v128:8))))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1152)))
                if
                  (i32.store $scratch (i32.const 1216) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1280) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1344) (local.get $block_x_1))
                  (i32.store $scratch (i32.const 1408) (local.get $low.1))
                  (i32.store $scratch (i32.const 1152) (i32.const 1))
                end
              end
            end
            (local.set $v128:9 (local.get $v128:6))
            (i32.ne (local.get $i32:1) (i32.const 15))
            if
              (local.set $v128:10 (i32x4.splat (local.get $x_1)))
              (local.set $v128:11 (i32x4.splat (local.get $i32:1)))
              (local.set $v128:12 (v128.load $scratch (i32.const 0)))
              (local.set $v128:9 (i32x4.relaxed_laneselect (local.get $v128:6) (local.get $v128:10) (i32x4.eq (v128.and (local.get $v128:11) (local.get $v128:12)) (local.get $v128:12))))
            end
            (local.set $v128:13 (v128.load $data (i32x4.extract_lane 0 (local.get $v128:9))))
            (local.set $v128:14 (v128.load $data (i32x4.extract_lane 1 (local.get $v128:9))))
            (local.set $v128:15 (v128.load $data (i32x4.extract_lane 2 (local.get $v128:9))))
            (local.set $v128:16 (v128.load $data (i32x4.extract_lane 3 (local.get $v128:9))))
            (local.set $v128:17 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $v128:13) (local.get $v128:14)))
            (local.set $v128:18 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $v128:15) (local.get $v128:16)))
            (local.set $v128:19 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $v128:13) (local.get $v128:14)))
            (local.set $v128:20 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $v128:15) (local.get $v128:16)))
            (local.set $v128:1 (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:17) (local.get $v128:18)))
            (local.set $v128:2 (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:17) (local.get $v128:18)))
            (local.set $v128:3 (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:19) (local.get $v128:20)))
            (local.set $v128:4 (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:19) (local.get $v128:20)))
            (i32.ne (local.get $i32:1) (local.get $on))
            (@metadata.code.branch_hint "\00")
            if
              (local.set $v128:21 (i32x4.splat (local.get $i32:1)))
              (local.set $v128:22 (v128.load $scratch (i32.const 0)))
              (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:21) (local.get $v128:22)) (local.get $v128:22))))
              (local.set $v128:23 (i32x4.splat (local.get $i32:1)))
              (local.set $v128:24 (v128.load $scratch (i32.const 0)))
              (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:23) (local.get $v128:24)) (local.get $v128:24))))
              (local.set $v128:25 (i32x4.splat (local.get $i32:1)))
              (local.set $v128:26 (v128.load $scratch (i32.const 0)))
              (local.set $v128:3 (v128.and (local.get $v128:3) (i32x4.eq (v128.and (local.get $v128:25) (local.get $v128:26)) (local.get $v128:26))))
              (local.set $v128:27 (i32x4.splat (local.get $i32:1)))
              (local.set $v128:28 (v128.load $scratch (i32.const 0)))
              (local.set $v128:4 (v128.and (local.get $v128:4) (i32x4.eq (v128.and (local.get $v128:27) (local.get $v128:28)) (local.get $v128:28))))
            end
            (local.get $v128:1)
            (local.set $t_1:0)
            (local.get $v128:2)
            (local.set $t_2:0)
            (local.get $v128:3)
            (local.set $t_3:0)
            (local.get $v128:4)
            (local.set $t_4:0)
            (local.set $low.2 (i32.mul (i32.const 4) (local.get $i_1)))
            (local.set $v128:1 (i32x4.splat (i32.add (i32.const 1024) (i32.mul (local.get $low.2) (i32.const 4)))))
            (local.set $v128:2 (i32x4.add (local.get $v128:1) (v128.const i32x4 0 16 32 48)))
            (i32.eq (local.get $on) (i32.const 15))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $v128:3 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t_1:0) (local.get $t_2:0)))
              (local.set $v128:4 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t_3:0) (local.get $t_4:0)))
              (local.set $v128:5 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t_1:0) (local.get $t_2:0)))
              (local.set $v128:6 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t_3:0) (local.get $t_4:0)))
              (v128.store $scratch (i32x4.extract_lane 0 (local.get $v128:2)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:3) (local.get $v128:4)))
              (v128.store $scratch (i32x4.extract_lane 1 (local.get $v128:2)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:3) (local.get $v128:4)))
              (v128.store $scratch (i32x4.extract_lane 2 (local.get $v128:2)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:5) (local.get $v128:6)))
              (v128.store $scratch (i32x4.extract_lane 3 (local.get $v128:2)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:5) (local.get $v128:6)))
            else
              (v128.store $scratch (i32.const 384) (local.get $t_1:0))
              (v128.store $scratch (i32.const 512) (local.get $t_2:0))
              (v128.store $scratch (i32.const 640) (local.get $t_3:0))
              (v128.store $scratch (i32.const 768) (local.get $t_4:0))
              (v128.store $scratch (i32.const 256) (local.get $v128:2))
              (local.tee $i32:1 (local.get $on))
              if
                loop
                  (local.set $i32:2 (i32.ctz (local.get $i32:1)))
                  (local.set $i32:3 (i32.load $scratch offset=256 (i32.mul (local.get $i32:2) (i32.const 4))))
                  (f32.store $scratch offset=0 (local.get $i32:3) (f32.load $scratch offset=384 (i32.mul (local.get $i32:2) (i32.const 4))))
                  (f32.store $scratch offset=4 (local.get $i32:3) (f32.load $scratch offset=512 (i32.mul (local.get $i32:2) (i32.const 4))))
                  (f32.store $scratch offset=8 (local.get $i32:3) (f32.load $scratch offset=640 (i32.mul (local.get $i32:2) (i32.const 4))))
                  (f32.store $scratch offset=12 (local.get $i32:3) (f32.load $scratch offset=768 (i32.mul (local.get $i32:2) (i32.const 4))))
                  (br_if 0 (local.tee $i32:1 (i32.and (local.get $i32:1) (i32.sub (local.get $i32:1) (i32.const 1)))))
                end
              end
            end
          end
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 15))
          (local.set $alive (local.get $on))
          block $skip:1
            (local.set $i_1 (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0)))
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            (local.set $low.3 (i32.add (i32.mul (i32.const 4) (local.get $i_1)) (i32.const 1)))
            (local.set $v128:5 (i32x4.splat (i32.add (i32.const 1024) (i32.mul (local.get $low.3) (i32.const 4)))))
            (local.set $v128:6 (i32x4.add (local.get $v128:5) (v128.const i32x4 0 16 32 48)))
            (local.set $v128:7 (local.get $v128:6))
            (i32.ne (local.get $on) (i32.const 15))
            if
              (local.set $v128:8 (i32x4.splat (local.get $on)))
              (local.set $v128:9 (v128.load $scratch (i32.const 0)))
              (local.set $v128:7 (i32x4.relaxed_laneselect (local.get $v128:6) (v128.const i32x4 1024 1024 1024 1024) (i32x4.eq (v128.and (local.get $v128:8) (local.get $v128:9)) (local.get $v128:9))))
            end
            (local.set $v128:10 (v128.load $scratch (i32x4.extract_lane 0 (local.get $v128:7))))
            (local.set $v128:11 (v128.load $scratch (i32x4.extract_lane 1 (local.get $v128:7))))
            (local.set $v128:12 (v128.load $scratch (i32x4.extract_lane 2 (local.get $v128:7))))
            (local.set $v128:13 (v128.load $scratch (i32x4.extract_lane 3 (local.get $v128:7))))
            (local.set $v128:14 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $v128:10) (local.get $v128:11)))
            (local.set $v128:15 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $v128:12) (local.get $v128:13)))
            (local.set $v128:16 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $v128:10) (local.get $v128:11)))
            (local.set $v128:17 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $v128:12) (local.get $v128:13)))
            (local.set $v128:1 (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:14) (local.get $v128:15)))
            (local.set $v128:2 (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:14) (local.get $v128:15)))
            (local.set $v128:3 (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:16) (local.get $v128:17)))
            (local.set $v128:4 (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:16) (local.get $v128:17)))
            (local.get $v128:1)
            (local.set $t_5:0)
            (local.get $v128:2)
            (local.set $t_6:0)
            (local.get $v128:3)
            (local.set $t_7:0)
            (local.get $v128:4)
            (local.set $t_8:0)
            (local.set $low.4 (i32.add (i32.mul (i32.const 4) (local.get $global_x_1)) (local.get $skew_1)))
            block
              (local.set $v128:1 (i32x4.splat (local.get $low.4)))
              (local.set $i32:2 (i32.sub (local.get $out_shape0_1) (i32.const 3)))
              (local.set $v128:2 (i32x4.splat (select (local.get $i32:2) (i32.const 0) (i32.gt_s (local.get $i32:2) (i32.const 0)))))
              (local.set $i32:1 (i32.and (local.get $on) (i32x4.bitmask (i32x4.lt_u (i32x4.add (local.get $v128:1) (v128.const i32x4 0 4 8 12)) (local.get $v128:2)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1152)))
                if
                  (i32.store $scratch (i32.const 1216) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1280) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1344) (local.get $low.4))
                  (i32.store $scratch (i32.const 1152) (i32.const 12))
                end
              end
            end
            (local.set $v128:3 (i32x4.splat (i32.add (local.get $out_1) (i32.mul (local.get $low.4) (i32.const 4)))))
            (local.set $v128:4 (i32x4.add (local.get $v128:3) (v128.const i32x4 0 16 32 48)))
            (i32.eq (local.get $i32:1) (i32.const 15))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $v128:5 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t_5:0) (local.get $t_6:0)))
              (local.set $v128:6 (i8x16.shuffle 0 1 2 3 16 17 18 19 4 5 6 7 20 21 22 23 (local.get $t_7:0) (local.get $t_8:0)))
              (local.set $v128:7 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t_5:0) (local.get $t_6:0)))
              (local.set $v128:8 (i8x16.shuffle 8 9 10 11 24 25 26 27 12 13 14 15 28 29 30 31 (local.get $t_7:0) (local.get $t_8:0)))
              (v128.store $data (i32x4.extract_lane 0 (local.get $v128:4)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:5) (local.get $v128:6)))
              (v128.store $data (i32x4.extract_lane 1 (local.get $v128:4)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:5) (local.get $v128:6)))
              (v128.store $data (i32x4.extract_lane 2 (local.get $v128:4)) (i8x16.shuffle 0 1 2 3 4 5 6 7 16 17 18 19 20 21 22 23 (local.get $v128:7) (local.get $v128:8)))
              (v128.store $data (i32x4.extract_lane 3 (local.get $v128:4)) (i8x16.shuffle 8 9 10 11 12 13 14 15 24 25 26 27 28 29 30 31 (local.get $v128:7) (local.get $v128:8)))
            else
              (v128.store $scratch (i32.const 384) (local.get $t_5:0))
              (v128.store $scratch (i32.const 512) (local.get $t_6:0))
              (v128.store $scratch (i32.const 640) (local.get $t_7:0))
              (v128.store $scratch (i32.const 768) (local.get $t_8:0))
              (v128.store $scratch (i32.const 256) (local.get $v128:4))
              (local.tee $i32:3 (local.get $i32:1))
              if
                loop
                  (local.set $i32:4 (i32.ctz (local.get $i32:3)))
                  (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                  (f32.store $data offset=0 (local.get $i32:5) (f32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                  (f32.store $data offset=4 (local.get $i32:5) (f32.load $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4))))
                  (f32.store $data offset=8 (local.get $i32:5) (f32.load $scratch offset=640 (i32.mul (local.get $i32:4) (i32.const 4))))
                  (f32.store $data offset=12 (local.get $i32:5) (f32.load $scratch offset=768 (i32.mul (local.get $i32:4) (i32.const 4))))
                  (br_if 0 (local.tee $i32:3 (i32.and (local.get $i32:3) (i32.sub (local.get $i32:3) (i32.const 1)))))
                end
              end
            end
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end
    (i32.load $scratch (i32.const 1152))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 1152)))
      (local.set $note.lane (i32.load $scratch (i32.const 1216)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 1280)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1344)))
      (local.set $note.index1.int32 (i32.load $scratch (i32.const 1408)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (select (i32.const 1057) (i32.const 1041) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $x_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=20 (local.get $status_1) (select (local.get $note.index0.int32) (i32.add (local.get $note.index0.int32) (i32.mul (local.get $note.lane) (i32.const 4))) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=24 (local.get $status_1) (local.get $x_shape1_1))
        (i32.store $data offset=28 (local.get $status_1) (i32.add (local.get $note.index1.int32) (i32.mul (local.get $note.lane) (i32.const 4))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "four_wide_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $skew_1 i32) (param $x_shape0_1 i32) (param $x_shape1_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.a000000000000p+4) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
