//! The vertices that a draw names.

use crate::span::Span;
use crate::state::DrawCall;
use std::ops::Range;

/// A number for each position of a draw. Past the end of an index buffer it is zero.
#[derive(Clone, Copy)]
pub enum Indices<'a> {
    /// Those of a draw without an index buffer: the positions themselves.
    Counting,
    Bytes(&'a [[u8; 1]]),
    Shorts(&'a [[u8; 2]]),
    Words(&'a [[u8; 4]]),
}

/// What is added to each of a draw's [`Indices`] to give a vertex.
pub fn base_vertex(call: &DrawCall) -> u32 {
    call.vertex_offset.map_or(call.first, i32::cast_unsigned)
}

/// Repeats an expression for each width of index.
macro_rules! each_width {
    ($indices:expr, $counting:expr, $stored:ident => $body:expr) => {
        match $indices {
            Indices::Counting => $counting,
            Indices::Bytes($stored) => $body,
            Indices::Shorts($stored) => $body,
            Indices::Words($stored) => $body,
        }
    };
}

fn widen<const N: usize>(index: &[u8; N]) -> u32 {
    let mut bytes = [0; 4];
    bytes[..N].copy_from_slice(index);
    u32::from_le_bytes(bytes)
}

/// The part of a range that is stored.
fn inside<T>(stored: &[T], range: Range<u32>) -> &[T] {
    stored.get(range.start as usize..stored.len().min(range.end as usize)).unwrap_or_default()
}

impl<'a> Indices<'a> {
    pub fn new(buffer: &'a Span, index_bytes: u32, call: &DrawCall) -> Indices<'a> {
        if call.vertex_offset.is_none() {
            return Indices::Counting;
        }
        let stored = buffer.slice(u64::from(call.first) * u64::from(index_bytes), u64::MAX);
        let bytes: &[u8] = match stored.bytes {
            0 => &[],
            // SAFETY: by the crate's contract, the buffer is alive and nothing writes it while a draw reads it.
            length => unsafe { std::slice::from_raw_parts(stored.as_ptr(), length as usize) },
        };
        match index_bytes {
            1 => Indices::Bytes(bytes.as_chunks().0),
            2 => Indices::Shorts(bytes.as_chunks().0),
            _ => Indices::Words(bytes.as_chunks().0),
        }
    }

    /// Appends the numbers at a range of positions.
    pub fn append(self, range: Range<u32>, numbers: &mut Vec<u32>) {
        let length = numbers.len() + range.len();
        each_width!(self, numbers.extend(range), stored => numbers.extend(inside(stored, range).iter().map(widen)));
        numbers.resize(length, 0);
    }

    /// Replaces positions with their numbers.
    pub fn look_up(self, positions: &mut [u32]) {
        each_width!(self, (), stored => positions.iter_mut().for_each(|at| *at = stored.get(*at as usize).map_or(0, widen)));
    }

    /// The first position in a range that holds this index.
    pub fn find(self, index: u32, range: Range<u32>) -> Option<u32> {
        let start = range.start;
        let distance = each_width!(self, None, stored => position_of(index, inside(stored, range)))?;
        Some(start + distance as u32)
    }
}

fn position_of<const N: usize>(wanted: u32, indices: &[[u8; N]]) -> Option<usize> {
    let wanted: [u8; N] = wanted.to_le_bytes().first_chunk().copied().filter(|narrow| widen(narrow) == wanted)?;
    // A block is tested without a branch, so in vectors.
    const BLOCK: usize = 32;
    let is_wanted = |index: &[u8; N]| *index == wanted;
    let is_clear = |block: &&[[u8; N]; BLOCK]| !block.iter().fold(false, |found, index| found | is_wanted(index));
    let skipped = indices.as_chunks().0.iter().take_while(is_clear).count() * BLOCK;
    Some(skipped + indices[skipped..].iter().position(is_wanted)?)
}
