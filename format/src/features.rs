//! What can be done with each format.

use crate::{Format, FormatKind, Numeric};
use ash::vk::{self, FormatFeatureFlags2 as Features};

/// The sample counts of every format that can be an attachment.
pub const SAMPLE_COUNTS: vk::SampleCountFlags = vk::SampleCountFlags::from_raw(1 | 4 | 8);

fn when(condition: bool, features: Features) -> Features {
    if condition { features } else { Features::empty() }
}

impl Format {
    pub fn image_features(&self, tiling: vk::ImageTiling) -> Features {
        if self.requires_conversion() {
            let is_tiling_known = matches!(tiling, vk::ImageTiling::OPTIMAL | vk::ImageTiling::LINEAR);
            let uses = Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::SAMPLED_IMAGE;
            let planes = when(self.color_planes().next().is_some(), Features::DISJOINT);
            return when(
                is_tiling_known,
                uses | Features::SAMPLED_IMAGE_FILTER_LINEAR | planes | self.conversion_features(),
            );
        }
        // Compressed images are sampled from a decoded copy. The host can write a linear image through a mapping, which
        // would leave that copy stale.
        let tiling_fits =
            tiling == vk::ImageTiling::OPTIMAL || tiling == vk::ImageTiling::LINEAR && self.is_plain_color();
        if self.is_scaled() || !tiling_fits {
            return Features::empty();
        }
        let storage = self.storage_features(Features::STORAGE_IMAGE, Features::STORAGE_IMAGE_ATOMIC);
        if self.has_64_bit_channel() {
            return Features::TRANSFER_SRC | Features::TRANSFER_DST | storage;
        }
        let transfer = Features::TRANSFER_SRC | Features::TRANSFER_DST | Features::BLIT_SRC;
        let filters = Features::SAMPLED_IMAGE_FILTER_LINEAR | Features::SAMPLED_IMAGE_FILTER_MINMAX;
        // Direct3D programs compare against shadow maps that they keep in colour formats.
        let compares = self.aspects().contains(vk::ImageAspectFlags::DEPTH)
            || matches!(self.vk, vk::Format::R16_UNORM | vk::Format::R32_SFLOAT);
        let blends = self.is_color_attachment() && !self.numeric.is_integer();
        transfer
            | Features::SAMPLED_IMAGE
            | when(!self.numeric.is_integer(), filters)
            | self.conversion_features()
            | when(compares, Features::SAMPLED_IMAGE_DEPTH_COMPARISON)
            | when(!self.is_color(), Features::DEPTH_STENCIL_ATTACHMENT)
            | when(self.is_color_attachment(), Features::COLOR_ATTACHMENT)
            | when(!self.is_compressed(), Features::BLIT_DST)
            | when(blends, Features::COLOR_ATTACHMENT_BLEND)
            | storage
    }

    /// As a texel buffer, as a vertex attribute, and for the vertices of an acceleration structure.
    pub fn buffer_features(&self) -> Features {
        if !self.is_plain_color() || self.numeric == Numeric::Srgb || self.is_padded() {
            return Features::empty();
        }
        let storage = self.storage_features(Features::STORAGE_TEXEL_BUFFER, Features::STORAGE_TEXEL_BUFFER_ATOMIC);
        if self.has_64_bit_channel() {
            return storage;
        }
        let is_position =
            self.channels[1].is_some() && (self.numeric.is_normalized() || self.numeric == Numeric::Sfloat);
        when(self.kind == FormatKind::Color, Features::VERTEX_BUFFER)
            | when(is_position, Features::ACCELERATION_STRUCTURE_VERTEX_BUFFER_KHR)
            | when(!self.is_scaled(), Features::UNIFORM_TEXEL_BUFFER)
            | when(self.bytes.is_power_of_two(), storage)
    }

    /// For optimally tiled 2D images.
    pub fn sample_counts(&self) -> vk::SampleCountFlags {
        if self.is_color_attachment() || !self.is_color() { SAMPLE_COUNTS } else { vk::SampleCountFlags::TYPE_1 }
    }

    fn conversion_features(&self) -> Features {
        let features = Features::MIDPOINT_CHROMA_SAMPLES
            | Features::COSITED_CHROMA_SAMPLES
            | Features::SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER
            | Features::SAMPLED_IMAGE_YCBCR_CONVERSION_SEPARATE_RECONSTRUCTION_FILTER;
        when(self.conversion_bits().is_some(), features)
    }

    /// Whether some bits belong to no channel, as in the planes of 10-bit video.
    fn is_padded(&self) -> bool {
        self.kind == FormatKind::Color && self.present_channels().map(|(_, it)| it.bits).sum::<u32>() < 8 * self.bytes
    }

    /// Such formats serve for atomics. Swizzles, blits and attributes would take the channel's halves for components.
    fn has_64_bit_channel(&self) -> bool {
        matches!(self.vk, vk::Format::R64_UINT | vk::Format::R64_SINT)
    }

    fn is_plain_color(&self) -> bool {
        matches!(self.kind, FormatKind::Color | FormatKind::SharedExponent)
    }

    fn is_scaled(&self) -> bool {
        matches!(self.numeric, Numeric::Uscaled | Numeric::Sscaled)
    }

    fn is_color_attachment(&self) -> bool {
        self.kind == FormatKind::Color
            && self.bytes.is_power_of_two()
            && !self.is_scaled()
            && !self.requires_conversion()
            && !self.has_64_bit_channel()
    }

    fn storage_features(&self, storage: Features, atomic: Features) -> Features {
        let formatless = Features::STORAGE_READ_WITHOUT_FORMAT | Features::STORAGE_WRITE_WITHOUT_FORMAT;
        let is_one_word = matches!(self.vk, vk::Format::R32_UINT | vk::Format::R32_SINT | vk::Format::R32_SFLOAT);
        // No shading language has a signed integer of two bits, and dEQP-VK stores values that it cannot hold.
        let has_tiny_integer = self.numeric == Numeric::Sint && self.channels[3].is_some_and(|alpha| alpha.bits == 2);
        when(self.is_plain_color() && !self.is_scaled() && !has_tiny_integer, storage | formatless)
            | when(is_one_word || self.has_64_bit_channel(), atomic)
    }
}
