(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "odd_block_reduction_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $low.1 i32) (local $phase.2 i32) (local $turn_1 i32) (local $t_1 f32) (local $low.2 f32) (local $block_max_1 f32) (local $low.3 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $low.2:after f32) (local $total v128) (local $row i32) (local $i32:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $f32:1 f32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $v128:5 v128) (local $v128:6 v128) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.thread1 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $low.1 (i32.const 0))
          block $done:0
            loop $again:1
              (local.set $phase.2 (i32.eqz (i32.lt_s (local.get $low.1) (i32.const 3))))
              (local.get $phase.2)
              if
                (br $done:0)
              else
              end
              (local.set $turn_1 (local.get $low.1))
              (local.set $low.1 (i32.add (local.get $turn_1) (i32.const 1)))
              (local.set $total (v128.const f32x4 -inf -inf -inf -inf))
              (local.set $survivors (i32.const 0))
              (local.set $row (i32.const 0))
              loop
                (local.set $gang (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)))
                block
                  block
                    (i32.eqz (i32.lt_s (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0)) (i32.sub (select (i32.const 5) (i32.const -2147483641) (i32.gt_s (i32.const 5) (i32.const -2147483641))) (i32.const 7))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $i32:1 (i32.const 255))
                    (br 1)
                  end
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.const 5)) (i64.extend_i32_s (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0)))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 8) (i64.lt_s (local.get $i64:1) (i64.const 8))))
                  (local.set $i32:1 (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))
                end
                (local.set $on (local.get $i32:1))
                (local.set $alive (local.get $on))
                block $skip:2
                  (i32.lt_u (local.get $turn_1) (local.get $x_shape0_1))
                  (@metadata.code.branch_hint "\01")
                  if
                    (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $turn_1) (i32.const 4))))
                    (local.set $f32:1 (f32.load $data offset=0 (local.get $i32:1)))
                  else
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (local.get $x) (i32.const 5)) (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (local.get $y) (i32.const 3)) (local.get $row)))
                      (i32.store $scratch (i32.const 1280) (local.get $turn_1))
                      (i32.store $scratch (i32.const 1024) (i32.const 1))
                    end
                    (local.set $f32:1 (f32.const 0x0.0p+0))
                  end
                  (local.set $t_1 (local.get $f32:1))
                  (local.set $v128:1 (f32x4.splat (local.get $t_1)))
                  (local.set $v128:2 (i32x4.splat (local.get $on)))
                  (local.set $v128:3 (v128.load $scratch (i32.const 0)))
                  (local.set $v128:4 (v128.load $scratch (i32.const 16)))
                  (local.set $v128:5 (i32x4.relaxed_laneselect (local.get $v128:1) (v128.const f32x4 -inf -inf -inf -inf) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:4)) (local.get $v128:4))))
                  (local.set $v128:6 (v128.or (f32x4.pmax (i32x4.relaxed_laneselect (local.get $v128:1) (v128.const f32x4 -inf -inf -inf -inf) (i32x4.eq (v128.and (local.get $v128:2) (local.get $v128:3)) (local.get $v128:3))) (local.get $v128:5)) (f32x4.ne (local.get $v128:5) (local.get $v128:5))))
                  (local.set $total (v128.or (f32x4.pmax (local.get $total) (local.get $v128:6)) (f32x4.ne (local.get $v128:6) (local.get $v128:6))))
                  (local.set $low.2:after (local.get $low.2))
                end
                (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 3)))
              end
              (local.set $low.2 (local.get $low.2:after))
              (local.set $v128:7 (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $total) (local.get $total)))
              (local.set $v128:8 (v128.or (f32x4.pmax (local.get $total) (local.get $v128:7)) (f32x4.ne (local.get $v128:7) (local.get $v128:7))))
              (local.set $v128:9 (i8x16.shuffle 4 5 6 7 0 1 2 3 12 13 14 15 8 9 10 11 (local.get $v128:8) (local.get $v128:8)))
              (local.set $low.2 (f32x4.extract_lane 0 (v128.or (f32x4.pmax (local.get $v128:8) (local.get $v128:9)) (f32x4.ne (local.get $v128:9) (local.get $v128:9)))))
              (local.set $block_max_1 (local.get $low.2))
              (local.set $survivors (i32.const 0))
              (local.set $row (i32.const 0))
              loop
                (local.set $gang (i32.add (i32.mul (local.get $row) (i32.const 1)) (i32.const 0)))
                block
                  block
                    (i32.eqz (i32.lt_s (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0)) (i32.sub (select (i32.const 5) (i32.const -2147483641) (i32.gt_s (i32.const 5) (i32.const -2147483641))) (i32.const 7))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $i32:1 (i32.const 255))
                    (br 1)
                  end
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.const 5)) (i64.extend_i32_s (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0)))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 8) (i64.lt_s (local.get $i64:1) (i64.const 8))))
                  (local.set $i32:1 (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)))
                end
                (local.set $on (local.get $i32:1))
                (local.set $alive (local.get $on))
                block $skip:3
                  (local.set $low.3 (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0)))
                  (local.set $v128:1 (f32x4.splat (local.get $block_max_1)))
                  (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $low.3) (i32.const 4))))
                  block
                    block
                      (i32.eqz (i32.eq (local.get $on) (i32.const 255)))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (i32.eqz (i32.lt_u (local.get $low.3) (i32.sub (select (local.get $x_shape0_1) (i32.const 7) (i32.gt_u (local.get $x_shape0_1) (i32.const 7))) (i32.const 7))))
                      (@metadata.code.branch_hint "\00")
                      br_if 0
                      (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                      (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:1))
                      (br 1)
                    end
                    block
                      (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $low.3))) (i64.const 0)))
                      (local.set $i64:2 (select (local.get $i64:1) (i64.const 8) (i64.lt_s (local.get $i64:1) (i64.const 8))))
                      (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                      (i32.ne (local.get $i32:2) (local.get $on))
                      (@metadata.code.branch_hint "\00")
                      if
                        (i32.eqz (i32.load $scratch (i32.const 1024)))
                        if
                          (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                          (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (local.get $x) (i32.const 5)) (i32.add (i32.mul (i32.const 0) (i32.const 8)) (i32.const 0))))
                          (i32.store $scratch (i32.const 1216) (i32.add (i32.mul (local.get $y) (i32.const 3)) (local.get $row)))
                          (i32.store $scratch (i32.const 1280) (local.get $low.3))
                          (i32.store $scratch (i32.const 1024) (i32.const 5))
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
                      (v128.store $data offset=16 (local.get $i32:1) (local.get $v128:1))
                      (local.set $i32:3 (i32.xor (local.get $i32:3) (i32.const 240)))
                    end
                    (v128.store $scratch (i32.const 384) (local.get $v128:1))
                    (v128.store $scratch (i32.const 400) (local.get $v128:1))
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
                (br_if 0 (i32.lt_u (local.tee $row (i32.add (local.get $row) (i32.const 1))) (i32.const 3)))
              end
              (br $again:1)
            end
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
      (local.set $note.thread1 (i32.load $scratch (i32.const 1216)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1280)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 274))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $note.thread1))
        (i32.store $data offset=20 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=24 (local.get $status_1) (select (local.get $note.index0.int32) (i32.add (local.get $note.index0.int32) (local.get $note.lane)) (i32.lt_u (local.get $note.failed) (i32.const 4))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1)))
      end
    end)
  (func (export "odd_block_reduction_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.0000000000000p+0) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (i32.const 3)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.2000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.8000000000000p-1))))
