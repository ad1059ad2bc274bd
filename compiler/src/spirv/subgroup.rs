//! Subgroup operations. A subgroup is the lanes that run together.

use super::float::extreme_number;
use super::glsl::highest_bit;
use super::instruction::{Computed, Operation, single};
use super::module::Words;
use super::translator::Translator;
use super::types::{Class, Scalar};
use super::{ensure, unsupported};
use crate::Result;
use crate::abi::SUBGROUP_SIZE;
use crate::ir::{self, Binary, Builder, Operand, Unary, Value, Values};
use rspirv::spirv::{GroupOperation, Op};

const LAST_LANE: u32 = SUBGROUP_SIZE - 1;

/// Each lane gets the value of the lane that `source` names, modulo the subgroup's size.
fn permute(b: &Builder, value: Value, source: impl Fn(u32) -> u32) -> Value {
    let pattern = std::array::from_fn(|lane| (source(lane as u32) & LAST_LANE) as u8);
    b.emit(ir::Op::Permute(pattern), b.type_of(value), &[value])
}

/// How a lane finds the one that it reads, from its own index and an operand.
#[derive(Clone, Copy)]
enum Route {
    Absolute,
    Xor,
    Up,
    Down,
    /// Downwards, inside clusters of this size.
    Rotate(u32),
    InQuad,
}

impl Route {
    fn source(self, b: &Builder, lane: Value, operand: Value) -> Value {
        let within = |size: u32, index| b.or(b.and(lane, !(size - 1)), b.and(index, size - 1));
        let source = match self {
            Route::Absolute => operand,
            Route::Xor => b.xor(lane, operand),
            Route::Up => b.sub(lane, operand),
            Route::Down => b.add(lane, operand),
            Route::Rotate(size) => within(size, b.add(lane, operand)),
            Route::InQuad => within(4, operand),
        };
        b.and(source, LAST_LANE)
    }

    fn read(self, b: &Builder, value: Value, operand: Value) -> Value {
        match (self, b.as_constant(operand)) {
            (Route::Absolute, _) | (_, None) => b.shuffle(value, self.source(b, b.lane_index(), operand)),
            _ => permute(b, value, |lane| b.as_constant(self.source(b, b.int(lane), operand)).unwrap_or(0) as u32),
        }
    }
}

/// An operation that combines the values of lanes.
struct Combiner<'a> {
    b: &'a Builder,
    op: Binary,
    identity: Value,
}

impl<'a> Combiner<'a> {
    /// Narrow signed integers are combined sign-extended.
    fn new(b: &'a Builder, op: Binary, scalar: Scalar) -> Self {
        let (ty, most) = (scalar.ir(), scalar.ones() >> 1);
        let identity = match op {
            Binary::Mul | Binary::FMul => 1.value(b, ty),
            Binary::And | Binary::UMin => b.constant(ty, scalar.ones()),
            Binary::SMin => b.constant(ty, most),
            Binary::SMax => b.constant(ty, !most),
            Binary::FMin => f32::INFINITY.value(b, ty),
            Binary::FMax => f32::NEG_INFINITY.value(b, ty),
            _ => b.zero(ty),
        };
        Combiner { b, op, identity }
    }

    fn apply(&self, x: Value, y: Value) -> Value {
        match self.op {
            Binary::FMin | Binary::FMax => extreme_number(self.b, self.op, x, y),
            op => self.b.binary(op, x, y),
        }
    }

    fn of_active(&self, value: Value) -> Value {
        self.b.emit(ir::Op::WhenActive, self.b.type_of(value), &[value, self.identity])
    }

    fn reduce(&self, value: Value, cluster: u32) -> Value {
        let b = self.b;
        let exchange = |sum, step: u32| self.apply(sum, permute(b, sum, |lane| lane ^ (1 << step)));
        let sum = (0..cluster.ilog2()).fold(self.of_active(value), exchange);
        // Reading one lane shows the compiler that the result is uniform.
        if cluster == SUBGROUP_SIZE { b.shuffle(sum, b.int(0)) } else { sum }
    }

    fn shifted_up(&self, value: Value, distance: u32) -> Value {
        let b = self.b;
        b.select(b.ult(b.lane_index(), distance), self.identity, permute(b, value, |lane| lane.wrapping_sub(distance)))
    }

    fn scan(&self, value: Value) -> Value {
        (0..SUBGROUP_SIZE.ilog2())
            .fold(self.of_active(value), |sum, step| self.apply(self.shifted_up(sum, 1 << step), sum))
    }
}

fn combining(op: Op) -> Option<(Binary, Class)> {
    Some(match op {
        Op::GroupNonUniformIAdd => (Binary::Add, Class::Integer),
        Op::GroupNonUniformIMul => (Binary::Mul, Class::Integer),
        Op::GroupNonUniformSMin => (Binary::SMin, Class::Integer),
        Op::GroupNonUniformSMax => (Binary::SMax, Class::Integer),
        Op::GroupNonUniformUMin => (Binary::UMin, Class::Integer),
        Op::GroupNonUniformUMax => (Binary::UMax, Class::Integer),
        Op::GroupNonUniformBitwiseAnd => (Binary::And, Class::Integer),
        Op::GroupNonUniformBitwiseOr => (Binary::Or, Class::Integer),
        Op::GroupNonUniformBitwiseXor => (Binary::Xor, Class::Integer),
        Op::GroupNonUniformFAdd => (Binary::FAdd, Class::Float),
        Op::GroupNonUniformFMul => (Binary::FMul, Class::Float),
        Op::GroupNonUniformFMin => (Binary::FMin, Class::Float),
        Op::GroupNonUniformFMax => (Binary::FMax, Class::Float),
        Op::GroupNonUniformLogicalAnd => (Binary::And, Class::Bool),
        Op::GroupNonUniformLogicalOr => (Binary::Or, Class::Bool),
        Op::GroupNonUniformLogicalXor => (Binary::Xor, Class::Bool),
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn subgroup_op(&mut self, operation: &Operation) -> Computed {
        use Op::*;
        // The instructions of the two older extensions have no scope operand.
        let has_scope = !matches!(
            operation.op,
            SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
        );
        let values = self.across_lanes(operation, operation.args.skip(has_scope.into()))?;
        self.info.sees_subgroups |= values.is_some();
        Ok(values)
    }

    fn across_lanes(&self, Operation { op, ty, .. }: &Operation, args: Words) -> Computed {
        use Op::*;
        let b = self.b;
        let operand = |index| self.index(args.at(index)?);
        let routed =
            |route: Route, operand| Result::<_>::Ok(self.numbers(args.at(0)?)?.map(|x| route.read(b, x, operand)));
        let ballot = |index| Result::<_>::Ok(b.and(operand(index)?, (1u32 << SUBGROUP_SIZE) - 1));
        let integer = |value| Result::<_>::Ok(single(self.wrapped(ty.scalar()?, value)));
        let has_bit = |bits, index| b.ne(b.and(b.ushr(bits, index), 1), 0);
        Ok(Some(match op {
            GroupNonUniformElect => single(b.eq(b.lane_index(), b.unary(Unary::TrailingZeros, b.ballot(b.bool(true))))),
            GroupNonUniformAll | SubgroupAllKHR => single(b.all(self.condition(args.at(0)?)?)),
            GroupNonUniformAny | SubgroupAnyKHR => single(b.any(self.condition(args.at(0)?)?)),
            GroupNonUniformAllEqual | SubgroupAllEqualKHR => {
                let equal = match self.numbers(args.at(0)?)? {
                    all if all.scalar.class == Class::Float => {
                        self.exact_floats(args.at(0)?)?.map(|x| b.feq(x, b.first_active(x)))
                    }
                    all => all.map(|x| b.eq(x, b.first_active(x))),
                };
                single(b.all(equal.into_iter().fold(b.bool(true), |all, each| b.and(all, each))))
            }
            GroupNonUniformBroadcastFirst | SubgroupFirstInvocationKHR => {
                self.numbers(args.at(0)?)?.map(|x| b.first_active(x))
            }
            GroupNonUniformBroadcast | GroupNonUniformShuffle | SubgroupReadInvocationKHR => {
                routed(Route::Absolute, operand(1)?)?
            }
            GroupNonUniformShuffleXor => routed(Route::Xor, operand(1)?)?,
            GroupNonUniformShuffleUp => routed(Route::Up, operand(1)?)?,
            GroupNonUniformShuffleDown => routed(Route::Down, operand(1)?)?,
            GroupNonUniformRotateKHR => routed(Route::Rotate(self.cluster_size(args.skip(2))?), operand(1)?)?,
            GroupNonUniformQuadBroadcast => routed(Route::InQuad, operand(1)?)?,
            GroupNonUniformQuadSwap => routed(Route::Xor, b.add(operand(1)?, 1))?,
            GroupNonUniformBallot | SubgroupBallotKHR => {
                Values::from_slice(&[b.ballot(self.condition(args.at(0)?)?), b.int(0), b.int(0), b.int(0)])
            }
            GroupNonUniformInverseBallot => single(has_bit(ballot(0)?, b.lane_index())),
            GroupNonUniformBallotBitExtract => single(has_bit(ballot(0)?, operand(1)?)),
            GroupNonUniformBallotFindLSB => integer(b.unary(Unary::TrailingZeros, ballot(0)?))?,
            GroupNonUniformBallotFindMSB => integer(highest_bit(b, ballot(0)?))?,
            GroupNonUniformBallotBitCount => {
                let counted = match args.kind(0, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => b.sub(b.shl(2, b.lane_index()), 1),
                    GroupOperation::ExclusiveScan => b.sub(b.shl(1, b.lane_index()), 1),
                    _ => b.int(u32::MAX),
                };
                integer(b.unary(Unary::CountOnes, b.and(ballot(1)?, counted)))?
            }
            _ => return combining(*op).map(|(op, class)| self.combine(op, class, args)).transpose(),
        }))
    }

    /// The whole subgroup, unless an operand is left.
    fn cluster_size(&self, words: Words) -> Result<u32> {
        let size = words.0.first().map_or(Ok(SUBGROUP_SIZE), |&id| self.constant(id))?;
        ensure!(size.is_power_of_two(), "a cluster cannot have {size} invocations");
        Ok(size.min(SUBGROUP_SIZE))
    }

    fn combine(&self, op: Binary, class: Class, args: Words) -> Result<Values> {
        let (operation, all) = (args.kind(0, GroupOperation::from_u32)?, self.numbers_of(class, args.at(1)?)?);
        let (combiner, cluster) = (Combiner::new(self.b, op, all.scalar), self.cluster_size(args.skip(2))?);
        let combined = |&value: &Value| {
            let value =
                if matches!(op, Binary::SMin | Binary::SMax) { self.sign_extended(all.scalar, value) } else { value };
            let result = match operation {
                GroupOperation::Reduce | GroupOperation::ClusteredReduce => combiner.reduce(value, cluster),
                GroupOperation::InclusiveScan => combiner.scan(value),
                GroupOperation::ExclusiveScan => combiner.shifted_up(combiner.scan(value), 1),
                other => return Err(unsupported!("the group operation {other:?}")),
            };
            Ok(if class == Class::Integer { self.wrapped(all.scalar, result) } else { result })
        };
        all.values.iter().map(combined).collect()
    }
}
