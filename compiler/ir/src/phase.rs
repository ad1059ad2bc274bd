//! The phases of compilation, and the operations that each may hold.

use crate::op::{Binary, Memory, Op, Service};
use std::ops::RangeInclusive;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    /// A shader whose arithmetic may still be fused, and whose buffers may still alias.
    Translated,
    /// A shader whose results are settled.
    Shader,
    /// The fixed function has replaced what the shader asks of its stage.
    Staged,
    /// Settings, descriptors, images and calls have become plain accesses, arithmetic and services.
    Lowered,
    /// Every branch is uniform, and masks are values.
    LaidOut,
}

impl Op {
    pub fn phases(self) -> RangeInclusive<Phase> {
        use Phase::*;
        match (self, self.access()) {
            (_, Some(access)) if matches!(access.memory, Memory::Bound | Memory::PartlyBound) => {
                Translated..=Translated
            }
            (_, Some(access)) if access.masked || access.lane_stride != 0 || access.displacement != 0 => {
                LaidOut..=LaidOut
            }
            (Op::Binary(Binary::LooseAdd | Binary::LooseSub | Binary::LooseMul), _) => Translated..=Translated,
            (Op::Stage(_), _) => Translated..=Shader,
            (Op::Setting(_), _) => Staged..=Staged,
            (Op::Descriptor(_) | Op::Image(..) | Op::Clock | Op::Call(_), _) => Translated..=Staged,
            (Op::Reserve(_), _) => Translated..=Staged,
            (Op::WhenActive | Op::Every, _) => Translated..=Lowered,
            (Op::Host(Service::Proceed | Service::Commit), _) => Translated..=LaidOut,
            // Routines and blits are built with their sampling code.
            (Op::Host(Service::Decode | Service::Callback), _) => Staged..=LaidOut,
            (Op::Host(_), _) => Lowered..=LaidOut,
            (Op::Widen | Op::Resume | Op::Suspend(..) | Op::Save(_) | Op::Restore(..), _) => LaidOut..=LaidOut,
            _ => Translated..=LaidOut,
        }
    }
}
