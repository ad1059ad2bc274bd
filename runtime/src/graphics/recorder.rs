//! The graphics state of a command buffer.

use super::command::{Calls, GraphicsCommand, Snapshot};
use super::link::Link;
use super::pipeline::{GraphicsPipeline, GraphicsShaderObject};
use super::resources::ResourcesIndex;
use super::shaders::ShaderSet;
use crate::geometry::Capture;
use crate::raster::Rendering;
use crate::span::Span;
use crate::state::{DynamicState, FixedState, MAX_CAPTURE_BUFFERS, VertexBuffers};
use scoria_compiler::shader::Stage;
use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Recorder {
    pub capture_buffers: [Span; MAX_CAPTURE_BUFFERS],
    /// The passes that make each remaining subpass of a render pass.
    pub subpasses: VecDeque<Vec<Rendering>>,
    /// Without one, draws use the shader objects.
    pipeline: Option<Arc<GraphicsPipeline>>,
    shaders: ShaderSet,
    vertex_object: Option<Arc<GraphicsShaderObject>>,
    mesh_object: Option<Arc<GraphicsShaderObject>>,
    /// This and the next are what commands have set. Binding a pipeline does not disturb them.
    commanded_fixed: FixedState,
    commanded_values: DynamicState,
    buffers: Arc<VertexBuffers>,
    /// This and the next two are absent when they are out of date.
    link: Option<Arc<Link>>,
    resolved: Option<Arc<DynamicState>>,
    snapshot: Option<Arc<Snapshot>>,
}

impl Recorder {
    pub fn bind_pipeline(&mut self, pipeline: &Arc<GraphicsPipeline>) {
        if !self.pipeline.as_ref().is_some_and(|bound| Arc::ptr_eq(bound, pipeline)) {
            self.pipeline = Some(pipeline.clone());
            self.shaders = ShaderSet::default();
            self.vertex_object = None;
            self.mesh_object = None;
            self.link = None;
            self.resolved = None;
            self.snapshot = None;
        }
    }

    /// `None` leaves the stage out.
    pub fn bind_shader(&mut self, stage: Stage, object: Option<&Arc<GraphicsShaderObject>>) {
        match object {
            Some(object) => self.shaders.insert(object.shader.clone()),
            None => self.shaders.remove(stage),
        }
        match stage {
            Stage::Vertex => self.vertex_object = object.cloned(),
            Stage::Mesh => self.mesh_object = object.cloned(),
            _ => {}
        }
        if self.pipeline.take().is_some() {
            self.resolved = None;
        }
        self.link = None;
        self.snapshot = None;
    }

    /// The state that draws read, to change it.
    pub fn state(&mut self) -> &mut DynamicState {
        self.resolved = None;
        self.snapshot = None;
        &mut self.commanded_values
    }

    /// The state that draws are linked for, to change it.
    pub fn fixed_state(&mut self) -> &mut FixedState {
        self.link = None;
        self.snapshot = None;
        &mut self.commanded_fixed
    }

    /// The vertex and index buffers, to change them.
    pub fn buffers(&mut self) -> &mut VertexBuffers {
        self.snapshot = None;
        Arc::make_mut(&mut self.buffers)
    }

    /// `None` if neither a pipeline nor a vertex or mesh shader is bound.
    pub(crate) fn draw(&mut self, resources: ResourcesIndex, calls: Calls) -> Option<GraphicsCommand> {
        if self.snapshot.is_none() {
            self.snapshot = Some(Arc::new(self.take_snapshot()?));
        }
        Some(GraphicsCommand::Draw { state: self.snapshot.clone()?, resources, calls })
    }

    fn take_snapshot(&mut self) -> Option<Snapshot> {
        let Recorder { link, resolved, commanded_fixed: fixed, commanded_values: values, .. } = self;
        let (link, state) = match (&self.pipeline, self.mesh_object.as_ref().or(self.vertex_object.as_ref())) {
            (Some(pipeline), _) => (
                link.get_or_insert_with(|| pipeline.link(fixed)),
                resolved.get_or_insert_with(|| pipeline.state.resolve_values(values)),
            ),
            (None, Some(object)) => (
                link.get_or_insert_with(|| object.links.get(&self.shaders, fixed)),
                resolved.get_or_insert_with(|| Arc::new(values.clone())),
            ),
            (None, None) => return None,
        };
        Some(Snapshot { link: link.clone(), state: state.clone(), buffers: self.buffers.clone() })
    }

    pub fn begin_capture(&self, counters: [Span; MAX_CAPTURE_BUFFERS]) -> GraphicsCommand {
        let start = Capture { buffers: self.capture_buffers, ..Capture::default() };
        GraphicsCommand::BeginCapture { start: start.into(), counters: counters.into() }
    }
}
