//! Types, as trees that know their sizes.

use super::handle::Handle;
use super::module::{Id, Inst, Words};
use super::translator::Translator;
use super::{ensure, invalid, limits, unsupported};
use rspirv::spirv::{self, Decoration, Op, StorageClass};
use scoria_ir::Result;
use scoria_ir::Type;
use scoria_ir::image_op::Dim;
use std::rc::Rc;

/// Integers narrower than 32 bits are held zero-extended. Halves are held as singles, and may carry more precision.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Scalar {
    pub class: Class,
    pub bits: u32,
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Bool,
    Integer,
    Float,
}

impl Scalar {
    pub const BOOL: Scalar = Scalar { class: Class::Bool, bits: 32, signed: false };
    pub const WORD: Scalar = Scalar { class: Class::Integer, bits: 32, signed: false };
    pub const ADDRESS: Scalar = Scalar { bits: 64, ..Scalar::WORD };

    pub fn ir(self) -> Type {
        match (self.class, self.bits) {
            (Class::Bool, _) => Type::Bool,
            (Class::Integer, 64) => Type::I64,
            (Class::Integer, _) => Type::I32,
            (Class::Float, 64) => Type::F64,
            (Class::Float, _) => Type::F32,
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits / 8
    }

    pub fn ones(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// Whether its IR type has the bits that it has in memory.
    pub fn is_held_as_stored(self) -> bool {
        self.ir().bits() == self.bits
    }

    pub fn is_half(self) -> bool {
        self.class == Class::Float && self.bits == 16
    }
}

pub struct Ty {
    pub id: Id,
    pub kind: TypeKind,
    /// How many IR values make an object. It saturates, also for what cannot be held in values.
    pub scalars: u32,
    /// The size and the alignment where the layout is ours to choose.
    pub bytes: u32,
    pub alignment: u32,
    pub depth: u32,
    /// It is or contains a logical pointer, an image, a sampler or a ray query, which must never be made from numbers.
    pub holds_pointers: bool,
}

pub enum TypeKind {
    /// Void, or a function's type.
    Nothing,
    Scalar(Scalar),
    Sequence(Sequence),
    Struct(Vec<Member>),
    Pointer {
        class: StorageClass,
        pointee: Id,
    },
    /// With or without a sampler.
    Image(ImageType),
    Sampler,
    RayQuery,
}

pub struct Sequence {
    pub shape: SequenceKind,
    pub element: Rc<Ty>,
    /// [`Sequence::UNSIZED`] for a runtime array.
    pub length: u32,
    pub stride: Option<u32>,
}

impl Sequence {
    pub const UNSIZED: u32 = u32::MAX;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum SequenceKind {
    Vector,
    Matrix,
    Array,
    /// The elements of a cooperative matrix that one invocation holds.
    Cooperative,
}

pub struct Member {
    pub ty: Rc<Ty>,
    pub first_scalar: u32,
    pub natural_offset: u32,
    pub offset: Option<u32>,
    pub matrix_stride: Option<u32>,
    pub row_major: bool,
}

#[derive(Clone, Copy)]
pub struct ImageType {
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub is_attachment: bool,
}

/// The base, the offset and the limit of a logical pointer that is held in values.
pub const POINTER_PARTS: [Scalar; 3] = [Scalar::ADDRESS, Scalar::WORD, Scalar::WORD];

impl Ty {
    fn new(id: Id, mut kind: TypeKind) -> Ty {
        let mut ty =
            Ty { id, kind: TypeKind::Nothing, scalars: 0, bytes: 0, alignment: 1, depth: 0, holds_pointers: false };
        match &mut kind {
            TypeKind::Nothing => {}
            TypeKind::Scalar(scalar) => (ty.scalars, ty.bytes, ty.alignment) = (1, scalar.bytes(), scalar.bytes()),
            TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => {
                ty.scalars = 1;
                ty.bytes = Scalar::ADDRESS.bytes();
                ty.alignment = Scalar::ADDRESS.bytes();
            }
            TypeKind::Pointer { .. } => (ty.scalars, ty.holds_pointers) = (POINTER_PARTS.len() as u32, true),
            TypeKind::Image(_) | TypeKind::Sampler => {
                ty.scalars = Handle::WORDS;
                ty.holds_pointers = true;
            }
            TypeKind::RayQuery => (ty.scalars, ty.holds_pointers) = (1, true),
            TypeKind::Sequence(sequence) => _ = ty.append(&sequence.element, sequence.length),
            TypeKind::Struct(members) => {
                for member in members {
                    (member.first_scalar, member.natural_offset) = ty.append(&member.ty, 1);
                }
            }
        }
        Ty { kind, bytes: align(ty.bytes, ty.alignment), ..ty }
    }

    /// Makes room for `count` parts, and gives the first scalar and the offset of the first.
    fn append(&mut self, part: &Ty, count: u32) -> (u32, u32) {
        let start = (self.scalars, align(self.bytes, part.alignment));
        self.scalars = start.0.saturating_add(part.scalars.saturating_mul(count));
        self.bytes = start.1.saturating_add(part.bytes.saturating_mul(count));
        self.alignment = self.alignment.max(part.alignment);
        self.depth = self.depth.max(part.depth + 1);
        self.holds_pointers |= part.holds_pointers;
        start
    }

    /// The type of the numbers in a scalar, a vector or a matrix. A device address counts as an integer.
    pub fn scalar(&self) -> Result<Scalar> {
        match &self.kind {
            TypeKind::Scalar(scalar) => Ok(*scalar),
            TypeKind::Sequence(sequence) if sequence.shape != SequenceKind::Array => sequence.element.scalar(),
            TypeKind::Pointer { class: StorageClass::PhysicalStorageBuffer, .. } => Ok(Scalar::ADDRESS),
            _ => Err(invalid!("the type %{} is not numeric", self.id)),
        }
    }

    pub fn as_sequence(&self, shape: SequenceKind) -> Option<&Sequence> {
        match &self.kind {
            TypeKind::Sequence(sequence) if sequence.shape == shape => Some(sequence),
            _ => None,
        }
    }

    /// What is left without any arrays around it.
    pub fn innermost(&self) -> &Ty {
        self.as_sequence(SequenceKind::Array).map_or(self, |array| array.element.innermost())
    }

    pub fn members(&self) -> &[Member] {
        match &self.kind {
            TypeKind::Struct(members) => members,
            _ => &[],
        }
    }

    /// A member or an element, and the first of its scalars.
    pub fn part(&self, index: u32) -> Result<(&Rc<Ty>, u32)> {
        match &self.kind {
            TypeKind::Sequence(Sequence { element, length, .. }) if index < *length => {
                Ok((element, index.saturating_mul(element.scalars)))
            }
            TypeKind::Struct(members) if let Some(member) = members.get(index as usize) => {
                Ok((&member.ty, member.first_scalar))
            }
            _ => Err(invalid!("the type %{} has no part {index}", self.id)),
        }
    }
}

pub fn align(offset: u32, alignment: u32) -> u32 {
    offset.checked_next_multiple_of(alignment).unwrap_or(u32::MAX)
}

impl Translator<'_> {
    pub fn ty(&self, id: Id) -> Result<&Rc<Ty>> {
        self.types.get(&id).ok_or_else(|| invalid!("%{id} is no type"))
    }

    /// Whether the instruction declares a type.
    pub fn declare_type(&mut self, Inst { op, words }: Inst) -> Result<bool> {
        let kind = match op {
            Op::TypeVoid | Op::TypeFunction => TypeKind::Nothing,
            Op::TypeBool => TypeKind::Scalar(Scalar::BOOL),
            Op::TypeInt => number(Class::Integer, words, &[8, 16, 32, 64])?,
            Op::TypeFloat => number(Class::Float, words, &[16, 32, 64])?,
            Op::TypeVector => self.sequence(SequenceKind::Vector, words, words.at(2)?)?,
            Op::TypeMatrix => self.sequence(SequenceKind::Matrix, words, words.at(2)?)?,
            Op::TypeArray => self.sequence(SequenceKind::Array, words, self.constant(words.at(2)?)?)?,
            Op::TypeRuntimeArray => self.sequence(SequenceKind::Array, words, Sequence::UNSIZED)?,
            Op::TypeCooperativeMatrixKHR => self.cooperative_type(words)?,
            Op::TypeStruct => self.structure(words)?,
            Op::TypePointer => {
                TypeKind::Pointer { class: words.kind(1, StorageClass::from_u32)?, pointee: words.at(2)? }
            }
            Op::TypeForwardPointer => TypeKind::Pointer { class: words.kind(1, StorageClass::from_u32)?, pointee: 0 },
            Op::TypeImage => TypeKind::Image(image(words)?),
            Op::TypeSampledImage => match self.ty(words.at(1)?)?.kind {
                TypeKind::Image(image) => TypeKind::Image(image),
                _ => return Err(invalid!("a sampled image needs an image")),
            },
            Op::TypeSampler => TypeKind::Sampler,
            Op::TypeAccelerationStructureKHR => TypeKind::Scalar(Scalar::ADDRESS),
            Op::TypeRayQueryKHR => TypeKind::RayQuery,
            _ => return Ok(false),
        };
        let ty = Ty::new(words.at(0)?, kind);
        limits::TYPE_NESTING.check(ty.depth as usize)?;
        match (self.types.get(&ty.id).map(|earlier| &earlier.kind), &ty.kind) {
            (None, _) => {}
            (Some(TypeKind::Pointer { class: announced, pointee: 0 }), TypeKind::Pointer { class, .. })
                if announced == class => {}
            _ => return Err(invalid!("%{} is defined twice", ty.id)),
        }
        self.types.insert(ty.id, Rc::new(ty));
        Ok(true)
    }

    pub fn sequence(&self, shape: SequenceKind, words: Words, length: u32) -> Result<TypeKind> {
        let element = self.ty(words.at(1)?)?.clone();
        let fits = match shape {
            SequenceKind::Vector => matches!(element.kind, TypeKind::Scalar(_)) && (2..=4).contains(&length),
            SequenceKind::Matrix => element.as_sequence(SequenceKind::Vector).is_some() && (2..=4).contains(&length),
            SequenceKind::Array => length > 0,
            SequenceKind::Cooperative => {
                matches!(element.kind, TypeKind::Scalar(scalar) if scalar.class != Class::Bool)
            }
        };
        ensure!(fits, "no such type has {length} elements of %{}", element.id);
        let stride = self.module.decorations(words.at(0)?).get(Decoration::ArrayStride);
        Ok(TypeKind::Sequence(Sequence { shape, element, length, stride }))
    }

    fn structure(&self, words: Words) -> Result<TypeKind> {
        let member = |(index, &ty): (usize, &Id)| {
            let ty = self.ty(ty)?.clone();
            let decorations = self.module.member_decorations(words.at(0)?, index);
            let row_major =
                decorations.has(Decoration::RowMajor) && ty.innermost().as_sequence(SequenceKind::Matrix).is_some();
            let offset = decorations.get(Decoration::Offset);
            let matrix_stride = decorations.get(Decoration::MatrixStride);
            Ok(Member { ty, first_scalar: 0, natural_offset: 0, offset, matrix_stride, row_major })
        };
        words.skip(1).0.iter().enumerate().map(member).collect::<Result<_>>().map(TypeKind::Struct)
    }
}

fn number(class: Class, words: Words, widths: &[u32]) -> Result<TypeKind> {
    let bits = words.at(1)?;
    ensure!(widths.contains(&bits), "no {class:?} type has {bits} bits");
    Ok(TypeKind::Scalar(Scalar { class, bits, signed: class == Class::Integer && words.at(2)? != 0 }))
}

fn image(words: Words) -> Result<ImageType> {
    let declared = words.kind(2, spirv::Dim::from_u32)?;
    let dim = match declared {
        spirv::Dim::Dim1D => Dim::D1,
        spirv::Dim::Dim2D | spirv::Dim::DimSubpassData => Dim::D2,
        spirv::Dim::Dim3D => Dim::D3,
        spirv::Dim::DimCube => Dim::Cube,
        spirv::Dim::DimBuffer => Dim::Buffer,
        other => return Err(unsupported!("images of {other:?}")),
    };
    let arrayed = words.at(4)? != 0;
    let multisampled = words.at(5)? != 0;
    ensure!(!(arrayed && matches!(dim, Dim::D3 | Dim::Buffer)), "an image of {declared:?} has no layers");
    ensure!(!multisampled || dim == Dim::D2, "an image of {declared:?} has no samples");
    Ok(ImageType { dim, arrayed, multisampled, is_attachment: declared == spirv::Dim::DimSubpassData })
}
