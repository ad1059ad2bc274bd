//! How stages run their kernels and hand their vertices on.

use super::assembly::Piece;
use super::indices::base_vertex;
use super::input::VertexInput;
use super::output::{StreamOutput, at_least, padded};
use super::primitives::Primitives;
use crate::kernels::{Kernel, Program};
use crate::workers::Worker;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::geometry::{DrawValues, InputPrimitives};

/// What the pieces of a draw run with.
#[derive(Clone, Copy)]
pub struct DrawInputs<'a> {
    pub input: &'a VertexInput,
    pub resources: &'a Resources,
    pub view: u32,
    /// The address of the draw's `Projection`.
    pub parameters: u64,
    /// The grid and the payload of mesh workgroups. Empty in any other draw.
    pub launch: &'a [u32],
}

impl DrawInputs<'_> {
    pub(super) fn values(&self, Piece { call, .. }: &Piece) -> DrawValues {
        DrawValues {
            parameters: self.parameters,
            base_vertex: base_vertex(call),
            base_instance: call.first_instance,
            draw_index: call.draw_index,
            view: self.view,
        }
    }
}

/// What the kernels of a piece run with.
pub struct StageContext<'a> {
    resources: &'a Resources,
    worker: &'a mut Worker,
    pub values: DrawValues,
}

impl<'a> StageContext<'a> {
    /// # Safety
    /// The sets of `resources` and the parameters of `values` are alive.
    pub unsafe fn new(resources: &'a Resources, worker: &'a mut Worker, values: DrawValues) -> Self {
        StageContext { resources, worker, values }
    }

    pub fn select<Job>(&self, program: &Program<Job>, settings: &[u32]) -> Kernel<Job> {
        // SAFETY: the sets are alive, as `new` was promised.
        unsafe { program.select(self.resources, settings) }
    }

    /// # Safety
    /// This context selected `kernel` for `settings`, and `job` is what the kernel's stage expects.
    pub unsafe fn run<Job>(&mut self, kernel: &Kernel<Job>, settings: &[u32], job: &Job) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run(self.resources, settings, job, &mut self.worker.scratch) }
    }

    /// Lends the buffers that the worker keeps for a stage.
    pub fn with<T: Default + Send + 'static>(&mut self, job: impl FnOnce(&mut StageContext, &mut T)) {
        let resources = self.resources;
        let values = self.values;
        self.worker.with(|worker, kept| job(&mut StageContext { resources, worker, values }, kept));
    }
}

/// Primitives whose vertices a stage is about to shade.
pub struct StageOutput<'a> {
    pub vertices: usize,
    pub record_words: usize,
    pub primitives: Primitives<'a>,
}

/// A stage that reads whole primitives: tessellation, or a geometry shader.
pub trait PrimitiveStage {
    /// Runs this stage and those after it.
    ///
    /// # Safety
    /// The records of `input` have the layout that this stage reads, and `next` was built for those that it writes.
    unsafe fn run(&self, input: &StageInput, next: LaterStages, context: &mut StageContext, output: &mut StreamOutput);
}

/// The stages after the one that is running.
#[derive(Clone, Copy)]
pub struct LaterStages<'a> {
    pub stages: &'a [&'a dyn PrimitiveStage],
    /// The fragment shader reads primitive IDs.
    pub rasterizes_ids: bool,
}

impl LaterStages<'_> {
    pub fn wants_ids(self) -> bool {
        !self.stages.is_empty() || self.rasterizes_ids
    }

    /// Has `shade` fill padded records, in `buffer` if a shader reads them, and runs the remaining stages.
    ///
    /// # Safety
    /// The next stage was built for these records, and each index of the primitives names one of them.
    pub unsafe fn run(
        self,
        shaded: StageOutput,
        context: &mut StageContext,
        output: &mut StreamOutput,
        buffer: &mut Vec<u32>,
        shade: impl FnOnce(&mut StageContext, &mut [u32]),
    ) {
        let StageOutput { vertices, record_words, primitives } = shaded;
        let Some((stage, stages)) = self.stages.split_first() else {
            return output.deliver(0, vertices, &primitives, |records| shade(context, records));
        };
        let records = at_least(buffer, padded(vertices) * record_words);
        shade(context, records);
        // SAFETY: the caller's promise.
        unsafe { stage.run(&StageInput { records, primitives }, LaterStages { stages, ..self }, context, output) }
    }
}

/// The input of a stage: primitives with their IDs, and a record for each of their indices.
pub struct StageInput<'a> {
    records: &'a [u32],
    pub primitives: Primitives<'a>,
}

impl StageInput<'_> {
    pub fn as_input(&self) -> InputPrimitives {
        let Primitives { size, indices, ids, .. } = self.primitives;
        InputPrimitives {
            records: self.records.as_ptr(),
            indices: indices.as_ptr(),
            ids: ids.as_ptr(),
            size: size as u32,
        }
    }
}
