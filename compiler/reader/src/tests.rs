use super::*;
use scoria_ir::*;

/// Every kind of line, of constant and of option, though not as a function that would verify.
const TOUR: &str = r#"function lanes=8 scratch=96 {
  preserves denormals
  local0 = 3
  table0 = [1, 4294967295]
  message0 = "a \"quoted\" line = one\n"
  v1: Void = Declare(local0)
  v7: I64 = Table(0)
  v2: Void = Report(0)
  v3: Void = Load[Shared Active 2x3 -8 quad_stride=-4 masked unsigned] v7, 5, 0x10000, true
  v4: I32 = AtomicUMin[Owned Checked 4x1 +4 stride=12] 5_i64, void, false
  v5: I32 = Bytes([1, 2, 3, 0]) v4
  v6: Void = EmitVertex { stream: 2 }
  v8: F32 = Fma -0.0, 1e-45, -inf, 1.5, nan:0xffc00001, 0.1_f64, nan:0x7ff0000000000001_f64
  loop l4(v9: I32, v10: F32) team 2 from (0, v8) {
    if true {
      v11: Void = Suspend(1, l2)
      jump l2(v9)
    } else {
      block {
      } l7()
    } l1()
    jump l4(v5, v10)
  } l2(v12: I32)
  jump l0()
}
"#;

#[test]
fn printing_gives_back_the_text() {
    assert_eq!(parse(TOUR).unwrap().to_string(), TOUR);
}

#[test]
fn constants_have_their_types_and_bits() {
    let function = parse(TOUR).unwrap();
    let operands = |number| {
        let args = function.values[Value::from_u32(number)].args.iter();
        Vec::from_iter(args.map(|&arg| (function.values[arg].ty, function.constant(arg).unwrap())))
    };
    assert_eq!(operands(4), [(Type::I64, 5), (Type::Void, 0), (Type::Bool, 0)]);
    let singles = [0x8000_0000, 1, 0xff80_0000, 0x3fc0_0000, 0xffc0_0001].map(|bits| (Type::F32, bits));
    let doubles = [0x3fb9_9999_9999_999a, 0x7ff0_0000_0000_0001].map(|bits| (Type::F64, bits));
    assert_eq!(operands(8), [&singles[..], &doubles].concat());
}

#[test]
fn a_mistake_is_named_with_its_line() {
    let mistakes = [
        ("lanes=8", "lanes=7", "line 1: a function cannot have 7 lanes"),
        ("Declare(local0)", "Declare(local1)", "line 6: Declare(local1) refers to something that is not declared"),
        ("v2: Void", "v7: Void", "line 8: v7 is defined twice"),
        ("v2: Void", "v4000000000: Void", "line 8: expected a value, found `v4000000000`"),
        ("0x10000", "0x100000000", "line 9: expected a value or a constant, found `0x100000000`"),
        ("0x10000", "-1", "line 9: expected a value or a constant, found `-1`"),
        ("masked", "marked", "line 9: expected an option of an access, found `marked`"),
        ("v5: I32", "v5: I33", "line 11: expected a type, found `I33`"),
        ("0]) v4", "0]) v5", "line 11: v5 is not defined"),
        ("Fma", "Fms", "line 13: expected an operation, found `Fms`"),
        ("jump l2", "jump l3", "line 17: l3 is not defined"),
        ("} else {", "} l9()", "line 18: expected `else {`, found `l9()`"),
        ("l7()", "l4()", "line 20: l4 is defined twice"),
        ("l0()\n}", "l0()", "line 25: the function is not complete"),
        ("l0()\n}", "l0()\njump l0()", "line 25: expected `}` after a jump, found `jump l0()`"),
    ];
    for (right, wrong, message) in mistakes {
        assert_eq!(parse(&TOUR.replacen(right, wrong, 1)).unwrap_err().to_string(), message);
    }
}

#[test]
fn text_that_is_cut_short_is_refused_and_a_lost_character_never_panics() {
    for place in 0..TOUR.trim_end().len() {
        assert!(parse(&TOUR[..place]).is_err());
        _ = parse(&[&TOUR[..place], &TOUR[place + 1..]].concat()).map(|function| function.to_string());
    }
}
