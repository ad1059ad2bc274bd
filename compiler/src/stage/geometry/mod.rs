//! The fixed function around the shaders that run before rasterisation.

mod layout;

pub use layout::VertexLayout;

use crate::ir::{Builder, Value};
use crate::shader::Shader;

/// The shaders of a pipeline that run before rasterisation.
#[derive(Clone, Copy)]
pub struct Shaders<'a> {
    pub vertex: &'a Shader,
    /// The control shader, then the evaluation shader.
    pub tessellation: Option<[&'a Shader; 2]>,
    pub geometry: Option<&'a Shader>,
}

impl<'a> Shaders<'a> {
    /// The one whose outputs are rasterised.
    pub fn last(&self) -> &'a Shader {
        self.geometry.or(self.tessellation.map(|[_, evaluation]| evaluation)).unwrap_or(self.vertex)
    }
}

/// Builds the derived words of a vertex, such as its clip code and its place in the window. It is given the `I64`
/// address of the draw's parameters, and the `I32` bits of each output slot that the shader writes. The position is
/// always there. It reads no setting.
pub type Derive<'a> = &'a (dyn Fn(&Builder, Value, &dyn Fn(u16) -> Option<Value>) -> Vec<Value> + Sync);
