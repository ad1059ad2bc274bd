//! Vertex attributes.

use super::record::Record;
use crate::texel;
use ash::vk;
use scoria_format::{Format, FormatKind};
use scoria_ir::shader::{Shader, slot};
use scoria_ir::{Builder, Memory, Value, field};
use scoria_ir::{Error, Result};

/// Offsets are signed, so this much of a binding is in reach.
pub const MAX_FETCH_BYTES: u64 = i32::MAX as u64;

/// An attribute as the program describes it.
#[derive(Clone, Copy, Debug, Hash)]
pub struct VertexAttribute {
    pub location: u32,
    pub binding: usize,
    pub format: vk::Format,
    pub offset: u32,
    /// Absent if it advances by vertex.
    pub divisor: Option<u32>,
}

/// An attribute that a vertex shader reads.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Attribute {
    pub location: u32,
    pub binding: usize,
    pub format: &'static Format,
    pub offset: u32,
    /// Absent if it advances by vertex.
    pub divisor: Option<u32>,
    /// The first attribute with the same binding. Sharing its address and stride lets their loads combine.
    leader: usize,
}

/// The buffer of an attribute.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct AttributeSource {
    /// Of the binding.
    pub address: u64,
    /// The number of vertices or instances whose attribute is all inside the binding.
    pub elements: u32,
}

/// Those of a pipeline's attributes that its shader reads.
pub fn attributes(shader: &Shader, described: &[VertexAttribute]) -> Result<Vec<Attribute>> {
    let inputs = Record::inputs(shader);
    let is_read = |location| inputs.slots().iter().any(|&slot| u32::from((slot - slot::GENERIC) / 4) == location);
    let mut attributes: Vec<Attribute> = Vec::new();
    for &VertexAttribute { location, binding, format, offset, divisor } in described {
        if is_read(location) {
            let format = Format::of(format)
                .filter(|format| matches!(format.kind, FormatKind::Color | FormatKind::SharedExponent))
                .ok_or_else(|| Error::Unsupported(format!("{format:?} as a vertex attribute")))?;
            let leader = attributes.iter().position(|other| other.binding == binding).unwrap_or(attributes.len());
            attributes.push(Attribute { location, binding, format, offset, divisor, leader });
        }
    }
    Ok(attributes)
}

/// What the attributes of one invocation are fetched for.
pub(super) struct Fetch<'a> {
    pub b: &'a Builder,
    /// The address of an [`AttributeSource`] for each attribute.
    pub sources: Value,
    pub vertex: Value,
    /// Whether every attribute that advances by vertex is known to be inside its binding.
    pub vertex_is_inside: Value,
    pub base_instance: Value,
    /// Counted from the base instance.
    pub instance: Value,
}

impl Fetch<'_> {
    /// The bits of each component. Outside its binding, an attribute is read as a texel of zeroes.
    pub fn components(&self, index: usize, attribute: &Attribute, stride: impl Fn(usize) -> Value) -> [Value; 4] {
        let b = self.b;
        let source = |index: usize| b.add(self.sources, index * size_of::<AttributeSource>());
        let (element, is_known_inside) = match attribute.divisor {
            None => (self.vertex, self.vertex_is_inside),
            Some(0) => (self.base_instance, b.bool(false)),
            Some(divisor) => (b.add(self.base_instance, b.udiv(self.instance, divisor)), b.bool(false)),
        };
        let elements = field!(b, source(index), AttributeSource.elements);
        let is_below = |number| b.or(is_known_inside, b.ult(number, elements));

        // Lanes that are outside read the start of the binding or, if even that is too short, the sources.
        let address = field!(b, source(attribute.leader), AttributeSource.address);
        let base = b.select(is_below(b.int(0)), address, self.sources);
        let offset = b.add(b.mul(element, stride(attribute.leader)), attribute.offset);
        let from = b.offset(b.trusted(base, Memory::ReadOnly), b.select(is_below(element), offset, 0));
        let mut words = texel::load(b, attribute.format, from);
        words.iter_mut().for_each(|word| *word = b.select(is_below(element), *word, 0));
        texel::decode(b, attribute.format, &words).map(|component| b.bits(component))
    }
}
