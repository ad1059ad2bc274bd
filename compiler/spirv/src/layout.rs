//! Where the parts of an object lie.

use super::limits::{self, Budget};
use super::types::{Member, POINTER_PARTS, Scalar, Sequence, SequenceKind, Ty, TypeKind};
use super::{ensure, invalid};
use scoria_ir::Result;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// Offsets count scalars.
    Scalars,
    /// Offsets count bytes, with no more padding than aligns each scalar.
    Natural,
    /// Offsets count bytes, as decorated. Matrices take their layout from the member that holds them.
    Explicit { matrix_stride: Option<u32>, row_major: bool },
}

/// The scalars of an object, in order, with their offsets.
pub type Leaves = SmallVec<[(Scalar, u32); 16]>;

impl Layout {
    pub const EXPLICIT: Layout = Layout::Explicit { matrix_stride: None, row_major: false };

    pub fn stride(self, sequence: &Sequence) -> u32 {
        let element = &sequence.element;
        let decorated = match (self, sequence.shape) {
            (Layout::Scalars, _) => Some(element.scalars),
            (Layout::Natural, _) | (Layout::Explicit { row_major: false, .. }, SequenceKind::Vector) => None,
            (Layout::Explicit { .. }, SequenceKind::Array) => sequence.stride,
            // The columns of a row-major matrix are one scalar apart.
            (Layout::Explicit { row_major: true, .. }, SequenceKind::Matrix) => Some(element.alignment),
            (Layout::Explicit { matrix_stride, .. }, _) => matrix_stride,
        };
        decorated.unwrap_or(element.bytes)
    }

    /// The offset of a member, and its own layout.
    pub fn member(self, member: &Member) -> (u32, Layout) {
        match self {
            Layout::Scalars => (member.first_scalar, self),
            Layout::Natural => (member.natural_offset, self),
            Layout::Explicit { .. } => (
                member.offset.unwrap_or(member.natural_offset),
                Layout::Explicit { matrix_stride: member.matrix_stride, row_major: member.row_major },
            ),
        }
    }

    pub fn leaves(self, ty: &Ty, budget: &Budget) -> Result<Leaves> {
        ensure!(self == Layout::Scalars || !ty.holds_pointers, "memory holds a logical pointer");
        limits::OBJECT_SCALARS.check(ty.scalars as usize)?;
        let mut leaves = Leaves::new();
        self.collect(ty, 0, &mut leaves, budget)?;
        Ok(leaves)
    }

    fn collect(self, ty: &Ty, offset: u32, leaves: &mut Leaves, budget: &Budget) -> Result<()> {
        budget.spend(1)?;
        match &ty.kind {
            _ if ty.scalars == 0 => {}
            TypeKind::Sequence(sequence) => {
                let stride = self.stride(sequence);
                for index in 0..sequence.length {
                    self.collect(&sequence.element, offset.wrapping_add(index.wrapping_mul(stride)), leaves, budget)?;
                }
            }
            TypeKind::Struct(members) => {
                for member in members {
                    let (start, layout) = self.member(member);
                    layout.collect(&member.ty, offset.wrapping_add(start), leaves, budget)?;
                }
            }
            TypeKind::Image(_) | TypeKind::Sampler => {
                leaves.extend((offset..).take(ty.scalars as usize).map(|at| (Scalar::WORD, at)))
            }
            TypeKind::RayQuery => return Err(invalid!("a ray query is used as a value")),
            _ if ty.holds_pointers => leaves.extend(POINTER_PARTS.into_iter().zip(offset..)),
            _ => leaves.push((ty.scalar()?, offset)),
        }
        Ok(())
    }
}

/// Where the last byte of these scalars ends.
pub fn end_of(leaves: &[(Scalar, u32)]) -> u32 {
    leaves.iter().map(|&(scalar, offset)| offset.saturating_add(scalar.bytes())).max().unwrap_or(0)
}
