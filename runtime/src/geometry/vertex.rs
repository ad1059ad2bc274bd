//! Runs the vertex stage.

use super::assembly::{Assembler, Piece};
use super::indices::base_vertex;
use super::input::{AttributeBindings, VertexInput};
use super::output::{StreamOutput, padded};
use super::primitives::PrimitiveLists;
use super::reuse::{VertexCache, bounds};
use super::stage::{LaterStages, StageContext, StageOutput};
use crate::kernels::{Compilation, Program};
use crate::state::{DynamicState, FixedState, VertexBuffers};
use scoria_compiler::Result;
use scoria_compiler::shader::Shader;
use scoria_compiler::stage::geometry::{
    self as kernels, Attribute, AttributeSource, VertexJob, VertexReader, VertexSettings,
};
use smallvec::SmallVec;

pub struct VertexStage {
    program: Program<VertexJob>,
    pub attributes: Vec<Attribute>,
    record_words: usize,
    /// Shading a vertex that no index names has no effect, and takes bounded time.
    may_shade_unused: bool,
}

#[derive(Default)]
pub struct VertexScratch {
    lists: PrimitiveLists,
    cache: VertexCache,
    vertices: Vec<u32>,
    records: Vec<u32>,
}

impl VertexStage {
    pub fn new(
        compilation: &Compilation,
        shader: &Shader,
        state: &FixedState,
        reader: VertexReader,
    ) -> Result<VertexStage> {
        let attributes = kernels::attributes(shader, &state.attributes)?;
        let record_words = reader.words() as usize;
        let program = compilation.program(kernels::vertex_stage(shader, &attributes, reader))?;
        let may_shade_unused = kernels::may_run_spare_vertices(shader);
        Ok(VertexStage { program, attributes, record_words, may_shade_unused })
    }

    pub fn is_cancelled(&self) -> bool {
        self.program.is_cancelled()
    }

    pub fn bind(&self, state: &DynamicState, buffers: &VertexBuffers) -> AttributeBindings {
        let strides = || self.attributes.iter().map(|attribute| state.strides[attribute.binding]);
        let settings = [false, true].map(|is_consecutive| VertexSettings::new(is_consecutive, strides()));
        let mut bindings = AttributeBindings { sources: SmallVec::new(), settings, vertices: u32::MAX };
        for attribute in &self.attributes {
            let buffer = buffers.vertices[attribute.binding];
            let stride = state.strides[attribute.binding];
            let end = u64::from(attribute.offset) + u64::from(attribute.format.bytes);
            let elements = match buffer.bytes.min(kernels::MAX_FETCH_BYTES).checked_sub(end) {
                Some(rest) => (rest as u32).checked_div(stride).map_or(u32::MAX, |more| more + 1),
                None => 0,
            };
            bindings.sources.push(AttributeSource { address: buffer.address, elements });

            if attribute.divisor.is_none() {
                bindings.vertices = bindings.vertices.min(elements);
            }
        }
        bindings
    }

    /// Assembles and shades a piece, and hands it to the next stage.
    ///
    /// # Safety
    /// This stage made the bindings of `input`, and `next` was built for its records.
    pub unsafe fn run(
        &self,
        input: &VertexInput,
        piece: &Piece,
        next: LaterStages,
        context: &mut StageContext,
        output: &mut StreamOutput,
        scratch: &mut VertexScratch,
    ) {
        let assembler = input.assembler(piece.call);
        let size = input.topology.size();
        let instances = piece.instances as usize;
        let lists = &mut scratch.lists;
        lists.clear();
        let consumed = assembler.assemble(piece, &mut lists.indices, input.stipples.then_some(&mut lists.continues));
        let primitives = lists.indices.len() / size;
        if primitives == 0 {
            return;
        }
        if next.wants_ids() {
            lists.ids.extend(piece.first_id..piece.first_id + primitives as u32);
        }
        let (first, count) = self.choose_vertices(assembler, &input.bindings, scratch);
        scratch.lists.repeat(instances, count as u32);

        output.counters.input_vertices += u64::from(consumed) * instances as u64;
        output.counters.input_primitives += (primitives * instances) as u64;
        output.counters.vertex_invocations += (count * instances) as u64;
        let settings = input.bindings.settings[usize::from(first.is_some())].words();
        let kernel = context.select(&self.program, settings);
        let shade = |context: &mut StageContext, records: &mut [u32]| {
            let job = VertexJob {
                draw: context.values,
                sources: input.bindings.sources.as_ptr(),
                vertices: scratch.vertices.as_ptr(),
                records: records.as_mut_ptr(),
                first: first.unwrap_or(0),
                count: count as u32,
                first_instance: piece.first_instance,
                instances: piece.instances,
            };
            // SAFETY: the list and the records are padded, and consecutive vertices are inside their bindings.
            unsafe { context.run(&kernel, settings, &job) }
        };
        let primitives = scratch.lists.primitives(size);
        let shaded = StageOutput { vertices: count * instances, record_words: self.record_words, primitives };
        // SAFETY: the caller promised the layout, and `choose_vertices` numbered the records.
        unsafe { next.run(shaded, context, output, &mut scratch.records, shade) }
    }

    /// Turns vertex numbers into record numbers. Gives the first vertex, unless they are listed, and their count.
    fn choose_vertices(
        &self,
        assembler: Assembler,
        bindings: &AttributeBindings,
        scratch: &mut VertexScratch,
    ) -> (Option<u32>, usize) {
        let call = assembler.call;
        let numbers = &mut scratch.lists.indices;
        let vertices = &mut scratch.vertices;
        let base = base_vertex(&call);
        let (least, greatest) = bounds(numbers);
        let count = (greatest - least) as usize + 1;
        let has_no_gap = call.vertex_offset.is_none() && !assembler.topology.is_fan();
        // Where primitives share vertices, shading a few that nobody uses costs less than finding them.
        let is_dense = count <= numbers.len();
        if has_no_gap || is_dense && (self.may_shade_unused || scratch.cache.names_all(numbers, least, count)) {
            numbers.iter_mut().for_each(|number| *number -= least);
            let first = base.wrapping_add(least);
            if first as usize + padded(count) <= bindings.vertices as usize {
                return (Some(first), count);
            }
            vertices.clear();
            vertices.extend((0..count as u32).map(|place| first.wrapping_add(place)));
        } else {
            scratch.cache.list(numbers, vertices);
            vertices.iter_mut().for_each(|vertex| *vertex = vertex.wrapping_add(base));
        }
        let count = vertices.len();
        vertices.resize(padded(count), vertices[0]);
        (None, count)
    }
}
