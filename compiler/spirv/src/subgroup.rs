//! Subgroup operations. A subgroup is the lanes that run together.

use super::float::extreme_number;
use super::glsl::highest_bit;
use super::instruction::{Computed, Operation, single};
use super::module::Words;
use super::translator::Translator;
use super::types::{Class, Scalar};
use super::{ensure, unsupported};
use scoria_ir::Result;

use rspirv::spirv::{GroupOperation, Op};
use scoria_ir::{self as ir, Binary, Builder, Operand, Permutation, Unary, Value, Values};

/// Lanes further apart than this lie in different registers, where combining them takes no shuffle.
const REGISTER_LANES: u32 = 8;

fn rotation(cluster: u32, by: u32) -> Permutation {
    Permutation::Rotate { cluster: cluster as u8, by: (by % cluster) as u8 }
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
        b.and(source, b.lanes() - 1)
    }

    fn read(self, b: &Builder, value: Value, operand: Value) -> Value {
        let permutation = match (self, b.as_constant(operand).map(|constant| constant as u32 % b.lanes())) {
            (Route::Absolute, _) | (_, None) => return b.shuffle(value, self.source(b, b.lane_index(), operand)),
            (Route::Xor, Some(bits)) => Permutation::Xor(bits as u8),
            (Route::Up, Some(distance)) => rotation(b.lanes(), distance.wrapping_neg()),
            (Route::Down, Some(distance)) => rotation(b.lanes(), distance),
            (Route::Rotate(cluster), Some(distance)) => rotation(cluster, distance),
            (Route::InQuad, Some(lane)) => Permutation::Quad([lane as u8 % 4; 4]),
        };
        b.permute(value, permutation)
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
        let ty = scalar.ir();
        let most = scalar.ones() >> 1;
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
        let distances = (0..cluster.ilog2()).map(|step| 1u32 << step);
        let (near, far): (Vec<_>, Vec<_>) = distances.partition(|&distance| distance < REGISTER_LANES);
        let exchange = |sum, distance: u32| self.apply(sum, b.permute(sum, Permutation::Xor(distance as u8)));
        let sum = far.into_iter().chain(near).fold(self.of_active(value), exchange);
        // Reading one lane shows the compiler that the result is uniform.
        if cluster == b.lanes() { b.shuffle(sum, b.int(0)) } else { sum }
    }

    fn shifted_up(&self, value: Value, distance: u32) -> Value {
        let b = self.b;
        b.select(b.ult(b.lane_index(), distance), self.identity, Route::Up.read(b, value, b.int(distance)))
    }

    fn scan(&self, value: Value) -> Value {
        (0..self.b.lanes().ilog2())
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
        // The instructions of the two older extensions, and the votes of a quad, have no scope operand.
        let has_scope = !matches!(
            operation.op,
            SubgroupBallotKHR
                | SubgroupFirstInvocationKHR
                | SubgroupReadInvocationKHR
                | SubgroupAllKHR
                | SubgroupAnyKHR
                | SubgroupAllEqualKHR
                | GroupNonUniformQuadAllKHR
                | GroupNonUniformQuadAnyKHR
        );
        let values = self.across_lanes(operation, operation.args.skip(has_scope.into()))?;
        if values.is_some() {
            self.observe_subgroups();
        }
        Ok(values)
    }

    fn across_lanes(&self, Operation { op, ty, .. }: &Operation, args: Words) -> Computed {
        use Op::*;
        let b = self.b;
        let operand = |index| self.index(args.at(index)?);
        let routed =
            |route: Route, operand| Result::<_>::Ok(self.numbers(args.at(0)?)?.map(|x| route.read(b, x, operand)));
        let size = b.int(self.source.subgroup_size);
        // The bits of a ballot operand that belong to the lanes below `end`.
        let ballot = |index, end| {
            let given = self.indices(args.at(index)?)?.values;
            let words = given.into_iter().zip(self.lane_mask(b.int(0), end)).map(|(word, mask)| b.and(word, mask));
            Result::<_>::Ok(words.reduce(|low, high| b.join_halves(low, high)).unwrap_or(b.int(0)))
        };
        let integer = |value| Result::<_>::Ok(single(self.wrapped(ty.scalar()?, value)));
        let has_bit = |bits, index| b.ne(b.and(b.ushr(bits, index), 1), 0);
        Ok(Some(match op {
            GroupNonUniformElect => single(b.eq(b.lane_index(), b.first_lane(b.bool(true)))),
            GroupNonUniformAll | SubgroupAllKHR => single(b.all(self.condition(args.at(0)?)?)),
            GroupNonUniformAny | SubgroupAnyKHR => single(b.any(self.condition(args.at(0)?)?)),
            GroupNonUniformQuadAllKHR | GroupNonUniformQuadAnyKHR => {
                let op = if *op == GroupNonUniformQuadAllKHR { Binary::And } else { Binary::Or };
                single(Combiner::new(b, op, Scalar::BOOL).reduce(self.condition(args.at(0)?)?, 4))
            }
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
                let bits = b.ballot(self.condition(args.at(0)?)?);
                Values::from_slice(&[b.low_half(bits), b.high_half(bits), b.int(0), b.int(0)])
            }
            GroupNonUniformInverseBallot => single(has_bit(ballot(0, size)?, b.lane_index())),
            GroupNonUniformBallotBitExtract => single(has_bit(ballot(0, size)?, operand(1)?)),
            GroupNonUniformBallotFindLSB => integer(b.unary(Unary::TrailingZeros, ballot(0, size)?))?,
            GroupNonUniformBallotFindMSB => integer(highest_bit(b, ballot(0, size)?))?,
            GroupNonUniformBallotBitCount => {
                let end = match args.kind(0, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => b.add(b.lane_index(), 1),
                    GroupOperation::ExclusiveScan => b.lane_index(),
                    _ => size,
                };
                integer(b.unary(Unary::CountOnes, ballot(1, end)?))?
            }
            _ => return combining(*op).map(|(op, class)| self.combine(op, class, args)).transpose(),
        }))
    }

    /// The words of a subgroup's ballot, with the bits of the lanes from `start` up to `end`.
    pub fn lane_mask(&self, start: Value, end: Value) -> Values {
        let b = self.b;
        let below = |bound, first: u32| {
            let count = b.sub(b.umax(bound, first), first);
            b.select(b.ult(count, u32::BITS), b.sub(b.shl(1, count), 1), u32::MAX)
        };
        let firsts = (0..self.source.subgroup_size).step_by(u32::BITS as usize);
        firsts.map(|first| b.xor(below(end, first), below(start, first))).collect()
    }

    /// The whole subgroup, unless an operand is left.
    fn cluster_size(&self, words: Words) -> Result<u32> {
        let size = words.0.first().map_or(Ok(self.b.lanes()), |&id| self.constant(id))?;
        ensure!(size.is_power_of_two(), "a cluster cannot have {size} invocations");
        Ok(size.min(self.b.lanes()))
    }

    fn combine(&self, op: Binary, class: Class, args: Words) -> Result<Values> {
        let operation = args.kind(0, GroupOperation::from_u32)?;
        let all = self.numbers_of(class, args.at(1)?)?;
        let combiner = Combiner::new(self.b, op, all.scalar);
        let cluster = self.cluster_size(args.skip(2))?;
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
