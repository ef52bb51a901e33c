(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "power_of_scalars_kernel") (param $x_1 i32) (param $a_1 f32) (param $b_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $argument_1 f32) (local $argument_2 f32) (local $size_3 f32) (local $tiny_4 i32) (local $bits_5 i32) (local $e_6 f32) (local $m_7 f32) (local $f_8 f32) (local $inverse_9 f32) (local $s_10 f32) (local $leading_11 f32) (local $leading_12 f32) (local $s2_13 f32) (local $z_14 f32) (local $cube_15 f32) (local $series_16 f32) (local $rest_17 f32) (local $leading_18 f32) (local $exact_19 f32) (local $small_20 f32) (local $leading_21 f32) (local $low_22 f32) (local $x_23 f32) (local $leading_24 f32) (local $exact_25 f32) (local $small_26 f32) (local $total_27 f32) (local $x_28 f32) (local $n_29 f32) (local $rest_30 f32) (local $series_31 f32) (local $both_32 i32) (local $half_33 i32) (local $result_34 f32) (local $whole_35 i32) (local $value_36 f32) (local $t_1 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $i32:1 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32)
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
            (local.set $argument_1 (local.get $a_1))
            (local.set $argument_2 (local.get $b_1))
            (local.set $size_3 (f32.abs (local.get $argument_1)))
            (local.set $tiny_4 (f32.lt (local.get $size_3) (f32.const 0x1.0000000000000p-126)))
            (local.set $bits_5 (i32.sub (i32.reinterpret_f32 (select (f32.mul (local.get $size_3) (f32.const 0x1.0000000000000p+23)) (local.get $size_3) (local.get $tiny_4))) (i32.const 1060439283)))
            (local.set $e_6 (f32.sub (f32.convert_i32_s (i32.shr_s (local.get $bits_5) (select (i32.const 23) (i32.const 31) (i32.lt_u (i32.const 23) (i32.const 32))))) (select (f32.const 0x1.7000000000000p+4) (f32.const 0x0.0p+0) (local.get $tiny_4))))
            (local.set $m_7 (f32.reinterpret_i32 (i32.add (i32.and (local.get $bits_5) (i32.const 8388607)) (i32.const 1060439283))))
            (local.set $f_8 (f32.sub (local.get $m_7) (f32.const 0x1.0000000000000p+0)))
            (local.set $inverse_9 (f32.div (f32.const 0x1.0000000000000p+0) (f32.add (local.get $m_7) (f32.const 0x1.0000000000000p+0))))
            (local.set $s_10 (f32.mul (local.get $f_8) (local.get $inverse_9)))
            (local.set $leading_11 (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (local.get $s_10)) (i32.const -65536))))
            (local.set $leading_12 (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (f32.add (local.get $m_7) (f32.const 0x1.0000000000000p+0))) (i32.const -4096))))
            (local.set $s2_13 (f32.mul (f32.sub (f32.sub (local.get $f_8) (f32.mul (local.get $leading_11) (local.get $leading_12))) (f32.mul (local.get $leading_11) (f32.sub (local.get $m_7) (f32.sub (local.get $leading_12) (f32.const 0x1.0000000000000p+0))))) (local.get $inverse_9)))
            (local.set $z_14 (f32.mul (local.get $s_10) (local.get $s_10)))
            (local.set $cube_15 (f32.mul (f32.mul (local.get $leading_11) (local.get $leading_11)) (local.get $leading_11)))
            (local.set $series_16 (f32.add (f32.const 0x1.3333340000000p-1) (f32.mul (f32.add (f32.const 0x1.b6dbd60000000p-2) (f32.mul (f32.add (f32.const 0x1.5510ae0000000p-2) (f32.mul (local.get $z_14) (f32.const 0x1.25b0aa0000000p-2))) (local.get $z_14))) (local.get $z_14))))
            (local.set $rest_17 (f32.add (f32.mul (f32.mul (f32.mul (local.get $s_10) (local.get $z_14)) (local.get $z_14)) (local.get $series_16)) (f32.mul (local.get $s2_13) (f32.add (f32.const 0x1.8000000000000p+1) (f32.add (local.get $z_14) (f32.mul (local.get $leading_11) (f32.add (local.get $s_10) (local.get $leading_11))))))))
            (local.set $leading_18 (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (f32.add (f32.add (local.get $cube_15) (f32.mul (f32.const 0x1.8000000000000p+1) (local.get $leading_11))) (local.get $rest_17))) (i32.const -4096))))
            (local.set $exact_19 (f32.mul (local.get $leading_18) (f32.const 0x1.ec80000000000p-1)))
            (local.set $small_20 (f32.add (f32.mul (f32.add (f32.add (f32.sub (f32.mul (f32.const 0x1.8000000000000p+1) (local.get $leading_11)) (local.get $leading_18)) (local.get $cube_15)) (local.get $rest_17)) (f32.const 0x1.ec709e0000000p-1)) (f32.mul (local.get $leading_18) (f32.const -0x1.ec478c0000000p-14))))
            (local.set $leading_21 (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (f32.add (f32.add (local.get $e_6) (local.get $exact_19)) (local.get $small_20))) (i32.const -4096))))
            (local.set $low_22 (f32.add (f32.add (f32.sub (local.get $e_6) (local.get $leading_21)) (local.get $exact_19)) (local.get $small_20)))
            (local.set $x_23 (f32.max (f32.min (local.get $argument_2) (f32.const 0x1.0000000000000p+36)) (f32.const -0x1.0000000000000p+36)))
            (local.set $leading_24 (f32.reinterpret_i32 (i32.and (i32.reinterpret_f32 (local.get $x_23)) (i32.const -4096))))
            (local.set $exact_25 (f32.mul (local.get $leading_24) (local.get $leading_21)))
            (local.set $small_26 (f32.add (f32.mul (local.get $x_23) (local.get $low_22)) (f32.mul (f32.sub (local.get $x_23) (local.get $leading_24)) (local.get $leading_21))))
            (local.set $total_27 (f32.add (local.get $exact_25) (local.get $small_26)))
            (local.set $x_28 (f32.max (f32.min (local.get $total_27) (f32.const 0x1.7d00000000000p+7)) (f32.const -0x1.7d00000000000p+7)))
            (local.set $n_29 (f32.nearest (local.get $x_28)))
            (local.set $rest_30 (select (f32.add (f32.sub (local.get $exact_25) (local.get $n_29)) (local.get $small_26)) (f32.const 0x0.0p+0) (f32.lt (f32.abs (local.get $total_27)) (f32.const 0x1.7d00000000000p+7))))
            (local.set $series_31 (f32.add (f32.const 0x1.62e4300000000p-1) (f32.mul (f32.add (f32.const 0x1.ebfbe00000000p-3) (f32.mul (f32.add (f32.const 0x1.c6af6c0000000p-5) (f32.mul (f32.add (f32.const 0x1.3b2a540000000p-7) (f32.mul (f32.add (f32.const 0x1.5f08900000000p-10) (f32.mul (local.get $rest_30) (f32.const 0x1.44138a0000000p-13))) (local.get $rest_30))) (local.get $rest_30))) (local.get $rest_30))) (local.get $rest_30))))
            (local.set $both_32 (i32.reinterpret_f32 (f32.add (local.get $n_29) (f32.const 0x1.8001fc0000000p+23))))
            (local.set $half_33 (i32.shr_s (local.get $both_32) (select (i32.const 1) (i32.const 31) (i32.lt_u (i32.const 1) (i32.const 32)))))
            (local.set $result_34 (select (select (f32.const inf) (f32.const 0x0.0p+0) (i32.xor (f32.lt (local.get $argument_2) (f32.const 0x0.0p+0)) (f32.gt (local.get $size_3) (f32.const 0x0.0p+0)))) (f32.mul (f32.mul (f32.add (f32.const 0x1.0000000000000p+0) (f32.mul (local.get $rest_30) (local.get $series_31))) (f32.reinterpret_i32 (select (i32.shl (local.get $half_33) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (f32.reinterpret_i32 (select (i32.shl (i32.sub (local.get $both_32) (local.get $half_33)) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (i32.or (f32.eq (local.get $size_3) (f32.const 0x0.0p+0)) (f32.eq (f32.abs (local.get $argument_1)) (f32.const inf)))))
            (local.set $whole_35 (f32.eq (f32.floor (local.get $x_23)) (local.get $x_23)))
            (local.set $value_36 (select (f32.const 0x1.0000000000000p+0) (select (f32.const nan) (select (f32.copysign (local.get $result_34) (local.get $argument_1)) (local.get $result_34) (i32.and (local.get $whole_35) (f32.lt (f32.floor (f32.mul (local.get $x_23) (f32.const 0x1.0000000000000p-1))) (f32.mul (local.get $x_23) (f32.const 0x1.0000000000000p-1))))) (i32.or (i32.or (f32.ne (local.get $argument_1) (local.get $argument_1)) (f32.ne (local.get $argument_2) (local.get $argument_2))) (i32.and (i32.and (f32.lt (local.get $argument_1) (f32.const 0x0.0p+0)) (f32.lt (local.get $size_3) (f32.const inf))) (i32.eqz (local.get $whole_35))))) (i32.or (f32.eq (local.get $argument_2) (f32.const 0x0.0p+0)) (f32.eq (local.get $argument_1) (f32.const 0x1.0000000000000p+0)))))
            (local.set $t_1 (f32.gt (local.get $value_36) (f32.const 0x1.0000000000000p+1)))
            (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 4))))
              (f32.store $data offset=0 (local.get $i32:1) (select (f32.const 0x1.0000000000000p+0) (f32.const 0x0.0p+0) (local.get $t_1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1024) (i32.const 1))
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
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (local.get $note.thread0))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (i32.const 0))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (local.get $note.failed)) (i32.const 1)))
      end
    end)
  (func (export "power_of_scalars_kernel.cost") (param $x_1 i32) (param $a_1 f32) (param $b_1 f32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.f800000000000p+6) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-1))))
