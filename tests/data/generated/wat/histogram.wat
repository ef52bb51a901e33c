(module
  (import "env" "memory" (memory $data 1))
  (import "env" "scratch" (memory $scratch 2))
  (global (export "anydevice.parallel") i32 (i32.const 1))
  (func (export "histogram_kernel") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32)
    (param $x i32) (param $end i32) (param $y i32) (param $z i32)
    (local $block_x_1 i32) (local $t_1 i32) (local $start_1 i32) (local $end_1 i32) (local $end_2 i32) (local $stride.1 i32) (local $stride.2 i32) (local $stride.3 i64) (local $phase.2 i32) (local $i_1 i32) (local $t_2:0 v128) (local $t_2:1 v128) (local $t_2:2 v128) (local $t_2:3 v128) (local $t_3:0 v128) (local $t_3:1 v128) (local $t_3:2 v128) (local $t_3:3 v128) (local $gang i32) (local $on i32) (local $alive i32) (local $survivors i32) (local $first i32) (local $out_1.privatised i32) (local $i64:1 i64) (local $i64:2 i64) (local $i64:3 i64) (local $i64:4 i64) (local $stride.3:after i64) (local $stride.2:after i32) (local $column i32) (local $i32:1 i32) (local $others:1 i32) (local $v128:1 v128) (local $v128:2 v128) (local $v128:3 v128) (local $v128:4 v128) (local $read:0:0 v128) (local $read:0:1 v128) (local $read:0:2 v128) (local $read:0:3 v128) (local $v128:5 v128) (local $v128:6 v128) (local $i32:2 i32) (local $i32:3 i32) (local $i32:4 i32) (local $i32:5 i32) (local $i32:6 i32) (local $i32:7 i32) (local $i32:8 i32) (local $i32:9 i32) (local $i32:10 i32) (local $i32:11 i32) (local $i32:12 i32) (local $i32:13 i32) (local $i32:14 i32) (local $i32:15 i32) (local $i32:16 i32) (local $i32:17 i32) (local $i32:18 i32) (local $i32:19 i32) (local $i32:20 i32) (local $i32:21 i32) (local $i32:22 i32) (local $i32:23 i32) (local $i32:24 i32) (local $i32:25 i32) (local $i32:26 i32) (local $i32:27 i32) (local $i32:28 i32) (local $i32:29 i32) (local $i32:30 i32) (local $i32:31 i32) (local $i32:32 i32) (local $i32:33 i32) (local $i32:34 i32) (local $i32:35 i32) (local $i32:36 i32) (local $i32:37 i32) (local $i32:38 i32) (local $v128:7 v128) (local $v128:8 v128) (local $v128:9 v128) (local $i32:39 i32) (local $i32:40 i32) (local $i32:41 i32) (local $i32:42 i32) (local $i32:43 i32) (local $i32:44 i32) (local $i32:45 i32) (local $i32:46 i32) (local $i32:47 i32) (local $i32:48 i32) (local $i32:49 i32) (local $i32:50 i32) (local $i32:51 i32) (local $i32:52 i32) (local $i32:53 i32) (local $i32:54 i32) (local $private:at i32) (local $private:i32 i32) (local $note.failed i32) (local $note.lane i32) (local $note.thread0 i32) (local $note.index0.int32 i32)
    (v128.store $scratch (i32.const 0) (v128.const i32x4 1 2 4 8))
    (v128.store $scratch (i32.const 16) (v128.const i32x4 16 32 64 128))
    (v128.store $scratch (i32.const 32) (v128.const i32x4 256 512 1024 2048))
    (v128.store $scratch (i32.const 48) (v128.const i32x4 4096 8192 16384 32768))
    (i32.store $scratch (i32.const 67584) (i32.const 0))
    block $cancelled
      (local.set $first (local.get $x))
      (local.set $i64:1 (i64.mul (i64.extend_i32_s (i32.sub (local.get $end) (local.get $first))) (i64.const 256)))
      (local.set $i64:2 (select (i64.const 1) (i64.const 2) (i64.le_u (i64.add (i64.const 2) (i64.const 1)) (i64.const 1))))
      (local.set $i64:3 (i64.rem_s (local.get $i64:1) (local.get $i64:2)))
      (local.set $i64:4 (select (i64.mul (local.get $i64:1) (i64.const 2)) (i64.sub (i64.div_s (local.get $i64:1) (local.get $i64:2)) (select (i64.const 1) (i64.const 0) (i32.and (i64.ne (local.get $i64:3) (i64.const 0)) (i64.lt_s (i64.xor (local.get $i64:3) (local.get $i64:2)) (i64.const 0))))) (i64.le_u (i64.add (i64.const 2) (i64.const 1)) (i64.const 1))))
      (local.set $out_1.privatised (i32.and (i32.and (i32.gt_s (local.get $out_shape0_1) (i32.const 0)) (i64.le_s (i64.extend_i32_s (local.get $out_shape0_1)) (select (local.get $i64:4) (i64.const 16384) (i64.lt_s (local.get $i64:4) (i64.const 16384))))) (i32.or (i64.le_s (i64.add (i64.extend_i32_u (local.get $out_1)) (i64.mul (i64.extend_i32_s (local.get $out_shape0_1)) (i64.const 4))) (i64.extend_i32_u (local.get $x_1))) (i64.le_s (i64.add (i64.extend_i32_u (local.get $x_1)) (i64.mul (i64.extend_i32_s (local.get $x_shape0_1)) (i64.const 4))) (i64.extend_i32_u (local.get $out_1))))))
      (local.get $out_1.privatised)
      if
        (memory.fill $scratch (i32.const 2048) (i32.const 0) (i32.mul (local.get $out_shape0_1) (i32.const 4)))
      end
      (local.set $x (local.get $first))
      loop $blocks
        (memory.fill $scratch (i32.const 1024) (i32.const 0) (i32.const 1024))
        block $block
          (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:0
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
              (local.set $end_1 (i32.add (local.get $start_1) (local.get $t_1)))
              (local.set $i32:1 (i32.add (local.get $start_1) (i32.const 16384)))
              (local.set $end_2 (select (local.get $i32:1) (local.get $x_shape0_1) (i32.lt_s (local.get $i32:1) (local.get $x_shape0_1))))
              (local.set $stride.1 (local.get $start_1))
              (local.set $stride.2 (local.get $start_1))
              (local.set $stride.3 (i64.extend_i32_s (local.get $end_2)))
              (local.set $stride.3:after (local.get $stride.3))
              (local.set $stride.2:after (local.get $stride.2))
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
          (local.set $stride.3 (local.get $stride.3:after))
          (local.set $stride.2 (local.get $stride.2:after))
          block $done:1
            loop $again:2
              (br_if $cancelled (i32.atomic.load $data (i32.const 4194304)))
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
              (local.set $stride.1 (local.get $start_1))
              (local.set $phase.2 (i32.or (i64.ge_s (i64.extend_i32_s (select (i32.const -2147483648) (local.get $stride.1) (i32.gt_s (local.get $stride.1) (i32.const 2147483392)))) (local.get $stride.3)) (i32.le_s (i32.const 256) (i32.const 0))))
              (local.get $phase.2)
              if
                (br $done:1)
              else
              end
              (local.set $block_x_1 (i32.add (local.get $x) (local.get $base_x_1)))
              (local.set $start_1 (i32.mul (local.get $block_x_1) (i32.const 16384)))
              (local.set $stride.1 (local.get $start_1))
              (local.set $survivors (i32.const 0))
              (local.set $column (i32.const 0))
              block $finished
                loop $resume
                  block $general
                    loop $straight
                      (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                      (local.set $on (i32.const 65535))
                      (local.set $alive (local.get $on))
                      block $skip:3
                        (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                        (i32.eqz (i32.lt_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $i_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                        (@metadata.code.branch_hint "\00")
                        br_if $general
                        (local.set $read:0:0 (v128.load $data offset=0 (local.get $i32:1)))
                        (local.set $read:0:1 (v128.load $data offset=16 (local.get $i32:1)))
                        (local.set $read:0:2 (v128.load $data offset=32 (local.get $i32:1)))
                        (local.set $read:0:3 (v128.load $data offset=48 (local.get $i32:1)))
                        (local.set $v128:1 (local.get $read:0:0))
                        (local.set $v128:2 (local.get $read:0:1))
                        (local.set $v128:3 (local.get $read:0:2))
                        (local.set $v128:4 (local.get $read:0:3))
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $t_2:3)
                        (local.set $t_2:2)
                        (local.set $t_2:1)
                        (local.set $t_2:0)
                        block
                          (local.set $v128:1 (i32x4.splat (i32.const 256)))
                          (local.set $i32:1 (local.get $on))
                          (i32.eqz (i32x4.bitmask (i32x4.ge_u (i32x4.max_u (i32x4.max_u (i32x4.max_u (local.get $t_2:0) (local.get $t_2:1)) (local.get $t_2:2)) (local.get $t_2:3)) (local.get $v128:1))))
                          (@metadata.code.branch_hint "\01")
                          br_if 0
                          (local.set $v128:2 (i32x4.splat (i32.const 256)))
                          (local.set $i32:1 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (local.get $t_2:0) (local.get $v128:2)) (i32x4.lt_u (local.get $t_2:1) (local.get $v128:2))) (i16x8.narrow_i32x4_s (i32x4.lt_u (local.get $t_2:2) (local.get $v128:2)) (i32x4.lt_u (local.get $t_2:3) (local.get $v128:2)))))))
                          (i32.ne (local.get $i32:1) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (i32.eqz (i32.load $scratch (i32.const 67584)))
                            if
                              (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                              (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                              (v128.store $scratch (i32.const 256) (local.get $t_2:0))
                              (v128.store $scratch (i32.const 272) (local.get $t_2:1))
                              (v128.store $scratch (i32.const 288) (local.get $t_2:2))
                              (v128.store $scratch (i32.const 304) (local.get $t_2:3))
                              (i32.store $scratch (i32.const 67776) (i32.load $scratch offset=256 (i32.mul (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))) (i32.const 4))))
                              (i32.store $scratch (i32.const 67584) (i32.const 2))
                            end
                          end
                        end
                        (local.set $v128:3 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:0) (i32.const 2))))
                        (local.set $v128:4 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:1) (i32.const 2))))
                        (local.set $v128:5 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:2) (i32.const 2))))
                        (local.set $v128:6 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:3) (i32.const 2))))
                        (i32.eq (local.get $i32:1) (i32.const 65535))
                        (@metadata.code.branch_hint "\01")
                        if
                          (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:3)))
                          (local.set $i32:3 (i32.load $scratch offset=0 (local.get $i32:2)))
                          (i32.store $scratch offset=0 (local.get $i32:2) (i32.add (local.get $i32:3) (i32.const 1)))
                          (local.set $i32:4 (i32x4.extract_lane 1 (local.get $v128:3)))
                          (local.set $i32:5 (i32.load $scratch offset=0 (local.get $i32:4)))
                          (i32.store $scratch offset=0 (local.get $i32:4) (i32.add (local.get $i32:5) (i32.const 1)))
                          (local.set $i32:6 (i32x4.extract_lane 2 (local.get $v128:3)))
                          (local.set $i32:7 (i32.load $scratch offset=0 (local.get $i32:6)))
                          (i32.store $scratch offset=0 (local.get $i32:6) (i32.add (local.get $i32:7) (i32.const 1)))
                          (local.set $i32:8 (i32x4.extract_lane 3 (local.get $v128:3)))
                          (local.set $i32:9 (i32.load $scratch offset=0 (local.get $i32:8)))
                          (i32.store $scratch offset=0 (local.get $i32:8) (i32.add (local.get $i32:9) (i32.const 1)))
                          (local.set $i32:10 (i32x4.extract_lane 0 (local.get $v128:4)))
                          (local.set $i32:11 (i32.load $scratch offset=0 (local.get $i32:10)))
                          (i32.store $scratch offset=0 (local.get $i32:10) (i32.add (local.get $i32:11) (i32.const 1)))
                          (local.set $i32:12 (i32x4.extract_lane 1 (local.get $v128:4)))
                          (local.set $i32:13 (i32.load $scratch offset=0 (local.get $i32:12)))
                          (i32.store $scratch offset=0 (local.get $i32:12) (i32.add (local.get $i32:13) (i32.const 1)))
                          (local.set $i32:14 (i32x4.extract_lane 2 (local.get $v128:4)))
                          (local.set $i32:15 (i32.load $scratch offset=0 (local.get $i32:14)))
                          (i32.store $scratch offset=0 (local.get $i32:14) (i32.add (local.get $i32:15) (i32.const 1)))
                          (local.set $i32:16 (i32x4.extract_lane 3 (local.get $v128:4)))
                          (local.set $i32:17 (i32.load $scratch offset=0 (local.get $i32:16)))
                          (i32.store $scratch offset=0 (local.get $i32:16) (i32.add (local.get $i32:17) (i32.const 1)))
                          (local.set $i32:18 (i32x4.extract_lane 0 (local.get $v128:5)))
                          (local.set $i32:19 (i32.load $scratch offset=0 (local.get $i32:18)))
                          (i32.store $scratch offset=0 (local.get $i32:18) (i32.add (local.get $i32:19) (i32.const 1)))
                          (local.set $i32:20 (i32x4.extract_lane 1 (local.get $v128:5)))
                          (local.set $i32:21 (i32.load $scratch offset=0 (local.get $i32:20)))
                          (i32.store $scratch offset=0 (local.get $i32:20) (i32.add (local.get $i32:21) (i32.const 1)))
                          (local.set $i32:22 (i32x4.extract_lane 2 (local.get $v128:5)))
                          (local.set $i32:23 (i32.load $scratch offset=0 (local.get $i32:22)))
                          (i32.store $scratch offset=0 (local.get $i32:22) (i32.add (local.get $i32:23) (i32.const 1)))
                          (local.set $i32:24 (i32x4.extract_lane 3 (local.get $v128:5)))
                          (local.set $i32:25 (i32.load $scratch offset=0 (local.get $i32:24)))
                          (i32.store $scratch offset=0 (local.get $i32:24) (i32.add (local.get $i32:25) (i32.const 1)))
                          (local.set $i32:26 (i32x4.extract_lane 0 (local.get $v128:6)))
                          (local.set $i32:27 (i32.load $scratch offset=0 (local.get $i32:26)))
                          (i32.store $scratch offset=0 (local.get $i32:26) (i32.add (local.get $i32:27) (i32.const 1)))
                          (local.set $i32:28 (i32x4.extract_lane 1 (local.get $v128:6)))
                          (local.set $i32:29 (i32.load $scratch offset=0 (local.get $i32:28)))
                          (i32.store $scratch offset=0 (local.get $i32:28) (i32.add (local.get $i32:29) (i32.const 1)))
                          (local.set $i32:30 (i32x4.extract_lane 2 (local.get $v128:6)))
                          (local.set $i32:31 (i32.load $scratch offset=0 (local.get $i32:30)))
                          (i32.store $scratch offset=0 (local.get $i32:30) (i32.add (local.get $i32:31) (i32.const 1)))
                          (local.set $i32:32 (i32x4.extract_lane 3 (local.get $v128:6)))
                          (local.set $i32:33 (i32.load $scratch offset=0 (local.get $i32:32)))
                          (i32.store $scratch offset=0 (local.get $i32:32) (i32.add (local.get $i32:33) (i32.const 1)))
                        else
                          (v128.store $scratch (i32.const 384) (v128.const i32x4 1 1 1 1))
                          (v128.store $scratch (i32.const 400) (v128.const i32x4 1 1 1 1))
                          (v128.store $scratch (i32.const 416) (v128.const i32x4 1 1 1 1))
                          (v128.store $scratch (i32.const 432) (v128.const i32x4 1 1 1 1))
                          (v128.store $scratch (i32.const 256) (local.get $v128:3))
                          (v128.store $scratch (i32.const 272) (local.get $v128:4))
                          (v128.store $scratch (i32.const 288) (local.get $v128:5))
                          (v128.store $scratch (i32.const 304) (local.get $v128:6))
                          (local.tee $i32:34 (local.get $i32:1))
                          if
                            loop
                              (local.set $i32:35 (i32.ctz (local.get $i32:34)))
                              (local.set $i32:36 (i32.load $scratch offset=256 (i32.mul (local.get $i32:35) (i32.const 4))))
                              (local.set $i32:38 (i32.load $scratch offset=384 (i32.mul (local.get $i32:35) (i32.const 4))))
                              (local.set $i32:37 (i32.load $scratch offset=0 (local.get $i32:36)))
                              (i32.store $scratch offset=0 (local.get $i32:36) (i32.add (local.get $i32:37) (local.get $i32:38)))
                              (br_if 0 (local.tee $i32:34 (i32.and (local.get $i32:34) (i32.sub (local.get $i32:34) (i32.const 1)))))
                            end
                          end
                        end
                      end
                      (br_if $straight (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                    end
                    (br $finished)
                  end
                  (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
                  (local.set $on (i32.const 65535))
                  (local.set $alive (local.get $on))
                  block $skip:4
                    (local.set $i32:1 (i32.wrap_i64 (local.get $stride.3)))
                    block $past:5
                      block
                        block
                          (i32.eqz (i32.lt_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))) (i32.sub (select (local.get $i32:1) (i32.const -2147483633) (i32.gt_s (local.get $i32:1) (i32.const -2147483633))) (i32.const 15))))
                          (@metadata.code.branch_hint "\00")
                          br_if 0
                          (local.set $others:1 (i32.const 0))
                          (br 1)
                        end
                        (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_s (i32.wrap_i64 (local.get $stride.3))) (i64.extend_i32_s (i32.add (local.get $stride.1) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))) (i64.const 0)))
                        (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                        (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                        (i32.eqz (local.get $i32:2))
                        br_if $past:5
                        (local.set $others:1 (i32.xor (local.get $on) (local.get $i32:2)))
                        (local.set $on (local.get $i32:2))
                      end
                      block $skip:6
                        (local.set $i_1 (i32.add (local.get $stride.2) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                        (local.set $i32:1 (i32.add (local.get $x_1) (i32.mul (local.get $i_1) (i32.const 4))))
                        block
                          block
                            (i32.eqz (i32.lt_u (local.get $i_1) (i32.sub (select (local.get $x_shape0_1) (i32.const 15) (i32.gt_u (local.get $x_shape0_1) (i32.const 15))) (i32.const 15))))
                            (@metadata.code.branch_hint "\00")
                            br_if 0
                            (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:1)))
                            (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:1)))
                            (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:1)))
                            (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:1)))
                            (br 1)
                          end
                          block
                            (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $x_shape0_1)) (i64.extend_i32_u (local.get $i_1))) (i64.const 0)))
                            (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                            (local.set $i32:2 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                            (i32.ne (local.get $i32:2) (local.get $on))
                            (@metadata.code.branch_hint "\00")
                            if
                              (i32.eqz (i32.load $scratch (i32.const 67584)))
                              if
                                (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:2) (local.get $on))))
                                (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                                (i32.store $scratch (i32.const 67776) (local.get $i_1))
                                (i32.store $scratch (i32.const 67584) (i32.const 9))
                              end
                            end
                          end
                          (local.set $i32:3 (select (local.get $i32:1) (local.get $x_1) (local.get $i32:2)))
                          (local.set $v128:1 (v128.load $data offset=0 (local.get $i32:3)))
                          (local.set $v128:2 (v128.load $data offset=16 (local.get $i32:3)))
                          (local.set $v128:3 (v128.load $data offset=32 (local.get $i32:3)))
                          (local.set $v128:4 (v128.load $data offset=48 (local.get $i32:3)))
                          (i32.ne (local.get $i32:2) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (local.set $v128:5 (i32x4.splat (local.get $i32:2)))
                            (local.set $v128:6 (v128.load $scratch (i32.const 0)))
                            (local.set $v128:7 (v128.load $scratch (i32.const 16)))
                            (local.set $v128:8 (v128.load $scratch (i32.const 32)))
                            (local.set $v128:9 (v128.load $scratch (i32.const 48)))
                            (local.set $v128:1 (v128.and (local.get $v128:1) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:6)) (local.get $v128:6))))
                            (local.set $v128:2 (v128.and (local.get $v128:2) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:7)) (local.get $v128:7))))
                            (local.set $v128:3 (v128.and (local.get $v128:3) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:8)) (local.get $v128:8))))
                            (local.set $v128:4 (v128.and (local.get $v128:4) (i32x4.eq (v128.and (local.get $v128:5) (local.get $v128:9)) (local.get $v128:9))))
                          end
                        end
                        (local.get $v128:1)
                        (local.get $v128:2)
                        (local.get $v128:3)
                        (local.get $v128:4)
                        (local.set $t_2:3)
                        (local.set $t_2:2)
                        (local.set $t_2:1)
                        (local.set $t_2:0)
                        block
                          (local.set $v128:1 (i32x4.splat (i32.const 256)))
                          (local.set $i32:1 (local.get $on))
                          (i32.eqz (i32x4.bitmask (i32x4.ge_u (i32x4.max_u (i32x4.max_u (i32x4.max_u (local.get $t_2:0) (local.get $t_2:1)) (local.get $t_2:2)) (local.get $t_2:3)) (local.get $v128:1))))
                          (@metadata.code.branch_hint "\01")
                          br_if 0
                          (local.set $v128:2 (i32x4.splat (i32.const 256)))
                          (local.set $i32:1 (i32.and (local.get $on) (i8x16.bitmask (i8x16.narrow_i16x8_s (i16x8.narrow_i32x4_s (i32x4.lt_u (local.get $t_2:0) (local.get $v128:2)) (i32x4.lt_u (local.get $t_2:1) (local.get $v128:2))) (i16x8.narrow_i32x4_s (i32x4.lt_u (local.get $t_2:2) (local.get $v128:2)) (i32x4.lt_u (local.get $t_2:3) (local.get $v128:2)))))))
                          (i32.ne (local.get $i32:1) (local.get $on))
                          (@metadata.code.branch_hint "\00")
                          if
                            (i32.eqz (i32.load $scratch (i32.const 67584)))
                            if
                              (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                              (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                              (v128.store $scratch (i32.const 256) (local.get $t_2:0))
                              (v128.store $scratch (i32.const 272) (local.get $t_2:1))
                              (v128.store $scratch (i32.const 288) (local.get $t_2:2))
                              (v128.store $scratch (i32.const 304) (local.get $t_2:3))
                              (i32.store $scratch (i32.const 67776) (i32.load $scratch offset=256 (i32.mul (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))) (i32.const 4))))
                              (i32.store $scratch (i32.const 67584) (i32.const 2))
                            end
                          end
                        end
                        (local.set $v128:3 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:0) (i32.const 2))))
                        (local.set $v128:4 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:1) (i32.const 2))))
                        (local.set $v128:5 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:2) (i32.const 2))))
                        (local.set $v128:6 (i32x4.add (v128.const i32x4 1024 1024 1024 1024) (i32x4.shl (local.get $t_2:3) (i32.const 2))))
                        (v128.store $scratch (i32.const 384) (v128.const i32x4 1 1 1 1))
                        (v128.store $scratch (i32.const 400) (v128.const i32x4 1 1 1 1))
                        (v128.store $scratch (i32.const 416) (v128.const i32x4 1 1 1 1))
                        (v128.store $scratch (i32.const 432) (v128.const i32x4 1 1 1 1))
                        (v128.store $scratch (i32.const 256) (local.get $v128:3))
                        (v128.store $scratch (i32.const 272) (local.get $v128:4))
                        (v128.store $scratch (i32.const 288) (local.get $v128:5))
                        (v128.store $scratch (i32.const 304) (local.get $v128:6))
                        (local.tee $i32:2 (local.get $i32:1))
                        if
                          loop
                            (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                            (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                            (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                            (local.set $i32:5 (i32.load $scratch offset=0 (local.get $i32:4)))
                            (i32.store $scratch offset=0 (local.get $i32:4) (i32.add (local.get $i32:5) (local.get $i32:6)))
                            (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                          end
                        end
                      end
                      (local.set $on (i32.or (local.get $on) (local.get $others:1)))
                    end
                  end
                  (br_if $resume (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
                end
              end
              (local.set $stride.2 (i32.add (local.get $stride.2) (i32.const 256)))
              (local.set $stride.3 (i64.sub (local.get $stride.3) (i64.extend_i32_s (i32.const 256))))
              (br $again:2)
            end
          end
          (local.set $survivors (i32.const 0))
          (local.set $column (i32.const 0))
          loop
            (local.set $gang (i32.add (i32.mul (i32.const 0) (i32.const 16)) (local.get $column)))
            (local.set $on (i32.const 65535))
            (local.set $alive (local.get $on))
            block $skip:7
              (local.set $t_1 (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0)))
              (local.set $i32:1 (i32.add (i32.const 1024) (i32.mul (local.get $t_1) (i32.const 4))))
              (local.set $read:0:0 (v128.load $scratch offset=0 (local.get $i32:1)))
              (local.set $read:0:1 (v128.load $scratch offset=16 (local.get $i32:1)))
              (local.set $read:0:2 (v128.load $scratch offset=32 (local.get $i32:1)))
              (local.set $read:0:3 (v128.load $scratch offset=48 (local.get $i32:1)))
              (local.set $v128:1 (local.get $read:0:0))
              (local.set $v128:2 (local.get $read:0:1))
              (local.set $v128:3 (local.get $read:0:2))
              (local.set $v128:4 (local.get $read:0:3))
              (local.get $v128:1)
              (local.get $v128:2)
              (local.get $v128:3)
              (local.get $v128:4)
              (local.set $t_3:3)
              (local.set $t_3:2)
              (local.set $t_3:1)
              (local.set $t_3:0)
              (local.get $out_1.privatised)
              if
                block
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $t_1))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                  (local.set $i32:1 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 67584)))
                    if
                      (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                      (i32.store $scratch (i32.const 67776) (local.get $t_1))
                      (i32.store $scratch (i32.const 67584) (i32.const 21))
                    end
                  end
                end
                (local.set $v128:1 (i32x4.splat (i32.add (i32.const 2048) (i32.mul (local.get $t_1) (i32.const 4)))))
                (local.set $v128:2 (i32x4.add (local.get $v128:1) (v128.const i32x4 0 4 8 12)))
                (local.set $v128:3 (i32x4.add (local.get $v128:1) (v128.const i32x4 16 20 24 28)))
                (local.set $v128:4 (i32x4.add (local.get $v128:1) (v128.const i32x4 32 36 40 44)))
                (local.set $v128:5 (i32x4.add (local.get $v128:1) (v128.const i32x4 48 52 56 60)))
                (i32.eq (local.get $i32:1) (i32.const 65535))
                (@metadata.code.branch_hint "\01")
                if
                  (local.set $i32:2 (i32x4.extract_lane 0 (local.get $v128:2)))
                  (local.set $i32:4 (i32x4.extract_lane 0 (local.get $t_3:0)))
                  (local.set $i32:3 (i32.load $scratch offset=0 (local.get $i32:2)))
                  (i32.store $scratch offset=0 (local.get $i32:2) (i32.add (local.get $i32:3) (local.get $i32:4)))
                  (local.set $i32:5 (i32x4.extract_lane 1 (local.get $v128:2)))
                  (local.set $i32:7 (i32x4.extract_lane 1 (local.get $t_3:0)))
                  (local.set $i32:6 (i32.load $scratch offset=0 (local.get $i32:5)))
                  (i32.store $scratch offset=0 (local.get $i32:5) (i32.add (local.get $i32:6) (local.get $i32:7)))
                  (local.set $i32:8 (i32x4.extract_lane 2 (local.get $v128:2)))
                  (local.set $i32:10 (i32x4.extract_lane 2 (local.get $t_3:0)))
                  (local.set $i32:9 (i32.load $scratch offset=0 (local.get $i32:8)))
                  (i32.store $scratch offset=0 (local.get $i32:8) (i32.add (local.get $i32:9) (local.get $i32:10)))
                  (local.set $i32:11 (i32x4.extract_lane 3 (local.get $v128:2)))
                  (local.set $i32:13 (i32x4.extract_lane 3 (local.get $t_3:0)))
                  (local.set $i32:12 (i32.load $scratch offset=0 (local.get $i32:11)))
                  (i32.store $scratch offset=0 (local.get $i32:11) (i32.add (local.get $i32:12) (local.get $i32:13)))
                  (local.set $i32:14 (i32x4.extract_lane 0 (local.get $v128:3)))
                  (local.set $i32:16 (i32x4.extract_lane 0 (local.get $t_3:1)))
                  (local.set $i32:15 (i32.load $scratch offset=0 (local.get $i32:14)))
                  (i32.store $scratch offset=0 (local.get $i32:14) (i32.add (local.get $i32:15) (local.get $i32:16)))
                  (local.set $i32:17 (i32x4.extract_lane 1 (local.get $v128:3)))
                  (local.set $i32:19 (i32x4.extract_lane 1 (local.get $t_3:1)))
                  (local.set $i32:18 (i32.load $scratch offset=0 (local.get $i32:17)))
                  (i32.store $scratch offset=0 (local.get $i32:17) (i32.add (local.get $i32:18) (local.get $i32:19)))
                  (local.set $i32:20 (i32x4.extract_lane 2 (local.get $v128:3)))
                  (local.set $i32:22 (i32x4.extract_lane 2 (local.get $t_3:1)))
                  (local.set $i32:21 (i32.load $scratch offset=0 (local.get $i32:20)))
                  (i32.store $scratch offset=0 (local.get $i32:20) (i32.add (local.get $i32:21) (local.get $i32:22)))
                  (local.set $i32:23 (i32x4.extract_lane 3 (local.get $v128:3)))
                  (local.set $i32:25 (i32x4.extract_lane 3 (local.get $t_3:1)))
                  (local.set $i32:24 (i32.load $scratch offset=0 (local.get $i32:23)))
                  (i32.store $scratch offset=0 (local.get $i32:23) (i32.add (local.get $i32:24) (local.get $i32:25)))
                  (local.set $i32:26 (i32x4.extract_lane 0 (local.get $v128:4)))
                  (local.set $i32:28 (i32x4.extract_lane 0 (local.get $t_3:2)))
                  (local.set $i32:27 (i32.load $scratch offset=0 (local.get $i32:26)))
                  (i32.store $scratch offset=0 (local.get $i32:26) (i32.add (local.get $i32:27) (local.get $i32:28)))
                  (local.set $i32:29 (i32x4.extract_lane 1 (local.get $v128:4)))
                  (local.set $i32:31 (i32x4.extract_lane 1 (local.get $t_3:2)))
                  (local.set $i32:30 (i32.load $scratch offset=0 (local.get $i32:29)))
                  (i32.store $scratch offset=0 (local.get $i32:29) (i32.add (local.get $i32:30) (local.get $i32:31)))
                  (local.set $i32:32 (i32x4.extract_lane 2 (local.get $v128:4)))
                  (local.set $i32:34 (i32x4.extract_lane 2 (local.get $t_3:2)))
                  (local.set $i32:33 (i32.load $scratch offset=0 (local.get $i32:32)))
                  (i32.store $scratch offset=0 (local.get $i32:32) (i32.add (local.get $i32:33) (local.get $i32:34)))
                  (local.set $i32:35 (i32x4.extract_lane 3 (local.get $v128:4)))
                  (local.set $i32:37 (i32x4.extract_lane 3 (local.get $t_3:2)))
                  (local.set $i32:36 (i32.load $scratch offset=0 (local.get $i32:35)))
                  (i32.store $scratch offset=0 (local.get $i32:35) (i32.add (local.get $i32:36) (local.get $i32:37)))
                  (local.set $i32:38 (i32x4.extract_lane 0 (local.get $v128:5)))
                  (local.set $i32:40 (i32x4.extract_lane 0 (local.get $t_3:3)))
                  (local.set $i32:39 (i32.load $scratch offset=0 (local.get $i32:38)))
                  (i32.store $scratch offset=0 (local.get $i32:38) (i32.add (local.get $i32:39) (local.get $i32:40)))
                  (local.set $i32:41 (i32x4.extract_lane 1 (local.get $v128:5)))
                  (local.set $i32:43 (i32x4.extract_lane 1 (local.get $t_3:3)))
                  (local.set $i32:42 (i32.load $scratch offset=0 (local.get $i32:41)))
                  (i32.store $scratch offset=0 (local.get $i32:41) (i32.add (local.get $i32:42) (local.get $i32:43)))
                  (local.set $i32:44 (i32x4.extract_lane 2 (local.get $v128:5)))
                  (local.set $i32:46 (i32x4.extract_lane 2 (local.get $t_3:3)))
                  (local.set $i32:45 (i32.load $scratch offset=0 (local.get $i32:44)))
                  (i32.store $scratch offset=0 (local.get $i32:44) (i32.add (local.get $i32:45) (local.get $i32:46)))
                  (local.set $i32:47 (i32x4.extract_lane 3 (local.get $v128:5)))
                  (local.set $i32:49 (i32x4.extract_lane 3 (local.get $t_3:3)))
                  (local.set $i32:48 (i32.load $scratch offset=0 (local.get $i32:47)))
                  (i32.store $scratch offset=0 (local.get $i32:47) (i32.add (local.get $i32:48) (local.get $i32:49)))
                else
                  (v128.store $scratch (i32.const 384) (local.get $t_3:0))
                  (v128.store $scratch (i32.const 400) (local.get $t_3:1))
                  (v128.store $scratch (i32.const 416) (local.get $t_3:2))
                  (v128.store $scratch (i32.const 432) (local.get $t_3:3))
                  (v128.store $scratch (i32.const 256) (local.get $v128:2))
                  (v128.store $scratch (i32.const 272) (local.get $v128:3))
                  (v128.store $scratch (i32.const 288) (local.get $v128:4))
                  (v128.store $scratch (i32.const 304) (local.get $v128:5))
                  (local.tee $i32:50 (local.get $i32:1))
                  if
                    loop
                      (local.set $i32:51 (i32.ctz (local.get $i32:50)))
                      (local.set $i32:52 (i32.load $scratch offset=256 (i32.mul (local.get $i32:51) (i32.const 4))))
                      (local.set $i32:54 (i32.load $scratch offset=384 (i32.mul (local.get $i32:51) (i32.const 4))))
                      (local.set $i32:53 (i32.load $scratch offset=0 (local.get $i32:52)))
                      (i32.store $scratch offset=0 (local.get $i32:52) (i32.add (local.get $i32:53) (local.get $i32:54)))
                      (br_if 0 (local.tee $i32:50 (i32.and (local.get $i32:50) (i32.sub (local.get $i32:50) (i32.const 1)))))
                    end
                  end
                end
              else
                block
                  (local.set $i64:1 (i64.add (i64.sub (i64.extend_i32_u (local.get $out_shape0_1)) (i64.extend_i32_u (local.get $t_1))) (i64.const 0)))
                  (local.set $i64:2 (select (local.get $i64:1) (i64.const 16) (i64.lt_s (local.get $i64:1) (i64.const 16))))
                  (local.set $i32:1 (i32.and (local.get $on) (i32.sub (i32.shl (i32.const 1) (i32.wrap_i64 (select (local.get $i64:2) (i64.const 0) (i64.gt_s (local.get $i64:2) (i64.const 0))))) (i32.const 1))))
                  (i32.ne (local.get $i32:1) (local.get $on))
                  (@metadata.code.branch_hint "\00")
                  if
                    (i32.eqz (i32.load $scratch (i32.const 67584)))
                    if
                      (i32.store $scratch (i32.const 67648) (i32.ctz (i32.xor (local.get $i32:1) (local.get $on))))
                      (i32.store $scratch (i32.const 67712) (i32.add (i32.mul (i32.add (local.get $x) (local.get $base_x_1)) (i32.const 256)) (i32.add (i32.mul (local.get $column) (i32.const 16)) (i32.const 0))))
                      (i32.store $scratch (i32.const 67776) (local.get $t_1))
                      (i32.store $scratch (i32.const 67584) (i32.const 21))
                    end
                  end
                end
                (local.set $v128:1 (i32x4.splat (i32.add (local.get $out_1) (i32.mul (local.get $t_1) (i32.const 4)))))
                (local.set $v128:2 (i32x4.add (local.get $v128:1) (v128.const i32x4 0 4 8 12)))
                (local.set $v128:3 (i32x4.add (local.get $v128:1) (v128.const i32x4 16 20 24 28)))
                (local.set $v128:4 (i32x4.add (local.get $v128:1) (v128.const i32x4 32 36 40 44)))
                (local.set $v128:5 (i32x4.add (local.get $v128:1) (v128.const i32x4 48 52 56 60)))
                (v128.store $scratch (i32.const 384) (local.get $t_3:0))
                (v128.store $scratch (i32.const 400) (local.get $t_3:1))
                (v128.store $scratch (i32.const 416) (local.get $t_3:2))
                (v128.store $scratch (i32.const 432) (local.get $t_3:3))
                (v128.store $scratch (i32.const 256) (local.get $v128:2))
                (v128.store $scratch (i32.const 272) (local.get $v128:3))
                (v128.store $scratch (i32.const 288) (local.get $v128:4))
                (v128.store $scratch (i32.const 304) (local.get $v128:5))
                (local.tee $i32:2 (local.get $i32:1))
                if
                  loop
                    (local.set $i32:3 (i32.ctz (local.get $i32:2)))
                    (local.set $i32:4 (i32.load $scratch offset=256 (i32.mul (local.get $i32:3) (i32.const 4))))
                    (local.set $i32:6 (i32.load $scratch offset=384 (i32.mul (local.get $i32:3) (i32.const 4))))
                    (local.set $i32:5 (i32.atomic.rmw.add $data (local.get $i32:4) (local.get $i32:6)))
                    (br_if 0 (local.tee $i32:2 (i32.and (local.get $i32:2) (i32.sub (local.get $i32:2) (i32.const 1)))))
                  end
                end
              end
            end
            (br_if 0 (i32.lt_u (local.tee $column (i32.add (local.get $column) (i32.const 1))) (i32.const 16)))
          end
        end
        (br_if $blocks (i32.lt_u (local.tee $x (i32.add (local.get $x) (i32.const 1))) (local.get $end)))
      end
      (local.get $out_1.privatised)
      if
        (local.set $private:at (i32.mul (local.get $out_shape0_1) (i32.const 4)))
        loop
          (local.set $private:at (i32.sub (local.get $private:at) (i32.const 4)))
          (local.set $private:i32 (i32.load $scratch offset=2048 (local.get $private:at)))
          (i32.ne (local.get $private:i32) (i32.const 0))
          if
            (local.set $i32:7 (i32.add (local.get $out_1) (local.get $private:at)))
            (local.set $i32:8 (i32.atomic.rmw.add $data (local.get $i32:7) (local.get $private:i32)))
          end
          (br_if 0 (local.get $private:at))
        end
      end
    end
    (i32.load $scratch (i32.const 67584))
    (@metadata.code.branch_hint "\00")
    if
      (local.set $note.failed (i32.load $scratch (i32.const 67584)))
      (local.set $note.lane (i32.load $scratch (i32.const 67648)))
      (local.set $note.thread0 (i32.load $scratch (i32.const 67712)))
      (local.set $note.index0.int32 (i32.load $scratch (i32.const 67776)))
      (i32.eqz (i32.atomic.rmw.xchg $data (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1))))
      if
        (i32.store $data offset=8 (local.get $status_1) (i32.const 273))
        (i32.store $data offset=12 (local.get $status_1) (i32.add (local.get $note.thread0) (local.get $note.lane)))
        (i32.store $data offset=16 (local.get $status_1) (select (i32.const 256) (select (local.get $x_shape0_1) (local.get $out_shape0_1) (i32.lt_u (local.get $note.failed) (i32.const 16))) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=20 (local.get $status_1) (select (local.get $note.index0.int32) (i32.add (local.get $note.index0.int32) (local.get $note.lane)) (i32.lt_u (local.get $note.failed) (i32.const 8))))
        (i32.store $data offset=4 (local.get $status_1) (i32.sub (i32.add (local.get $site_1) (i32.and (local.get $note.failed) (i32.const 7))) (i32.const 1)))
      end
    end)
  (func (export "histogram_kernel.cost") (param $x_1 i32) (param $out_1 i32) (param $x_shape0_1 i32) (param $x_offset_1 i32) (param $out_shape0_1 i32) (param $out_offset_1 i32) (param $base_x_1 i32) (param $status_1 i32) (param $site_1 i32) (result f32)
    (local $i32:9 i32)
    (local.set $i32:9 (i32.add (i32.mul (i32.add (i32.const 0) (local.get $base_x_1)) (i32.const 16384)) (i32.const 16384)))
    (f32.mul (f32.min (f32.add (f32.const 0x1.9000000000000p+5) (f32.mul (f32.ceil (f32.div (f32.abs (f32.sub (f32.convert_i32_s (select (local.get $i32:9) (local.get $x_shape0_1) (i32.lt_s (local.get $i32:9) (local.get $x_shape0_1)))) (f32.convert_i32_s (i32.add (i32.mul (i32.add (i32.const 0) (local.get $base_x_1)) (i32.const 16384)) (i32.const 0))))) (f32.max (f32.abs (f32.convert_i32_s (i32.const 256))) (f32.const 0x1.0000000000000p+0)))) (f32.min (f32.const 0x1.6800000000000p+5) (f32.const 0x1.0000000000000p+50)))) (f32.const 0x1.0000000000000p+50)) (f32.const 0x1.999999999999ap+3))))
