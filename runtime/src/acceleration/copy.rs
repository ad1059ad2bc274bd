//! Copies structures to one another, and to and from the serialised form that Vulkan defines.

use super::geometry::Resolve;
use crate::bvh::{Content, FORMAT, Header};
use crate::span::Span;
use ash::vk::WHOLE_SIZE;
use bytemuck::{Pod, Zeroable};
use scoria_compiler::abi::rays::Instance;
use std::mem::offset_of;

/// It is followed by what each instance calls its structure, and then by the bytes of the structure itself.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SerialHeader {
    driver: [u8; 16],
    format: [u8; 16],
    serialized_bytes: u64,
    structure_bytes: u64,
    references: u64,
}

/// A number that a program can ask about a structure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Property {
    /// It is the same when compacted, since any copy leaves out the unused room.
    Size,
    SerializedSize,
    References,
}

impl Property {
    pub fn of(self, structure: Span) -> u64 {
        let header = header_of(structure);
        let references = if header.content == Content::INSTANCES { header.primitives.into() } else { 0 };
        match self {
            Property::Size => header.bytes(),
            Property::SerializedSize => reference_offset(references) + header.bytes(),
            Property::References => references,
        }
    }
}

/// That of an empty structure, if the memory holds none.
fn header_of(structure: Span) -> Header {
    let header = structure.read::<Header>(0).filter(|header| header.is_valid() && header.bytes() <= structure.bytes);
    header.unwrap_or(Header::zeroed())
}

fn reference_offset(index: u64) -> u64 {
    size_of::<SerialHeader>() as u64 + index * size_of::<u64>() as u64
}

/// Where a field of an instance lies in its structure.
fn instance_field(index: u64, field: usize) -> u64 {
    (size_of::<Header>() + field) as u64 + index * size_of::<Instance>() as u64
}

pub enum StructureCopy {
    Clone { from: Span, to: Span },
    Serialize { from: Span, to: Span, driver: [u8; 16] },
    Deserialize { from: Span, to: Span, driver: [u8; 16], resolve: Resolve },
}

impl StructureCopy {
    /// # Safety
    /// The references in serialised data are what `resolve` takes.
    pub(super) unsafe fn run(&self) {
        match *self {
            StructureCopy::Clone { from, to } => _ = clone(from, to),
            StructureCopy::Serialize { from, to, driver } => serialize(from, to, driver),
            // SAFETY: the caller's promise.
            StructureCopy::Deserialize { from, to, driver, resolve } => unsafe {
                deserialize(from, to, driver, resolve)
            },
        }
    }
}

/// Gives whether the copy holds a structure.
fn clone(from: Span, to: Span) -> bool {
    let header = header_of(from);
    let fits = header.is_valid() && header.bytes() <= to.bytes;
    if fits {
        to.copy_from(from.slice(0, header.bytes()));
    } else {
        log::error!("an acceleration structure is left empty, because its source is too large or was never built");
        to.write(0, Header::zeroed());
    }
    fits
}

fn serialize(from: Span, to: Span, driver: [u8; 16]) {
    let [structure_bytes, serialized_bytes, references] =
        [Property::Size, Property::SerializedSize, Property::References].map(|it| it.of(from));
    to.write(0, SerialHeader { driver, format: FORMAT, serialized_bytes, structure_bytes, references });
    for index in 0..references {
        let reference = from.read::<u64>(instance_field(index, offset_of!(Instance, reference)));
        to.write(reference_offset(index), reference.unwrap_or(0));
    }
    to.slice(reference_offset(references), structure_bytes).copy_from(from);
}

/// # Safety
/// As for [`StructureCopy::run`].
unsafe fn deserialize(from: Span, to: Span, driver: [u8; 16], resolve: Resolve) {
    let is_ours = |header: &SerialHeader| {
        (header.driver, header.format) == (driver, FORMAT) && header.references <= u32::MAX.into()
    };
    let Some(header) = from.read::<SerialHeader>(0).filter(is_ours) else {
        log::error!("an acceleration structure is left empty, because its data is from another driver or version");
        return to.write(0, Header::zeroed());
    };
    let from = from.slice(0, header.serialized_bytes);
    if !clone(from.slice(reference_offset(header.references), WHOLE_SIZE), to) {
        return;
    }
    for index in 0..Property::References.of(to) {
        let reference = from.read(reference_offset(index)).filter(|_| index < header.references).unwrap_or(0);
        to.write(instance_field(index, offset_of!(Instance, reference)), reference);
        // SAFETY: the caller's promise.
        to.write(instance_field(index, offset_of!(Instance, structure)), unsafe { resolve(reference) });
    }
}
