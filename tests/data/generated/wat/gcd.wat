(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 1))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "gcd_kernel") (param $a_1 i32) (param $b_1 i32) (param $result_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $loop.3 i32) (local $a_2 i32) (local $b_2 i32) (local $loop.1 i32) (local $loop.2 i32) (local $t_1 i32) (local $t_2 i32) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $i32:1 i32) (local $i32:2 i32)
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
            (local.set $loop.3 (local.get $a_1))
            (local.set $a_2 (local.get $loop.3))
            (local.set $b_2 (local.get $b_1))
            (local.set $loop.1 (local.get $loop.3))
            block $done:2
              loop $again:1
                (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
                (i32.eqz (i32.ne (local.get $b_2) (i32.const 0)))
                if
                  (local.set $loop.2 (local.get $loop.1))
                  (br $done:2)
                end
                (local.set $t_1 (local.get $b_2))
                (local.set $i32:1 (select (i32.const 1) (local.get $b_2) (i32.le_u (i32.add (local.get $b_2) (i32.const 1)) (i32.const 1))))
                (local.set $i32:2 (i32.rem_s (local.get $loop.1) (local.get $i32:1)))
                (local.set $t_2 (i32.add (local.get $i32:2) (select (local.get $i32:1) (i32.const 0) (i32.and (i32.ne (local.get $i32:2) (i32.const 0)) (i32.lt_s (i32.xor (local.get $i32:2) (local.get $i32:1)) (i32.const 0))))))
                (local.set $loop.1 (local.get $t_1))
                (local.set $b_2 (local.get $t_2))
                (br $again:1)
              end
            end
            (local.set $a_2 (local.get $loop.2))
            (local.set $i32:1 (i32.add (local.get $result_1) (i32.mul (i32.const 0) (i32.const 4))))
            (i32.store $data offset=0 (local.get $i32:1) (local.get $a_2))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
    end)
  (func (export "gcd_kernel.cost") (param $a_1 i32) (param $b_1 i32) (param $result_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    
    (f32.mul (f32.min (f32.add (f32.const 0x1.4000000000000p+2) (f32.mul (f32.const 0x1.9000000000000p+6) (f32.min (f32.const 0x1.0000000000000p+2) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap-1))))
