//! Runs mesh shaders. To the code that cuts a draw into pieces, each workgroup is a point.

use super::assembly::Piece;
use super::output::{GeometryCounters, PrimitiveSink, at_least};
use super::primitives::Primitives;
use super::stage::DrawInputs;
use super::task::TaskStage;
use crate::kernels::{Compilation, Program};
use crate::state::FixedState;
use crate::workers::Worker;
use scoria_compiler::Result;
use scoria_compiler::ir::MAX_LANES;
use scoria_compiler::shader::{Shader, slot};
use scoria_compiler::stage::geometry::{
    GRID_WORDS, MeshJob, Record, VertexLayout, Workgroups, mesh_stage, primitive_attributes,
};

pub struct MeshStages {
    pub task: Option<TaskStage>,
    pub(super) program: Program<MeshJob>,
    layout: VertexLayout,
    attributes: Record,
    /// For each attribute that the rasteriser reads from a record, its word among the attributes and its word there.
    moves: Vec<[usize; 2]>,
    invocations: u64,
    max_vertices: usize,
    max_primitives: usize,
    /// The vertices of a primitive.
    size: usize,
    provoking_last: bool,
}

#[derive(Default)]
struct MeshScratch {
    indices: Vec<u32>,
    attributes: Vec<u32>,
    /// Holds the records if they are not rasterised.
    spare: Vec<u32>,
}

impl MeshStages {
    pub fn new(
        compilation: &Compilation,
        task: Option<&Shader>,
        mesh: &Shader,
        state: &FixedState,
        layout: &VertexLayout,
    ) -> Result<MeshStages> {
        let attributes = primitive_attributes(mesh, layout);
        let moved = attributes.slots().iter().enumerate();
        Ok(MeshStages {
            task: task.map(|task| TaskStage::new(compilation, task)).transpose()?,
            program: compilation.program(mesh_stage(mesh, layout))?,
            moves: moved.filter_map(|(from, &slot)| Some([from, layout.word(slot)? as usize])).collect(),
            layout: layout.clone(),
            attributes,
            invocations: mesh.info.workgroup_size.into_iter().map(u64::from).product(),
            max_vertices: mesh.info.output_vertices.unwrap_or(0) as usize,
            max_primitives: mesh.info.output_primitives as usize,
            size: mesh.info.primitive_vertices as usize,
            provoking_last: state.provoking_last,
        })
    }

    /// The workgroups that a piece has room for.
    pub(super) fn piece_workgroups(&self) -> u32 {
        Piece::FULL / self.max_vertices.max(self.max_primitives).max(self.invocations as usize) as u32
    }

    /// # Safety
    /// The sets and the parameters of `draw` are alive.
    pub(super) unsafe fn run(
        &self,
        draw: &DrawInputs,
        piece: &Piece,
        worker: &mut Worker,
        counters: &mut GeometryCounters,
        sink: &mut dyn PrimitiveSink,
    ) {
        let Some((&[x, y, z, _], payload)) = draw.launch.split_first_chunk::<GRID_WORDS>() else { return };
        let workgroups =
            Workgroups { draw: draw.values(piece), grid: [x, y, z], first: piece.first_id, count: piece.primitives };
        let count = piece.primitives as usize;
        let most_primitives = count * self.max_primitives + MAX_LANES as usize;
        let most_records =
            count * self.max_vertices + if self.moves.is_empty() { MAX_LANES as usize } else { most_primitives };
        let words = most_records * self.layout.words() as usize;
        worker.with(|worker, MeshScratch { indices, attributes, spare }| {
            let records =
                if draw.input.rasterizes { &mut sink.records(words)[..words] } else { at_least(spare, words) };
            let indices = at_least(indices, most_primitives * self.size);
            let attributes = at_least(attributes, most_primitives * self.attributes.words() as usize);
            let mut totals = [0; 2];
            let job = MeshJob {
                workgroups,
                payload: payload.as_ptr(),
                payload_bytes: size_of_val(payload) as u32,
                records: records.as_mut_ptr(),
                indices: indices.as_mut_ptr(),
                attributes: attributes.as_mut_ptr(),
                totals: &raw mut totals,
            };
            // SAFETY: the caller's promise, and the arrays have room.
            unsafe { self.program.select(draw.resources, &[]).run(draw.resources, &[], &job, &mut worker.scratch) };

            let mut mesh =
                Mesh { records, vertices: totals[0] as usize, indices: &mut indices[..totals[1] as usize * self.size] };
            let kept = self.apply_attributes(&mut mesh, attributes);
            counters.mesh_invocations += count as u64 * self.invocations;
            counters.mesh_primitives += kept as u64;
            counters.generated[0] += kept as u64;
            let Mesh { vertices, indices, .. } = mesh;
            if draw.input.rasterizes && kept > 0 {
                sink.primitives(
                    vertices,
                    &Primitives { size: self.size, indices: &indices[..kept * self.size], ids: &[], continues: &[] },
                );
            }
        });
    }

    /// Drops the culled primitives, and gives the number of the rest. The rasteriser takes whatever is the same all over a
    /// primitive from its provoking vertex, so each gets a copy of that vertex with its own attributes.
    fn apply_attributes(&self, mesh: &mut Mesh, attributes: &[u32]) -> usize {
        let count = mesh.indices.len() / self.size;
        if self.attributes.words() == 0 {
            return count;
        }
        let words = self.layout.words() as usize;
        let provoking = if self.provoking_last { self.size - 1 } else { 0 };
        let cull = self.attributes.word(slot::CULL_PRIMITIVE);
        let mut kept = 0;
        for (primitive, own) in attributes.chunks_exact(self.attributes.words() as usize).take(count).enumerate() {
            if cull.is_some_and(|word| own[word as usize] != 0) {
                continue;
            }
            mesh.indices.copy_within(primitive * self.size..(primitive + 1) * self.size, kept * self.size);
            if !self.moves.is_empty() {
                let vertex =
                    std::mem::replace(&mut mesh.indices[kept * self.size + provoking], mesh.vertices as u32) as usize;
                mesh.records.copy_within(vertex * words..(vertex + 1) * words, mesh.vertices * words);
                self.moves.iter().for_each(|&[from, to]| mesh.records[mesh.vertices * words + to] = own[from]);
                mesh.vertices += 1;
            }
            kept += 1;
        }
        kept
    }
}

/// What the workgroups of a piece have emitted.
struct Mesh<'sink, 'a> {
    records: &'sink mut [u32],
    vertices: usize,
    indices: &'a mut [u32],
}
