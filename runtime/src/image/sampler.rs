//! Samplers.

use ash::vk;
use scoria_compiler::descriptor::{MAX_ANISOTROPY, SamplerDescriptor, SamplerState};

#[derive(Clone, Copy, Debug, Default)]
pub struct SamplerInfo<'a> {
    /// Its `pNext` chain is not read.
    pub base: vk::SamplerCreateInfo<'a>,
    pub reduction: vk::SamplerReductionMode,
    /// The bits of a custom border colour.
    pub custom_border: [u32; 4],
}

#[derive(Clone, Copy, Debug)]
pub struct Sampler {
    pub descriptor: SamplerDescriptor,
}

impl Sampler {
    pub fn new(info: &SamplerInfo) -> Sampler {
        let base = &info.base;
        let descriptor = SamplerDescriptor {
            key: info.state().into(),
            lod_bias: base.mip_lod_bias,
            min_lod: base.min_lod,
            max_lod: base.max_lod,
            max_anisotropy: base.max_anisotropy.min(MAX_ANISOTROPY),
            border: info.border(),
        };
        Sampler { descriptor }
    }
}

impl SamplerInfo<'_> {
    /// State that cannot matter is left at its default, so that more samplers share their code.
    fn state(&self) -> SamplerState {
        let base = &self.base;
        let never_minifies = base.max_lod <= 0.0;
        let never_magnifies = base.min_lod > 0.0;
        let mip_linear = base.mipmap_mode == vk::SamplerMipmapMode::LINEAR && !never_minifies;
        SamplerState {
            address_modes: [base.address_mode_u, base.address_mode_v, base.address_mode_w],
            compare: if base.compare_enable == vk::TRUE { base.compare_op } else { vk::CompareOp::default() },
            reduction: self.reduction,
            mag_linear: if never_magnifies { base.min_filter } else { base.mag_filter } == vk::Filter::LINEAR,
            min_linear: if never_minifies { base.mag_filter } else { base.min_filter } == vk::Filter::LINEAR,
            mip_linear,
            base_level_only: base.max_lod <= if mip_linear { 0.0 } else { 0.5 },
            anisotropic: base.anisotropy_enable == vk::TRUE && base.max_anisotropy > 1.0,
            unnormalized: base.unnormalized_coordinates == vk::TRUE,
            non_seamless: base.flags.contains(vk::SamplerCreateFlags::NON_SEAMLESS_CUBE_MAP_EXT),
        }
    }

    fn border(&self) -> [u32; 4] {
        const ONE: u32 = 1f32.to_bits();
        match self.base.border_color {
            vk::BorderColor::FLOAT_OPAQUE_BLACK => [0, 0, 0, ONE],
            vk::BorderColor::INT_OPAQUE_BLACK => [0, 0, 0, 1],
            vk::BorderColor::FLOAT_OPAQUE_WHITE => [ONE; 4],
            vk::BorderColor::INT_OPAQUE_WHITE => [1; 4],
            vk::BorderColor::FLOAT_CUSTOM_EXT | vk::BorderColor::INT_CUSTOM_EXT => self.custom_border,
            _ => [0; 4],
        }
    }
}
