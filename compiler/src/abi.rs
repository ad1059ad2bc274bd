//! The memory that the runtime fills and compiled code reads.

use bytemuck::{Pod, Zeroable};

pub const SUBGROUP_SIZE: u32 = 8;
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
    pub bytes: u64,
}

/// All zeroes is the null descriptor.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct BufferDescriptor {
    pub address: u64,
    /// Below 4 GiB.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum DescriptorKind {
    /// A [`BufferDescriptor`].
    Buffer,
    /// A [`BufferDescriptor`], whose first element takes this index of [`Resources::dynamic_offsets`].
    DynamicBuffer(u32),
    /// The data itself: one element of `stride` bytes.
    InlineBlock,
    /// An [`ImageDescriptor`](crate::descriptor::ImageDescriptor), for texel buffers too.
    Image,
    /// A [`SamplerDescriptor`](crate::descriptor::SamplerDescriptor).
    Sampler,
    /// An image's descriptor, then a sampler's.
    ImageAndSampler,
    /// An image's descriptor, then a sampler's, then a buffer's: the shader says which it reads.
    Mutable,
}

/// Where the descriptors of a binding lie in their set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BindingLayout {
    pub kind: DescriptorKind,
    pub offset: u32,
    pub stride: u32,
    pub count: u32,
}

/// The bindings of a pipeline layout, by set and binding number.
pub type Bindings = std::collections::BTreeMap<(u32, u32), BindingLayout>;
