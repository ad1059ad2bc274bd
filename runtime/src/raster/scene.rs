//! The draws and clears of a pass that are not yet in its attachments.

use super::Draw;
use super::rect::Rect;
use super::state::DrawState;
use super::target::Target;
use crate::geometry::Input;
use scoria_compiler::stage::fragment::Testing;
use std::ptr;

/// Bins refer to its contents by index. Jobs only read it.
pub struct Scene<'a> {
    pub target: Target,
    pub draws: Vec<QueuedDraw<'a>>,
    pub clears: Vec<Clear>,
    states: Vec<DrawState>,
    inputs: Vec<Input>,
    /// The first draw of each series that shares a pipeline, descriptor sets and an order of tests, and so kernels.
    pub series: Vec<u32>,
}

pub struct QueuedDraw<'a> {
    pub draw: Draw<'a>,
    state: u32,
    input: u32,
    pub series: u32,
    /// Depth and stencil are tested after the shader.
    pub tests_late: bool,
}

/// A rectangle of one plane.
pub struct Clear {
    pub plane: usize,
    pub texel: [u32; 4],
    pub rect: Rect,
}

impl<'a> Scene<'a> {
    pub fn new(target: Target) -> Scene<'a> {
        Scene {
            target,
            draws: Vec::new(),
            clears: Vec::new(),
            states: Vec::new(),
            inputs: Vec::new(),
            series: Vec::new(),
        }
    }

    /// Returns the draw's index.
    pub fn push(&mut self, draw: Draw<'a>) -> u32 {
        let (index, last) = (self.draws.len() as u32, self.draws.last().map(|last| last.draw));
        let same_pipeline =
            last.filter(|last| ptr::eq(last.raster, draw.raster) && ptr::eq(last.geometry, draw.geometry));
        let same_state = same_pipeline.filter(|last| ptr::eq(last.state, draw.state));
        if same_state.is_none() {
            self.states.push(DrawState::new(draw.raster, draw.state, &self.target));
        }
        if !same_state.is_some_and(|last| ptr::eq(last.buffers, draw.buffers)) {
            self.inputs.push(draw.geometry.input(draw.state, draw.buffers));
        }
        let sets = |draw: &Draw<'a>| bytemuck::bytes_of(&draw.resources.sets);
        let tests_late = tests_late(&draw, &self.states[self.states.len() - 1]);
        let same_order = self.draws.last().is_some_and(|last| last.tests_late == tests_late);
        if !same_order || same_pipeline.is_none_or(|last| sets(&last) != sets(&draw)) {
            self.series.push(index);
        }
        let [state, input, series] =
            [self.states.len(), self.inputs.len(), self.series.len()].map(|len| len as u32 - 1);
        self.draws.push(QueuedDraw { draw, state, input, series, tests_late });
        index
    }

    pub fn state(&self, draw: &QueuedDraw) -> &DrawState {
        &self.states[draw.state as usize]
    }

    pub fn input(&self, draw: &QueuedDraw) -> &Input {
        &self.inputs[draw.input as usize]
    }

    pub fn forget(&mut self) {
        self.draws.clear();
        self.clears.clear();
        self.states.clear();
        self.inputs.clear();
        self.series.clear();
    }
}

fn tests_late(draw: &Draw, state: &DrawState) -> bool {
    match draw.raster.traits().map(|traits| traits.testing) {
        None | Some(Testing::Early) => false,
        Some(Testing::Either) => draw.counted || state.tests.writes_depth || state.tests.writes_stencil(),
        Some(Testing::Late) => true,
    }
}
