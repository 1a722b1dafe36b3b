;; The innermost loops of decoding pages and gathering rows. The build compiles this file into kernels-binary.js.
;; Every region that a kernel reads or writes is followed by at least 64 spare bytes, so that it can move whole words.
(module
  (memory (export "memory") 16)

  ;; Decodes `count` values of the RLE and bit-packing hybrid into 32-bit slots. Returns where the input ended, or -1.
  (func (export "hybrid") (param $at i32) (param $end i32) (param $width i32) (param $out i32) (param $count i32) (result i32)
    (local $header i32) (local $shift i32) (local $byte i32) (local $run i32) (local $stop i32) (local $size i64)
    (local $mask i64) (local $bit i64) (local $value i32)
    (local.set $mask (i64.sub (i64.shl (i64.const 1) (i64.extend_i32_u (local.get $width))) (i64.const 1)))
    (block $done
      (loop $runs
        (br_if $done (i32.eqz (local.get $count)))
        (local.set $header (i32.const 0))
        (local.set $shift (i32.const 0))
        (loop $varint
          (if (i32.or (i32.ge_u (local.get $at) (local.get $end)) (i32.gt_u (local.get $shift) (i32.const 28)))
            (then (return (i32.const -1))))
          (local.set $byte (i32.load8_u (local.get $at)))
          (local.set $at (i32.add (local.get $at) (i32.const 1)))
          (local.set $header
            (i32.or (local.get $header) (i32.shl (i32.and (local.get $byte) (i32.const 127)) (local.get $shift))))
          (local.set $shift (i32.add (local.get $shift) (i32.const 7)))
          (br_if $varint (i32.ge_u (local.get $byte) (i32.const 128))))
        ;; A packed run counts groups of eight. No run is taken further than the values that are wanted.
        (local.set $run (call $least (i32.shr_u (local.get $header) (i32.const 1)) (local.get $count)))
        (local.set $size (i64.extend_i32_u (local.get $width)))
        (if (i32.and (local.get $header) (i32.const 1))
          (then
            (local.set $run (call $least (i32.shl (local.get $run) (i32.const 3)) (local.get $count)))
            (local.set $size (i64.mul (local.get $size) (i64.extend_i32_u (local.get $run))))))
        (local.set $size (i64.shr_u (i64.add (local.get $size) (i64.const 7)) (i64.const 3)))
        (if (i64.gt_u (local.get $size) (i64.extend_i32_u (i32.sub (local.get $end) (local.get $at))))
          (then (return (i32.const -1))))
        (local.set $stop (i32.add (local.get $out) (i32.shl (local.get $run) (i32.const 2))))
        ;; Both loops may overrun the run by three slots, which the next run overwrites.
        (if (i32.and (local.get $header) (i32.const 1))
          (then
            (local.set $bit (i64.shl (i64.extend_i32_u (local.get $at)) (i64.const 3)))
            (loop $unpack
              (i64.store32 (local.get $out) (i64.and (local.get $mask)
                (i64.shr_u (i64.load (i32.wrap_i64 (i64.shr_u (local.get $bit) (i64.const 3))))
                  (i64.and (local.get $bit) (i64.const 7)))))
              (local.set $bit (i64.add (local.get $bit) (i64.extend_i32_u (local.get $width))))
              (br_if $unpack (i32.lt_u (local.tee $out (i32.add (local.get $out) (i32.const 4))) (local.get $stop)))))
          (else
            (local.set $value (i32.wrap_i64 (i64.and (i64.load (local.get $at)) (local.get $mask))))
            (loop $fill
              (v128.store (local.get $out) (i32x4.splat (local.get $value)))
              (br_if $fill (i32.lt_u (local.tee $out (i32.add (local.get $out) (i32.const 16))) (local.get $stop))))))
        (local.set $out (local.get $stop))
        (local.set $at (i32.add (local.get $at) (i32.wrap_i64 (local.get $size))))
        (local.set $count (i32.sub (local.get $count) (local.get $run)))
        (br $runs)))
    (local.get $at))

  (func $least (param $a i32) (param $b i32) (result i32)
    (select (local.get $a) (local.get $b) (i32.lt_u (local.get $a) (local.get $b))))

  ;; The greatest of the 32-bit slots from `at` to `end`, unsigned. The four slots after `end` are cleared.
  (func (export "greatest") (param $at i32) (param $end i32) (result i32)
    (local $lanes v128)
    (v128.store (local.get $end) (v128.const i32x4 0 0 0 0))
    (loop $next
      (local.set $lanes (i32x4.max_u (local.get $lanes) (v128.load (local.get $at))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
    (local.set $lanes (i32x4.max_u (local.get $lanes)
      (i8x16.shuffle 8 9 10 11 12 13 14 15 0 1 2 3 4 5 6 7 (local.get $lanes) (local.get $lanes))))
    (i32x4.extract_lane 0 (i32x4.max_u (local.get $lanes)
      (i8x16.shuffle 4 5 6 7 0 1 2 3 4 5 6 7 0 1 2 3 (local.get $lanes) (local.get $lanes)))))

  ;; The kernels below take at least one value, and indices that have been checked.

  ;; Looks up values of `width` bytes.
  (func (export "gatherFixed") (param $dictionary i32) (param $width i32) (param $at i32) (param $end i32) (param $out i32)
    (local $from i32)
    (loop $next
      (local.set $from (i32.add (local.get $dictionary) (i32.mul (i32.load (local.get $at)) (local.get $width))))
      (if (i32.le_u (local.get $width) (i32.const 16))
        (then (v128.store (local.get $out) (v128.load (local.get $from))))
        (else (memory.copy (local.get $out) (local.get $from) (local.get $width))))
      (local.set $out (i32.add (local.get $out) (local.get $width)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end)))))

  ;; The bytes that `gatherBytes` would write.
  (func (export "sumLengths") (param $starts i32) (param $at i32) (param $end i32) (result f64)
    (local $entry i32) (local $sum i64)
    (loop $next
      (local.set $entry (i32.add (local.get $starts) (i32.shl (i32.load (local.get $at)) (i32.const 2))))
      (local.set $sum (i64.add (local.get $sum)
        (i64.extend_i32_u (i32.sub (i32.load offset=4 (local.get $entry)) (i32.load (local.get $entry))))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end))))
    (f64.convert_i64_u (local.get $sum)))

  ;; Looks up byte arrays, and replaces each index by the offset at which its value ends, counted on from `offset`.
  (func (export "gatherBytes")
    (param $starts i32) (param $data i32) (param $at i32) (param $end i32) (param $out i32) (param $offset i32)
    (local $entry i32) (local $from i32) (local $length i32)
    (loop $next
      (local.set $entry (i32.add (local.get $starts) (i32.shl (i32.load (local.get $at)) (i32.const 2))))
      (local.set $from (i32.load (local.get $entry)))
      (local.set $length (i32.sub (i32.load offset=4 (local.get $entry)) (local.get $from)))
      (local.set $from (i32.add (local.get $data) (local.get $from)))
      (if (i32.le_u (local.get $length) (i32.const 16))
        (then (v128.store (local.get $out) (v128.load (local.get $from))))
        (else (call $copy (local.get $out) (local.get $from) (local.get $length))))
      (local.set $out (i32.add (local.get $out) (local.get $length)))
      (i32.store (local.get $at) (local.tee $offset (i32.add (local.get $offset) (local.get $length))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end)))))

  ;; Takes the lengths out from between PLAIN byte arrays, and stores where each ends. Returns 0 if one is too long.
  (func (export "plainBytes")
    (param $from i32) (param $left i32) (param $at i32) (param $end i32) (param $out i32) (param $offset i32) (result i32)
    (local $length i32)
    (loop $next
      (local.set $length (i32.load (local.get $from)))
      (if (i32.gt_u (local.get $length) (local.get $left)) (then (return (i32.const 0))))
      (local.set $left (i32.sub (local.get $left) (local.get $length)))
      (local.set $from (i32.add (local.get $from) (i32.const 4)))
      (if (i32.le_u (local.get $length) (i32.const 16))
        (then (v128.store (local.get $out) (v128.load (local.get $from))))
        (else (call $copy (local.get $out) (local.get $from) (local.get $length))))
      (local.set $from (i32.add (local.get $from) (local.get $length)))
      (local.set $out (i32.add (local.get $out) (local.get $length)))
      (i32.store (local.get $at) (local.tee $offset (i32.add (local.get $offset) (local.get $length))))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end))))
    (i32.const 1))

  ;; Turns 32-bit levels into bytes where they lie, and counts those that are `greatest`, which is not 0.
  (func (export "narrowLevels") (param $at i32) (param $end i32) (param $greatest i32) (result i32)
    (local $out i32) (local $levels v128) (local $found i32)
    (local.set $out (local.get $at))
    (memory.fill (local.get $end) (i32.const 0) (i32.const 64))
    (loop $next
      (local.set $levels (i8x16.narrow_i16x8_u
        (i16x8.narrow_i32x4_u (v128.load (local.get $at)) (v128.load offset=16 (local.get $at)))
        (i16x8.narrow_i32x4_u (v128.load offset=32 (local.get $at)) (v128.load offset=48 (local.get $at)))))
      (v128.store (local.get $out) (local.get $levels))
      (local.set $found (i32.add (local.get $found)
        (i32.popcnt (i8x16.bitmask (i8x16.eq (local.get $levels) (i8x16.splat (local.get $greatest)))))))
      (local.set $out (i32.add (local.get $out) (i32.const 16)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 64))) (local.get $end))))
    (local.get $found))

  ;; Turns levels into a bitmap, where they lie, of those that reach `least`, which is not 0. Returns how many do.
  (func (export "levelsToBits") (param $at i32) (param $end i32) (param $least i32) (result i32)
    (local $out i32) (local $bits i32) (local $found i32)
    (local.set $out (local.get $at))
    (v128.store (local.get $end) (v128.const i32x4 0 0 0 0))
    (loop $next
      (local.set $bits (i8x16.bitmask (i8x16.ge_u (v128.load (local.get $at)) (i8x16.splat (local.get $least)))))
      (i32.store16 (local.get $out) (local.get $bits))
      (local.set $found (i32.add (local.get $found) (i32.popcnt (local.get $bits))))
      (local.set $out (i32.add (local.get $out) (i32.const 2)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 16))) (local.get $end))))
    (local.get $found))

  ;; Keeps, where they lie, the definition levels of the entries that start a slot of a field. Returns their end.
  (func (export "keepSlots")
    (param $at i32) (param $end i32) (param $repetitions i32) (param $slotLevel i32) (param $repetitionLevel i32) (result i32)
    (local $out i32) (local $definition i32)
    (local.set $out (local.get $at))
    (loop $next
      (i32.store8 (local.get $out) (local.tee $definition (i32.load8_u (local.get $at))))
      (local.set $out (i32.add (local.get $out) (i32.and
        (i32.ge_u (local.get $definition) (local.get $slotLevel))
        (i32.le_u (i32.load8_u (local.get $repetitions)) (local.get $repetitionLevel)))))
      (local.set $repetitions (i32.add (local.get $repetitions) (i32.const 1)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))
    (local.get $out))

  ;; For each slot of a list, and after the last, stores how many elements came before it.
  (func (export "listOffsets")
    (param $at i32) (param $end i32) (param $repetitions i32) (param $slotLevel i32) (param $repetitionLevel i32)
    (param $definitionLevel i32) (param $out i32)
    (local $definition i32) (local $repetition i32) (local $elements i32)
    (loop $next
      (local.set $definition (i32.load8_u (local.get $at)))
      (local.set $repetition (i32.load8_u (local.get $repetitions)))
      (i32.store (local.get $out) (local.get $elements))
      (local.set $out (i32.add (local.get $out) (i32.shl (i32.and
        (i32.ge_u (local.get $definition) (local.get $slotLevel))
        (i32.le_u (local.get $repetition) (local.get $repetitionLevel))) (i32.const 2))))
      (local.set $elements (i32.add (local.get $elements) (i32.and
        (i32.gt_u (local.get $definition) (local.get $definitionLevel))
        (i32.le_u (local.get $repetition) (i32.add (local.get $repetitionLevel) (i32.const 1))))))
      (local.set $repetitions (i32.add (local.get $repetitions) (i32.const 1)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 1))) (local.get $end))))
    (i32.store (local.get $out) (local.get $elements)))

  ;; Moves values of at most 16 bytes out to `count` slots. A null slot gets the value after it.
  (func (export "spread") (param $from i32) (param $width i32) (param $validity i32) (param $count i32) (param $out i32)
    (local $slot i32)
    (loop $next
      (v128.store (local.get $out) (v128.load (local.get $from)))
      (local.set $from (i32.add (local.get $from) (i32.mul (local.get $width) (i32.and (i32.const 1)
        (i32.shr_u (i32.load8_u (i32.add (local.get $validity) (i32.shr_u (local.get $slot) (i32.const 3))))
          (i32.and (local.get $slot) (i32.const 7)))))))
      (local.set $out (i32.add (local.get $out) (local.get $width)))
      (br_if $next (i32.lt_u (local.tee $slot (i32.add (local.get $slot) (i32.const 1))) (local.get $count)))))

  ;; Widens integers of `width` bytes to 16. At `lanes` lie two patterns: the source of each byte, and of each sign.
  (func (export "widenIntegers") (param $at i32) (param $end i32) (param $width i32) (param $lanes i32) (param $out i32)
    (local $value v128) (local $bytes v128) (local $signs v128)
    (local.set $bytes (v128.load (local.get $lanes)))
    (local.set $signs (v128.load offset=16 (local.get $lanes)))
    (loop $next
      (local.set $value (v128.load (local.get $at)))
      (v128.store (local.get $out) (v128.or (i8x16.swizzle (local.get $value) (local.get $bytes))
        (i8x16.shr_s (i8x16.swizzle (local.get $value) (local.get $signs)) (i32.const 7))))
      (local.set $out (i32.add (local.get $out) (i32.const 16)))
      (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (local.get $width))) (local.get $end)))))

  ;; Cheaper than `memory.copy` for the short values that most columns have.
  (func $copy (param $to i32) (param $from i32) (param $length i32)
    (local $done i32)
    (loop $next
      (v128.store (i32.add (local.get $to) (local.get $done)) (v128.load (i32.add (local.get $from) (local.get $done))))
      (br_if $next (i32.lt_u (local.tee $done (i32.add (local.get $done) (i32.const 16))) (local.get $length))))))
