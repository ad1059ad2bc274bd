//! What the queues and objects of one device share.

use crate::kernels::KernelService;
use crate::simd::InstructionSet;
use crate::sync::Monitor;
use crate::transfer::{Blitter, BlockViews};
use crate::workers::Workers;

pub struct Device {
    pub kernels: KernelService,
    pub workers: Workers,
    /// What the loops of the rasteriser run with.
    pub instructions: InstructionSet,
    /// An attachment of floats takes depths outside zero to one.
    pub depth_is_unrestricted: bool,
    pub monitor: Monitor,
    pub block_views: BlockViews,
    pub(crate) blitter: Blitter,
}

impl Device {
    pub fn new(kernels: KernelService, workers: Workers) -> Device {
        let instructions = kernels.instructions();
        Device {
            kernels,
            workers,
            instructions,
            depth_is_unrestricted: false,
            monitor: Monitor::default(),
            block_views: BlockViews::default(),
            blitter: Blitter::default(),
        }
    }

    /// Stops the running shaders, fails every wait, and drops all later work.
    pub fn lose(&self, reason: &str) {
        if self.monitor.stop() {
            log::error!("the device is lost: {reason}");
            self.kernels.cancel();
        }
    }
}
