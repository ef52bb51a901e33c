(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "atomics_kernel") (param $counts_1 i32) (param $top_1 i32) (param $out_1 i32) (param $counts_shape0_1 i32) (param $counts_offset_1 i32) (param $top_shape0_1 i32) (param $top_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $i_1 i32) (local $old_3:0 v128) (local $old_4:0 v128) (local $old_5:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $others:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $i32:1 i32) (local $v128:3 v128) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $f32:1 f32) (local $f32:2 f32) (local $i32:5 i32) (local $i32:6 i32) (local $v128:4 v128) (local $i32:7 i32) (local $i32:8 i32) (local $i64:1 i64) (local $i64:2 i64) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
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
                (local.set $v128:1 (i32x4.splat (local.get $i_1)))
                (local.set $v128:2 (f32x4.convert_i32x4_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3))))
                block
                  (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $top_shape0_1)))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1024) (i32.const 1))
                    end
                  end
                end
                (local.set $v128:3 (i32x4.splat (i32.add (local.get $top_1) (i32.mul (i32.const 0) (i32.const 4)))))
                (v128.store $scratch (i32.const 384) (local.get $v128:2))
                (v128.store $scratch (i32.const 256) (local.get $v128:3))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                    (local.set $f32:2 (f32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                    loop
                      (local.set $i32:5 (i32.atomic.load $data (local.get $i32:4)))
                      (local.set $f32:1 (f32.reinterpret_i32 (local.get $i32:5)))
                      (local.set $i32:6 (i32.reinterpret_f32 (f32.max (local.get $f32:1) (local.get $f32:2))))
                      (i32.ne (local.get $i32:6) (local.get $i32:5))
                      if
                        (br_if 1 (i32.ne (local.get $i32:5) (i32.atomic.rmw.cmpxchg $data (local.get $i32:4) (local.get $i32:5) (local.get $i32:6))))
                      end
                    end
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
                block
                  (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 1) (local.get $top_shape0_1)))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (i32.const 1))
                      (i32.store $scratch (i32.const 1024) (i32.const 10))
                    end
                  end
                end
                (local.set $v128:1 (i32x4.splat (i32.add (local.get $top_1) (i32.mul (i32.const 1) (i32.const 4)))))
                (v128.store $scratch (i32.const 384) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1))
                (v128.store $scratch (i32.const 256) (local.get $v128:1))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                    (local.set $f32:2 (f32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                    loop
                      (local.set $i32:5 (i32.atomic.load $data (local.get $i32:4)))
                      (local.set $f32:1 (f32.reinterpret_i32 (local.get $i32:5)))
                      (local.set $i32:6 (i32.reinterpret_f32 (local.get $f32:2)))
                      (i32.ne (local.get $i32:6) (local.get $i32:5))
                      if
                        (br_if 1 (i32.ne (local.get $i32:5) (i32.atomic.rmw.cmpxchg $data (local.get $i32:4) (local.get $i32:5) (local.get $i32:6))))
                      end
                    end
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
                (local.set $v128:2 (i32x4.splat (local.get $i_1)))
                (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
                block
                  (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $counts_shape0_1)))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1024) (i32.const 19))
                    end
                  end
                end
                (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 0) (i32.const 4)))))
                (v128.store $scratch (i32.const 384) (v128.const i32x4 0 0 0 0))
                (v128.store $scratch (i32.const 512) (local.get $v128:3))
                (v128.store $scratch (i32.const 256) (local.get $v128:4))
                (v128.store $scratch (i32.const 640) (v128.const i32x4 0 0 0 0))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:7 (i32.load $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:3 (i32.atomic.rmw.cmpxchg $data (local.get $i32:5) (local.get $i32:6) (local.get $i32:7)))
                    (i32.store $scratch offset=640 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
                (local.set $v128:1 (v128.load $scratch (i32.const 640)))
                (local.get $v128:1)
                (local.set $old_3:0)
                (local.set $v128:2 (i32x4.splat (local.get $i_1)))
                (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
                block
                  (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 1) (local.get $counts_shape0_1)))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (i32.const 1))
                      (i32.store $scratch (i32.const 1024) (i32.const 27))
                    end
                  end
                end
                (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 1) (i32.const 4)))))
                (v128.store $scratch (i32.const 384) (local.get $v128:3))
                (v128.store $scratch (i32.const 256) (local.get $v128:4))
                (v128.store $scratch (i32.const 512) (v128.const i32x4 0 0 0 0))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                    loop
                      (local.set $i32:7 (i32.atomic.load $data (local.get $i32:5)))
                      (local.set $i32:3 (local.get $i32:7))
                      (local.set $i32:8 (select (local.get $i32:3) (local.get $i32:6) (i32.lt_s (local.get $i32:3) (local.get $i32:6))))
                      (i32.ne (local.get $i32:8) (local.get $i32:7))
                      if
                        (br_if 1 (i32.ne (local.get $i32:7) (i32.atomic.rmw.cmpxchg $data (local.get $i32:5) (local.get $i32:7) (local.get $i32:8))))
                      end
                    end
                    (i32.store $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
                (local.set $v128:1 (v128.load $scratch (i32.const 512)))
                (local.get $v128:1)
                (local.set $old_4:0)
                (local.set $v128:2 (i32x4.splat (local.get $i_1)))
                (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
                block
                  (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 2) (local.get $counts_shape0_1)))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 1024)))
                    if
                      (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                      (i32.store $scratch (i32.const 1216) (i32.const 2))
                      (i32.store $scratch (i32.const 1024) (i32.const 27))
                    end
                  end
                end
                (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 2) (i32.const 4)))))
                (v128.store $scratch (i32.const 384) (local.get $v128:3))
                (v128.store $scratch (i32.const 256) (local.get $v128:4))
                (v128.store $scratch (i32.const 512) (v128.const i32x4 0 0 0 0))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                    (local.set $i32:3 (i32.atomic.rmw.xor $data (local.get $i32:5) (local.get $i32:6)))
                    (i32.store $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
                (local.set $v128:1 (v128.load $scratch (i32.const 512)))
                (local.get $v128:1)
                (local.set $old_5:0)
                (local.set $v128:1 (i32x4.add (i32x4.add (local.get $old_3:0) (local.get $old_4:0)) (local.get $old_5:0)))
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $i_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $out_shape0_1) (i32.const 3) (i32.gt_u (local.get $out_shape0_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                    (br 1)
                  end
                  block
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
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
                        (i32.store $scratch (i32.const 1024) (i32.const 36))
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
              (br_if $straight (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
            end
            (br $finished)
          end
          (local.set $on (local.tee $alive (i32.const 15)))
          block $skip:1
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
            block $past:2
              block
                block
                  (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483645) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483645))) (i32.const 3))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (br $past:2)
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 15))))
                (i32.eqz (local.get $i32:1))
                (@metadata.code.branch_hint "\01")
                br_if $past:2
                (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:1)))
                (local.set $on (local.get $i32:1))
              end
              block $skip:3
                (local.set $alive (i32.xor (local.get $alive) (local.get $on)))
                (local.set $on (i32.const 0))
                (br $skip:3)
              end
              (local.set $on (i32.or (local.get $on) (local.get $others:1)))
              (br_if $skip:1 (i32.eqz (local.get $on)))
            end
            (local.set $i_1 (local.get $global_x_1))
            (local.set $v128:1 (i32x4.splat (local.get $i_1)))
            (local.set $v128:2 (f32x4.convert_i32x4_s (i32x4.add (local.get $v128:1) (v128.const i32x4 0 1 2 3))))
            block
              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $top_shape0_1)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1024) (i32.const 1))
                end
              end
            end
            (local.set $v128:3 (i32x4.splat (i32.add (local.get $top_1) (i32.mul (i32.const 0) (i32.const 4)))))
            (v128.store $scratch (i32.const 384) (local.get $v128:2))
            (v128.store $scratch (i32.const 256) (local.get $v128:3))
            (local.tee $i32:2 (local.get $i32:1))
            if
              loop
                (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                (local.set $f32:2 (f32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                loop
                  (local.set $i32:5 (i32.atomic.load $data (local.get $i32:4)))
                  (local.set $f32:1 (f32.reinterpret_i32 (local.get $i32:5)))
                  (local.set $i32:6 (i32.reinterpret_f32 (f32.max (local.get $f32:1) (local.get $f32:2))))
                  (i32.ne (local.get $i32:6) (local.get $i32:5))
                  if
                    (br_if 1 (i32.ne (local.get $i32:5) (i32.atomic.rmw.cmpxchg $data (local.get $i32:4) (local.get $i32:5) (local.get $i32:6))))
                  end
                end
                (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
              end
            end
            block
              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 1) (local.get $top_shape0_1)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 1))
                  (i32.store $scratch (i32.const 1024) (i32.const 10))
                end
              end
            end
            (local.set $v128:1 (i32x4.splat (i32.add (local.get $top_1) (i32.mul (i32.const 1) (i32.const 4)))))
            (v128.store $scratch (i32.const 384) (v128.const f32x4 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1 0x1.0000000000000p+1))
            (v128.store $scratch (i32.const 256) (local.get $v128:1))
            (local.tee $i32:2 (local.get $i32:1))
            if
              loop
                (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                (local.set $f32:2 (f32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                loop
                  (local.set $i32:5 (i32.atomic.load $data (local.get $i32:4)))
                  (local.set $f32:1 (f32.reinterpret_i32 (local.get $i32:5)))
                  (local.set $i32:6 (i32.reinterpret_f32 (local.get $f32:2)))
                  (i32.ne (local.get $i32:6) (local.get $i32:5))
                  if
                    (br_if 1 (i32.ne (local.get $i32:5) (i32.atomic.rmw.cmpxchg $data (local.get $i32:4) (local.get $i32:5) (local.get $i32:6))))
                  end
                end
                (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
              end
            end
            (local.set $v128:2 (i32x4.splat (local.get $i_1)))
            (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
            block
              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 0) (local.get $counts_shape0_1)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1024) (i32.const 19))
                end
              end
            end
            (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 0) (i32.const 4)))))
            (v128.store $scratch (i32.const 384) (v128.const i32x4 0 0 0 0))
            (v128.store $scratch (i32.const 512) (local.get $v128:3))
            (v128.store $scratch (i32.const 256) (local.get $v128:4))
            (v128.store $scratch (i32.const 640) (v128.const i32x4 0 0 0 0))
            (local.tee $i32:2 (local.get $i32:1))
            if
              loop
                (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:7 (i32.load $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:3 (i32.atomic.rmw.cmpxchg $data (local.get $i32:5) (local.get $i32:6) (local.get $i32:7)))
                (i32.store $scratch offset=640 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
              end
            end
            (local.set $v128:1 (v128.load $scratch (i32.const 640)))
            (local.get $v128:1)
            (local.set $old_3:0)
            (local.set $v128:2 (i32x4.splat (local.get $i_1)))
            (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
            block
              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 1) (local.get $counts_shape0_1)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 1))
                  (i32.store $scratch (i32.const 1024) (i32.const 27))
                end
              end
            end
            (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 1) (i32.const 4)))))
            (v128.store $scratch (i32.const 384) (local.get $v128:3))
            (v128.store $scratch (i32.const 256) (local.get $v128:4))
            (v128.store $scratch (i32.const 512) (v128.const i32x4 0 0 0 0))
            (local.tee $i32:2 (local.get $i32:1))
            if
              loop
                (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                loop
                  (local.set $i32:7 (i32.atomic.load $data (local.get $i32:5)))
                  (local.set $i32:3 (local.get $i32:7))
                  (local.set $i32:8 (select (local.get $i32:3) (local.get $i32:6) (i32.lt_s (local.get $i32:3) (local.get $i32:6))))
                  (i32.ne (local.get $i32:8) (local.get $i32:7))
                  if
                    (br_if 1 (i32.ne (local.get $i32:7) (i32.atomic.rmw.cmpxchg $data (local.get $i32:5) (local.get $i32:7) (local.get $i32:8))))
                  end
                end
                (i32.store $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
              end
            end
            (local.set $v128:1 (v128.load $scratch (i32.const 512)))
            (local.get $v128:1)
            (local.set $old_4:0)
            (local.set $v128:2 (i32x4.splat (local.get $i_1)))
            (local.set $v128:3 (i32x4.add (local.get $v128:2) (v128.const i32x4 0 1 2 3)))
            block
              (local.set $i32:1 (i32.and (local.get $on) (select (i32.const 15) (i32.const 0) (i32.lt_u (i32.const 2) (local.get $counts_shape0_1)))))
              (i32.ne (local.get $i32:1) (local.get $on))
              (@metadata.code.branch_hint "\00")
              if
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 2))
                  (i32.store $scratch (i32.const 1024) (i32.const 27))
                end
              end
            end
            (local.set $v128:4 (i32x4.splat (i32.add (local.get $counts_1) (i32.mul (i32.const 2) (i32.const 4)))))
            (v128.store $scratch (i32.const 384) (local.get $v128:3))
            (v128.store $scratch (i32.const 256) (local.get $v128:4))
            (v128.store $scratch (i32.const 512) (v128.const i32x4 0 0 0 0))
            (local.tee $i32:2 (local.get $i32:1))
            if
              loop
                (local.set $i32:4 (i32.ctz (local.get $i32:2)))
                (local.set $i32:5 (i32.load $scratch offset=256 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:4) (i32.const 4))))
                (local.set $i32:3 (i32.atomic.rmw.xor $data (local.get $i32:5) (local.get $i32:6)))
                (i32.store $scratch offset=512 (i32.mul (local.get $i32:4) (i32.const 4)) (local.get $i32:3))
                (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
              end
            end
            (local.set $v128:1 (v128.load $scratch (i32.const 512)))
            (local.get $v128:1)
            (local.set $old_5:0)
            (local.set $v128:1 (i32x4.add (i32x4.add (local.get $old_3:0) (local.get $old_4:0)) (local.get $old_5:0)))
            (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $i_1) (i32.const 4))))
            block
              block
                (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $out_shape0_1) (i32.const 3) (i32.gt_u (local.get $out_shape0_1) (i32.const 3))) (i32.const 3))))
                (@metadata.code.branch_hint "\00")
                br_if 0
                (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:1))
                (br 1)
              end
              block
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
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
                    (i32.store $scratch (i32.const 1024) (i32.const 36))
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
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $top_shape0_1) (select (local.get $counts_shape0_1) (select (local.get $counts_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 32))) (i32.lt_u (local.get $note.failed) (i32.const 24))) (i32.lt_u (local.get $note.failed) (i32.const 16))))
        (i32.store $data offset=20 (local.get $status_1) (select (select (i32.const 0) (local.get $note.index0.int32) (i32.lt_u (local.get $note.failed) (i32.const 8))) (select (i32.const 0) (select (local.get $note.index0.int32) (i32.add (local.get $note.index0.int32) (local.get $note.lane)) (i32.lt_u (local.get $note.failed) (i32.const 32))) (i32.lt_u (local.get $note.failed) (i32.const 24))) (i32.lt_u (local.get $note.failed) (i32.const 16))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "atomics_kernel.cost") (param $counts_1 i32) (param $top_1 i32) (param $out_1 i32) (param $counts_shape0_1 i32) (param $counts_offset_1 i32) (param $top_shape0_1 i32) (param $top_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.a800000000000p+7) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
