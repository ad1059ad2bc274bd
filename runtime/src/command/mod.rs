//! Recorded commands, and their execution.
//!
//! A queue finishes each command before it starts the next, so a barrier has work to do only inside a render pass.

mod bindings;
mod executor;

use crate::device::Device;
use crate::image::Image;
use crate::span::Span;
use crate::sync::Flag;
use crate::transfer::Transfer;
use crate::{compute, graphics};
use ash::vk;
pub use bindings::Bindings;
pub(crate) use executor::Executor;
use scoria_compiler::Error;
use scoria_compiler::abi::Resources;
use std::sync::Arc;

pub enum Command {
    Dispatch {
        pipeline: Arc<compute::Pipeline>,
        resources: Arc<Resources>,
        grid: Grid,
    },
    Graphics(graphics::Command),
    Transfer(Transfer),
    Barrier(vk::DependencyFlags),
    SetEvent(Flag),
    ResetEvent(Flag),
    WaitEvent(Flag),
    /// Starts conditional rendering: work is done if the word is not zero, or the opposite.
    BeginCondition {
        word: Span,
        inverted: bool,
    },
    EndCondition,
    Execute(Arc<Recording>),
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
    /// The sets of push descriptors that the commands point into.
    pushed_sets: Vec<crate::descriptor::Set>,
}

/// Records commands, and tracks the state that they capture.
pub struct CommandBuffer {
    device: Arc<Device>,
    pub graphics: graphics::Recorder,
    pub graphics_bindings: Bindings,
    pub compute_bindings: Bindings,
    pub compute_pipeline: Option<Arc<compute::Pipeline>>,
    open: Recording,
    /// Why a command could not be recorded.
    error: Option<Error>,
    ended: Option<Arc<Recording>>,
}

impl CommandBuffer {
    pub fn new(device: Arc<Device>) -> CommandBuffer {
        CommandBuffer {
            device,
            graphics: graphics::Recorder::default(),
            graphics_bindings: Bindings::default(),
            compute_bindings: Bindings::default(),
            compute_pipeline: None,
            open: Recording::default(),
            error: None,
            ended: None,
        }
    }

    pub fn push(&mut self, command: Command) {
        self.open.commands.push(command);
    }

    pub fn bindings(&mut self, point: vk::PipelineBindPoint) -> &mut Bindings {
        match point {
            vk::PipelineBindPoint::COMPUTE => &mut self.compute_bindings,
            _ => &mut self.graphics_bindings,
        }
    }

    pub fn dispatch(&mut self, grid: Grid) {
        let Some(pipeline) = self.compute_pipeline.clone() else {
            return log::error!("a dispatch is skipped, because no compute pipeline is bound");
        };
        let resources = self.compute_bindings.snapshot().clone();
        self.push(Command::Dispatch { pipeline, resources, grid });
    }

    pub fn transfer(&mut self, transfers: impl IntoIterator<Item = Transfer>) {
        self.open.commands.extend(transfers.into_iter().map(Command::Transfer));
    }

    pub fn blit(&mut self, from: &Image, to: &Image, region: &vk::ImageBlit2, filter: vk::Filter) {
        match self.device.blitter.blit(&self.device.compiler, from, to, region, filter) {
            Ok(transfers) => self.transfer(transfers),
            Err(error) => self.error = Some(error),
        }
    }

    /// Forgets all commands and state.
    pub fn reset(&mut self) {
        *self = CommandBuffer::new(self.device.clone());
    }

    pub fn end(&mut self) -> Result<(), Error> {
        self.error.take().map_or(Ok(()), Err)?;
        let mut recording = std::mem::take(&mut self.open);
        recording.pushed_sets.extend(self.graphics_bindings.take_pushed_sets());
        recording.pushed_sets.extend(self.compute_bindings.take_pushed_sets());
        *self = CommandBuffer { ended: Some(Arc::new(recording)), ..CommandBuffer::new(self.device.clone()) };
        Ok(())
    }

    /// Present from `end` until `reset`.
    pub fn recording(&self) -> Option<Arc<Recording>> {
        self.ended.clone()
    }
}
