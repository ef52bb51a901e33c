(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "known_ranges_kernel") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $t_1 f32) (local $t_2 f32) (local $a_1 f32) (local $b_1 f32) (local $held_1 f32) (local $low.1 i32) (local $k_1 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $column i32) (local $others:1 i32) (local $i64:1 i64) (local $i64:2 i64) (local $i32:1 i32) (local $f32:1 f32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      loop $blocks
        block $block
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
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
              (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 4))))
                (local.set $f32:1 (f32.load $data offset=0 (local.get $i32:1)))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1024) (i32.const 2))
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
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 1))
                  (i32.store $scratch (i32.const 1024) (i32.const 10))
                end
                (local.set $f32:1 (f32.const 0x0.0p+0))
              end
              (local.set $t_2 (local.get $f32:1))
              (local.set $a_1 (local.get $t_1))
              (local.set $b_1 (local.get $t_2))
              (local.set $held_1 (f32.const 0x0.0p+0))
              (i32.lt_u (i32.const 0) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (i32.const 0) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.gt (f32.add (f32.const 0x1.0000000000000p+0) (f32.mul (local.get $a_1) (local.get $a_1))) (f32.const 0x0.0p+0))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1024) (i32.const 19))
                end
              end
              (i32.lt_u (i32.const 1) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (i32.const 1) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.lt (f32.abs (local.get $a_1)) (local.get $b_1))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 1))
                  (i32.store $scratch (i32.const 1024) (i32.const 28))
                end
              end
              (i32.lt_u (i32.const 2) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (i32.const 2) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.le (f32.mul (f32.abs (local.get $b_1)) (f32.const 0x1.0000000000000p+1)) (f32.mul (f32.abs (local.get $b_1)) (f32.const 0x1.0000000000000p+1)))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (i32.const 2))
                  (i32.store $scratch (i32.const 1024) (i32.const 29))
                end
              end
              (local.set $low.1 (i32.const 3))
              (local.set $k_1 (local.get $low.1))
              (local.set $low.1 (i32.add (local.get $k_1) (i32.const 1)))
              (i32.lt_u (local.get $k_1) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $k_1) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.ge (f32.add (local.get $held_1) (local.get $b_1)) (f32.const -0x1.0000000000000p+0))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (local.get $k_1))
                  (i32.store $scratch (i32.const 1024) (i32.const 25))
                end
              end
              (local.set $held_1 (f32.abs (local.get $a_1)))
              (local.set $k_1 (local.get $low.1))
              (local.set $low.1 (i32.add (local.get $k_1) (i32.const 1)))
              (i32.lt_u (local.get $k_1) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $k_1) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.ge (f32.add (local.get $held_1) (local.get $b_1)) (f32.const -0x1.0000000000000p+0))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (local.get $k_1))
                  (i32.store $scratch (i32.const 1024) (i32.const 25))
                end
              end
              (local.set $held_1 (f32.abs (local.get $a_1)))
              (local.set $k_1 (local.get $low.1))
              (local.set $low.1 (i32.add (local.get $k_1) (i32.const 1)))
              (i32.lt_u (local.get $k_1) (local.get $out_shape0_1))
              (@metadata.code.branch_hint "\01")
              if
                (local.set $i32:1 (i32.add (local.get $out_1) (i32.mul (local.get $k_1) (i32.const 4))))
                (i32.store $data offset=0 (local.get $i32:1) (select (i32.const 1) (i32.const 0) (f32.ge (f32.add (local.get $held_1) (local.get $b_1)) (f32.const -0x1.0000000000000p+0))))
              else
                (i32.eqz (i32.load $scratch (i32.const 1024)))
                if
                  (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                  (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                  (i32.store $scratch (i32.const 1216) (local.get $k_1))
                  (i32.store $scratch (i32.const 1024) (i32.const 25))
                end
              end
              (local.set $held_1 (f32.abs (local.get $a_1)))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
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
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (local.get $x_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 16))))
        (i32.store $data offset=20 (local.get $status_1) (select (select (i32.const 0) (local.get $note.index0.int32) (i32.lt_u (local.get $note.failed) (i32.const 8))) (select (i32.const 0) (local.get $note.index0.int32) (i32.lt_u (local.get $note.failed) (i32.const 24))) (i32.lt_u (local.get $note.failed) (i32.const 16))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "known_ranges_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.3000000000000p+5) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (i32.const 6)) (f32.convert_i32_s (i32.const 3)))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 1))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.2000000000000p+3) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
