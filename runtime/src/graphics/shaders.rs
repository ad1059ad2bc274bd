//! The shaders that a draw runs.

use crate::geometry::{PreRasterShaders, Shaders};
use scoria_compiler::shader::{Shader, Stage};
use scoria_compiler::{Error, Result};

/// At most one shader for each stage. Pipelines, libraries and bound shader objects are all such sets.
#[derive(Clone, Default, Hash)]
pub struct ShaderSet {
    /// In the order of their stages.
    shaders: Vec<Shader>,
}

impl ShaderSet {
    pub fn get(&self, stage: Stage) -> Option<&Shader> {
        self.shaders.iter().find(|shader| shader.info.stage == stage)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Shader> {
        self.shaders.iter()
    }

    pub fn remove(&mut self, stage: Stage) {
        self.shaders.retain(|shader| shader.info.stage != stage);
    }

    /// Replaces the shader of its stage.
    pub fn insert(&mut self, shader: Shader) {
        let stage = shader.info.stage;
        self.remove(stage);
        let place = self.shaders.partition_point(|earlier| (earlier.info.stage as u32) < stage as u32);
        self.shaders.insert(place, shader);
    }

    /// How deeply their control flow nests, which decides the stack that compiling them takes.
    pub fn nesting(&self) -> usize {
        self.shaders.iter().map(|shader| shader.depth).max().unwrap_or(0)
    }

    /// Those that run before rasterisation, unless one that they need is missing.
    pub(super) fn before_rasterization(&self) -> Result<PreRasterShaders<'_>> {
        if let Some(mesh) = self.get(Stage::Mesh) {
            return Ok(PreRasterShaders::Meshes { task: self.get(Stage::Task), mesh });
        }
        let missing = |what| Error::Invalid(format!("the pipeline has no {what} shader"));
        let tessellation = match (self.get(Stage::TessControl), self.get(Stage::TessEvaluation)) {
            (Some(control), Some(evaluation)) => Some([control, evaluation]),
            (Some(_), None) => return Err(missing("tessellation evaluation")),
            (None, Some(_)) => return Err(missing("tessellation control")),
            (None, None) => None,
        };
        let vertex = self.get(Stage::Vertex).ok_or_else(|| missing("vertex or mesh"))?;
        Ok(PreRasterShaders::Vertices(Shaders { vertex, tessellation, geometry: self.get(Stage::Geometry) }))
    }
}
