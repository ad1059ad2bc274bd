//! The attachments of a dynamic render pass.

use ash::vk;

use crate::Image;

/// Attachments and how they are loaded. Every one is stored. The fields are there to be adjusted.
#[derive(Clone, Default)]
pub struct Pass {
    pub area: vk::Rect2D,
    pub layers: u32,
    pub view_mask: u32,
    pub flags: vk::RenderingFlags,
    pub samples: vk::SampleCountFlags,
    pub colors: Vec<vk::RenderingAttachmentInfo<'static>>,
    pub color_formats: Vec<vk::Format>,
    pub depth: vk::RenderingAttachmentInfo<'static>,
    pub depth_format: vk::Format,
    pub stencil: vk::RenderingAttachmentInfo<'static>,
    pub stencil_format: vk::Format,
}

impl Pass {
    pub fn new(width: u32, height: u32) -> Self {
        let area = vk::Extent2D { width, height }.into();
        Self { area, layers: 1, samples: vk::SampleCountFlags::TYPE_1, ..Self::default() }
    }

    /// Adds a colour attachment that is cleared.
    pub fn color(mut self, image: &Image, clear: [f32; 4]) -> Self {
        let attachment = self.attach(image, vk::ClearValue { color: vk::ClearColorValue { float32: clear } });
        self.colors.push(attachment);
        self.color_formats.push(image.format);
        self
    }

    /// Resolves the last colour attachment into `image`.
    pub fn resolve(mut self, image: &Image) -> Self {
        let color = self.colors.last_mut().expect("no colour attachment to resolve");
        color.resolve_mode = vk::ResolveModeFlags::AVERAGE;
        color.resolve_image_view = image.view;
        color.resolve_image_layout = vk::ImageLayout::GENERAL;
        self
    }

    /// Adds an attachment for whichever of depth and stencil the image has, cleared.
    pub fn depth_stencil(mut self, image: &Image, depth: f32, stencil: u32) -> Self {
        let depth_stencil = vk::ClearDepthStencilValue { depth, stencil };
        let attachment = self.attach(image, vk::ClearValue { depth_stencil });
        if image.aspects().contains(vk::ImageAspectFlags::DEPTH) {
            (self.depth, self.depth_format) = (attachment, image.format);
        }
        if image.aspects().contains(vk::ImageAspectFlags::STENCIL) {
            (self.stencil, self.stencil_format) = (attachment, image.format);
        }
        self
    }

    /// Keeps the contents of the attachments added so far, instead of clearing them.
    pub fn load(mut self) -> Self {
        for attachment in self.colors.iter_mut().chain([&mut self.depth, &mut self.stencil]) {
            attachment.load_op = vk::AttachmentLoadOp::LOAD;
        }
        self
    }

    /// The viewport that covers the render area.
    pub fn viewport(&self) -> vk::Viewport {
        let vk::Rect2D { offset, extent } = self.area;
        let width = extent.width as f32;
        let height = extent.height as f32;
        vk::Viewport { x: offset.x as f32, y: offset.y as f32, width, height, min_depth: 0.0, max_depth: 1.0 }
    }

    pub fn rendering_info(&self) -> vk::RenderingInfo<'_> {
        vk::RenderingInfo::default()
            .flags(self.flags)
            .render_area(self.area)
            .layer_count(self.layers)
            .view_mask(self.view_mask)
            .color_attachments(&self.colors)
            .depth_attachment(&self.depth)
            .stencil_attachment(&self.stencil)
    }

    fn attach(&mut self, image: &Image, clear: vk::ClearValue) -> vk::RenderingAttachmentInfo<'static> {
        self.samples = image.samples;
        vk::RenderingAttachmentInfo::default()
            .image_view(image.view)
            .image_layout(vk::ImageLayout::GENERAL)
            .load_op(vk::AttachmentLoadOp::CLEAR)
            .store_op(vk::AttachmentStoreOp::STORE)
            .clear_value(clear)
    }
}
