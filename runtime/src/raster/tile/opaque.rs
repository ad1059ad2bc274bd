//! Holds back the fragments of opaque draws, so that those that later ones hide are never shaded.

use super::fragments::quad;
use crate::raster::bin::Chunk;
use crate::raster::scene::QueuedDraw;
use scoria_compiler::stage::fragment::{Quad, TILE_QUADS, full_coverage};
use std::ops::Range;

/// Fragments of one draw and one chunk.
pub struct FragmentBatch<'a> {
    pub draw: &'a QueuedDraw<'a>,
    pub chunk: &'a Chunk,
    /// In the tile's list.
    pub fragments: Range<usize>,
}

#[derive(Default)]
pub struct OpaqueQueue<'a> {
    batches: Vec<FragmentBatch<'a>>,
}

impl<'a> OpaqueQueue<'a> {
    pub fn is_empty(&self) -> bool {
        self.batches.is_empty()
    }

    /// The batch follows the one before in the tile's list.
    pub fn push(&mut self, batch: FragmentBatch<'a>) {
        match self.batches.last_mut() {
            Some(last) if std::ptr::eq(last.draw, batch.draw) && std::ptr::eq(last.chunk, batch.chunk) => {
                last.fragments.end = batch.fragments.end;
            }
            _ => self.batches.push(batch),
        }
    }

    /// Takes from each fragment the samples that later ones replace, and drops those that have none left. Returns
    /// whether the rest cover every sample of `pixels` pixels.
    pub fn drop_hidden(&mut self, fragments: &mut [Quad], pixels: usize) -> bool {
        let mut replaced = [0; TILE_QUADS as usize];
        let mut kept = 0;
        for batch in self.batches.iter_mut().rev() {
            let quads = &mut fragments[batch.fragments.clone()];
            let mut start = quads.len();
            for index in (0..quads.len()).rev() {
                let [covered, alive, key] = bytemuck::cast::<Quad, [u32; 3]>(quads[index]);
                let replaced = &mut replaced[key as usize % TILE_QUADS as usize];
                let left = alive & !*replaced;
                *replaced |= alive;
                quads[start - 1] = quad(covered, left, key);
                start -= usize::from(left != 0);
            }
            batch.fragments.start += start;
            kept += batch.fragments.len();
        }
        let Some(first) = self.batches.first().filter(|_| 4 * kept >= pixels) else { return false };
        let whole = full_coverage(first.draw.draw.raster.fixed.samples);
        4 * replaced.iter().filter(|&&samples| samples == whole).count() == pixels
    }

    /// Empties the queue, and gives the batches that have fragments.
    pub fn drain(&mut self) -> impl Iterator<Item = FragmentBatch<'a>> {
        self.batches.drain(..).filter(|batch| !batch.fragments.is_empty())
    }
}
