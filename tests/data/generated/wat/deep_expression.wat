(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "deep_expression_kernel") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $t_1 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $i32:1 i32) (local $i32:2 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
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
            (i32.lt_u (i32.const 1) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:2 (i32.add (local.get $x_1) (i32.mul (i32.const 1) (i32.const 4))))
              (local.set $i32:1 (i32.load $data offset=0 (local.get $i32:2)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1216) (i32.const 1))
                (i32.store $scratch (i32.const 1024) (i32.const 1))
              end
              (local.set $i32:1 (i32.const 0))
            end
            (local.set $t_1 (local.get $i32:1))
            (i32.lt_u (i32.const 0) (local.get $x_shape0_1))
            (@metadata.code.branch_hint "\01")
            if
              (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (i32.const 0) (i32.const 4))))
              (i32.store $data offset=0 (local.get $i32:1) (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (i32.add (i32.mul (local.get $t_1) (local.get $n_1)) (i32.const 1)) (local.get $n_1)) (i32.const 2)) (local.get $n_1)) (i32.const 3)) (local.get $n_1)) (i32.const 4)) (local.get $n_1)) (i32.const 5)) (local.get $n_1)) (i32.const 6)) (local.get $n_1)) (i32.const 7)) (local.get $n_1)) (i32.const 8)) (local.get $n_1)) (i32.const 9)) (local.get $n_1)) (i32.const 10)) (local.get $n_1)))
            else
              (i32.eqz (i32.load $scratch (i32.const 1024)))
              if
                (i32.store $scratch (i32.const 1088) (i32.ctz (local.get $on)))
                (i32.store $scratch (i32.const 1152) (local.get $x))
                (i32.store $scratch (i32.const 1024) (i32.const 3))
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
        (i32.store $data offset=20 (local.get $status_1) (select (local.get $note.index0.int32) (i32.const 0) (i32.lt_u (local.get $note.failed) (i32.const 2))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 1))) (i32.const 1)))
      end
    end)
  (func (export "deep_expression_kernel.cost") (param $x_1 i32) (param $n_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.const 0x1.e000000000000p+4) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-1))))
