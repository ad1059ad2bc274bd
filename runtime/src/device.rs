//! What the queues and objects of one device share.

use crate::simd::InstructionSet;
use crate::sync::Monitor;
use crate::transfer::{Blitter, BlockViews};
use crate::workers::Workers;
use scoria_compiler::Compiler;

pub struct Device {
    pub compiler: Compiler,
    pub workers: Workers,
    /// What the loops of the rasteriser run with.
    pub instructions: InstructionSet,
    pub monitor: Monitor,
    pub block_views: BlockViews,
    pub(crate) blitter: Blitter,
}

impl Device {
    pub fn new(compiler: Compiler, workers: Workers) -> Device {
        Device {
            compiler,
            workers,
            instructions: InstructionSet::widest(),
            monitor: Monitor::default(),
            block_views: BlockViews::default(),
            blitter: Blitter::default(),
        }
    }

    /// Stops the running shaders, fails every wait, and drops all later work.
    pub fn lose(&self, reason: &str) {
        if self.monitor.stop() {
            log::error!("the device is lost: {reason}");
            self.compiler.cancel();
        }
    }
}
