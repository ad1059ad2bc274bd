//! How stages run their kernels and hand their vertices on.

use super::Primitives;
use super::amplify::{GeometryScratch, GeometryStage};
use super::output::{Outlet, padded, room};
use super::patches::{PatchScratch, TessellationStages};
use crate::workers::Worker;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::geometry::{DrawValues, InputPrimitives};
use scoria_compiler::{Kernel, Program};
use std::sync::Arc;

/// What the kernels of a piece run with.
pub struct Context<'a> {
    resources: &'a Resources,
    worker: &'a mut Worker,
    pub values: DrawValues,
}

impl<'a> Context<'a> {
    /// # Safety
    /// The sets of `resources` and the parameters of `values` are alive.
    pub unsafe fn new(resources: &'a Resources, worker: &'a mut Worker, values: DrawValues) -> Self {
        Context { resources, worker, values }
    }

    pub fn select(&self, program: &Program, settings: &[u32], invocations: usize) -> Arc<Kernel> {
        // SAFETY: the sets are alive, as `new` was promised.
        unsafe { program.select(self.resources, settings, invocations as u64) }
    }

    /// # Safety
    /// This context selected `kernel` for `settings`, and `job` is what the kernel's stage expects.
    pub unsafe fn run<Job>(&mut self, kernel: &Kernel, settings: &[u32], job: &Job) {
        // SAFETY: the caller's promise.
        unsafe { kernel.run(self.resources, settings, job, &mut self.worker.scratch) }
    }

    /// Lends the buffers that the worker keeps for a stage.
    pub fn with<T: Default + Send + 'static>(&mut self, job: impl FnOnce(&mut Context, &mut T)) {
        let (resources, values) = (self.resources, self.values);
        self.worker.with(|worker, kept| job(&mut Context { resources, worker, values }, kept));
    }
}

/// The arrays behind [`Primitives`].
#[derive(Default)]
pub struct Lists {
    pub indices: Vec<u32>,
    pub ids: Vec<u32>,
    pub continues: Vec<bool>,
}

impl Lists {
    pub fn clear(&mut self) {
        self.indices.clear();
        self.ids.clear();
        self.continues.clear();
    }

    pub fn primitives(&self, size: usize) -> Primitives<'_> {
        Primitives { size, indices: &self.indices, ids: &self.ids, continues: &self.continues }
    }

    /// Makes `copies` of the primitives, each of which takes the next `records` records.
    pub fn repeat(&mut self, copies: usize, records: u32) {
        let (indices, ids, continues) = (self.indices.len(), self.ids.len(), self.continues.len());
        for copy in 1..copies {
            self.indices.extend_from_within(..indices);
            self.indices[copy * indices..].iter_mut().for_each(|index| *index += copy as u32 * records);
            self.ids.extend_from_within(..ids);
            self.continues.extend_from_within(..continues);
        }
    }
}

/// Primitives whose vertices a stage is about to shade.
pub struct Shaded<'a> {
    pub vertices: usize,
    pub record_words: usize,
    pub primitives: Primitives<'a>,
}

/// The stages after one.
#[derive(Clone, Copy)]
pub struct Next<'a> {
    pub tessellation: Option<&'a TessellationStages>,
    pub geometry: Option<&'a GeometryStage>,
    /// The fragment shader reads primitive IDs.
    pub rasterizes_ids: bool,
}

impl Next<'_> {
    pub fn wants_ids(self) -> bool {
        self.tessellation.is_some() || self.geometry.is_some() || self.rasterizes_ids
    }

    /// Has `shade` fill padded records, in `buffer` if a shader reads them, and runs the remaining stages.
    pub fn take(
        self,
        shaded: Shaded,
        context: &mut Context,
        outlet: &mut Outlet,
        buffer: &mut Vec<u32>,
        shade: impl FnOnce(&mut Context, &mut [u32]),
    ) {
        let Shaded { vertices, record_words, primitives } = shaded;
        if self.tessellation.is_none() && self.geometry.is_none() {
            return outlet.deliver(0, vertices, &primitives, |records| shade(context, records));
        }
        let records = room(buffer, padded(vertices) * record_words);
        shade(context, records);
        let batch = Batch { records, primitives };
        if let Some(stages) = self.tessellation {
            let next = Next { tessellation: None, ..self };
            context.with(|context, scratch: &mut PatchScratch| stages.run(&batch, next, context, outlet, scratch));
        } else if let Some(stage) = self.geometry {
            context.with(|context, scratch: &mut GeometryScratch| stage.run(&batch, context, outlet, scratch));
        }
    }
}

/// The input of a stage: primitives with their IDs, and a record for each of their indices.
pub struct Batch<'a> {
    records: &'a [u32],
    pub primitives: Primitives<'a>,
}

impl Batch<'_> {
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
