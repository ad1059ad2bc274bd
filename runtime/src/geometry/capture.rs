//! Transform feedback.

use super::primitives::Primitives;
use crate::span::Span;
use crate::state::MAX_CAPTURE_BUFFERS;
use arrayvec::ArrayVec;
use scoria_compiler::shader::ShaderInfo;
use scoria_compiler::stage::geometry::VertexLayout;

/// The buffers of active transform feedback.
#[derive(Clone, Debug, Default)]
pub struct Capture {
    pub buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// Where the next vertex goes in each, in bytes. This is what a counter buffer holds.
    pub offsets: [u64; MAX_CAPTURE_BUFFERS],
}

/// What a pipeline captures.
pub struct CaptureLayout {
    record_words: usize,
    buffers: Vec<BufferLayout>,
}

struct BufferLayout {
    index: usize,
    stream: usize,
    stride: u64,
    /// A word of the vertex's record, and its offset in the buffer's.
    words: Vec<(usize, u64)>,
}

impl CaptureLayout {
    pub fn new(last: &ShaderInfo, layout: &VertexLayout) -> CaptureLayout {
        let buffer = |index: usize| {
            let captured = last.outputs.iter().filter_map(|output| {
                let (_, offset) = output.capture.filter(|&(buffer, _)| usize::from(buffer) == index)?;
                Some((usize::from(output.stream), (layout.word(output.slot)? as usize, u64::from(offset))))
            });
            let (streams, words): (Vec<_>, _) = captured.unzip();
            Some(BufferLayout { index, stream: *streams.first()?, stride: last.capture_strides[index].into(), words })
        };
        let buffers = (0..MAX_CAPTURE_BUFFERS).filter_map(buffer).collect();
        CaptureLayout { record_words: layout.words() as usize, buffers }
    }
}

impl Capture {
    /// Appends the primitives that fit in all the buffers of a stream, and gives their number.
    pub(super) fn write(&mut self, layout: &CaptureLayout, stream: usize, records: &[u32], from: &Primitives) -> u64 {
        let is_written = |buffer: &&BufferLayout| buffer.stream == stream && self.buffers[buffer.index].address != 0;
        let buffers: ArrayVec<_, MAX_CAPTURE_BUFFERS> = layout.buffers.iter().filter(is_written).collect();
        let fitting = buffers.iter().filter_map(|buffer| {
            let left = self.buffers[buffer.index].bytes.saturating_sub(self.offsets[buffer.index]);
            left.checked_div(buffer.stride * from.size as u64)
        });
        let count = fitting.fold(from.count() as u64, u64::min);
        for buffer in buffers {
            let span = self.buffers[buffer.index];
            let offset = &mut self.offsets[buffer.index];
            for &vertex in &from.indices[..count as usize * from.size] {
                let record = &records[vertex as usize * layout.record_words..];
                buffer.words.iter().for_each(|&(word, within)| span.write(*offset + within, record[word]));
                *offset += buffer.stride;
            }
        }
        count
    }
}
