//! What is bound for a command, and where each descriptor lies in its set.

use crate::descriptor::{ImageDescriptor, SamplerDescriptor};
use bytemuck::{Pod, Zeroable};
use std::ops::RangeInclusive;

/// Each power of two in the range.
pub const SUBGROUP_SIZES: RangeInclusive<u32> = 8..=scoria_ir::MAX_LANES;
/// It fills the widest registers. With 8, llama.cpp tiles its matrices wrongly on a device with fast dot products.
pub const DEFAULT_SUBGROUP_SIZE: u32 = 16;
pub const MAX_SETS: usize = 8;
pub const MAX_DYNAMIC_BUFFERS: usize = 32;
pub const MAX_PUSH_BYTES: usize = 256;
/// No descriptor, and no inline uniform block, is larger.
pub const MAX_DESCRIPTOR_BYTES: usize = 4096;

/// What is bound for a draw or a dispatch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Resources {
    pub sets: [BoundSet; MAX_SETS],
    /// Added to the addresses of dynamic buffers.
    pub dynamic_offsets: [u32; MAX_DYNAMIC_BUFFERS],
    pub push_constants: [u8; MAX_PUSH_BYTES],
}

/// The descriptors of one set. All zeroes when none is bound.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BoundSet {
    pub address: u64,
    pub bytes: u32,
    /// Where its part of [`Resources::dynamic_offsets`] starts. Code reads this, since a pipeline library need not know
    /// the layouts of the sets before it.
    pub first_dynamic: u32,
}

/// All zeroes is the null descriptor.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BufferDescriptor {
    pub address: u64,
    pub bytes: u32,
    pub padding: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    /// A [`BufferDescriptor`].
    Buffer,
    /// A [`BufferDescriptor`], whose first element takes this one of its set's [`Resources::dynamic_offsets`].
    DynamicBuffer(u32),
    /// The data itself: one element of `stride` bytes.
    InlineBlock,
    /// An [`ImageDescriptor`], for texel buffers too.
    Image,
    /// A [`SamplerDescriptor`].
    Sampler,
    /// An image's descriptor, then a sampler's.
    ImageAndSampler,
    /// An image's descriptor, then a sampler's, then a buffer's: the shader says which it reads.
    Mutable,
    /// The mutable descriptor of a descriptor buffer: that of an image or of a buffer, in this many bytes.
    Overlaid(u32),
}

/// What the elements of bindings are made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Buffer,
    Image,
    Sampler,
    /// Of an inline uniform block.
    Byte,
}

impl Part {
    pub fn bytes(self) -> u32 {
        let bytes = match self {
            Part::Buffer => size_of::<BufferDescriptor>(),
            Part::Image => size_of::<ImageDescriptor>(),
            Part::Sampler => size_of::<SamplerDescriptor>(),
            Part::Byte => 1,
        };
        bytes as u32
    }
}

impl DescriptorKind {
    /// The parts of one element, in their order.
    pub fn parts(self) -> &'static [Part] {
        match self {
            DescriptorKind::Buffer | DescriptorKind::DynamicBuffer(_) => &[Part::Buffer],
            DescriptorKind::InlineBlock => &[Part::Byte],
            DescriptorKind::Image => &[Part::Image],
            DescriptorKind::Sampler => &[Part::Sampler],
            DescriptorKind::ImageAndSampler => &[Part::Image, Part::Sampler],
            DescriptorKind::Mutable => &[Part::Image, Part::Sampler, Part::Buffer],
            DescriptorKind::Overlaid(bytes) if bytes < Part::Image.bytes() => &[Part::Buffer],
            DescriptorKind::Overlaid(_) => &[Part::Image, Part::Buffer],
        }
    }

    pub fn element_bytes(self) -> u32 {
        match self {
            DescriptorKind::Overlaid(bytes) => bytes,
            _ => self.parts().iter().map(|part| part.bytes()).sum(),
        }
    }

    /// Where a part lies in an element, if it has one.
    pub fn offset_of(self, part: Part) -> Option<u32> {
        let index = self.parts().iter().position(|&present| present == part)?;
        let before = if let DescriptorKind::Overlaid(_) = self { &[] } else { &self.parts()[..index] };
        Some(before.iter().map(|part| part.bytes()).sum())
    }
}

/// Where the descriptors of a binding lie in their set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindingLayout {
    pub kind: DescriptorKind,
    pub offset: u32,
    pub stride: u32,
    pub count: u32,
    /// A descriptor that no invocation uses may refer to memory that is gone.
    pub is_partly_bound: bool,
}

/// The bindings of a pipeline layout, by set and binding number.
pub type Bindings = std::collections::BTreeMap<(u32, u32), BindingLayout>;
