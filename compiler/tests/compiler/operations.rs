//! Every operation gives the same bits whether it is folded, uniform, per quad or varying.

use crate::{buffer, run};
use scoria_compiler::ir::{Binary, Builder, Compare, Convert, Memory, Op, Type, Unary, Value, evaluate};
use scoria_compiler::stage::compute::Job;

const LANES: usize = 8;

fn samples(ty: Type) -> [u64; LANES] {
    let floats = [0.0, -1.5, 2.5, 3e9, f64::NEG_INFINITY, 0.1, -7e18, 16_777_217.0];
    match ty {
        Type::F32 => floats.map(|float| (float as f32).to_bits().into()),
        Type::F64 => floats.map(f64::to_bits),
        _ => [0, u64::MAX, 7, 1 << (ty.bits() - 1), 0x1234_5678_7abc_def0, 33, 0x7fff_0001, 1]
            .map(|bits| bits & ty.ones()),
    }
}

/// Applies the operation to every pair of samples, in each of the three spreads.
fn check(op: Op, from: Type, to: Type, arity: usize) {
    let types = [from, if matches!(op, Op::Binary(op) if op.is_shift()) { Type::I32 } else { from }, from];
    let operands = |case: usize| [case % LANES, case / LANES, (case + 3) % LANES];
    let cases = LANES * LANES;
    let mut input: Vec<u64> =
        (0..cases).flat_map(|case| [0, 1, 2].map(|arg| samples(types[arg])[operands(case)[arg]])).collect();

    let b = Builder::new(LANES as u32);
    for (spread, (within, step)) in
        [(b.int(0), 1), (b.quad_index(), 2), (b.lane_index(), LANES)].into_iter().enumerate()
    {
        b.for_range(0, cases, step, |first| {
            let case = b.add(first, within);
            let load = |arg: usize| {
                b.load(types[arg], b.offset(buffer(&b, 0, Memory::Shared), b.add(b.mul(case, 24), 8 * arg)))
            };
            let input = b.trusted(buffer(&b, 0, Memory::Shared).base, Memory::Shared);
            let trusted = |arg: usize| b.load(types[arg], b.offset(input, b.add(b.mul(case, 24), 8 * arg)));
            let args: Vec<Value> = (0..arity).map(|arg| if spread == 1 { trusted(arg) } else { load(arg) }).collect();
            let result = b.emit(op, to, &args);
            let result = if to == Type::Bool { b.select(result, 1, 0) } else { result };
            b.store(b.offset(buffer(&b, 1, Memory::Shared), b.mul(b.add(case, spread * cases), 8)), result);
        });
    }
    let (function, mut output) = (b.finish(), vec![0u64; 3 * cases]);
    let job = Job { first: [0; 3], length: 0, count: [0; 3] };
    run(function, false, &job, &mut [bytemuck::cast_slice_mut(&mut input), bytemuck::cast_slice_mut(&mut output)]);

    for (index, found) in output.into_iter().enumerate() {
        let args = &input[index % cases * 3..][..arity];
        let is_outside_contract = match op {
            Op::Binary(Binary::MulRound16) => args == [0x8000_0000; 2],
            Op::Binary(Binary::Dot8) => args.iter().all(|arg| arg.count_ones() > 8),
            _ => false,
        };
        if let Some(expected) = evaluate(op, to, from, args).filter(|_| !is_outside_contract) {
            assert_eq!(found, expected, "{op:?} on {from:?} {args:x?}, in spread {}", index / cases);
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
    for op in [Dot8, Add16, Sub16, Mul16, MulRound16, Dot16, UShr16, SShr16] {
        check(Op::Binary(op), Type::I32, Type::I32, 2);
    }
}

/// Vectors have neither operation, and what stands in for each depends on what is known of its operands.
#[test]
fn shifts_and_divisions_of_random_words() {
    type Operand = (fn(&Builder, Value) -> Value, fn(u32) -> u32);
    const CASES: usize = 4096;
    let operands: [Operand; 4] = [
        (|_, word| word, |word| word),
        (|b, word| b.ushr(word, 1), |word| word >> 1),
        (|b, word| b.add(b.ushr(word, 28), 4), |word| (word >> 28) + 4),
        (|b, word| b.shl(word, 3), |word| word << 3),
    ];
    let mut random = fastrand::Rng::with_seed(7);
    let mut case = |_| {
        // A quotient is hardest to round next to a multiple.
        let (word, divisor) = (random.u32(..), random.u32(..) >> random.u32(..32));
        [(word - word % divisor.max(1)).wrapping_add_signed(random.i32(-1..=1)), divisor]
    };
    let mut input: Vec<u32> = (0..CASES).flat_map(&mut case).collect();
    for op in [Binary::Shl, Binary::UShr, Binary::SShr, Binary::UDiv, Binary::URem, Binary::SDiv, Binary::SRem] {
        for (first, second) in operands[..2].iter().flat_map(|first| operands.map(|second| (first, second))) {
            let b = Builder::new(LANES as u32);
            b.for_range(0, CASES, LANES, |start| {
                let at = |index, offset| b.offset(buffer(&b, index, Memory::Shared), offset);
                let case = b.add(start, b.lane_index());
                let [x, y] = [0, 4].map(|word| b.load(Type::I32, at(0, b.add(b.mul(case, 8), word))));
                b.store(at(1, b.mul(case, 4)), b.binary(op, first.0(&b, x), second.0(&b, y)));
            });
            let mut output = vec![0; CASES];
            run(b.finish(), false, &Job { first: [0; 3], length: 0, count: [0; 3] }, &mut [&mut input, &mut output]);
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
    ] {
        check(Op::Convert(op), from, to, 1);
    }
}
