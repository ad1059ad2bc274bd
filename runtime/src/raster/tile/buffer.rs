//! One render target's part of a tile, and whether the buffer or the image is up to date.

use super::region::TileRegion;
use super::resolve::resolve;
use super::texels::{Direction, fill_image, fill_tile, transfer};
use crate::image::Surface;
use crate::raster::framebuffer::RenderTarget;
use crate::raster::rect::Rect;
use crate::simd::{CacheLine, InstructionSet, Vector, WIDEST_LANES, with_baseline, with_simd};
use scoria_compiler::stage::fragment::TILE_QUADS;
use scoria_format::FormatKind;

/// After the tile come spare quads: kernels put dead quads in the first, and a vector that starts at the tile's last
/// quad ends in them.
pub const BUFFER_QUADS: usize = TILE_QUADS as usize + WIDEST_LANES / 4;
/// The length of a buffer with eight samples of four words.
pub const MAX_VECTORS: usize = BUFFER_QUADS * 8 * 4;

/// It is filled only when a draw needs it, so that a tile that is only cleared goes straight to the image.
#[derive(Default)]
pub struct TileBuffer {
    /// It never shrinks, so that passes with other formats need not zero it again.
    memory: Vec<CacheLine>,
    /// The vectors in use: one for each word of each sample of each quad.
    length: usize,
    content: Content,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Content {
    #[default]
    InImage,
    /// Neither the image nor the buffer has this texel yet.
    Cleared([u32; 4]),
    /// The buffer and the image agree.
    Loaded,
    Changed,
}

impl TileBuffer {
    pub fn begin(&mut self, surface: &Surface, clear: Option<[u32; 4]>) {
        self.length = BUFFER_QUADS * surface.samples as usize * surface.format.words();
        self.content = clear.map_or(Content::InImage, Content::Cleared);
    }

    /// Makes the vectors hold the tile.
    #[inline]
    pub fn prepare(&mut self, surface: &Surface, region: &mut TileRegion, will_change: bool) -> &mut [Vector] {
        if let Content::InImage | Content::Cleared(_) = self.content {
            self.fill(surface, region);
        }
        if will_change {
            self.content = Content::Changed;
        }
        self.vectors()
    }

    /// Spares the load or the clear, since every sample of the region is about to be replaced.
    pub fn prepare_to_replace(&mut self) {
        self.allocate();
        self.content = Content::Changed;
    }

    /// What [`TileBuffer::prepare`] has filled. Before that it may be empty.
    #[inline]
    pub fn vectors(&mut self) -> &mut [Vector] {
        bytemuck::cast_slice_mut(&mut self.memory).get_mut(..self.length).unwrap_or_default()
    }

    pub fn clear(&mut self, surface: &Surface, region: &mut TileRegion, rect: Rect, texel: [u32; 4]) {
        let rect = rect.intersect(region.rect());
        if rect == region.rect() {
            self.content = Content::Cleared(texel);
        } else {
            fill_tile(self.prepare(surface, region, true), surface, rect, texel);
        }
    }

    /// Brings the image up to date.
    pub fn store(&mut self, surface: &Surface, region: &mut TileRegion) {
        match self.content {
            Content::Cleared(texel) => {
                fill_image(surface, region, texel);
                self.content = Content::InImage;
            }
            Content::Changed => {
                self.store_to(surface, region);
                self.content = Content::Loaded;
            }
            Content::InImage | Content::Loaded => {}
        }
    }

    /// Brings part of the image up to date, if the buffer may have changed.
    pub fn store_part(&mut self, surface: &Surface, part: &mut TileRegion) {
        if self.content == Content::Changed {
            self.store_to(surface, part);
        }
    }

    /// Ends the pass: stores if that is wanted, and resolves. The buffer is then spoiled.
    pub fn finish(&mut self, instructions: InstructionSet, target: &RenderTarget, region: &mut TileRegion) {
        let content = self.content;
        if target.is_stored {
            self.store(&target.surface, region);
        }
        match (target.resolve, content) {
            (None, _) => {}
            (Some((to, _)), Content::Cleared(texel)) => fill_image(&to, region, texel),
            (Some((to, mode)), _) => {
                let pixels = region.rect();
                let tile = self.prepare(&target.surface, region, false);
                with_simd!(instructions, simd => resolve(simd, tile, &target.surface, pixels, mode));
                self.store_to(&to.first_sample(), region);
            }
        }
    }

    fn allocate(&mut self) {
        self.memory.resize(self.memory.len().max(self.length.div_ceil(4)), CacheLine::ZERO);
    }

    /// Memory sets the pace here, so wider vectors would gain nothing.
    #[inline(always)]
    fn transfer(&mut self, surface: &Surface, region: &mut TileRegion, direction: Direction) {
        with_baseline(
            #[inline(always)]
            |simd| transfer(simd, self.vectors(), surface, region, direction),
        );
    }

    fn store_to(&mut self, surface: &Surface, region: &mut TileRegion) {
        self.transfer(surface, region, Direction::Store);
    }

    fn fill(&mut self, surface: &Surface, region: &mut TileRegion) {
        self.allocate();
        let Content::Cleared(texel) = self.content else { return self.load(surface, region) };
        let texel = texel.map(|word| Vector([word as i32; 4]));
        let tile = self.vectors();
        match surface.format.words() {
            1 => tile.fill(texel[0]),
            2 => tile.as_chunks_mut().0.fill([texel[0], texel[1]]),
            3 => tile.as_chunks_mut().0.fill([texel[0], texel[1], texel[2]]),
            _ => tile.as_chunks_mut().0.fill(texel),
        }
        self.content = Content::Changed;
    }

    fn load(&mut self, surface: &Surface, region: &mut TileRegion) {
        self.transfer(surface, region, Direction::Load);
        // Tests compare whole words, and the bits above a narrow depth or a stencil may hold anything.
        if let (FormatKind::Depth | FormatKind::Stencil, Some(channel)) =
            (surface.format.kind, surface.format.channels[0])
        {
            let mask = channel.ones() as i32;
            bytemuck::cast_slice_mut(self.vectors()).iter_mut().for_each(|word: &mut i32| *word &= mask);
        }
        self.content = Content::Loaded;
    }
}
