//! Runs the geometry stage.

use super::output::{StreamOutput, at_least, padded};
use super::primitives::PrimitiveLists;
use super::stage::{LaterStages, PrimitiveStage, StageContext, StageInput};
use super::topology::Topology;
use crate::kernels::{Compilation, Program};
use crate::state::{FixedState, MAX_STREAMS};
use ash::vk::PrimitiveTopology;
use scoria_compiler::Result;
use scoria_compiler::ir::{Op, StageOp};
use scoria_compiler::shader::{Shader, slot};
use scoria_compiler::stage::geometry::{self as kernels, DeriveJob, Emission, GeometryJob, Record, VertexLayout};

/// Invocations run in rounds whose output stays in the cache.
const ROUND_WORDS: usize = 32 << 10;

pub struct GeometryStage {
    program: Program<GeometryJob>,
    derive: Program<DeriveJob>,
    pub emission: Emission,
    pub topology: Topology,
    streams: Vec<usize>,
    layout: VertexLayout,
    /// Lines are stippled.
    stipples: bool,
    provoking_last: bool,
}

#[derive(Default)]
struct GeometryScratch {
    areas: Vec<u32>,
    lists: PrimitiveLists,
}

impl GeometryStage {
    pub fn new(
        compilation: &Compilation,
        shader: &Shader,
        state: &FixedState,
        layout: &VertexLayout,
    ) -> Result<GeometryStage> {
        let emission = Emission::new(&shader.info, layout)?;
        let topology = match shader.info.primitive_vertices {
            3 => PrimitiveTopology::TRIANGLE_STRIP,
            2 => PrimitiveTopology::LINE_STRIP,
            _ => PrimitiveTopology::POINT_LIST,
        };
        let topology = Topology::new(topology, false, state.provoking_last);
        let emits_to =
            |&stream: &usize| shader.function.uses(|op| op == Op::Stage(StageOp::EmitVertex { stream: stream as u8 }));
        let source = kernels::geometry_stage(shader, &Record::inputs(shader), emission, layout);
        Ok(GeometryStage {
            program: compilation.program(source)?,
            derive: compilation.program(kernels::derive_stage(layout))?,
            emission,
            topology,
            streams: (0..MAX_STREAMS).filter(emits_to).collect(),
            layout: layout.clone(),
            stipples: state.line_stipple && topology.is_line_strip(),
            provoking_last: state.provoking_last,
        })
    }

    /// # Safety
    /// As for [`PrimitiveStage::run`].
    unsafe fn run_invocations(
        &self,
        input: &StageInput,
        context: &mut StageContext,
        output: &mut StreamOutput,
        scratch: &mut GeometryScratch,
    ) {
        let invocations = input.primitives.count() * self.emission.invocations as usize;
        let area_words = self.emission.area_words() as usize;
        let round = (ROUND_WORDS / area_words).max(1).next_multiple_of(kernels::MAX_GRAPHICS_LANES as usize);
        let kernel = context.select(&self.program, &[]);
        output.counters.geometry_invocations += invocations as u64;
        for first in (0..invocations).step_by(round) {
            let count = round.min(invocations - first);
            let areas = at_least(&mut scratch.areas, padded(count) * area_words);
            let job = GeometryJob {
                draw: context.values,
                input: input.as_input(),
                areas: areas.as_mut_ptr(),
                first: first as u32,
                count: count as u32,
            };
            // SAFETY: the batch holds the shader's inputs for these invocations, and each has an area.
            unsafe { context.run(&kernel, &[], &job) };
            for &stream in &self.streams {
                let areas = areas.chunks_exact(area_words).take(count);
                let vertices = areas.flat_map(|area| self.emission.vertices(area, stream));
                self.deliver(stream, vertices, context, output, &mut scratch.lists);
            }
        }
    }

    /// Joins the vertices of a stream into primitives, and sends them on.
    fn deliver<'a>(
        &self,
        stream: usize,
        vertices: impl Iterator<Item = (&'a [u32], bool)> + Clone,
        context: &mut StageContext,
        output: &mut StreamOutput,
        lists: &mut PrimitiveLists,
    ) {
        let count = self.assemble(vertices.clone(), lists);
        let primitives = lists.primitives(self.topology.size());
        output.counters.geometry_primitives += primitives.count() as u64;
        if primitives.count() > 0 {
            output.deliver(stream, count as usize, &primitives, |records| {
                let places = records.chunks_exact_mut(self.layout.words() as usize);
                places.zip(vertices).for_each(|(place, (record, _))| place.copy_from_slice(record));
                let kernel = context.select(&self.derive, &[]);
                let job = DeriveJob { draw: context.values, records: records.as_mut_ptr(), count };
                // SAFETY: the records are padded.
                unsafe { context.run(&kernel, &[], &job) }
            });
        }
    }

    /// Lists the primitives of some vertices, and gives the number of vertices.
    fn assemble<'a>(&self, vertices: impl Iterator<Item = (&'a [u32], bool)>, lists: &mut PrimitiveLists) -> u32 {
        let id_word = self.layout.word(slot::PRIMITIVE_ID);
        let provoking = if self.provoking_last { 0 } else { self.topology.size() - 1 };
        let mut count = 0u32;
        let mut strip_start = 0;
        // The primitive IDs of the latest vertices, the newest first.
        let mut ids = [0; 3];
        lists.clear();
        for (record, continues) in vertices {
            strip_start = if continues { strip_start } else { count };
            ids = [id_word.map_or(0, |word| record[word as usize]), ids[0], ids[1]];
            count += 1;
            if let Some(primitive) = (count - strip_start).checked_sub(self.topology.span) {
                lists.indices.extend(self.topology.corners(primitive, false).iter().map(|corner| strip_start + corner));
                lists.ids.extend(self.layout.wants_primitive_ids().then_some(ids[provoking]));
                lists.continues.extend(self.stipples.then_some(primitive > 0));
            }
        }
        count
    }
}

impl PrimitiveStage for GeometryStage {
    unsafe fn run(&self, input: &StageInput, _: LaterStages, context: &mut StageContext, output: &mut StreamOutput) {
        // SAFETY: the caller's promise.
        context.with(|context, scratch| unsafe { self.run_invocations(input, context, output, scratch) });
    }
}
