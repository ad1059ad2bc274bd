//! What compiled code knows of an image view and of a sampler. All zeroes is the null descriptor of each.
//!
//! A key holds what code is specialised on. Everything else is loaded while the code runs.

use crate::ycbcr::{ChromaPlane, Conversion};
use ash::vk;
use bytemuck::{Pod, Zeroable};
use scoria_format::Format;

/// More levels than the largest image has, and a power of two.
pub const MAX_LEVELS: usize = 16;
/// The `maxSamplerLodBias` limit.
pub const MAX_LOD_BIAS: f32 = 16.0;
/// The `maxSamplerAnisotropy` limit.
pub const MAX_ANISOTROPY: f32 = 16.0;
/// The `subTexelPrecisionBits` and `mipmapPrecisionBits` limits.
pub const FILTER_PRECISION_BITS: u32 = 8;
/// Texel and gather offsets lie in `-MAX_OFFSET..MAX_OFFSET`.
pub const MAX_OFFSET: i32 = 32;

/// An image view or a buffer view.
///
/// A level holds its slices one after another, and a slice its rows. A row is its texels and then `row_padding`. An
/// image that may be partly resident has [another layout](crate::sparse).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct ImageDescriptor {
    /// The first texel of the view's first level.
    pub address: u64,
    /// As the key says, the address of a word that each write sets to one, or that of the first texel's block in the
    /// residency table, or that of a compressed image's [`LevelStates`](crate::compressed::LevelStates).
    pub status: u64,
    pub key: ImageKey,
    /// The width, the height, and the depth or the number of layers.
    pub extent: [u32; 3],
    pub levels: u32,
    pub samples: u32,
    pub sample_pitch: u32,
    pub row_padding: u32,
    /// The offset of the view's last texel. An image can be read for a row, three texels and a window beyond it.
    pub last_texel: u32,
    /// A view of a Y′CbCr format has one level, and keeps its two [`ChromaPlane`]s here instead. A view of a
    /// sparse buffer has the offset of its first texel in its block.
    pub level_offsets: [u32; MAX_LEVELS],
    /// The finest level that may be read, counted from the view's first, if the key says so.
    pub min_lod: f32,
    /// Where the view starts in its first tile, or in a compressed image.
    pub first_slice: u16,
    pub first_level: u16,
}

impl ImageDescriptor {
    pub fn flag_writes_at(&mut self, address: u64) {
        self.status = address;
        self.key.flags |= ImageKey::FLAGS_WRITES;
    }

    pub fn set_compressed(&mut self, states: u64, first_slice: u16, first_level: u16) {
        *self = ImageDescriptor { status: states, first_slice, first_level, ..*self };
        self.key.flags |= ImageKey::COMPRESSED;
    }

    pub fn set_residency(&mut self, table: u64, first_slice: u16, first_byte: u32) {
        self.status = table;
        self.first_slice = first_slice;
        self.level_offsets[0] = first_byte;
        self.key.flags |= ImageKey::HAS_RESIDENCY;
    }

    pub fn clamp_lod(&mut self, min_lod: f32) {
        self.min_lod = min_lod;
        self.key.flags |= ImageKey::CLAMPS_LOD;
    }

    /// Those of Cr and of Cb.
    pub fn set_chroma_planes(&mut self, planes: [ChromaPlane; 2]) {
        self.level_offsets = bytemuck::cast(planes);
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct ImageKey {
    format: u8,
    flags: u8,
    conversion: u8,
    unused: u8,
    swizzle: [u8; 4],
}

/// Where a component of a view comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Swizzle {
    Zero,
    One,
    Component(usize),
}

impl ImageKey {
    const MIPMAPPED: u8 = 1;
    const BUFFER: u8 = 2;
    const FLAGS_WRITES: u8 = 4;
    const CLAMPS_LOD: u8 = 8;
    const HAS_RESIDENCY: u8 = 16;
    const COMPRESSED: u8 = 32;

    /// `format` is that of one plane or of Y′CbCr, and not compressed.
    pub fn image(format: &Format, components: vk::ComponentMapping, levels: u32) -> ImageKey {
        let chosen = [components.r, components.g, components.b, components.a];
        let swizzle = std::array::from_fn(|index| match chosen[index] {
            vk::ComponentSwizzle::IDENTITY => vk::ComponentSwizzle::R.as_raw() as u8 + index as u8,
            other => other.as_raw() as u8,
        });
        let flags = if levels > 1 { ImageKey::MIPMAPPED } else { 0 };
        ImageKey { format: format.id(), flags, swizzle, ..ImageKey::default() }
    }

    pub fn buffer(format: &Format) -> ImageKey {
        ImageKey { flags: ImageKey::BUFFER, ..ImageKey::image(format, vk::ComponentMapping::default(), 1) }
    }

    pub fn with_conversion(self, conversion: Conversion) -> ImageKey {
        ImageKey { conversion: conversion.pack(), ..self }
    }

    pub fn conversion(self) -> Conversion {
        Conversion::unpack(self.conversion)
    }

    /// `None` for the null descriptor.
    pub fn format(self) -> Option<&'static Format> {
        Format::from_id(self.format)
    }

    pub fn is_mipmapped(self) -> bool {
        self.flags & ImageKey::MIPMAPPED != 0
    }

    pub fn is_buffer(self) -> bool {
        self.flags & ImageKey::BUFFER != 0
    }

    pub fn flags_writes(self) -> bool {
        self.flags & ImageKey::FLAGS_WRITES != 0
    }

    pub fn clamps_lod(self) -> bool {
        self.flags & ImageKey::CLAMPS_LOD != 0
    }

    pub fn has_residency(self) -> bool {
        self.flags & ImageKey::HAS_RESIDENCY != 0
    }

    /// The key's format is then that of the decoded texels.
    pub fn is_compressed(self) -> bool {
        self.flags & ImageKey::COMPRESSED != 0
    }

    pub fn is_tiled(self) -> bool {
        self.has_residency() && !self.is_buffer()
    }

    pub fn without_swizzle(self) -> ImageKey {
        ImageKey {
            swizzle: std::array::from_fn(|index| (vk::ComponentSwizzle::R.as_raw() as usize + index) as u8),
            ..self
        }
    }

    pub fn swizzle(self) -> [Swizzle; 4] {
        self.swizzle.map(|raw| match vk::ComponentSwizzle::from_raw(raw.into()) {
            vk::ComponentSwizzle::R => Swizzle::Component(0),
            vk::ComponentSwizzle::G => Swizzle::Component(1),
            vk::ComponentSwizzle::B => Swizzle::Component(2),
            vk::ComponentSwizzle::A => Swizzle::Component(3),
            vk::ComponentSwizzle::ONE => Swizzle::One,
            _ => Swizzle::Zero,
        })
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerDescriptor {
    pub key: SamplerKey,
    pub lod_bias: f32,
    pub min_lod: f32,
    pub max_lod: f32,
    pub max_anisotropy: f32,
    /// The bits of floats or of integers.
    pub border: [u32; 4],
}

/// A packed [`SamplerState`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Pod, Zeroable)]
#[repr(C)]
pub struct SamplerKey {
    address_modes: [u8; 3],
    compare: u8,
    reduction: u8,
    flags: u8,
    unused: [u8; 2],
}

/// What sampling code is specialised on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SamplerState {
    pub address_modes: [vk::SamplerAddressMode; 3],
    pub compare: vk::CompareOp,
    pub reduction: vk::SamplerReductionMode,
    pub mag_linear: bool,
    pub min_linear: bool,
    pub mip_linear: bool,
    /// The clamps on the level of detail allow no other level.
    pub base_level_only: bool,
    pub anisotropic: bool,
    pub unnormalized: bool,
    pub non_seamless: bool,
}

impl SamplerState {
    fn flags(&mut self) -> [&mut bool; 7] {
        [
            &mut self.mag_linear,
            &mut self.min_linear,
            &mut self.mip_linear,
            &mut self.base_level_only,
            &mut self.anisotropic,
            &mut self.unnormalized,
            &mut self.non_seamless,
        ]
    }
}

impl From<SamplerState> for SamplerKey {
    fn from(mut state: SamplerState) -> SamplerKey {
        SamplerKey {
            address_modes: state.address_modes.map(|mode| mode.as_raw() as u8),
            compare: state.compare.as_raw() as u8,
            reduction: state.reduction.as_raw() as u8,
            flags: state.flags().into_iter().rev().fold(0, |flags, flag| flags << 1 | u8::from(*flag)),
            unused: [0; 2],
        }
    }
}

impl From<SamplerKey> for SamplerState {
    fn from(key: SamplerKey) -> SamplerState {
        let mut state = SamplerState {
            address_modes: key.address_modes.map(|mode| vk::SamplerAddressMode::from_raw(mode.into())),
            compare: vk::CompareOp::from_raw(key.compare.into()),
            reduction: vk::SamplerReductionMode::from_raw(key.reduction.into()),
            ..SamplerState::default()
        };
        state.flags().into_iter().enumerate().for_each(|(bit, flag)| *flag = key.flags >> bit & 1 != 0);
        state
    }
}

/// All that the code of an image operation is specialised on. The sampler's key is zero if the operation takes none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct ImageKind {
    pub image: ImageKey,
    pub sampler: SamplerKey,
}

/// The address of a descriptor that is the same for every invocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub struct DescriptorPlace {
    pub set: u8,
    pub offset: u32,
}
