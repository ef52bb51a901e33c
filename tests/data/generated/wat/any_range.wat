(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "any_range_kernel") (param $out_1 i32) (param $start_1 i32) (param $stop_1 i32) (param $step_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $end_1 i32) (local $end_2 i32) (local $end_3 i32) (local $low.1 i32) (local $low.2 i32) (local $low.3 i32) (local $low.4 i32) (local $low.5 i32) (local $k_1 i32) (local $t_1:0 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $others:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:1 i32) (local $i32:2 i32) (local $v128:1 v128) (local $i32:3 i32) (local $v128:2 v128) (local $v128:3 v128) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (i32.store $scratch (i32.const 1024) (i32.const 0))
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
            (local.set $end_1 (local.get $start_1))
            (local.set $end_2 (local.get $stop_1))
            (local.set $end_3 (local.get $step_1))
            (local.set $low.1 (local.get $end_2))
            (local.set $low.2 (local.get $end_3))
            (local.set $low.3 (local.get $end_1))
            (local.set $low.4 (select (i32.lt_s (local.get $low.3) (local.get $low.1)) (i32.and (i32.lt_s (local.get $low.2) (i32.const 0)) (i32.gt_s (local.get $low.3) (local.get $low.1))) (i32.gt_s (local.get $low.2) (i32.const 0))))
            (local.set $i32:1 (i32.add (local.get $low.2) (i32.const -2147483648)))
            (local.set $i32:2 (i32.add (local.get $low.2) (i32.const 2147483647)))
            (local.set $low.5 (select (i32.sub (select (local.get $low.1) (local.get $i32:1) (i32.gt_s (local.get $low.1) (local.get $i32:1))) (local.get $low.2)) (i32.sub (select (local.get $low.1) (local.get $i32:2) (i32.lt_s (local.get $low.1) (local.get $i32:2))) (local.get $low.2)) (i32.gt_s (local.get $low.2) (i32.const 0))))
            block $done:4
              loop $again:3
                (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                (i32.eqz (local.get $low.4))
                if
                  (br $done:4)
                end
                (local.set $k_1 (local.get $low.3))
                (local.set $low.3 (i32.add (local.get $k_1) (local.get $low.2)))
                (local.set $low.4 (select (i32.lt_s (local.get $k_1) (local.get $low.5)) (i32.and (i32.lt_s (local.get $low.2) (i32.const 0)) (i32.gt_s (local.get $k_1) (local.get $low.5))) (i32.gt_s (local.get $low.2) (i32.const 0))))
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $global_x_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.lt_u (local.get $global_x_1) (i32.sub (select (local.get $out_shape0_1) (i32.const 3) (i32.gt_u (local.get $out_shape0_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                    (br 1)
                  end
                  block
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $global_x_1))) (i64.const 0)))
                    (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1024)))
                      if
                        (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1216) (local.get $global_x_1))
                        (i32.store $scratch (i32.const 1024) (i32.const 1))
                      end
                    end
                  end
                  (local.set $i32:3 (select (local.get $i32:1) (local.get $out_1) (local.get $i32:2)))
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
                (local.set $v128:1 (i32x4.splat (local.get $k_1)))
                (local.set $v128:2 (i32x4.add (local.get $t_1:0) (local.get $v128:1)))
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $global_x_1) (i32.const 4))))
                block
                  block
                    (i32.eqz (i32.eq (local.get $on) (i32.const 15)))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (i32.eqz (i32.lt_u (local.get $global_x_1) (i32.sub (select (local.get $out_shape0_1) (i32.const 3) (i32.gt_u (local.get $out_shape0_1) (i32.const 3))) (i32.const 3))))
                    (@metadata.code.branch_hint "\00")
                    br_if 0
                    (v128.store $data offset=0 (local.get $i32:1) (local.get $v128:2))
                    (br 1)
                  end
                  block
                    (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $global_x_1))) (i64.const 0)))
                    (local.set $i64:2 (select (local.get $i64:1) (i64.const 4) (i64.lt_s (local.get $i64:1) (i64.const 4))))
                    (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                    (i32.ne (local.get $i32:2) (local.get $on))
                    (@metadata.code.branch_hint "\00")
                    if
                      (i32.eqz (i32.load $scratch (i32.const 1024)))
                      if
                        (i32.store $scratch (i32.const 1088) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                        (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 4)) (i32.add (i32.mul (i32.const 0) (i32.const 4)) (i32.const 0))))
                        (i32.store $scratch (i32.const 1216) (local.get $global_x_1))
                        (i32.store $scratch (i32.const 1024) (i32.const 1))
                      end
                    end
                  end
                  (local.set $i32:3 (local.get $i32:2))
                  (v128.store $scratch (i32.const 384) (local.get $v128:2))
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
                (br $again:3)
              end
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
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1216)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $out_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.add (local.get $note.index0.int32) (local.get $note.lane)))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "any_range_kernel.cost") (param $out_1 i32) (param $start_1 i32) (param $stop_1 i32) (param $step_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.4000000000000p+2) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (local.get $stop_1)) (f32.convert_i32_s (local.get $start_1)))) (f32.max (f32.abs (f32.convert_i32_s (local.get $step_1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.4000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-2))))
