//! The draws and clears of a pass that are not yet in its attachments.

use super::framebuffer::Framebuffer;
use super::pipeline::RasterStages;
use super::rect::Rect;
use super::state::DrawState;
use crate::device::Device;
use crate::geometry::{PreRasterStages, VertexInput};
use crate::state::{DrawCall, DynamicState, VertexBuffers};
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::fragment::Testing;
use std::ops::Range;
use std::ptr;

/// One draw. What it refers to is read later, when the pass runs. Draws that share state should share its address,
/// since the rasteriser compares addresses to avoid deriving its own form of that state again.
#[derive(Clone, Copy)]
pub struct Draw<'a> {
    pub geometry: &'a PreRasterStages,
    pub raster: &'a RasterStages,
    pub state: &'a DynamicState,
    pub buffers: &'a VertexBuffers,
    pub resources: &'a Resources,
    /// Equal only in draws whose descriptor sets are equal.
    pub sets_id: usize,
    pub call: DrawCall,
    /// A query is active, so samples and fragment invocations are counted.
    pub counted: bool,
}

/// Bins refer to its contents by index. Jobs only read it.
pub struct Scene<'a> {
    pub device: &'a Device,
    pub framebuffer: &'a Framebuffer,
    draws: Vec<QueuedDraw<'a>>,
    pub clears: Vec<Clear>,
    states: Vec<DrawState>,
    inputs: Vec<VertexInput>,
    /// The grids and payloads of mesh draws.
    launches: Vec<u32>,
    /// The first draw of each group that shares a pipeline, descriptor sets and an order of tests, and so kernels.
    pub groups: Vec<u32>,
    /// The query interval and the number of barriers that the next draw gets.
    pub interval: u32,
    pub barriers: u32,
}

pub struct QueuedDraw<'a> {
    pub draw: Draw<'a>,
    state: u32,
    input: u32,
    launch: Range<u32>,
    pub group: u32,
    /// Draws are counted together from one beginning or end of a query to the next. This numbers those intervals.
    pub interval: u32,
    /// How many barriers come before it in the pass.
    pub barriers: u32,
    /// Depth and stencil are tested after the shader.
    pub tests_late: bool,
}

impl QueuedDraw<'_> {
    /// Whether two draws differ in nothing that scanning and early tests depend on.
    pub fn scans_like(&self, other: &QueuedDraw) -> bool {
        self.state == other.state && self.tests_late == other.tests_late && self.barriers == other.barriers
    }
}

/// A rectangle of one render target.
pub struct Clear {
    pub target: usize,
    pub texel: [u32; 4],
    pub rect: Rect,
}

impl<'a> Scene<'a> {
    pub fn new(device: &'a Device, framebuffer: &'a Framebuffer) -> Scene<'a> {
        Scene {
            device,
            framebuffer,
            draws: Vec::new(),
            clears: Vec::new(),
            states: Vec::new(),
            inputs: Vec::new(),
            launches: Vec::new(),
            groups: Vec::new(),
            interval: 0,
            barriers: 0,
        }
    }

    /// Returns the draw's index.
    ///
    /// # Safety
    /// The stages of the draw come from one pipeline, and its descriptor sets are numbered truly and outlive `'a`.
    pub unsafe fn push(&mut self, draw: Draw<'a>, launch: &[u32]) -> u32 {
        let index = self.draws.len() as u32;
        let last = self.draws.last().map(|last| &last.draw);
        let same_pipeline =
            last.filter(|last| ptr::eq(last.raster, draw.raster) && ptr::eq(last.geometry, draw.geometry));
        let same_state = same_pipeline.filter(|last| ptr::eq(last.state, draw.state));
        if same_state.is_none() {
            self.states.push(DrawState::new(draw.raster, draw.state, self.framebuffer, self.device));
        }
        if !same_state.is_some_and(|last| ptr::eq(last.buffers, draw.buffers)) {
            self.inputs.push(draw.geometry.input(draw.state, draw.buffers));
        }
        let tests_late = tests_late(&draw, &self.states[self.states.len() - 1]);
        let same_order = self.draws.last().is_some_and(|last| last.tests_late == tests_late);
        if !same_order || same_pipeline.is_none_or(|last| last.sets_id != draw.sets_id) {
            self.groups.push(index);
        }
        let [state, input, group] = [self.states.len(), self.inputs.len(), self.groups.len()].map(|len| len as u32 - 1);
        let first_word = self.launches.len() as u32;
        self.launches.extend_from_slice(launch);
        self.draws.push(QueuedDraw {
            launch: first_word..self.launches.len() as u32,
            draw,
            state,
            input,
            group,
            interval: self.interval,
            barriers: self.barriers,
            tests_late,
        });
        index
    }

    pub fn draws(&self) -> &[QueuedDraw<'a>] {
        &self.draws
    }

    pub fn state(&self, draw: &QueuedDraw) -> &DrawState {
        &self.states[draw.state as usize]
    }

    pub fn input(&self, draw: &QueuedDraw) -> &VertexInput {
        &self.inputs[draw.input as usize]
    }

    pub fn launch(&self, draw: &QueuedDraw) -> &[u32] {
        &self.launches[draw.launch.start as usize..draw.launch.end as usize]
    }

    pub fn launch_bytes(&self) -> usize {
        size_of_val(&self.launches[..])
    }

    /// Forgets the draws and the clears, once they have been rendered.
    pub fn reset(&mut self) {
        self.draws.clear();
        self.clears.clear();
        self.states.clear();
        self.inputs.clear();
        self.launches.clear();
        self.groups.clear();
    }
}

fn tests_late(draw: &Draw, state: &DrawState) -> bool {
    match draw.raster.traits().map(|traits| traits.testing) {
        None | Some(Testing::Early) => false,
        Some(Testing::Either) => draw.counted || state.tests.writes_depth || state.tests.writes_stencil(),
        Some(Testing::Late) => true,
    }
}
