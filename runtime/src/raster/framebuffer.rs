//! The attachments of a pass as render targets, and its grid of tiles.

use super::implicit_samples::ImplicitSamples;
use super::rect::{Rect, TILE_SHIFT};
use super::rendering::{Attachment, Rendering};
use crate::image::{BlockView, ImageView, MAX_EXTENT, MAX_LAYERS, Surface};
use crate::state::MAX_COLOR_ATTACHMENTS;
use crate::transfer::Transfer;
use ash::vk;
use scoria_format::FormatKind;
use std::sync::Arc;

/// Render targets are numbered: first the colours, and then these.
pub const DEPTH: usize = MAX_COLOR_ATTACHMENTS;
pub const STENCIL: usize = DEPTH + 1;
pub const RENDER_TARGETS: usize = STENCIL + 1;

/// A framebuffer is at most as large as an image. With [`MAX_LAYERS`] of that size, the number of a tile fits 32 bits.
const MAX_SIZE: i32 = MAX_EXTENT as i32;

/// What a command buffer keeps of a [`Rendering`]. It is small, since one may hold many thousands.
pub struct Framebuffer {
    targets: [Option<Box<RenderTarget>>; RENDER_TARGETS],
    /// The compressed blocks that the pass may write.
    pub(crate) block_views: Vec<Arc<BlockView>>,
    /// Inside every target, as are the layers.
    pub area: Rect,
    pub layer_count: u32,
    pub view_mask: u32,
    /// The tiles of one layer.
    grid: Rect,
}

/// One aspect of one attachment.
pub struct RenderTarget {
    pub surface: Surface,
    /// The texel that the pass starts with, unless it starts with the image's.
    pub clear: Option<[u32; 4]>,
    pub is_stored: bool,
    pub resolve: Option<(Surface, vk::ResolveModeFlags)>,
    implicit: Option<Box<ImplicitSamples>>,
}

impl From<Rendering> for Box<Framebuffer> {
    fn from(rendering: Rendering) -> Box<Framebuffer> {
        let samples = rendering.implicit_samples;
        let targets = std::array::from_fn(|index| match index {
            DEPTH => RenderTarget::new(rendering.depth.as_ref()?, samples, |view| view.depth),
            STENCIL => RenderTarget::new(rendering.stencil.as_ref()?, samples, |view| view.stencil),
            _ => RenderTarget::new(rendering.colors.get(index)?.as_ref()?, samples, |view| view.color),
        });
        let view_mask = rendering.view_mask;
        let mut layer_count = view_mask.checked_ilog2().map_or(rendering.layers.min(MAX_LAYERS), |last| last + 1);
        let mut area = Rect::from(rendering.area).intersect(Rect { min: [0; 2], max: [MAX_SIZE; 2] });
        let surfaces =
            |target: &RenderTarget| [target.surface].into_iter().chain(target.resolve.map(|(surface, _)| surface));
        for [width, height, slices] in
            targets.iter().flatten().flat_map(|target| surfaces(target)).map(|surface| surface.extent)
        {
            area = area.intersect(Rect { min: [0; 2], max: [width as i32, height as i32] });
            layer_count = layer_count.min(slices);
        }
        let grid = if area.is_empty() { Rect::default() } else { area.cells(TILE_SHIFT) };
        let block_views = rendering.block_views().cloned().collect();
        Box::new(Framebuffer { targets, block_views, area, layer_count, view_mask, grid })
    }
}

impl Framebuffer {
    pub fn target(&self, index: usize) -> Option<&RenderTarget> {
        self.targets.get(index)?.as_deref()
    }

    pub fn targets(&self) -> impl Iterator<Item = (usize, &RenderTarget)> {
        (0..RENDER_TARGETS).filter_map(|index| Some((index, self.target(index)?)))
    }

    /// What must be done before the pass begins.
    pub fn loads(&self) -> impl Iterator<Item = &Transfer> {
        self.targets().filter_map(|(_, target)| target.implicit.as_ref()?.load.as_ref())
    }

    /// A bit for each colour attachment.
    pub fn color_bits(&self) -> u32 {
        self.targets().filter(|&(index, _)| index < DEPTH).fold(0, |bits, (index, _)| bits | 1 << index)
    }

    /// The layers that the pass may touch.
    pub fn layers(&self) -> impl Iterator<Item = u32> {
        (0..self.layer_count).filter(|layer| self.view_mask == 0 || self.view_mask >> layer & 1 != 0)
    }

    /// Each draw runs once for each of these.
    pub fn views(&self) -> impl Iterator<Item = u32> {
        self.layers().take(if self.view_mask == 0 { 1 } else { usize::MAX })
    }

    /// The number of a tile.
    pub fn tile_at(&self, place: [i32; 2], layer: u32) -> u32 {
        layer * self.grid.area() as u32 + self.grid.index_of(place) as u32
    }

    /// The pixels of a whole tile, and its layer.
    pub fn tile(&self, tile: u32) -> (Rect, u32) {
        let count = self.grid.area() as u32;
        (Rect::cell(self.grid.point_at((tile % count) as usize), TILE_SHIFT), tile / count)
    }

    pub fn all_tiles(&self) -> impl Iterator<Item = u32> {
        let count = self.grid.area() as u32;
        self.layers().flat_map(move |layer| layer * count..(layer + 1) * count)
    }
}

impl RenderTarget {
    fn new(
        attachment: &Attachment,
        implicit_samples: Option<u32>,
        aspect: fn(&ImageView) -> Option<Surface>,
    ) -> Option<Box<RenderTarget>> {
        let surface = aspect(&attachment.view)?;
        let resolve = attachment.resolve.as_ref().and_then(|view| Some((aspect(view)?, attachment.resolve_mode)));
        let mut target = RenderTarget {
            surface,
            clear: None,
            is_stored: attachment.store != vk::AttachmentStoreOp::DONT_CARE,
            resolve: resolve.filter(|(to, mode)| to.format.bytes == surface.format.bytes && !mode.is_empty()),
            implicit: None,
        };
        if let Some(samples) = implicit_samples.filter(|_| surface.samples == 1) {
            let implicit = ImplicitSamples::new(surface, samples, attachment.load == vk::AttachmentLoadOp::LOAD)?;
            // A colour that is stored is resolved even if the program names no mode.
            let mode = match attachment.resolve_mode {
                named if !named.is_empty() || !surface.format.is_color() => named,
                _ if surface.format.numeric.is_integer() => vk::ResolveModeFlags::SAMPLE_ZERO,
                _ => vk::ResolveModeFlags::AVERAGE,
            };
            let is_kept = target.is_stored && attachment.store != vk::AttachmentStoreOp::NONE && !mode.is_empty();
            target.surface = implicit.surface;
            target.is_stored = false;
            target.resolve = is_kept.then_some((surface, mode));
            target.implicit = Some(implicit.into());
        }
        target.clear = (attachment.load == vk::AttachmentLoadOp::CLEAR).then(|| target.pack(attachment.clear));
        Some(Box::new(target))
    }

    pub fn pack(&self, value: vk::ClearValue) -> [u32; 4] {
        let format = self.surface.format;
        // SAFETY: the target's aspect says which member was written, and any bits are valid for each.
        let components = unsafe {
            match format.kind {
                // Depths are compared as integers, so a negative zero must lose its sign.
                FormatKind::Depth => [(value.depth_stencil.depth + 0.0).to_bits(), 0, 0, 0],
                FormatKind::Stencil => [value.depth_stencil.stencil, 0, 0, 0],
                _ => value.color.uint32,
            }
        };
        format.pack(components).words
    }
}
