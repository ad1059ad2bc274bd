//! Recorded commands, and their execution.
//!
//! A queue finishes each command before it starts the next, so outside a render pass a barrier waits for nothing.

mod bindings;
mod executor;

use crate::acceleration::StructureCommand;
use crate::image::Image;
use crate::rays::{Arguments, RayPipeline, Trace};
use crate::span::Span;
use crate::sync::Flag;
use crate::transfer::{Blit, Transfer};
use crate::{compute, graphics};
use arrayvec::ArrayVec;
use ash::vk;
pub use bindings::BoundResources;
pub(crate) use executor::Executor;

use scoria_compiler::abi::Resources;
use std::mem::take;
use std::sync::Arc;

/// Longer updates of push constants are recorded in pieces.
const CONSTANTS_PIECE: usize = 32;

/// Dispatches run one after another, so they share one state that commands change. Draws run together, so each
/// captures its own.
pub enum Command {
    ComputePipeline(Arc<compute::ComputePipeline>),
    /// The push constants in it mean nothing.
    ComputeSets(Arc<Resources>),
    ComputeConstants {
        offset: u32,
        bytes: ArrayVec<u8, CONSTANTS_PIECE>,
    },
    Dispatch(Grid),
    Graphics(graphics::GraphicsCommand),
    Trace(Box<Trace>),
    Structures(Box<StructureCommand>),
    Transfer(Transfer),
    Blit(Box<Blit>),
    Barrier,
    SetEvent(Flag),
    ResetEvent(Flag),
    WaitEvent(Flag),
    /// Starts conditional rendering: work is done if the word is not zero, or the opposite.
    BeginCondition {
        word: Span,
        inverted: bool,
    },
    EndCondition,
    /// Begins one of the program's labels in the trace, or without a name ends the last.
    Label(Option<Box<str>>),
    Execute(Arc<Recording>),
    /// Gives the commands to execute, once all earlier ones have written what they depend on.
    Generate(Box<dyn Fn() -> Recording + Send + Sync>),
}

/// The workgroups of a dispatch.
#[derive(Clone, Copy, Debug)]
pub enum Grid {
    Direct { base: [u32; 3], count: [u32; 3] },
    Indirect(Span),
}

/// What a command buffer held when it was ended.
#[derive(Default)]
pub struct Recording {
    commands: Vec<Command>,
    draw_resources: graphics::DrawResources,
    /// The sets of push descriptors that the commands point into.
    pushed_sets: Vec<crate::descriptor::Set>,
}

/// Records commands, and tracks the state that they capture.
#[derive(Default)]
pub struct CommandBuffer {
    pub level: vk::CommandBufferLevel,
    pub graphics: graphics::Recorder,
    graphics_bindings: BoundResources,
    /// The address of each bound descriptor buffer.
    pub descriptor_buffers: Vec<u64>,
    pub ray_pipeline: Option<Arc<RayPipeline>>,
    ray_bindings: BoundResources,
    compute_bindings: BoundResources,
    recorded_compute_sets: Option<Arc<Resources>>,
    open: Recording,

    ended: Option<Arc<Recording>>,
}

impl CommandBuffer {
    pub fn new(level: vk::CommandBufferLevel) -> CommandBuffer {
        CommandBuffer { level, ..CommandBuffer::default() }
    }

    pub fn push(&mut self, command: Command) {
        self.open.commands.push(command);
    }

    pub fn bindings(&mut self, point: vk::PipelineBindPoint) -> &mut BoundResources {
        match point {
            vk::PipelineBindPoint::COMPUTE => &mut self.compute_bindings,
            vk::PipelineBindPoint::RAY_TRACING_KHR => &mut self.ray_bindings,
            _ => &mut self.graphics_bindings,
        }
    }

    pub fn push_constants(&mut self, point: vk::PipelineBindPoint, offset: u32, bytes: &[u8]) {
        if point != vk::PipelineBindPoint::COMPUTE {
            return self.bindings(point).push_constants(offset as usize, bytes);
        }
        for (offset, piece) in (offset..).step_by(CONSTANTS_PIECE).zip(bytes.chunks(CONSTANTS_PIECE)) {
            self.push(Command::ComputeConstants { offset, bytes: piece.try_into().expect("a piece fits") });
        }
    }

    /// `None` if neither a pipeline nor a vertex or mesh shader is bound.
    pub fn draw(&mut self, calls: graphics::Calls) -> Option<()> {
        let resources = self.open.draw_resources.add(self.graphics_bindings.snapshot());
        let draw = self.graphics.draw(resources, calls)?;
        self.push(Command::Graphics(draw));
        Some(())
    }

    pub fn dispatch(&mut self, grid: Grid) {
        let sets = self.compute_bindings.snapshot();
        if !self.recorded_compute_sets.as_ref().is_some_and(|recorded| Arc::ptr_eq(recorded, sets)) {
            self.recorded_compute_sets = Some(sets.clone());
            self.open.commands.push(Command::ComputeSets(sets.clone()));
        }
        self.push(Command::Dispatch(grid));
    }

    pub fn trace(&mut self, arguments: Arguments) {
        let Some(pipeline) = self.ray_pipeline.clone() else {
            return log::error!("a launch of rays is skipped, because no ray pipeline is bound");
        };
        let resources = self.ray_bindings.snapshot().clone();
        self.push(Command::Trace(Box::new(Trace { pipeline, resources, arguments })));
    }

    pub fn transfer(&mut self, transfers: impl IntoIterator<Item = Transfer>) {
        self.open.commands.extend(transfers.into_iter().map(Command::Transfer));
    }

    pub fn blit(&mut self, from: &Image, to: &Image, region: &vk::ImageBlit2, filter: vk::Filter) {
        self.open
            .commands
            .extend(Blit::of_region(from, to, region, filter).into_iter().map(Box::new).map(Command::Blit));
    }

    /// Forgets all commands and state, but keeps the room that the commands took.
    pub fn reset(&mut self) {
        let mut emptied = self.ended.take().and_then(Arc::into_inner).unwrap_or(take(&mut self.open));
        emptied.commands.clear();
        emptied.draw_resources.clear();
        emptied.pushed_sets.clear();
        self.release();
        self.open = emptied;
    }

    /// Forgets all commands and state, and frees their memory.
    pub fn release(&mut self) {
        *self = CommandBuffer::new(self.level);
    }

    /// A command buffer with no commands yet, and with the state of this one.
    pub fn fork(&self) -> CommandBuffer {
        CommandBuffer {
            graphics: self.graphics.clone(),
            graphics_bindings: self.graphics_bindings.fork(),
            compute_bindings: self.compute_bindings.fork(),
            ray_pipeline: self.ray_pipeline.clone(),
            ray_bindings: self.ray_bindings.fork(),
            ..CommandBuffer::new(vk::CommandBufferLevel::SECONDARY)
        }
    }

    pub fn into_recording(mut self) -> Recording {
        let bindings = [&mut self.graphics_bindings, &mut self.compute_bindings, &mut self.ray_bindings];
        self.open.pushed_sets.extend(bindings.into_iter().flat_map(BoundResources::take_pushed_sets));
        self.open
    }

    pub fn end(&mut self) {
        let recorded = std::mem::replace(self, CommandBuffer::new(self.level));
        self.ended = Some(Arc::new(recorded.into_recording()));
    }

    /// Present from `end` until `reset`.
    pub fn recording(&self) -> Option<Arc<Recording>> {
        self.ended.clone()
    }
}
