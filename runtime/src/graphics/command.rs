//! Recorded graphics commands.

use super::link::Link;
use super::resources::ResourcesIndex;
use crate::geometry::Capture;
use crate::query::{Destination, Pool};
use crate::raster::Framebuffer;
use crate::span::Span;
use crate::state::{DrawCall, DynamicState, MAX_CAPTURE_BUFFERS, VertexBuffers};
use ash::vk;
use std::ops::Range;
use std::sync::Arc;

/// The counter buffer of each transform feedback buffer. It is empty where there is none.
type CaptureCounters = Box<[Span; MAX_CAPTURE_BUFFERS]>;

/// What is bound for a draw, apart from descriptors and push constants. Draws share it until something changes, and
/// its parts for longer, so the rasteriser can tell what is unchanged from their addresses.
pub struct Snapshot {
    pub(super) link: Arc<Link>,
    pub(super) state: Arc<DynamicState>,
    pub(super) buffers: Arc<VertexBuffers>,
}

/// Whatever is larger than a direct draw is boxed, to keep long lists of draws small.
pub enum GraphicsCommand {
    /// Ends the open pass first, if there is one.
    BeginRendering(Box<Framebuffer>),
    EndRendering,
    Draw {
        state: Arc<Snapshot>,
        resources: ResourcesIndex,
        calls: Calls,
    },
    Clear {
        attachments: Box<[vk::ClearAttachment]>,
        rects: Box<[vk::ClearRect]>,
    },
    BeginCapture {
        start: Box<Capture>,
        counters: CaptureCounters,
    },
    EndCapture {
        counters: CaptureCounters,
    },
    Query(Arc<Pool>, QueryCommand),
}

impl GraphicsCommand {
    /// Whether conditional rendering can discard it.
    pub fn is_conditional(&self) -> bool {
        matches!(self, GraphicsCommand::Draw { .. } | GraphicsCommand::Clear { .. })
    }
}

pub enum QueryCommand {
    Reset(Range<u32>),
    Begin { query: u32, stream: usize },
    End { query: u32 },
    Timestamp { query: u32 },
    Copy(Range<u32>, Destination),
}

/// The draws of one command.
pub enum Calls {
    One(DrawCall),
    Many(Box<[DrawCall]>),
    Indirect(Box<Indirect>),
    /// A grid of task or mesh workgroups.
    Grid([u32; 3]),
    IndirectGrids(Box<Indirect>),
    /// As many vertices as transform feedback has written past `offset`.
    Captured {
        counter: Box<Span>,
        offset: u32,
        stride: u32,
        first_instance: u32,
        instances: u32,
    },
}

/// Draws whose arguments lie in a buffer.
pub struct Indirect {
    pub arguments: Span,
    pub stride: u32,
    pub indexed: bool,
    pub max_count: u32,
    /// Holds the number of draws, if that is not `max_count`.
    pub count: Option<Span>,
}

impl Calls {
    /// Whether some of the draws' records lie outside their buffer.
    pub(super) fn overruns(&self) -> bool {
        match self {
            Calls::Indirect(indirect) => indirect.calls().count() < indirect.count() as usize,
            Calls::IndirectGrids(indirect) => indirect.grids().count() < indirect.count() as usize,
            _ => false,
        }
    }

    /// Visits each grid with the index of its draw, reading buffers as they are now.
    pub(super) fn for_each_grid(&self, mut visit: impl FnMut([u32; 3], u32)) {
        match self {
            Calls::Grid(grid) => visit(*grid, 0),
            Calls::IndirectGrids(indirect) => indirect.grids().zip(0..).for_each(|(grid, index)| visit(grid, index)),
            _ => log::error!("a draw of vertices is skipped, because a mesh shader is bound"),
        }
    }

    /// Visits the draws that have vertices and instances, reading buffers as they are now.
    pub(super) fn for_each(&self, mut visit: impl FnMut(DrawCall)) {
        let mut visit = |call: DrawCall| {
            if call.count > 0 && call.instances > 0 {
                visit(call);
            }
        };
        match *self {
            Calls::One(call) => visit(call),
            Calls::Many(ref calls) => calls.iter().copied().for_each(visit),
            Calls::Indirect(ref indirect) => indirect.calls().for_each(visit),
            Calls::Grid(_) | Calls::IndirectGrids(_) => {
                log::error!("a draw of meshes is skipped, because no mesh shader is bound")
            }
            Calls::Captured { ref counter, offset, stride, first_instance, instances } => {
                let bytes = counter.read::<u32>(0).unwrap_or(0).saturating_sub(offset);
                let count = bytes.checked_div(stride).unwrap_or(0);
                visit(DrawCall { count, first_instance, instances, ..DrawCall::default() });
            }
        }
    }
}

impl Indirect {
    fn count(&self) -> u32 {
        self.count.map_or(self.max_count, |count| count.read::<u32>(0).unwrap_or(0).min(self.max_count))
    }

    /// The index of each draw, and the offset of its record.
    fn records(&self) -> impl Iterator<Item = (u32, u64)> {
        // No valid stride is zero, and with that one the buffer would never end.
        let stride = u64::from(self.stride.max(size_of::<u32>() as u32));
        (0..self.count()).map(move |index| (index, u64::from(index) * stride))
    }

    /// This and the next end early at the first record that is not all inside the buffer.
    fn grids(&self) -> impl Iterator<Item = [u32; 3]> {
        self.records().map_while(|(_, offset)| self.arguments.read(offset))
    }

    fn calls(&self) -> impl Iterator<Item = DrawCall> {
        self.records().map_while(move |(draw_index, offset)| {
            Some(if self.indexed {
                let [count, instances, first, base, first_instance] = self.arguments.read::<[u32; 5]>(offset)?;
                DrawCall { first, count, vertex_offset: Some(base as i32), first_instance, instances, draw_index }
            } else {
                let [count, instances, first, first_instance] = self.arguments.read::<[u32; 4]>(offset)?;
                DrawCall { first, count, vertex_offset: None, first_instance, instances, draw_index }
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span(words: &[u32]) -> Span {
        // SAFETY: the tests only read the span, while the words live.
        unsafe { Span::new(words.as_ptr() as u64, size_of_val(words) as u64) }
    }

    fn counts_and_indices(calls: Calls) -> Vec<(u32, u32)> {
        let mut seen = Vec::new();
        calls.for_each(|call| seen.push((call.count, call.draw_index)));
        seen
    }

    #[test]
    fn indirect_draws_stop_at_the_end_of_their_buffer() {
        let words = [3, 1, 0, 0, 0, 1, 0, 0, 9, 1, 0, 0, 12, 1, 0];
        let indirect =
            Indirect { arguments: span(&words), stride: 16, indexed: false, max_count: u32::MAX, count: None };
        assert_eq!(counts_and_indices(Calls::Indirect(indirect.into())), [(3, 0), (9, 2)]);
    }

    #[test]
    fn a_stride_of_zero_does_not_repeat_a_draw_for_ever() {
        let words = [3, 1, 0, 0];
        let indirect =
            Indirect { arguments: span(&words), stride: 0, indexed: false, max_count: u32::MAX, count: None };
        assert_eq!(counts_and_indices(Calls::Indirect(indirect.into())), [(3, 0)]);
    }

    #[test]
    fn a_counter_below_its_offset_draws_nothing() {
        let counter = [100];
        let calls = |offset| Calls::Captured {
            counter: span(&counter).into(),
            offset,
            stride: 16,
            first_instance: 0,
            instances: 1,
        };
        assert_eq!(counts_and_indices(calls(4)), [(6, 0)]);
        assert_eq!(counts_and_indices(calls(104)), []);
    }
}
