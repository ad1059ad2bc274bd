//! Y′CbCr conversions. A view carries the whole of its conversion, so a sampler ignores its own.

use crate::ffi::{Group, Handle, create, entry_points, object};
use ash::vk;
use scoria_compiler::abi::ycbcr::Conversion;

pub struct YcbcrConversion {
    pub conversion: Conversion,
    pub components: vk::ComponentMapping,
}

object!(vk::SamplerYcbcrConversion => YcbcrConversion);

pub const ENTRY_POINTS: &[Group] = entry_points! {
    VK_VERSION_1_1 | VK_KHR_sampler_ycbcr_conversion {
        PFN_vkCreateSamplerYcbcrConversion(_device, info, allocator, out) =>
            create(YcbcrConversion::new(&*info), allocator, out);
        PFN_vkDestroySamplerYcbcrConversion(_device, conversion, _allocator) => conversion.destroy();
    }
};

impl YcbcrConversion {
    fn new(info: &vk::SamplerYcbcrConversionCreateInfo) -> YcbcrConversion {
        let conversion = Conversion {
            model: info.ycbcr_model,
            narrow_range: info.ycbcr_range == vk::SamplerYcbcrRange::ITU_NARROW,
            cosited: [info.x_chroma_offset, info.y_chroma_offset].map(|it| it == vk::ChromaLocation::COSITED_EVEN),
            linear_chroma: info.chroma_filter == vk::Filter::LINEAR,
        };
        YcbcrConversion { conversion, components: info.components }
    }
}
