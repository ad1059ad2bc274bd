//! Every operation gives the same bits whether it is folded, uniform, per quad or varying.

use crate::{TIERS, buffer, run};
use scoria_compiler::ir::{Binary, Builder, Compare, Convert, Memory, Op, Type, Unary, Value, evaluate};
use scoria_compiler::stage::{LaneCounts, TypedSource};

const LANES: usize = 8;
const CASES: usize = LANES * LANES;

fn source<Inputs: std::hash::Hash + Send + Sync + 'static>(
    inputs: Inputs,
    build: fn(&Builder, &Inputs),
) -> TypedSource<()> {
    TypedSource::new("test", None, LaneCounts { general: 4, narrow: 8, wide: 16, widest: 16 }, inputs, build)
}

fn samples(ty: Type) -> [u64; LANES] {
    let floats = [0.0, -1.5, 2.5, 3e9, f64::NEG_INFINITY, 0.1, -7e18, 16_777_217.0];
    match ty {
        Type::F32 => floats.map(|float| (float as f32).to_bits().into()),
        Type::F64 => floats.map(f64::to_bits),
        _ => [0, u64::MAX, 7, 1 << (ty.bits() - 1), 0x1234_5678_7abc_def0, 33, 0x7fff_0001, 1]
            .map(|bits| bits & ty.ones()),
    }
}

/// Applies the operation to each case's operands, in each of the three spreads.
fn apply(b: &Builder, &(op, types, to, arity): &(Op, [Type; 3], Type, usize)) {
    let spreads = [(b.int(0), 1), (b.quad_index(), b.lanes() / 4), (b.lane_index(), b.lanes())];
    for (spread, (within, step)) in spreads.into_iter().enumerate() {
        b.for_range(0, CASES, step, |first| {
            let case = b.add(first, within);
            let checked = buffer(b, 0, Memory::Shared);
            // A checked load for each quad would be done in each lane.
            let input = if spread == 1 { b.trusted(checked.base, Memory::Shared) } else { checked };
            let load = |arg: usize| b.load(types[arg], b.offset(input, b.add(b.mul(case, 24), 8 * arg)));
            let result = b.emit(op, to, &(0..arity).map(load).collect::<Vec<Value>>());
            let result = if to == Type::Bool { b.select(result, 1, 0) } else { result };
            b.store(b.offset(buffer(b, 1, Memory::Shared), b.mul(b.add(case, spread * CASES), 8)), result);
        });
    }
}

/// Applies the operation to every pair of samples, in every tier.
fn check(op: Op, from: Type, to: Type, arity: usize) {
    let types = [from, if matches!(op, Op::Binary(op) if op.is_shift()) { Type::I32 } else { from }, from];
    let operands = |case: usize| [case % LANES, case / LANES, (case + 3) % LANES];
    let mut input: Vec<u64> =
        (0..CASES).flat_map(|case| [0, 1, 2].map(|arg| samples(types[arg])[operands(case)[arg]])).collect();
    for tier in TIERS {
        let mut output = vec![0u64; 3 * CASES];
        let buffers = &mut [bytemuck::cast_slice_mut(&mut input), bytemuck::cast_slice_mut(&mut output)];
        run(source((op, types, to, arity), apply), tier, &(), buffers);
        for (index, found) in output.into_iter().enumerate() {
            let args = &input[index % CASES * 3..][..arity];
            let is_outside_contract = op == Op::Binary(Binary::MulRound16) && args == [0x8000_0000; 2];
            if let Some(expected) = evaluate(op, to, from, args).filter(|_| !is_outside_contract) {
                assert_eq!(found, expected, "{op:?} on {from:?} {args:x?}, in spread {}, {tier:?}", index / CASES);
            }
        }
    }
}

#[test]
fn integers() {
    use Binary::*;
    for ty in [Type::I32, Type::I64] {
        for op in [Unary::Not, Unary::Neg, Unary::Abs, Unary::CountOnes, Unary::LeadingZeros, Unary::TrailingZeros] {
            check(Op::Unary(op), ty, ty, 1);
        }
        for op in [
            Add, Sub, Mul, UMulHigh, SMulHigh, UDiv, SDiv, URem, SRem, And, Or, Xor, Shl, UShr, SShr, UMin, UMax, SMin,
            SMax,
        ] {
            check(Op::Binary(op), ty, ty, 2);
        }
        for op in [Compare::Eq, Compare::Ne, Compare::ULt, Compare::ULe, Compare::SLt, Compare::SLe] {
            check(Op::Compare(op), ty, Type::Bool, 2);
        }
    }
    check(Op::Unary(Unary::Bytes([2, 4, 0, 0])), Type::I32, Type::I32, 1);
    for op in [Add16, Sub16, Mul16, MulRound16, Dot16] {
        check(Op::Binary(op), Type::I32, Type::I32, 2);
    }
}

/// Vectors have neither operation, and what stands in for each depends on what is known of its operands.
#[test]
fn shifts_and_divisions_of_random_words() {
    type Operand = (fn(&Builder, Value) -> Value, fn(u32) -> u32);
    const CASES: usize = 4096;
    const OPERANDS: [Operand; 4] = [
        (|_, word| word, |word| word),
        (|b, word| b.ushr(word, 1), |word| word >> 1),
        (|b, word| b.add(b.ushr(word, 28), 4), |word| (word >> 28) + 4),
        (|b, word| b.shl(word, 3), |word| word << 3),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut case = |_| {
        // A quotient is hardest to round next to a multiple.
        let word = random.u32(..);
        let divisor = random.u32(..) >> random.u32(..32);
        [(word - word % divisor.max(1)).wrapping_add_signed(random.i32(-1..=1)), divisor]
    };
    let mut input: Vec<u32> = (0..CASES).flat_map(&mut case).collect();
    for op in [Binary::Shl, Binary::UShr, Binary::SShr, Binary::UDiv, Binary::URem, Binary::SDiv, Binary::SRem] {
        for (shapes, tier) in
            (0..8).map(|shapes| [shapes / 4, shapes % 4]).flat_map(|shapes| TIERS.map(|tier| (shapes, tier)))
        {
            let build = |b: &Builder, &(op, shapes): &(Binary, [usize; 2])| {
                b.for_range(0, CASES, b.lanes(), |start| {
                    let at = |index, offset| b.offset(buffer(b, index, Memory::Shared), offset);
                    let case = b.add(start, b.lane_index());
                    let operand = |index: usize| {
                        OPERANDS[shapes[index]].0(b, b.load(Type::I32, at(0, b.add(b.mul(case, 8), 4 * index))))
                    };
                    b.store(at(1, b.mul(case, 4)), b.binary(op, operand(0), operand(1)));
                });
            };
            let [first, second] = shapes.map(|shape| OPERANDS[shape]);
            let mut output = vec![0; CASES];
            run(source((op, shapes), build), tier, &(), &mut [&mut input, &mut output]);
            for (words, found) in input.chunks(2).zip(output) {
                let args = [first.1(words[0]), second.1(words[1])].map(u64::from);
                assert_eq!(
                    Some(found.into()),
                    evaluate(Op::Binary(op), Type::I32, Type::I32, &args),
                    "{op:?} {args:?}"
                );
            }
        }
    }
}

#[test]
fn floats() {
    for ty in [Type::F32, Type::F64] {
        for op in [Unary::FNeg, Unary::FAbs, Unary::Sqrt, Unary::Floor, Unary::Ceil, Unary::Trunc, Unary::RoundEven] {
            check(Op::Unary(op), ty, ty, 1);
        }
        for op in [Binary::FAdd, Binary::FSub, Binary::FMul, Binary::FDiv, Binary::FMin, Binary::FMax] {
            check(Op::Binary(op), ty, ty, 2);
        }
        for op in [Compare::FEq, Compare::FNe, Compare::FLt, Compare::FLe] {
            check(Op::Compare(op), ty, Type::Bool, 2);
        }
        check(Op::Fma, ty, ty, 3);
    }
}

/// Some CPUs look the codes up, and others compute them.
#[test]
fn every_srgb_code_in_every_byte() {
    const CODES: usize = 256;
    let code_of = |index: usize, byte: usize| (index + 85 * byte) as u8;
    let mut input: Vec<u32> =
        (0..CODES).map(|index| u32::from_le_bytes([0, 1, 2, 3].map(|byte| code_of(index, byte)))).collect();
    let build = |b: &Builder, _: &()| {
        b.for_range(0, CODES, b.lanes(), |start| {
            let index = b.add(start, b.lane_index());
            let word = b.load(Type::I32, b.offset(buffer(b, 0, Memory::Shared), b.mul(index, 4)));
            for byte in 0..4u8 {
                let place = b.offset(buffer(b, 1, Memory::Shared), b.add(b.mul(index, 16), 4 * byte));
                b.store(place, b.convert(Convert::SrgbToFloat(byte), Type::F32, word));
            }
        });
    };
    let results = TIERS.map(|tier| {
        let mut output = vec![0; 4 * CODES];
        run(source((), build), tier, &(), &mut [&mut input, &mut output]);
        output
    });
    assert!(results.iter().all(|output| *output == results[0]), "the tiers differ");
    for (place, &bits) in results[0].iter().enumerate() {
        let encoded = f64::from(code_of(place / 4, place % 4)) / 255.0;
        let exact = if encoded <= 0.04045 { encoded / 12.92 } else { ((encoded + 0.055) / 1.055).powf(2.4) };
        assert!((f64::from(f32::from_bits(bits)) - exact).abs() <= 1e-3 * exact, "{encoded}");
    }
}

#[test]
fn conversions() {
    use Convert::*;
    for (integer, float) in
        [Type::I32, Type::I64].into_iter().flat_map(|integer| [(integer, Type::F32), (integer, Type::F64)])
    {
        [SignedToFloat, UnsignedToFloat].into_iter().for_each(|op| check(Op::Convert(op), integer, float, 1));
        [FloatToSigned, FloatToUnsigned].into_iter().for_each(|op| check(Op::Convert(op), float, integer, 1));
    }
    for (op, from, to) in [
        (ZeroExtend, Type::I32, Type::I64),
        (SignExtend, Type::I32, Type::I64),
        (Truncate, Type::I64, Type::I32),
        (FloatResize, Type::F32, Type::F64),
        (FloatResize, Type::F64, Type::F32),
        (FloatToSignedInRange, Type::F32, Type::I32),
        (HalfToFloat, Type::I32, Type::F32),
        (FloatToHalf, Type::F32, Type::I32),
    ] {
        check(Op::Convert(op), from, to, 1);
    }
}
