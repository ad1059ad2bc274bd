//! Runs the vertex stage.

use super::Input;
use super::assembly::{Assembler, Piece};
use super::indices::base_vertex;
use super::output::{Outlet, padded};
use super::reuse::{Deduplicator, bounds};
use super::stage::{Context, Lists, Next, Shaded};
use crate::graphics::state::{DynamicState, FixedState, VertexBuffers};
use scoria_compiler::shader::Shader;
use scoria_compiler::stage::geometry::{self as kernels, Attribute, AttributeSource, Target, VertexJob};
use scoria_compiler::{Compilation, Program, Result};
use smallvec::SmallVec;

pub struct VertexStage {
    program: Program,
    pub attributes: Vec<Attribute>,
    record_words: usize,
    may_run_spare: bool,
}

/// Where the attributes of a draw come from.
#[derive(Clone, Debug)]
pub struct Bindings {
    pub(super) sources: SmallVec<[AttributeSource; 4]>,
    /// For listed vertices, and for consecutive ones.
    settings: [SmallVec<[u32; 8]>; 2],
    /// Vertices below this are inside every binding.
    vertices: u32,
}

#[derive(Default)]
pub struct VertexScratch {
    lists: Lists,
    deduplicator: Deduplicator,
    vertices: Vec<u32>,
    records: Vec<u32>,
}

impl VertexStage {
    pub fn new(compilation: &Compilation, shader: &Shader, state: &FixedState, target: Target) -> Result<VertexStage> {
        let attributes = kernels::attributes(shader, &state.attributes, &state.divisors)?;
        let program = compilation.program("vertex", kernels::vertex_stage(shader, &attributes, target))?;
        let may_run_spare = kernels::may_run_spare_vertices(shader);
        Ok(VertexStage { program, attributes, record_words: target.words() as usize, may_run_spare })
    }

    pub fn is_cancelled(&self) -> bool {
        self.program.is_cancelled()
    }

    pub fn bind(&self, state: &DynamicState, buffers: &VertexBuffers) -> Bindings {
        let settings = [0, 1].map(|is_consecutive| SmallVec::from_elem(is_consecutive, 1));
        let mut bindings = Bindings { sources: SmallVec::new(), settings, vertices: u32::MAX };
        for attribute in &self.attributes {
            let (buffer, stride) = (buffers.vertices[attribute.binding], state.strides[attribute.binding]);
            let end = u64::from(attribute.offset) + u64::from(attribute.format.bytes);
            let elements = match buffer.bytes.min(kernels::MAX_FETCH_BYTES).checked_sub(end) {
                Some(rest) => (rest as u32).checked_div(stride).map_or(u32::MAX, |more| more + 1),
                None => 0,
            };
            bindings.sources.push(AttributeSource { address: buffer.address, elements });
            bindings.settings.iter_mut().for_each(|settings| settings.push(stride));
            if attribute.divisor.is_none() {
                bindings.vertices = bindings.vertices.min(elements);
            }
        }
        bindings
    }

    /// Assembles and shades a piece, and hands it to the next stage.
    pub fn run(
        &self,
        input: &Input,
        piece: &Piece,
        next: Next,
        context: &mut Context,
        outlet: &mut Outlet,
        scratch: &mut VertexScratch,
    ) {
        let assembler = input.assembler(piece.call);
        let (size, instances) = (input.topology.size(), piece.instances as usize);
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

        outlet.counters.input_vertices += u64::from(consumed) * instances as u64;
        outlet.counters.input_primitives += (primitives * instances) as u64;
        outlet.counters.vertex_invocations += (count * instances) as u64;
        let settings = &input.bindings.settings[usize::from(first.is_some())];
        let kernel = context.select(&self.program, settings, count * instances);
        let shade = |context: &mut Context, records: &mut [u32]| {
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
        let shaded = Shaded { vertices: count * instances, record_words: self.record_words, primitives };
        next.take(shaded, context, outlet, &mut scratch.records, shade);
    }

    /// Turns vertex numbers into record numbers. Gives the first vertex, unless they are listed, and their count.
    fn choose_vertices(
        &self,
        assembler: Assembler,
        bindings: &Bindings,
        scratch: &mut VertexScratch,
    ) -> (Option<u32>, usize) {
        let (call, numbers, vertices) = (assembler.call, &mut scratch.lists.indices, &mut scratch.vertices);
        let base = base_vertex(&call);
        let (least, greatest) = bounds(numbers);
        let count = (greatest - least) as usize + 1;
        let has_no_gap = call.vertex_offset.is_none() && !assembler.topology.is_fan();
        // Where primitives share vertices, shading a few that nobody uses costs less than finding them.
        if has_no_gap || self.may_run_spare && count <= numbers.len() {
            numbers.iter_mut().for_each(|number| *number -= least);
            let first = base.wrapping_add(least);
            if first as usize + padded(count) <= bindings.vertices as usize {
                return (Some(first), count);
            }
            vertices.clear();
            vertices.extend((0..count as u32).map(|place| first.wrapping_add(place)));
        } else {
            scratch.deduplicator.list(numbers, vertices);
            vertices.iter_mut().for_each(|vertex| *vertex = vertex.wrapping_add(base));
        }
        let count = vertices.len();
        vertices.resize(padded(count), vertices[0]);
        (None, count)
    }
}
