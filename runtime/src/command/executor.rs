//! Runs the commands of one submission.

use super::{Command, Grid, Recording};
use crate::device::Device;
use crate::trace::{self, Activity};
use crate::{compute, graphics};
use bytemuck::Zeroable;
use scoria_compiler::abi::Resources;
use std::sync::Arc;
use std::time::Duration;
use typed_arena::Arena;

pub struct Executor<'a> {
    device: &'a Device,
    /// One for the whole submission, since a suspended pass resumes in a later command buffer.
    graphics: graphics::GraphicsExecutor<'a>,
    pipeline: Option<&'a compute::ComputePipeline>,
    resources: Resources,
    /// Draws are rendered later, so generated commands are kept until the submission ends.
    generated: &'a Arena<Recording>,
    /// Conditional rendering is discarding work.
    discarding: bool,
}

impl<'a> Executor<'a> {
    /// # Safety
    /// The descriptor sets that the commands name are alive, and so is whatever they name by its device address.
    pub unsafe fn run(device: &'a Device, recordings: &'a [Arc<Recording>]) {
        let _scope = trace::scope(Activity::Command, "submission");
        let generated = Arena::with_capacity(0);
        let mut executor = Executor {
            generated: &generated,
            device,
            graphics: graphics::GraphicsExecutor::new(device),
            pipeline: None,
            resources: Resources::zeroed(),
            discarding: false,
        };
        recordings.iter().for_each(|recording| executor.execute_all(recording));
        executor.graphics.barrier();
    }

    fn execute_all(&mut self, recording: &'a Recording) {
        let monitor = &self.device.monitor;
        recording
            .commands
            .iter()
            .take_while(|_| !monitor.is_stopping())
            .for_each(|command| self.execute(command, recording));
    }

    fn execute(&mut self, command: &'a Command, recording: &'a Recording) {
        let Device { workers, monitor, kernels, blitter, .. } = self.device;
        match command {
            Command::Dispatch(_) if self.discarding => {}
            Command::Graphics(command) if self.discarding && command.is_conditional() => {}
            Command::ComputePipeline(pipeline) => self.pipeline = Some(pipeline),
            Command::ComputeSets(new) => {
                (self.resources.sets, self.resources.dynamic_offsets) = (new.sets, new.dynamic_offsets);
            }
            Command::ComputeConstants { offset, bytes } => {
                self.resources.push_constants[*offset as usize..][..bytes.len()].copy_from_slice(bytes);
            }
            Command::Dispatch(grid) => self.dispatch(*grid),
            // SAFETY: the sets are alive, as `Executor::run` was promised.
            Command::Graphics(command) => unsafe { self.graphics.execute(command, &recording.draw_resources) },
            // SAFETY: as above. The addresses in binding tables and instances are the program's to keep valid.
            Command::Trace(trace) => unsafe { trace.execute(self.device) },
            // SAFETY: as above.
            Command::Structures(command) => unsafe { command.execute(workers) },
            Command::Transfer(command) => {
                let _scope = trace::scope(Activity::Command, "transfer");
                command.execute(workers);
            }
            Command::Blit(blit) => {
                let _scope = trace::scope(Activity::Command, "blit");
                blit.execute(workers, kernels, blitter);
            }
            Command::Label(name) => trace::label(name.as_deref()),
            Command::Barrier => self.graphics.barrier(),
            Command::SetEvent(event) => {
                self.graphics.barrier();
                event.set(monitor);
            }
            Command::ResetEvent(event) => event.reset(),
            Command::WaitEvent(event) => _ = monitor.wait(Duration::MAX, || event.is_set() || monitor.is_stopping()),
            Command::BeginCondition { word, inverted } => {
                self.discarding = (word.read::<u32>(0).unwrap_or(0) == 0) != *inverted;
            }
            Command::EndCondition => self.discarding = false,
            Command::Execute(recording) => self.execute_secondary(recording),
            Command::Generate(_) if self.discarding => {}
            Command::Generate(generate) => self.execute_secondary(self.generated.alloc(generate())),
        }
    }

    /// Vulkan leaves the state undefined afterwards, but keeping it is cheap and forgiving.
    fn execute_secondary(&mut self, recording: &'a Recording) {
        let kept = (self.pipeline, self.resources);
        self.execute_all(recording);
        (self.pipeline, self.resources) = kept;
    }

    fn dispatch(&mut self, grid: Grid) {
        let Some(pipeline) = self.pipeline else {
            return log::error!("a dispatch is skipped, because no compute pipeline is bound");
        };
        let (base, count) = match grid {
            Grid::Direct { base, count } => (base, count),
            Grid::Indirect(arguments) => {
                let count = arguments.read(0);
                self.device.kernels.check_bounds("an indirect dispatch", || count.is_none().then_some("its buffer"));
                ([0; 3], count.unwrap_or_default())
            }
        };
        // SAFETY: the sets are alive, as `Executor::run` was promised.
        unsafe { pipeline.dispatch(&self.device.workers, &self.resources, base, count) };
        self.graphics
            .dispatched(count.into_iter().map(u64::from).fold(pipeline.workgroup_invocations(), u64::wrapping_mul));
    }
}
