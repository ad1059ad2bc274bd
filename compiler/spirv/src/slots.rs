//! Gives each scalar of an input or output variable its slot.

use super::builtin::{builtin_slots, is_per_vertex};
use super::instruction::vertex_stream;
use super::module::{Decorations, Id};
use super::translator::Translator;
use super::types::{Scalar, SequenceKind, Ty, TypeKind, align};
use super::{ensure, invalid};
use rspirv::spirv::{BuiltIn, Decoration};
use scoria_ir::Result;
use scoria_ir::shader::{Interpolation, Sampling, ShaderInfo, Stage, slot};

const COMPONENTS: u32 = 4;
const MAX_CAPTURE_STRIDE: u32 = 2048;

/// One scalar of an interface variable, for one vertex.
#[derive(Clone, Copy)]
pub struct Leaf {
    /// For a value that has no slot, `slot` is its component.
    pub system: Option<BuiltIn>,
    pub slot: u16,
    /// Two for a 64-bit scalar, otherwise one.
    pub width: u16,
    pub interpolation: Interpolation,
    pub sampling: Sampling,
    pub is_per_primitive: bool,
    pub stream: u8,
    pub capture: Option<(u8, u32)>,
    /// Tells the members of a block apart.
    pub member: usize,
    pub is_used: bool,
}

pub struct InterfaceVariable {
    pub is_output: bool,
    /// Its type is an array with an element for each vertex, or for each primitive of a mesh.
    pub is_arrayed: bool,
    pub leaves: Vec<Leaf>,
}

/// What a variable hands down to its members.
#[derive(Clone, Copy)]
struct Qualifiers {
    leaf: Leaf,
    builtin: Option<BuiltIn>,
    component: u32,
    /// Added to the locations of members, in later elements of an array of blocks.
    shift: u32,
    buffer: u32,
    is_captured: bool,
}

struct Assigner<'t, 'a> {
    translator: &'t Translator<'a>,
    is_output: bool,
    /// The slot of location zero.
    base: u16,
    location: u32,
    capture_offset: u32,
    /// Each element of an array of blocks is captured in the next buffer.
    blocks: u32,
    strides: [u32; 4],
    leaves: Vec<Leaf>,
}

impl Translator<'_> {
    /// Also gives the strides of the transform feedback buffers, with those that the variable declares.
    pub fn assign_slots(&self, id: Id, is_output: bool, ty: &Ty) -> Result<(InterfaceVariable, [u32; 4])> {
        let decorations = self.module.decorations(id);
        let is_patch = self.is_patch(id, ty)?;
        let has_vertices = match self.info.stage {
            Stage::TessControl => true,
            Stage::TessEvaluation | Stage::Geometry => !is_output,
            _ => false,
        };
        let is_arrayed = has_vertices && !is_patch && builtin_of(decorations)?.is_none_or(is_per_vertex)
            || self.info.stage == Stage::Mesh && is_output;
        let per_vertex = match ty.as_sequence(SequenceKind::Array) {
            _ if !is_arrayed => ty,
            Some(vertices) => &vertices.element,
            None => return Err(invalid!("%{id} is no array of vertices")),
        };
        let base = match decorations.get(Decoration::Index) {
            _ if is_patch => slot::PATCH,
            Some(1) => slot::SECOND_COLOR,
            _ => slot::GENERIC,
        };
        let ShaderInfo { capture_strides: strides, .. } = self.info;
        let leaves = Vec::new();
        let mut assigner =
            Assigner { translator: self, is_output, base, location: 0, capture_offset: 0, blocks: 0, strides, leaves };
        let qualifiers = assigner.refine(Qualifiers::NONE, decorations)?;
        assigner.assign(per_vertex, qualifiers)?;
        Ok((InterfaceVariable { is_output, is_arrayed, leaves: assigner.leaves }, assigner.strides))
    }

    fn is_patch(&self, id: Id, ty: &Ty) -> Result<bool> {
        let block = ty.innermost();
        let members = block.members().len();
        self.budget.spend(members)?;
        let patches = (0..members)
            .filter(|&member| self.module.member_decorations(block.id, member).has(Decoration::Patch))
            .count();
        let is_decorated = self.module.decorations(id).has(Decoration::Patch);
        if !is_decorated && (1..members).contains(&patches) {
            log::warn!("only some members of the variable %{id} are decorated with Patch; all are taken as per-patch");
        }
        Ok(is_decorated || patches > 0)
    }
}

fn builtin_of(decorations: &Decorations) -> Result<Option<BuiltIn>> {
    let decode = |number| BuiltIn::from_u32(number).ok_or_else(|| invalid!("{number} is no built-in"));
    decorations.get(Decoration::BuiltIn).map(decode).transpose()
}

impl Qualifiers {
    const NONE: Qualifiers = Qualifiers {
        leaf: Leaf {
            system: None,
            slot: 0,
            width: 1,
            interpolation: Interpolation::Perspective,
            sampling: Sampling::Center,
            is_per_primitive: false,
            stream: 0,
            capture: None,
            member: 0,
            is_used: false,
        },
        builtin: None,
        component: 0,
        shift: 0,
        buffer: 0,
        is_captured: false,
    };
}

impl Assigner<'_, '_> {
    fn refine(&mut self, mut own: Qualifiers, decorations: &Decorations) -> Result<Qualifiers> {
        for (decoration, operand) in decorations.iter() {
            match decoration {
                Decoration::Location => self.location = operand.saturating_add(own.shift),
                Decoration::Component => own.component = operand % COMPONENTS,
                Decoration::Flat => own.leaf.interpolation = Interpolation::Flat,
                Decoration::PerPrimitiveEXT => {
                    own.leaf.is_per_primitive = true;
                    own.leaf.interpolation = Interpolation::Flat;
                }
                Decoration::NoPerspective if own.leaf.interpolation != Interpolation::Flat => {
                    own.leaf.interpolation = Interpolation::Linear;
                }
                Decoration::Centroid => own.leaf.sampling = Sampling::Centroid,
                Decoration::Sample => own.leaf.sampling = Sampling::Sample,
                Decoration::Stream => own.leaf.stream = vertex_stream(operand)?,
                Decoration::XfbBuffer => own.buffer = operand,
                Decoration::Offset if self.is_output && self.translator.interface.captures => {
                    self.capture_offset = operand;
                    own.is_captured = true;
                }
                _ => {}
            }
        }
        own.builtin = builtin_of(decorations)?.or(own.builtin);
        if let Some(stride) = decorations.get(Decoration::XfbStride).filter(|_| self.translator.interface.captures) {
            ensure!(stride <= MAX_CAPTURE_STRIDE, "a transform feedback record cannot have {stride} bytes");
            self.strides[usize::from(self.buffer(own.buffer)?)] = stride;
        }
        Ok(own)
    }

    fn buffer(&self, buffer: u32) -> Result<u8> {
        ensure!((buffer as usize) < self.strides.len(), "there is no transform feedback buffer {buffer}");
        Ok(buffer as u8)
    }

    fn assign(&mut self, ty: &Ty, own: Qualifiers) -> Result<()> {
        self.translator.budget.spend(1)?;
        ensure!(ty.scalars <= slot::COUNT.into(), "the type %{} does not fit in an interface", ty.id);
        self.capture_offset = align(self.capture_offset, ty.alignment);
        match (&ty.kind, own.builtin) {
            _ if ty.scalars == 0 => {}
            (_, Some(builtin)) => self.builtin(builtin, ty, own)?,
            (TypeKind::Struct(members), _) => {
                let module = self.translator.module;
                let is_block = module.decorations(ty.id).has(Decoration::Block);
                for (index, member) in members.iter().enumerate() {
                    let mut inner = self.refine(own, module.member_decorations(ty.id, index))?;
                    if is_block {
                        inner.leaf.member = index;
                    }
                    self.assign(&member.ty, inner)?;
                }
                self.blocks += u32::from(is_block);
                self.capture_offset = align(self.capture_offset, ty.alignment);
            }
            (TypeKind::Sequence(sequence), _) if sequence.shape != SequenceKind::Vector => {
                let first = self.leaves.len();
                for _ in 0..sequence.length {
                    let start =
                        self.leaves.get(first).map(|leaf| u32::from(leaf.slot.saturating_sub(self.base)) / COMPONENTS);
                    let advanced = start.map_or(0, |start| self.location.saturating_sub(start));
                    self.assign(&sequence.element, Qualifiers { shift: own.shift.saturating_add(advanced), ..own })?;
                }
            }
            _ => self.vector(ty.scalar()?, ty.scalars, own)?,
        }
        Ok(())
    }

    fn vector(&mut self, scalar: Scalar, length: u32, own: Qualifiers) -> Result<()> {
        let width = scalar.bits.div_ceil(32);
        let end = self.location.saturating_add((own.component + width * length).div_ceil(COMPONENTS));
        let locations = if self.base == slot::SECOND_COLOR { 1 } else { slot::LOCATIONS.into() };
        ensure!(end <= locations, "a variable reaches past the last location, {}", locations - 1);
        let first = u32::from(self.base) + self.location * COMPONENTS + own.component;
        self.location = end;
        (0..length).try_for_each(|index| {
            self.push(own, Leaf { slot: (first + index * width) as u16, width: width as u16, ..own.leaf })
        })
    }

    fn builtin(&mut self, builtin: BuiltIn, ty: &Ty, own: Qualifiers) -> Result<()> {
        let slots = builtin_slots(builtin, self.translator.info.stage, self.is_output);
        let leaf = match &slots {
            Some(slots) => {
                ensure!(ty.scalars as usize <= slots.len() && ty.alignment == 4, "{builtin:?} has a wrong type");
                let is_flat = matches!(builtin, BuiltIn::Layer | BuiltIn::ViewportIndex | BuiltIn::PrimitiveId);
                let interpolation = if is_flat { Interpolation::Flat } else { own.leaf.interpolation };
                Leaf { slot: slots.start, interpolation, is_per_primitive: !is_per_vertex(builtin), ..own.leaf }
            }
            None => Leaf { system: Some(builtin), ..own.leaf },
        };
        (0..ty.scalars as u16).try_for_each(|index| self.push(own, Leaf { slot: leaf.slot + index, ..leaf }))
    }

    fn push(&mut self, own: Qualifiers, mut leaf: Leaf) -> Result<()> {
        if own.is_captured {
            let buffer = self.buffer(own.buffer.saturating_add(self.blocks))?;
            leaf.capture = Some((buffer, self.capture_offset));
            self.capture_offset = self.capture_offset.saturating_add(4 * u32::from(leaf.width));
            self.strides[usize::from(buffer)] = self.strides[own.buffer as usize];
            ensure!(self.capture_offset <= MAX_CAPTURE_STRIDE, "a captured output lies past the longest record");
        }
        self.leaves.push(leaf);
        Ok(())
    }
}
