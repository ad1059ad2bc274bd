//! Shares the rows of a surface, or the bytes of a span, among the workers.

use crate::image::{Row, Surface};
use crate::span::Span;
use crate::workers::Workers;

/// The bytes that a worker takes at a time. Fewer would be copied sooner than another worker could wake.
const PIECE_BYTES: u64 = 256 << 10;

/// Gives `job` each piece of a span, after the piece's offset, which is a multiple of a large power of two.
pub fn for_each_piece(workers: &Workers, span: Span, job: impl Fn(u64, Span) + Sync) {
    workers.for_each(span.bytes.div_ceil(PIECE_BYTES) as usize, |_, piece| {
        let offset = piece as u64 * PIECE_BYTES;
        job(offset, span.slice(offset, PIECE_BYTES));
    });
}

/// Runs `job` for each row of each slice and sample. It takes about `cost` times as long as a copy of the row.
pub fn for_each_row(workers: &Workers, surface: &Surface, cost: u32, job: impl Fn(Row) + Sync) {
    if surface.is_empty() {
        return;
    }
    let [_, height, slices] = surface.extent;
    let rows = height * slices * surface.samples;
    let rows_in_piece = PIECE_BYTES.div_ceil(surface.row_bytes() as u64 * u64::from(cost)) as u32;
    workers.for_each(rows.div_ceil(rows_in_piece) as usize, |_, piece| {
        let first = piece as u32 * rows_in_piece;
        for index in first..rows.min(first + rows_in_piece) {
            job(Row { y: index % height, slice: index / height % slices, sample: index / height / slices });
        }
    });
}
