//! Runs the tessellation stages.

use super::Primitives;
use super::output::{Outlet, room};
use super::stage::{Batch, Context, Next, Shaded};
use super::tessellator::{Mode, PatternCache};
use crate::graphics::state::FixedState;
use crate::workers::Workers;
use ash::vk;
use scoria_compiler::shader::{Shader, Spacing};
use scoria_compiler::stage::geometry::{self as kernels, ControlJob, EvaluationJob, PatchLayout, Record, Target};
use scoria_compiler::{Compilation, Error, Program, Result};

pub struct TessellationStages {
    control: Program,
    evaluation: Program,
    pub mode: Mode,
    layout: PatchLayout,
    record_words: usize,
}

#[derive(Default)]
pub struct PatchScratch {
    patches: Vec<u32>,
    patterns: PatternCache,
    ids: Vec<u32>,
    records: Vec<u32>,
}

impl TessellationStages {
    pub fn new(
        compilation: &Compilation,
        workers: &Workers,
        [control, evaluation]: [&Shader; 2],
        state: &FixedState,
        target: Target,
    ) -> Result<TessellationStages> {
        let (first, second) = (&control.info, &evaluation.info);
        let domain = second.domain.or(first.domain);
        let domain = domain.ok_or_else(|| Error::Invalid("no tessellation shader gives a domain".into()))?;
        let is_lower_left = state.domain_origin == vk::TessellationDomainOrigin::LOWER_LEFT;
        let mode = Mode {
            domain,
            spacing: second.spacing.or(first.spacing).unwrap_or(Spacing::Equal),
            is_reversed: second.clockwise.or(first.clockwise).unwrap_or(false) == is_lower_left,
            gives_points: first.point_mode || second.point_mode,
        };
        let layout = PatchLayout::new(control, evaluation)?;
        let (evaluation, control) = workers.join(
            compilation,
            || compilation.program("evaluation", kernels::evaluation_stage(evaluation, domain, &layout, target)),
            || compilation.program("control", kernels::control_stage(control, &Record::inputs(control), &layout)),
        );
        let record_words = target.words() as usize;
        Ok(TessellationStages { control: control?, evaluation: evaluation?, mode, layout, record_words })
    }

    pub fn run(
        &self,
        input: &Batch,
        next: Next,
        context: &mut Context,
        outlet: &mut Outlet,
        scratch: &mut PatchScratch,
    ) {
        let (count, patch_words) = (input.primitives.count(), self.layout.words() as usize);
        // What the shader leaves unwritten must not depend on which worker runs it.
        let patches = room(&mut scratch.patches, count * patch_words);
        patches.fill(0);
        let kernel = context.select(&self.control, &[], count * self.layout.vertices as usize);
        let job = ControlJob {
            draw: context.values,
            input: input.as_input(),
            patches: patches.as_mut_ptr(),
            count: count as u32,
        };
        // SAFETY: the batch holds the shader's inputs for `count` patches, and there is room for as many.
        unsafe { context.run(&kernel, &[], &job) };
        outlet.counters.control_patches += count as u64;

        let patches = patches.chunks_exact(patch_words);
        let estimate = patches.clone().map(|patch| self.mode.estimate_points(PatchLayout::levels(patch))).sum();
        let kernel = context.select(&self.evaluation, &[], estimate);
        for (patch, &id) in patches.zip(input.primitives.ids) {
            let Some(pattern) = scratch.patterns.get(self.mode, PatchLayout::levels(patch)) else { continue };
            let (size, vertices) = (self.mode.primitive_size(), pattern.points());
            scratch.ids.clear();
            if next.wants_ids() {
                scratch.ids.resize(pattern.indices.len() / size, id);
            }
            outlet.counters.evaluation_invocations += vertices as u64;
            let primitives = Primitives { size, indices: &pattern.indices, ids: &scratch.ids, continues: &[] };
            let shaded = Shaded { vertices, record_words: self.record_words, primitives };
            next.take(shaded, context, outlet, &mut scratch.records, |context, records| {
                let job = EvaluationJob {
                    draw: context.values,
                    patch: patch.as_ptr(),
                    u: pattern.u.as_ptr(),
                    v: pattern.v.as_ptr(),
                    records: records.as_mut_ptr(),
                    count: vertices as u32,
                    id,
                };
                // SAFETY: the coordinates and the records are padded, and the patch is whole.
                unsafe { context.run(&kernel, &[], &job) }
            });
        }
    }
}
