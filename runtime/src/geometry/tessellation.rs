//! Runs the tessellation stages.

use super::output::{StreamOutput, at_least};
use super::primitives::Primitives;
use super::stage::{LaterStages, PrimitiveStage, StageContext, StageInput, StageOutput};
use super::tessellator::{PatternCache, TessellationMode};
use crate::kernels::{Compilation, Program};
use crate::state::FixedState;
use ash::vk;
use scoria_compiler::shader::{Shader, Spacing};
use scoria_compiler::stage::geometry::{self as kernels, ControlJob, EvaluationJob, PatchLayout, Record, VertexReader};
use scoria_compiler::{Error, Result};

pub struct TessellationStages {
    control: Program<ControlJob>,
    evaluation: Program<EvaluationJob>,
    pub mode: TessellationMode,
    layout: PatchLayout,
    record_words: usize,
}

#[derive(Default)]
struct PatchScratch {
    patches: Vec<u32>,
    patterns: PatternCache,
    ids: Vec<u32>,
    records: Vec<u32>,
}

impl TessellationStages {
    pub fn new(
        compilation: &Compilation,

        [control, evaluation]: [&Shader; 2],
        state: &FixedState,
        reader: VertexReader,
    ) -> Result<TessellationStages> {
        // Either shader may declare each execution mode.
        let [first, second] = [&control.info, &evaluation.info];
        let domain = second.domain.or(first.domain);
        let domain = domain.ok_or_else(|| Error::Invalid("no tessellation shader gives a domain".into()))?;
        let is_lower_left = state.domain_origin == vk::TessellationDomainOrigin::LOWER_LEFT;
        let mode = TessellationMode {
            domain,
            spacing: second.spacing.or(first.spacing).unwrap_or(Spacing::Equal),
            is_reversed: second.clockwise.or(first.clockwise).unwrap_or(false) == is_lower_left,
            gives_points: first.point_mode || second.point_mode,
        };
        let layout = PatchLayout::new(control, evaluation)?;
        let record_words = reader.words() as usize;
        let (evaluation, control) = compilation.join(
            || compilation.program(kernels::evaluation_stage(evaluation, domain, &layout, reader)),
            || compilation.program(kernels::control_stage(control, &Record::inputs(control), &layout)),
        );

        Ok(TessellationStages { control: control?, evaluation: evaluation?, mode, layout, record_words })
    }

    /// # Safety
    /// As for [`PrimitiveStage::run`].
    unsafe fn run_patches(
        &self,
        input: &StageInput,
        next: LaterStages,
        context: &mut StageContext,
        output: &mut StreamOutput,
        scratch: &mut PatchScratch,
    ) {
        let count = input.primitives.count();
        let patch_words = self.layout.words() as usize;
        // What the shader leaves unwritten must not depend on which worker runs it.
        let patches = at_least(&mut scratch.patches, count * patch_words);
        patches.fill(0);
        let kernel = context.select(&self.control, &[]);
        let job = ControlJob {
            draw: context.values,
            input: input.as_input(),
            patches: patches.as_mut_ptr(),
            count: count as u32,
        };
        // SAFETY: the batch holds the shader's inputs for `count` patches, and there is room for as many.
        unsafe { context.run(&kernel, &[], &job) };
        output.counters.control_patches += count as u64;

        let patches = patches.chunks_exact(patch_words);
        let kernel = context.select(&self.evaluation, &[]);
        for (patch, &id) in patches.zip(input.primitives.ids) {
            let Some(pattern) = scratch.patterns.get(self.mode, PatchLayout::levels(patch)) else { continue };
            let size = self.mode.primitive_size();
            let vertices = pattern.points();
            scratch.ids.clear();
            if next.wants_ids() {
                scratch.ids.resize(pattern.indices.len() / size, id);
            }
            output.counters.evaluation_invocations += vertices as u64;
            let primitives = Primitives { size, indices: &pattern.indices, ids: &scratch.ids, continues: &[] };
            let shaded = StageOutput { vertices, record_words: self.record_words, primitives };
            let shade = |context: &mut StageContext, records: &mut [u32]| {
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
            };
            // SAFETY: the caller promised the layout, and a pattern's indices name its own points.
            unsafe { next.run(shaded, context, output, &mut scratch.records, shade) }
        }
    }
}

impl PrimitiveStage for TessellationStages {
    unsafe fn run(&self, input: &StageInput, next: LaterStages, context: &mut StageContext, output: &mut StreamOutput) {
        // SAFETY: the caller's promise.
        context.with(|context, scratch| unsafe { self.run_patches(input, next, context, output, scratch) });
    }
}
