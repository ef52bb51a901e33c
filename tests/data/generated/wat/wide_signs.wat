(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "wide_signs_kernel") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $global_x_1 i32) (local $t_1 i64) (local $a_1 i64) (local $t_2 i64) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $column i32) (local $others:1 i32) (local $i64:1 i64) (local $i32:1 i32) (local $i64:2 i64) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (i32.store $scratch (i32.const 1024) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $x (local.get $first))
      (local.set $column (i32.const 0))
      block $finished
        loop $resume
          block $general
            loop $straight
              (local.set $on (local.tee $alive (i32.const 255)))
              block $skip:0
                (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
                (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 8)) (i32.const 0))))
                (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483641) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483641))) (i32.const 7))))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (i32.eqz (i32.lt_u (i32.const 0) (local.get $x_shape0_1)))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 8))))
                (local.set $i64:1 (i64.load $data offset=0 (local.get $i32:1)))
                (local.set $t_1 (local.get $i64:1))
                (local.set $i64:1 (select (i64.const 1) (i64.const 1000) (i64.le_u (i64.add (i64.const 1000) (i64.const 1)) (i64.const 1))))
                (local.set $i64:2 (i64.rem_s (local.get $t_1) (local.get $i64:1)))
                (local.set $a_1 (i64.add (local.get $i64:2) (select (local.get $i64:1) (i64.const 0) (i32.and (i64.ne (local.get $i64:2) (i64.const 0)) (i64.lt_s (i64.xor (local.get $i64:2) (local.get $i64:1)) (i64.const 0))))))
                (i32.eqz (i32.lt_u (i32.const 2) (local.get $x_shape0_1)))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 2) (i32.const 8))))
                (local.set $i64:1 (i64.load $data offset=0 (local.get $i32:1)))
                (local.set $t_2 (local.get $i64:1))
                (i32.eqz (i32.lt_u (i32.const 1) (local.get $x_shape0_1)))
                (@metadata.code.branch_hint "\00")
                br_if $general
                (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 1) (i32.const 8))))
                (i64.store $data offset=0 (local.get $i32:1) (select (i64.add (local.get $a_1) (local.get $a_1)) (i64.const 0) (i64.ge_s (select (i64.shl (local.get $a_1) (i64.const 60)) (i64.const 0) (i64.lt_u (i64.const 60) (i64.const 64))) (local.get $t_2))))
              end
              (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 32)))
              (local.set $column (i32.const 0))
              (br_if $straight (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
            end
            (br $finished)
          end
          (local.set $on (local.tee $alive (i32.const 255)))
          block $skip:1
            (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
            (local.set $global_x_1 (i32.add (i32.mul (local.get $block_x_1) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 8)) (i32.const 0))))
            block $past:2
              block
                block
                  (i32.eqz (i32.lt_s (local.get $global_x_1) (i32.sub (select (local.get $threads_x_1) (i32.const -2147483641) (i32.gt_s (local.get $threads_x_1) (i32.const -2147483641))) (i32.const 7))))
                  (@metadata.code.branch_hint "\00")
                  br_if 0
                  (br $past:2)
                  (br 1)
                end
                (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (local.get $threads_x_1)) (i64.extend_i32_s (local.get $global_x_1))) (i64.const 0)))
                (local.set $i64:2 (select (local.get $i64:1) (i64.const 8) (i64.lt_s (local.get $i64:1) (i64.const 8))))
                (local.set $i32:1 (i32.and (local.get $on) (i32.xor (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1)) (i32.const 255))))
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
            (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 8))))
              (local.set $i64:1 (i64.load $data offset=0 (local.get $i32:1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 8)) (i32.const 0))))
                (i32.store $scratch (i32.const 1024) (i32.const 1))
              end
              (local.set $i64:1 (i64.const 0))
            end
            (local.set $t_1 (local.get $i64:1))
            (local.set $i64:1 (select (i64.const 1) (i64.const 1000) (i64.le_u (i64.add (i64.const 1000) (i64.const 1)) (i64.const 1))))
            (local.set $i64:2 (i64.rem_s (local.get $t_1) (local.get $i64:1)))
            (local.set $a_1 (i64.add (local.get $i64:2) (select (local.get $i64:1) (i64.const 0) (i32.and (i64.ne (local.get $i64:2) (i64.const 0)) (i64.lt_s (i64.xor (local.get $i64:2) (local.get $i64:1)) (i64.const 0))))))
            (i32.lt_u (i32.const 2) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 2) (i32.const 8))))
              (local.set $i64:1 (i64.load $data offset=0 (local.get $i32:1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 8)) (i32.const 0))))
                (i32.store $scratch (i32.const 1216) (i32.const 2))
                (i32.store $scratch (i32.const 1024) (i32.const 6))
              end
              (local.set $i64:1 (i64.const 0))
            end
            (local.set $t_2 (local.get $i64:1))
            (i32.lt_u (i32.const 1) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 1) (i32.const 8))))
              (i64.store $data offset=0 (local.get $i32:1) (select (i64.add (local.get $a_1) (local.get $a_1)) (i64.const 0) (i64.ge_s (select (i64.shl (local.get $a_1) (i64.const 60)) (i64.const 0) (i64.lt_u (i64.const 60) (i64.const 64))) (local.get $t_2))))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 8)) (i32.const 0))))
                (i32.store $scratch (i32.const 1216) (i32.const 1))
                (i32.store $scratch (i32.const 1024) (i32.const 6))
              end
            end
          end
          (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 32)))
          (local.set $column (i32.const 0))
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
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (local.get $x_shape0_1))
        (i32.store $data offset=20 (local.get $status_1) (select (i32.const 0) (local.get $note.index0.int32) (i32.lt_u (local.get $note.failed) (i32.const 4))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 3))) (i32.const 1)))
      end
    end)
  (func (export "wide_signs_kernel.cost") (param $x_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $base_x_1 i32) (param $threads_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.6000000000000p+4) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
