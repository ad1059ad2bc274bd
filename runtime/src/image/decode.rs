//! Decodes compressed blocks into the planes that samplers read.

use super::s3tc;
use super::{Row, Surface};
use crate::simd::with_baseline;
use arrayvec::ArrayVec;
use scoria_format::{Format, FormatKind, MAX_DECODED_BYTES};

const MAX_BLOCK_HEIGHT: usize = 12;

pub(super) fn decode_row_of_blocks(blocks: &Surface, texels: &Surface, row: Row) {
    let block_height = blocks.format.block[1];
    // SAFETY: the rows that a row of blocks covers are this job's alone.
    let covered = |y| unsafe { texels.row(Row { y: row.y * block_height + y, ..row }).as_bytes_mut() };
    let mut rows: ArrayVec<_, MAX_BLOCK_HEIGHT> = (0..block_height).map(covered).collect();
    // SAFETY: by the contract of the surface's span, nothing writes the blocks while they are read.
    decode_row(blocks.format, unsafe { blocks.row(row).as_bytes() }, &mut rows);
}

/// The rows may end inside a block, and those below the image are empty.
fn decode_row(format: &'static Format, blocks: &[u8], rows: &mut [&mut [u8]]) {
    let done = match (format.kind, <&mut [_; 4]>::try_from(&mut *rows)) {
        (FormatKind::Compressed(codec, _), Ok(rows)) => with_baseline(
            #[inline(always)]
            |simd| s3tc::decode(simd, codec, blocks, rows.each_mut().map(|row| row.as_chunks_mut().0)),
        ),
        _ => 0,
    };
    let width = (format.block[0] * format.decoded().bytes) as usize;
    let mut decoded = [0; MAX_DECODED_BYTES];
    for (index, block) in blocks.chunks_exact(format.bytes as usize).enumerate().skip(done) {
        format.decode_block(block, &mut decoded);
        for (row, source) in rows.iter_mut().zip(decoded.chunks_exact(width)) {
            let place = row.get_mut(index * width..).unwrap_or_default();
            // A copy of the usual length is spelt out, since a call to copy so little would cost more than the copy.
            if let (Some(place), Ok(source)) = (place.first_chunk_mut(), s3tc::DecodedRow::try_from(source)) {
                *place = source;
            } else {
                let length = width.min(place.len());
                place[..length].copy_from_slice(&source[..length]);
            }
        }
    }
}
