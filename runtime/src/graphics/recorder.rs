//! The graphics state of a command buffer.

use super::command::{Calls, Command, Snapshot};
use super::pipeline::GraphicsPipeline;
use crate::geometry::Capture;
use crate::raster::Rendering;
use crate::span::Span;
use crate::state::{DynamicState, MAX_CAPTURE_BUFFERS, VertexBuffers};
use scoria_compiler::abi::Resources;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Default)]
pub struct Recorder {
    pub capture_buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// The passes that make each remaining subpass of a render pass.
    pub subpasses: VecDeque<Vec<Rendering>>,
    pipeline: Option<Arc<GraphicsPipeline>>,
    /// What commands have set. Binding a pipeline does not disturb it.
    dynamic_values: DynamicState,
    buffers: Arc<VertexBuffers>,
    /// This and the next are absent when they are out of date.
    resolved: Option<Arc<DynamicState>>,
    snapshot: Option<Arc<Snapshot>>,
}

impl Recorder {
    pub fn bind_pipeline(&mut self, pipeline: &Arc<GraphicsPipeline>) {
        if !self.pipeline.as_ref().is_some_and(|bound| Arc::ptr_eq(bound, pipeline)) {
            self.pipeline = Some(pipeline.clone());
            self.resolved = None;
            self.snapshot = None;
        }
    }

    /// The dynamic state, to change it.
    pub fn state(&mut self) -> &mut DynamicState {
        self.resolved = None;
        self.snapshot = None;
        &mut self.dynamic_values
    }

    /// The vertex and index buffers, to change them.
    pub fn buffers(&mut self) -> &mut VertexBuffers {
        self.snapshot = None;
        Arc::make_mut(&mut self.buffers)
    }

    /// `None` if no pipeline is bound.
    pub fn draw(&mut self, resources: &Arc<Resources>, calls: Calls) -> Option<Command> {
        let pipeline = self.pipeline.as_ref()?;
        let state = self.snapshot.get_or_insert_with(|| {
            let state = self.resolved.get_or_insert_with(|| pipeline.resolve(&self.dynamic_values)).clone();
            Arc::new(Snapshot { pipeline: pipeline.clone(), state, buffers: self.buffers.clone() })
        });
        Some(Command::Draw { state: state.clone(), resources: resources.clone(), calls })
    }

    pub fn begin_capture(&self, counters: [Span; MAX_CAPTURE_BUFFERS]) -> Command {
        let start = Capture { buffers: self.capture_buffers, ..Capture::default() };
        Command::BeginCapture { start: start.into(), counters: counters.into() }
    }
}
