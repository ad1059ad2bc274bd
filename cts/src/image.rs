//! Images and their views.

use ash::vk;

use crate::{Binding, Gpu};

/// An image in the `GENERAL` layout, with a view of the whole of it.
#[derive(Clone, Copy)]
pub struct Image {
    pub handle: vk::Image,
    /// Null if the image is for transfers only.
    pub view: vk::ImageView,
    pub format: vk::Format,
    pub kind: vk::ImageType,
    pub extent: vk::Extent3D,
    pub levels: u32,
    pub layers: u32,
    pub samples: vk::SampleCountFlags,
}

/// A plain 2D image, to adjust and give to [`Gpu::image_with`].
pub fn image_info(format: vk::Format, width: u32, height: u32) -> vk::ImageCreateInfo<'static> {
    vk::ImageCreateInfo::default()
        .image_type(vk::ImageType::TYPE_2D)
        .format(format)
        .extent(vk::Extent3D { width, height, depth: 1 })
        .mip_levels(1)
        .array_layers(1)
        .samples(vk::SampleCountFlags::TYPE_1)
}

impl Gpu {
    /// A 2D image for every use that its format allows.
    pub fn image(&self, format: vk::Format, width: u32, height: u32) -> Image {
        self.image_with(image_info(format, width, height))
    }

    /// An empty `usage` stands for every use that the format allows.
    pub fn image_with(&self, mut info: vk::ImageCreateInfo) -> Image {
        if info.usage.is_empty() {
            info.usage = self.possible_usage(&info);
        }
        // SAFETY: the memory is new and made for this image.
        let handle = unsafe {
            let handle = self.keep(self.create_image(&info, None));
            self.bind_image_memory(handle, self.memory(self.get_image_memory_requirements(handle)), 0).unwrap();
            handle
        };
        let mut image = Image::new(handle, &info);
        if !(vk::ImageUsageFlags::TRANSFER_SRC | vk::ImageUsageFlags::TRANSFER_DST).contains(info.usage) {
            image = self.view(&image, |view| view);
        }
        self.run(|commands| commands.transition(&image, vk::ImageLayout::UNDEFINED, vk::ImageLayout::GENERAL));
        image
    }

    /// The same image through another view, which `adjust` derives from that of the whole image.
    pub fn view<'a>(
        &self,
        image: &Image,
        adjust: impl FnOnce(vk::ImageViewCreateInfo<'a>) -> vk::ImageViewCreateInfo<'a>,
    ) -> Image {
        let view_type = match (image.kind, image.layers) {
            (vk::ImageType::TYPE_1D, 1) => vk::ImageViewType::TYPE_1D,
            (vk::ImageType::TYPE_1D, _) => vk::ImageViewType::TYPE_1D_ARRAY,
            (vk::ImageType::TYPE_2D, 1) => vk::ImageViewType::TYPE_2D,
            (vk::ImageType::TYPE_2D, _) => vk::ImageViewType::TYPE_2D_ARRAY,
            _ => vk::ImageViewType::TYPE_3D,
        };
        let whole = vk::ImageViewCreateInfo::default()
            .image(image.handle)
            .view_type(view_type)
            .format(image.format)
            .subresource_range(image.range());
        let info = adjust(whole);
        // SAFETY: the structure outlives the call.
        Image { view: self.keep(unsafe { self.create_image_view(&info, None) }), format: info.format, ..*image }
    }

    fn possible_usage(&self, info: &vk::ImageCreateInfo) -> vk::ImageUsageFlags {
        use vk::{FormatFeatureFlags as Feature, ImageUsageFlags as Usage};
        let properties = self.instance.format_properties(info.format);
        let features = match info.tiling {
            vk::ImageTiling::LINEAR => properties.linear_tiling_features,
            _ => properties.optimal_tiling_features,
        };
        [
            (Feature::TRANSFER_SRC, Usage::TRANSFER_SRC),
            (Feature::TRANSFER_DST, Usage::TRANSFER_DST),
            (Feature::SAMPLED_IMAGE, Usage::SAMPLED),
            (Feature::STORAGE_IMAGE, Usage::STORAGE),
            (Feature::COLOR_ATTACHMENT, Usage::COLOR_ATTACHMENT | Usage::INPUT_ATTACHMENT),
            (Feature::DEPTH_STENCIL_ATTACHMENT, Usage::DEPTH_STENCIL_ATTACHMENT | Usage::INPUT_ATTACHMENT),
        ]
        .into_iter()
        .filter(|&(feature, _)| features.contains(feature))
        .fold(Usage::empty(), |all, (_, usage)| all | usage)
    }
}

impl Image {
    /// Describes an image that was made elsewhere. It has no view yet.
    pub fn new(handle: vk::Image, info: &vk::ImageCreateInfo) -> Self {
        Self {
            handle,
            view: vk::ImageView::null(),
            format: info.format,
            kind: info.image_type,
            extent: info.extent,
            levels: info.mip_levels,
            layers: info.array_layers,
            samples: info.samples,
        }
    }

    pub fn aspects(&self) -> vk::ImageAspectFlags {
        use vk::{Format, ImageAspectFlags as Aspect};
        match self.format {
            Format::D16_UNORM | Format::X8_D24_UNORM_PACK32 | Format::D32_SFLOAT => Aspect::DEPTH,
            Format::S8_UINT => Aspect::STENCIL,
            Format::D16_UNORM_S8_UINT | Format::D24_UNORM_S8_UINT | Format::D32_SFLOAT_S8_UINT => {
                Aspect::DEPTH | Aspect::STENCIL
            }
            _ => Aspect::COLOR,
        }
    }

    /// Every aspect, level and layer.
    pub fn range(&self) -> vk::ImageSubresourceRange {
        vk::ImageSubresourceRange::default()
            .aspect_mask(self.aspects())
            .level_count(self.levels)
            .layer_count(self.layers)
    }

    /// Every layer of a level: its colour, or else its depth, or else its stencil.
    pub fn level(&self, level: u32) -> vk::ImageSubresourceLayers {
        let first_aspect = vk::ImageAspectFlags::from_raw(1 << self.aspects().as_raw().trailing_zeros());
        vk::ImageSubresourceLayers::default().aspect_mask(first_aspect).mip_level(level).layer_count(self.layers)
    }

    pub fn level_extent(&self, level: u32) -> vk::Extent3D {
        let shrink = |size: u32| (size >> level).max(1);
        let vk::Extent3D { width, height, depth } = self.extent;
        vk::Extent3D { width: shrink(width), height: shrink(height), depth: shrink(depth) }
    }

    pub fn storage(&self) -> Binding {
        Binding::image(vk::DescriptorType::STORAGE_IMAGE, self.view, vk::Sampler::null())
    }

    /// A combined image and sampler.
    pub fn sampled(&self, sampler: vk::Sampler) -> Binding {
        Binding::image(vk::DescriptorType::COMBINED_IMAGE_SAMPLER, self.view, sampler)
    }

    /// A sampled image without a sampler.
    pub fn texture(&self) -> Binding {
        Binding::image(vk::DescriptorType::SAMPLED_IMAGE, self.view, vk::Sampler::null())
    }
}
