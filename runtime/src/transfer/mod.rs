//! Copies, clears, resolves and blits. Recording reduces each to work on spans and surfaces.

mod blit;
mod record;
mod rows;

pub use blit::{Blit, Blitter};

use crate::image::Surface;
use crate::span::Span;
use crate::workers::Workers;
use rows::{for_each_piece, for_each_row, row, row_mut};
use scoria_format::{Format, MAX_DECODED_BYTES, Texel};

pub enum Transfer {
    /// As many bytes as both have.
    CopyBuffer {
        from: Span,
        to: Span,
    },
    /// As many whole words as fit.
    Fill {
        to: Span,
        word: u32,
    },
    Update {
        to: Span,
        data: Box<[u8]>,
    },
    /// Between surfaces of one extent, texel size and sample count.
    Copy(Box<[Surface; 2]>),
    Clear(Box<Surface>, Texel),
    /// From the samples of the first surface to the second, which has its extent and texel size.
    Resolve(Box<[Surface; 2]>),
    /// From the blocks of the first surface to the texels that they cover.
    Decode(Box<[Surface; 2]>),
    Blit(Box<Blit>),
}

impl Transfer {
    pub fn execute(&self, workers: &Workers) {
        match self {
            Transfer::CopyBuffer { from, to } => copy_bytes(workers, from.address, to.slice(0, from.bytes)),
            Transfer::Update { to, data } => copy_bytes(workers, data.as_ptr() as u64, to.slice(0, data.len() as u64)),
            Transfer::Fill { to, word } => {
                let pattern = Texel { words: [*word; 4], bytes: 4 }.repeated();
                for_each_piece(workers, to.bytes & !3, |offset, bytes| {
                    // SAFETY: the piece is inside the span, and is this job's alone.
                    fill(unsafe { std::slice::from_raw_parts_mut(to.as_ptr().add(offset), bytes) }, &pattern);
                });
            }
            Transfer::Copy(surfaces) => {
                let [from, to] = &**surfaces;
                // SAFETY: both surfaces have this row. It is moved, not borrowed, since the two may overlap.
                for_each_row(workers, to, 1, |at| unsafe {
                    std::ptr::copy(at.pointer(from), at.pointer(to), to.row_bytes());
                });
            }
            Transfer::Clear(to, texel) => {
                let pattern = texel.repeated();
                // SAFETY: the row is this job's alone.
                for_each_row(workers, to, 1, |at| fill(unsafe { row_mut(to, at) }, &pattern));
            }
            Transfer::Resolve(surfaces) => resolve(workers, &surfaces[0], &surfaces[1]),
            Transfer::Decode(surfaces) => decode(workers, &surfaces[0], &surfaces[1]),
            Transfer::Blit(blit) => blit.execute(workers),
        }
    }
}

fn copy_bytes(workers: &Workers, from: u64, to: Span) {
    // SAFETY: the caller has as many bytes at `from` as the span has.
    for_each_piece(workers, to.bytes, |offset, bytes| unsafe {
        std::ptr::copy((from as *const u8).add(offset), to.as_ptr().add(offset), bytes);
    });
}

/// The pattern's length is a multiple of every texel size.
fn fill(bytes: &mut [u8], pattern: &[u8; 96]) {
    let (whole, rest) = bytes.as_chunks_mut();
    whole.fill(*pattern);
    rest.copy_from_slice(&pattern[..rest.len()]);
}

fn resolve(workers: &Workers, from: &Surface, to: &Surface) {
    for_each_row(workers, to, from.samples, |at| {
        // SAFETY: both surfaces have this row, and they belong to different images.
        let (samples, resolved) = unsafe {
            let samples = (0..from.samples).map(|sample| row(from, rows::Row { sample, ..at }));
            (samples.collect::<arrayvec::ArrayVec<_, 8>>(), row_mut(to, at))
        };
        from.format.resolve(&samples, resolved);
    });
}

fn decode(workers: &Workers, blocks: &Surface, texels: &Surface) {
    const COST: u32 = 64;
    let format: &Format = blocks.format;
    let block_row = (format.block[0] * texels.format.bytes) as usize;
    for_each_row(workers, blocks, COST, |at| {
        let top = at.y * format.block[1];
        let mut decoded = [0; MAX_DECODED_BYTES];
        // SAFETY: nothing writes the blocks meanwhile.
        for (index, block) in unsafe { row(blocks, at) }.chunks_exact(format.bytes as usize).enumerate() {
            format.decode_block(block, &mut decoded);
            for (y, source) in (top..texels.extent[1].min(top + format.block[1])).zip(decoded.chunks(block_row)) {
                // SAFETY: the rows that a row of blocks covers are this job's alone.
                let rest = unsafe { &mut row_mut(texels, rows::Row { y, ..at })[index * block_row..] };
                let bytes = rest.len().min(block_row);
                rest[..bytes].copy_from_slice(&source[..bytes]);
            }
        }
    });
}
