//! Shares the rows of a surface, or the bytes of a span, among the workers.

use crate::image::Surface;
use crate::workers::Workers;

/// Moving less than this takes no longer than waking a worker.
const PIECE_BYTES: u64 = 256 << 10;

#[derive(Clone, Copy)]
pub struct Row {
    pub y: u32,
    pub slice: u32,
    pub sample: u32,
}

impl Row {
    pub fn pointer(self, surface: &Surface) -> *mut u8 {
        (surface.address_of([0, self.y, self.slice]) + u64::from(self.sample) * surface.sample_pitch) as *mut u8
    }
}

/// # Safety
/// The surface has the row, and nothing writes it meanwhile.
pub unsafe fn row<'a>(surface: &Surface, at: Row) -> &'a [u8] {
    // SAFETY: by the caller's word.
    unsafe { std::slice::from_raw_parts(at.pointer(surface), surface.row_bytes()) }
}

/// # Safety
/// The surface has the row, and nothing else uses it meanwhile.
pub unsafe fn row_mut<'a>(surface: &Surface, at: Row) -> &'a mut [u8] {
    // SAFETY: by the caller's word.
    unsafe { std::slice::from_raw_parts_mut(at.pointer(surface), surface.row_bytes()) }
}

/// Gives `job` the offset and the length of each piece. Offsets are multiples of a large power of two.
pub fn for_each_piece(workers: &Workers, bytes: u64, job: impl Fn(usize, usize) + Sync) {
    workers.for_each(bytes.div_ceil(PIECE_BYTES) as usize, |_, piece| {
        let offset = piece as u64 * PIECE_BYTES;
        job(offset as usize, PIECE_BYTES.min(bytes - offset) as usize);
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
