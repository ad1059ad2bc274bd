//! Chooses and calls the kernels that shade fragments.

use crate::kernels::{Kernel, Program};
use crate::raster::bin::BinSummary;
use crate::raster::scene::{QueuedDraw, Scene};
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::fragment::{Hints, Job};

/// A kernel for runs of a single primitive is worth compiling for this many pixels of large primitives.
const LARGE_PIXELS: u64 = 1 << 18;

/// The kernels of a group of draws.
pub struct FragmentKernels {
    pub shade: FragmentKernel,
    /// Does the same for quads that all belong to one primitive, whose record it keeps in registers.
    pub one_primitive: Option<FragmentKernel>,
    /// Writes the colours after late tests.
    pub merge: Option<FragmentKernel>,
}

pub struct FragmentKernel {
    kernel: Kernel<Job>,
    hints: Hints,
}

impl FragmentKernels {
    /// `None` if the group has nothing to shade.
    pub fn select(scene: &Scene, first_draw: u32, summary: &BinSummary) -> Option<FragmentKernels> {
        let QueuedDraw { draw, tests_late, .. } = scene.draws()[first_draw as usize];
        let programs = draw.raster.programs.as_ref().filter(|_| summary.pixels > 0)?;
        let select = |program: &Program<Job>, hints: Hints| {
            // SAFETY: the sets of a scene's draws are alive.
            let kernel = unsafe { program.select(draw.resources, hints.as_settings()) };
            FragmentKernel { kernel, hints }
        };
        let has_long_runs = summary.large_pixels >= LARGE_PIXELS && !programs.traits.per_sample;
        let hints = Hints { is_tested: u32::from(!tests_late), ..summary.hints };
        let one_primitive = Hints { is_one_primitive: 1, ..hints };
        let merge = programs.merge.as_ref().filter(|_| tests_late);
        Some(FragmentKernels {
            shade: select(&programs.shade, hints),
            one_primitive: has_long_runs.then(|| select(&programs.shade, one_primitive)),
            merge: merge.map(|merge| select(merge, Hints::NONE)),
        })
    }
}

impl FragmentKernel {
    /// # Safety
    /// The kernel was selected for these sets, and every address in `job` holds what its field says.
    pub unsafe fn run(&self, resources: &Resources, job: &Job, scratch: &mut crate::kernels::Scratch) {
        // SAFETY: the caller's promise.
        unsafe { self.kernel.run(resources, self.hints.as_settings(), job, scratch) }
    }
}
