(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "float_remainder_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $low.1 i32) (local $i_1 i32) (local $t_1 f64) (local $t_2 f64) (local $argument_1 f64) (local $argument_2 f64) (local $bits_3 i64) (local $e_4 i64) (local $loop.3 i64) (local $digits_5 i64) (local $bits_6 i64) (local $e_7 i64) (local $digits_8 i64) (local $divides_9 i32) (local $left_10 i64) (local $loop.1 i64) (local $step_11 i64) (local $loop.2 i64) (local $rest_12 f64) (local $past_13 i32) (local $value_14 f64) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $f64:1 f64) (local $i32:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $survivors (i32.const 0))
          (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 1)) (i32.const 0)))
          (local.set $on (i32.const 1))
          (local.set $alive (local.get $on))
          block $skip:0
            (local.set $low.1 (i32.const 0))
            block $done:2
              loop $again:1
                (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                (i32.eqz (i32.lt_s (local.get $low.1) (i32.const 20)))
                if
                  (br $done:2)
                end
                (local.set $i_1 (local.get $low.1))
                (local.set $low.1 (i32.add (local.get $i_1) (i32.const 1)))
                (i32.lt_u (local.get $i_1) (local.get $x_shape0_1))
                (@metadata.code.branch_hint "\01")
                if
                  (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 8))))
                  (local.set $f64:1 (f64.load $data offset=0 (local.get $i32:1)))
                else
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                    (i32.store $scratch (i32.const 1152) (local.get $x))
                    (i32.store $scratch (i32.const 1216) (local.get $i_1))
                    (i32.store $scratch (i32.const 1024) (i32.const 1))
                  end
                  (local.set $f64:1 (f64.const 0x0.0p+0))
                end
                (local.set $t_1 (local.get $f64:1))
                (i32.lt_u (i32.const 20) (local.get $x_shape0_1))
                (@metadata.code.branch_hint "\01")
                if
                  (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 20) (i32.const 8))))
                  (local.set $f64:1 (f64.load $data offset=0 (local.get $i32:1)))
                else
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                    (i32.store $scratch (i32.const 1152) (local.get $x))
                    (i32.store $scratch (i32.const 1216) (i32.const 20))
                    (i32.store $scratch (i32.const 1024) (i32.const 1))
                  end
                  (local.set $f64:1 (f64.const 0x0.0p+0))
                end
                (local.set $t_2 (local.get $f64:1))
                (local.set $argument_1 (local.get $t_1))
                (local.set $argument_2 (local.get $t_2))
                (local.set $bits_3 (i64.and (i64.reinterpret_f64 (local.get $argument_1)) (i64.const 9223372036854775807)))
                (local.set $i64:1 (i64.shr_s (local.get $bits_3) (select (i64.const 52) (i64.const 63) (i64.lt_u (i64.const 52) (i64.const 64)))))
                (local.set $e_4 (select (local.get $i64:1) (i64.const 1) (i64.gt_s (local.get $i64:1) (i64.const 1))))
                (local.set $loop.3 (i64.sub (local.get $bits_3) (select (i64.shl (i64.sub (local.get $e_4) (i64.const 1)) (i64.const 52)) (i64.const 0) (i64.lt_u (i64.const 52) (i64.const 64)))))
                (local.set $digits_5 (local.get $loop.3))
                (local.set $bits_6 (i64.and (i64.reinterpret_f64 (local.get $argument_2)) (i64.const 9223372036854775807)))
                (local.set $i64:1 (i64.shr_s (local.get $bits_6) (select (i64.const 52) (i64.const 63) (i64.lt_u (i64.const 52) (i64.const 64)))))
                (local.set $e_7 (select (local.get $i64:1) (i64.const 1) (i64.gt_s (local.get $i64:1) (i64.const 1))))
                (local.set $digits_8 (i64.sub (local.get $bits_6) (select (i64.shl (i64.sub (local.get $e_7) (i64.const 1)) (i64.const 52)) (i64.const 0) (i64.lt_u (i64.const 52) (i64.const 64)))))
                (local.set $divides_9 (i32.and (i32.and (f64.ge (f64.abs (local.get $argument_1)) (f64.abs (local.get $argument_2))) (f64.lt (f64.abs (local.get $argument_1)) (f64.const inf))) (f64.gt (f64.abs (local.get $argument_2)) (f64.const 0x0.0p+0))))
                (local.set $left_10 (select (i64.sub (local.get $e_4) (local.get $e_7)) (i64.const 0) (local.get $divides_9)))
                (local.set $loop.1 (local.get $loop.3))
                block $done:4
                  loop $again:3
                    (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                    (local.set $step_11 (select (local.get $left_10) (i64.const 10) (i64.lt_s (local.get $left_10) (i64.const 10))))
                    (local.set $i64:1 (select (i64.const 1) (local.get $digits_8) (i64.le_u (i64.add (local.get $digits_8) (i64.const 1)) (i64.const 1))))
                    (local.set $i64:2 (i64.rem_s (select (i64.shl (local.get $loop.1) (local.get $step_11)) (i64.const 0) (i64.lt_u (local.get $step_11) (i64.const 64))) (local.get $i64:1)))
                    (local.set $loop.1 (i64.add (local.get $i64:2) (select (local.get $i64:1) (i64.const 0) (i32.and (i64.ne (local.get $i64:2) (i64.const 0)) (i64.lt_s (i64.xor (local.get $i64:2) (local.get $i64:1)) (i64.const 0))))))
                    (local.set $left_10 (i64.sub (local.get $left_10) (local.get $step_11)))
                    (i64.eq (local.get $left_10) (i64.const 0))
                    if
                      (local.set $loop.2 (local.get $loop.1))
                      (br $done:4)
                    end
                    (br $again:3)
                  end
                end
                (local.set $digits_5 (local.get $loop.2))
                (local.set $rest_12 (select (f64.copysign (f64.mul (f64.mul (f64.convert_i64_s (local.get $digits_5)) (f64.const 0x1.0000000000000p-52)) (f64.reinterpret_i64 (select (i64.shl (local.get $e_7) (i64.const 52)) (i64.const 0) (i64.lt_u (i64.const 52) (i64.const 64))))) (local.get $argument_1)) (select (local.get $argument_1) (f64.const nan) (f64.lt (f64.abs (local.get $argument_1)) (f64.abs (local.get $argument_2)))) (local.get $divides_9)))
                (local.set $past_13 (i32.or (i32.and (f64.lt (local.get $rest_12) (f64.const 0x0.0p+0)) (f64.gt (local.get $argument_2) (f64.const 0x0.0p+0))) (i32.and (f64.gt (local.get $rest_12) (f64.const 0x0.0p+0)) (f64.lt (local.get $argument_2) (f64.const 0x0.0p+0)))))
                (local.set $value_14 (f64.copysign (select (f64.add (local.get $rest_12) (local.get $argument_2)) (local.get $rest_12) (local.get $past_13)) (local.get $argument_2)))
                (i32.lt_u (local.get $i_1) (local.get $x_shape0_1))
                (@metadata.code.branch_hint "\01")
                if
                  (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 8))))
                  (f64.store $data offset=0 (local.get $i32:1) (local.get $value_14))
                else
                  (i32.eqz (i32.load $scratch (i32.const 1024)))
                  if
                    (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                    (i32.store $scratch (i32.const 1152) (local.get $x))
                    (i32.store $scratch (i32.const 1216) (local.get $i_1))
                    (i32.store $scratch (i32.const 1024) (i32.const 1))
                  end
                end
                (br $again:1)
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
        (i32.store $data offset=12 (local.get $status_1) (local.get $note.thread0))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (local.get $note.index0.int32))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "float_remainder_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.0000000000000p+0) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (i32.const 20)) (f32.convert_i32_s (i32.const 0)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.add (f32.const 0x1.c000000000000p+5) (f32.mul (f32.const 0x1.9000000000000p+6) (f32.min (f32.const 0x1.8000000000000p+2) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-1))))
