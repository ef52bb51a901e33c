(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "exponentials_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $t_1 f32) (local $t_2 f32) (local $t_3 f32) (local $argument_1 f32) (local $size_2 f32) (local $z_3 f32) (local $twice_4 f32) (local $n_5 f32) (local $rest_6 f32) (local $series_7 f32) (local $both_8 i32) (local $half_9 i32) (local $series_10 f32) (local $value_11 f32) (local $argument_12 f32) (local $tiny_13 i32) (local $bits_14 i32) (local $e_15 f32) (local $m_16 f32) (local $f_17 f32) (local $s_18 f32) (local $z_19 f32) (local $series_20 f32) (local $value_21 f32) (local $argument_22 f32) (local $size_23 f32) (local $x_24 f32) (local $z_25 f32) (local $t_26 f32) (local $minus_27 f32) (local $n_28 f32) (local $rest_29 f32) (local $series_30 f32) (local $both_31 i32) (local $half_32 i32) (local $series_33 f32) (local $series_34 f32) (local $value_35 f32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $f32:1 f32) (local $i32:1 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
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
            (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 4))))
              (local.set $f32:1 (f32.load $data offset=0 (local.get $i32:1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1024) (i32.const 1))
              end
              (local.set $f32:1 (f32.const 0x0.0p+0))
            end
            (local.set $t_1 (local.get $f32:1))
            (i32.lt_u (i32.const 1) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 1) (i32.const 4))))
              (local.set $f32:1 (f32.load $data offset=0 (local.get $i32:1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1216) (i32.const 1))
                (i32.store $scratch (i32.const 1024) (i32.const 3))
              end
              (local.set $f32:1 (f32.const 0x0.0p+0))
            end
            (local.set $t_2 (local.get $f32:1))
            (i32.lt_u (i32.const 2) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 2) (i32.const 4))))
              (local.set $f32:1 (f32.load $data offset=0 (local.get $i32:1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1216) (i32.const 2))
                (i32.store $scratch (i32.const 1024) (i32.const 3))
              end
              (local.set $f32:1 (f32.const 0x0.0p+0))
            end
            (local.set $t_3 (local.get $f32:1))
            (local.set $argument_1 (local.get $t_1))
            (local.set $size_2 (f32.abs (local.get $argument_1)))
            (local.set $z_3 (f32.mul (local.get $argument_1) (local.get $argument_1)))
            (local.set $twice_4 (f32.mul (f32.const 0x1.0000000000000p+1) (select (f32.const 0x1.4000000000000p+4) (local.get $size_2) (f32.gt (local.get $size_2) (f32.const 0x1.4000000000000p+4)))))
            (local.set $n_5 (f32.nearest (f32.mul (local.get $twice_4) (f32.const 0x1.7154760000000p+0))))
            (local.set $rest_6 (f32.add (f32.add (local.get $twice_4) (f32.mul (local.get $n_5) (f32.const -0x1.62e0000000000p-1))) (f32.mul (local.get $n_5) (f32.const -0x1.0bfbe80000000p-15))))
            (local.set $series_7 (f32.add (f32.const 0x1.0000000000000p-1) (f32.mul (f32.add (f32.const 0x1.5554dc0000000p-3) (f32.mul (f32.add (f32.const 0x1.5555180000000p-5) (f32.mul (f32.add (f32.const 0x1.120c000000000p-7) (f32.mul (local.get $rest_6) (f32.const 0x1.6d119a0000000p-10))) (local.get $rest_6))) (local.get $rest_6))) (local.get $rest_6))))
            (local.set $both_8 (i32.reinterpret_f32 (f32.add (local.get $n_5) (f32.const 0x1.8001fc0000000p+23))))
            (local.set $half_9 (i32.shr_s (local.get $both_8) (select (i32.const 1) (i32.const 31) (i32.lt_u (i32.const 1) (i32.const 32)))))
            (local.set $series_10 (f32.add (f32.const -0x1.5555520000000p-2) (f32.mul (f32.add (f32.const 0x1.110e1a0000000p-3) (f32.mul (f32.add (f32.const -0x1.b924ea0000000p-5) (f32.mul (f32.add (f32.const 0x1.57fe940000000p-6) (f32.mul (local.get $z_3) (f32.const -0x1.8f6b1e0000000p-8))) (local.get $z_3))) (local.get $z_3))) (local.get $z_3))))
            (local.set $value_11 (f32.copysign (select (f32.add (local.get $size_2) (f32.mul (f32.mul (local.get $size_2) (local.get $z_3)) (local.get $series_10))) (f32.sub (f32.const 0x1.0000000000000p+0) (f32.div (f32.const 0x1.0000000000000p+1) (f32.add (f32.const 0x1.0000000000000p+0) (f32.mul (f32.mul (f32.add (f32.const 0x1.0000000000000p+0) (f32.add (local.get $rest_6) (f32.mul (f32.mul (local.get $rest_6) (local.get $rest_6)) (local.get $series_7)))) (f32.reinterpret_i32 (select (i32.shl (local.get $half_9) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (f32.reinterpret_i32 (select (i32.shl (i32.sub (local.get $both_8) (local.get $half_9)) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32)))))))) (f32.lt (local.get $size_2) (f32.const 0x1.4000000000000p-1))) (local.get $argument_1)))
            (local.set $argument_12 (local.get $t_2))
            (local.set $tiny_13 (f32.lt (local.get $argument_12) (f32.const 0x1.0000000000000p-126)))
            (local.set $bits_14 (i32.sub (i32.reinterpret_f32 (select (f32.mul (local.get $argument_12) (f32.const 0x1.0000000000000p+23)) (local.get $argument_12) (local.get $tiny_13))) (i32.const 1060439283)))
            (local.set $e_15 (f32.sub (f32.convert_i32_s (i32.shr_s (local.get $bits_14) (select (i32.const 23) (i32.const 31) (i32.lt_u (i32.const 23) (i32.const 32))))) (select (f32.const 0x1.7000000000000p+4) (f32.const 0x0.0p+0) (local.get $tiny_13))))
            (local.set $m_16 (f32.reinterpret_i32 (i32.add (i32.and (local.get $bits_14) (i32.const 8388607)) (i32.const 1060439283))))
            (local.set $f_17 (f32.sub (local.get $m_16) (f32.const 0x1.0000000000000p+0)))
            (local.set $s_18 (f32.div (local.get $f_17) (f32.add (local.get $m_16) (f32.const 0x1.0000000000000p+0))))
            (local.set $z_19 (f32.mul (local.get $s_18) (local.get $s_18)))
            (local.set $series_20 (f32.add (f32.const 0x1.55555c0000000p-1) (f32.mul (f32.add (f32.const 0x1.997c2e0000000p-2) (f32.mul (local.get $z_19) (f32.const 0x1.2ee6500000000p-2))) (local.get $z_19))))
            (local.set $value_21 (select (f32.add (f32.add (f32.sub (local.get $f_17) (f32.mul (local.get $s_18) (f32.sub (local.get $f_17) (f32.mul (local.get $z_19) (local.get $series_20))))) (f32.mul (local.get $e_15) (f32.const 0x1.0bfbe80000000p-15))) (f32.mul (local.get $e_15) (f32.const 0x1.62e0000000000p-1))) (select (f32.const -inf) (select (f32.const nan) (local.get $argument_12) (f32.lt (local.get $argument_12) (f32.const 0x0.0p+0))) (f32.eq (local.get $argument_12) (f32.const 0x0.0p+0))) (i32.and (f32.gt (local.get $argument_12) (f32.const 0x0.0p+0)) (f32.lt (local.get $argument_12) (f32.const inf)))))
            (local.set $argument_22 (local.get $t_3))
            (local.set $size_23 (f32.abs (local.get $argument_22)))
            (local.set $x_24 (f32.max (f32.min (local.get $size_23) (f32.const 0x1.8000000000000p+2)) (f32.const -0x1.8000000000000p+2)))
            (local.set $z_25 (f32.mul (local.get $x_24) (local.get $x_24)))
            (local.set $t_26 (f32.div (f32.sub (local.get $x_24) (f32.const 0x1.4000000000000p+1)) (f32.add (local.get $x_24) (f32.const 0x1.4000000000000p+1))))
            (local.set $minus_27 (f32.neg (local.get $z_25)))
            (local.set $n_28 (f32.nearest (f32.mul (local.get $minus_27) (f32.const 0x1.7154760000000p+0))))
            (local.set $rest_29 (f32.add (f32.add (local.get $minus_27) (f32.mul (local.get $n_28) (f32.const -0x1.62e0000000000p-1))) (f32.mul (local.get $n_28) (f32.const -0x1.0bfbe80000000p-15))))
            (local.set $series_30 (f32.add (f32.const 0x1.0000000000000p-1) (f32.mul (f32.add (f32.const 0x1.5554dc0000000p-3) (f32.mul (f32.add (f32.const 0x1.5555180000000p-5) (f32.mul (f32.add (f32.const 0x1.120c000000000p-7) (f32.mul (local.get $rest_29) (f32.const 0x1.6d119a0000000p-10))) (local.get $rest_29))) (local.get $rest_29))) (local.get $rest_29))))
            (local.set $both_31 (i32.reinterpret_f32 (f32.add (local.get $n_28) (f32.const 0x1.8001fc0000000p+23))))
            (local.set $half_32 (i32.shr_s (local.get $both_31) (select (i32.const 1) (i32.const 31) (i32.lt_u (i32.const 1) (i32.const 32)))))
            (local.set $series_33 (f32.add (f32.const 0x1.afbb400000000p-3) (f32.mul (f32.add (f32.const -0x1.7ca88e0000000p-2) (f32.mul (f32.add (f32.const 0x1.01c12e0000000p-2) (f32.mul (f32.add (f32.const -0x1.0011920000000p-3) (f32.mul (f32.add (f32.const 0x1.46f99c0000000p-5) (f32.mul (f32.add (f32.const -0x1.0527f60000000p-8) (f32.mul (f32.add (f32.const -0x1.5016520000000p-9) (f32.mul (local.get $t_26) (f32.const 0x1.ac5b5e0000000p-11))) (local.get $t_26))) (local.get $t_26))) (local.get $t_26))) (local.get $t_26))) (local.get $t_26))) (local.get $t_26))))
            (local.set $series_34 (f32.add (f32.const 0x1.06eba80000000p-3) (f32.mul (f32.add (f32.const -0x1.81273e0000000p-2) (f32.mul (f32.add (f32.const 0x1.ce2d100000000p-4) (f32.mul (f32.add (f32.const -0x1.b7faba0000000p-6) (f32.mul (f32.add (f32.const 0x1.5412700000000p-8) (f32.mul (f32.add (f32.const -0x1.a450880000000p-11) (f32.mul (local.get $z_25) (f32.const 0x1.4a56900000000p-14))) (local.get $z_25))) (local.get $z_25))) (local.get $z_25))) (local.get $z_25))) (local.get $z_25))))
            (local.set $value_35 (f32.copysign (select (f32.add (local.get $x_24) (f32.mul (local.get $x_24) (local.get $series_34))) (f32.sub (f32.const 0x1.0000000000000p+0) (f32.mul (f32.mul (f32.mul (f32.add (f32.const 0x1.0000000000000p+0) (f32.add (local.get $rest_29) (f32.mul (f32.mul (local.get $rest_29) (local.get $rest_29)) (local.get $series_30)))) (f32.reinterpret_i32 (select (i32.shl (local.get $half_32) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (f32.reinterpret_i32 (select (i32.shl (i32.sub (local.get $both_31) (local.get $half_32)) (i32.const 23)) (i32.const 0) (i32.lt_u (i32.const 23) (i32.const 32))))) (local.get $series_33))) (f32.lt (local.get $x_24) (f32.const 0x1.0000000000000p+0))) (local.get $argument_22)))
            (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 4))))
              (f32.store $data offset=0 (local.get $i32:1) (f32.add (f32.add (local.get $value_11) (local.get $value_21)) (local.get $value_35)))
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
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 1216)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 1))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (local.get $note.thread0))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (select (i32.const 0) (local.get $note.index0.int32) (i32.lt_u (local.get $note.failed) (i32.const 2))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 1))) (i32.const 1)))
      end
    end)
  (func (export "exponentials_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.0200000000000p+7) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-1))))
