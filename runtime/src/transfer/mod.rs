//! Copies, clears, resolves and blits. Recording reduces each to work on spans and surfaces.
//!
//! Every access goes through a span or a row of a surface, which is cut to fit, so no transfer can reach outside them.

mod blit;
mod decode;
mod indirect;
mod record;
mod rows;

pub use blit::{Blit, Blitter};
pub use decode::BlockViews;
pub use indirect::IndirectCopies;

use crate::image::{DecodedPart, Row, Surface};
use crate::span::Span;
use crate::workers::Workers;
use arrayvec::ArrayVec;
use ash::vk;
use rows::{for_each_piece, for_each_row};
use scoria_format::Texel;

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
    /// From the first surface to the second, which has its extent, texel size and sample count.
    Copy(Box<[Surface; 2]>),
    Clear(Box<Surface>, Texel),
    /// From the samples of the first surface to the second, which has its extent and texel size.
    Resolve(Box<[Surface; 2]>, vk::ResolveModeFlags),
    Decode(Box<DecodedPart>),
    Indirect(Box<IndirectCopies>),
}

impl Transfer {
    pub fn execute(&self, workers: &Workers) {
        match self {
            Transfer::CopyBuffer { from, to } => copy_bytes(workers, *from, *to),
            Transfer::Update { to, data } => {
                // SAFETY: the span is only read, and only while `data` is borrowed.
                let from = unsafe { Span::new(data.as_ptr() as u64, data.len() as u64) };
                copy_bytes(workers, from, *to);
            }
            Transfer::Fill { to, word } => {
                let pattern = Texel { words: [*word; 4], bytes: 4 }.repeated();
                for_each_piece(workers, to.slice(0, to.bytes & !3), |_, piece| fill(piece, &pattern));
            }
            Transfer::Copy(surfaces) => {
                for (_, [from, to]) in Surface::split(**surfaces, 0) {
                    for_each_row(workers, &to, 1, |row| to.row(row).copy_from(from.row(row)));
                }
            }
            Transfer::Clear(to, texel) => {
                let pattern = texel.repeated();
                for (_, [to]) in Surface::split([**to], 0) {
                    for_each_row(workers, &to, 1, |row| fill(to.row(row), &pattern));
                }
            }
            Transfer::Resolve(surfaces, mode) => {
                Surface::split(**surfaces, 0).for_each(|(_, [from, to])| resolve(workers, &from, &to, *mode))
            }
            Transfer::Indirect(copies) => copies.execute(workers),
            Transfer::Decode(part) => decode::refresh(workers, part),
        }
    }
}

fn copy_bytes(workers: &Workers, from: Span, to: Span) {
    for_each_piece(workers, from, |offset, piece| to.slice(offset, piece.bytes).copy_from(piece));
}

/// The pattern's length is a multiple of every texel size.
fn fill(span: Span, pattern: &[u8; 96]) {
    // SAFETY: the slice lasts for this one write, which nothing races with by the span's contract.
    let bytes = unsafe { span.as_bytes_mut() };
    let (whole, rest) = bytes.as_chunks_mut();
    whole.fill(*pattern);
    rest.copy_from_slice(&pattern[..rest.len()]);
}

fn resolve(workers: &Workers, from: &Surface, to: &Surface, mode: vk::ResolveModeFlags) {
    for_each_row(workers, to, from.samples, |row| {
        // SAFETY: by the contract of the surfaces' spans, nothing writes the samples while they are read.
        let samples = (0..from.samples).map(|sample| unsafe { from.row(Row { sample, ..row }).as_bytes() });
        let samples: ArrayVec<_, 8> = samples.collect();
        // SAFETY: by the same contract, nothing else touches the row while it is written.
        from.format.resolve_by(mode, &samples, unsafe { to.row(row).as_bytes_mut() });
    });
}
