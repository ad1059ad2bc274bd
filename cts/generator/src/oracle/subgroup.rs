//! Subgroup operations.

use rspirv::spirv::{GroupOperation, Op};

use super::arithmetic::combine;
use super::{Outcome, require};
use crate::setup::Type;

/// An active invocation of a subgroup, with its operands.
pub struct Member {
    pub lane: u64,
    pub value: u64,
    pub second: u64,
}

fn identity(op: Op, ty: Type) -> u64 {
    match op {
        Op::GroupNonUniformIMul => 1,
        Op::GroupNonUniformUMin | Op::GroupNonUniformBitwiseAnd => ty.ones(),
        Op::GroupNonUniformSMin => ty.ones() >> 1,
        Op::GroupNonUniformSMax => 1 << (ty.bits() - 1),
        _ => 0,
    }
}

/// The result for `own`, one of `members`, which are in the order of their lanes.
pub fn result(op: Op, scan: Option<GroupOperation>, ty: Type, own: &Member, members: &[Member]) -> Outcome<u64> {
    if let Some(scan) = scan {
        let takes_part = |other: &&Member| match scan {
            GroupOperation::InclusiveScan => other.lane <= own.lane,
            GroupOperation::ExclusiveScan => other.lane < own.lane,
            GroupOperation::ClusteredReduce => other.lane / own.second == own.lane / own.second,
            _ => true,
        };
        require(scan != GroupOperation::ClusteredReduce || own.second.is_power_of_two(), "an odd cluster")?;
        let values = members.iter().filter(takes_part).map(|member| member.value);
        return Ok(values.fold(identity(op, ty), |joined, value| combine(op, ty, joined, value)));
    }
    let from_lane = |lane: u64| {
        let source = members.iter().find(|member| member.lane == lane);
        source.map(|member| member.value).ok_or("a shuffle from an inactive lane")
    };
    Ok(match op {
        Op::GroupNonUniformElect => (own.lane == members[0].lane).into(),
        Op::GroupNonUniformAll => members.iter().all(|member| member.value != 0).into(),
        Op::GroupNonUniformAny => members.iter().any(|member| member.value != 0).into(),
        Op::GroupNonUniformAllEqual => members.iter().all(|member| member.value == own.value).into(),
        // The emitter folds the ballot's first two words into one.
        Op::GroupNonUniformBallot => members.iter().fold(0, |word, member| word ^ member.value << (member.lane % 32)),
        Op::GroupNonUniformBroadcastFirst => members[0].value,
        Op::GroupNonUniformShuffle | Op::GroupNonUniformBroadcast => from_lane(own.second)?,
        Op::GroupNonUniformQuadBroadcast => from_lane(own.lane / 4 * 4 + own.second)?,
        Op::GroupNonUniformQuadSwap => from_lane(own.lane ^ (own.second + 1))?,
        Op::GroupNonUniformShuffleXor => from_lane(own.lane ^ own.second)?,
        _ => unreachable!("{op:?} is not generated"),
    })
}
