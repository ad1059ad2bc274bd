//! Graphics pipelines, their libraries, and shader objects.

use super::link::{Link, Links};
use super::shaders::ShaderSet;
use crate::kernels::Compilation;
use crate::state::{FixedState, GraphicsState};
use ash::vk;
use scoria_compiler::Result;
use scoria_compiler::shader::{Shader, Stage};
use std::sync::Arc;

/// Some or all of the four parts of a pipeline.
#[derive(Default)]
pub struct PipelineParts {
    pub parts: vk::GraphicsPipelineLibraryFlagsEXT,
    pub shaders: ShaderSet,
    pub state: GraphicsState,
}

impl PipelineParts {
    pub fn merge(&mut self, library: &PipelineParts) {
        self.parts |= library.parts;
        self.state.merge(&library.state, library.parts);
        library.shaders.iter().for_each(|shader| self.shaders.insert(shader.clone()));
    }
}

pub struct GraphicsPipeline {
    pub(super) state: GraphicsState,
    linking: Linking,
}

enum Linking {
    Once(Arc<Link>),
    /// Commands set some of the state that a link depends on.
    ForEachState(ShaderSet, Links),
}

impl GraphicsPipeline {
    /// With a compilation, it gets its code at once, unless that depends on commands.
    pub fn new(parts: PipelineParts, compilation: Option<&Compilation>) -> Result<GraphicsPipeline> {
        let PipelineParts { mut shaders, state, .. } = parts;
        if !state.can_rasterize() {
            shaders.remove(Stage::Fragment);
        }
        shaders.before_rasterization()?;
        let linking = match compilation {
            _ if !state.has_one_link() => Linking::ForEachState(shaders, Links::default()),
            Some(compilation) => Linking::Once(Link::compiled(compilation, shaders, state.fixed.clone())?.into()),
            None => Linking::Once(Link::deferred(shaders, state.fixed.clone()).into()),
        };
        Ok(GraphicsPipeline { state, linking })
    }

    /// The link for a draw, after commands have set `commanded`.
    pub(super) fn link(&self, commanded: &FixedState) -> Arc<Link> {
        match &self.linking {
            Linking::Once(link) => link.clone(),
            Linking::ForEachState(shaders, links) => links.get(shaders, &self.state.resolve_fixed(commanded)),
        }
    }
}

/// A shader that is bound by itself, and takes all its state from commands.
pub struct GraphicsShaderObject {
    pub(super) shader: Shader,
    /// Every draw has a vertex or a mesh shader, so that one keeps the links, and they go when it is destroyed.
    pub(super) links: Links,
}

impl GraphicsShaderObject {
    pub fn new(shader: Shader) -> GraphicsShaderObject {
        GraphicsShaderObject { shader, links: Links::default() }
    }
}
