//! The shaders of a ray pipeline, and the groups that binding tables name.

use crate::kernels::{Compilation, Program};
use rustc_hash::FxHashMap;
use scoria_compiler::abi::rays::RayFlags;
use scoria_compiler::ir::{Op, Request, StageOp};
use scoria_compiler::shader::{Shader, Stage};
use scoria_compiler::stage::rays::{RayJob, data_stride, ray_stage};
use scoria_compiler::{Digest, Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;

pub const HANDLE_BYTES: usize = 32;
pub const MAX_RECURSION: u32 = 31;

pub struct RayShader {
    pub(super) program: Program<RayJob>,
    pub(super) stage: Stage,
    pub(super) data_stride: u32,
    pub(super) traces: bool,
    digest: Digest,
}

impl RayShader {
    pub fn new(compilation: &Compilation, shader: &Shader) -> Result<RayShader> {
        let stage = shader.info.stage;
        if !stage.is_in_ray_pipeline() {
            return Err(Error::Invalid(format!("a ray pipeline has a {stage:?} shader")));
        }
        Ok(RayShader {
            program: compilation.program(ray_stage(shader))?,
            stage,
            data_stride: data_stride(shader),
            traces: shader.uses(|op| op == Op::Stage(StageOp::Request(Request::Trace))),
            digest: shader.digest,
        })
    }
}

/// Each of its shaders has its stage and its index in the pipeline.
pub(super) type Group = SmallVec<[(Stage, u32); 3]>;

/// A pipeline, or a library. A group's handle is a digest of its shaders, and so the same in all pipelines that have it.
#[derive(Default)]
pub struct RayPipeline {
    pub(super) shaders: Vec<Arc<RayShader>>,
    pub(super) groups: FxHashMap<Digest, Group>,
    /// In the program's order.
    handles: Vec<Digest>,
    pub(super) max_recursion: u32,
    /// These count as every ray's.
    pub(super) flags: RayFlags,
}

impl RayPipeline {
    pub fn new(shaders: Vec<Arc<RayShader>>, max_recursion: u32, flags: RayFlags) -> RayPipeline {
        RayPipeline { shaders, max_recursion: max_recursion.min(MAX_RECURSION), flags, ..RayPipeline::default() }
    }

    /// Adds a group of the shaders with these indices.
    pub fn add_group(&mut self, indices: impl Iterator<Item = u32>) -> Result<()> {
        let shader = |index: u32| {
            let shader = self.shaders.get(index as usize);
            Ok((
                index,
                shader.ok_or_else(|| Error::Invalid(format!("a group names shader {index}, which is not there")))?,
            ))
        };
        let shaders = indices.map(shader).collect::<Result<Vec<_>>>()?;
        let handle = Digest::of(&Vec::from_iter(shaders.iter().map(|(_, shader)| shader.digest)));
        self.groups.insert(handle, shaders.iter().map(|&(index, shader)| (shader.stage, index)).collect());
        self.handles.push(handle);
        Ok(())
    }

    /// Appends the groups of a library.
    pub fn link(&mut self, library: &RayPipeline) {
        let first = self.shaders.len() as u32;
        let moved = |group: &Group| group.iter().map(|&(stage, index)| (stage, first + index)).collect();
        self.groups.extend(library.groups.iter().map(|(&handle, group)| (handle, moved(group))));
        self.shaders.extend_from_slice(&library.shaders);
        self.handles.extend_from_slice(&library.handles);
    }

    pub fn handle(&self, group: usize) -> Option<[u8; HANDLE_BYTES]> {
        self.handles.get(group).map(|digest| bytemuck::cast([digest.0, [0; _]]))
    }
}
