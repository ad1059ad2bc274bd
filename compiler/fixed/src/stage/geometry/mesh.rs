//! The mesh stage. A workgroup writes each output to a column, with a word for each vertex or primitive, so that its
//! stores are whole vectors. The kernel then turns the columns into records.

use super::invocation::{DrawValues, for_each_lane, job, store_words, word_at};
use super::layout::{VertexLayout, VertexReader};
use super::record::{Record, Uses};
use super::task::{Counts, Workgroups};
use crate::stage::source::TypedSource;
use crate::stage::workgroup::{PaddedMemory, Workgroup, lane_counts};
use scoria_ir::shader::{Shader, slot};
use scoria_ir::{Area, Builder, Memory, Observers, Op, StageOp, System, Type, Value};

/// Its arrays have room for the most that the workgroups may emit, and for an element for each lane after that.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct MeshJob {
    pub workgroups: Workgroups,
    pub payload: *const u32,
    pub payload_bytes: u32,
    /// Gets the records of the vertices, one workgroup's after another's.
    pub records: *mut u32,
    /// Gets the numbers of each primitive's records, which are all valid.
    pub indices: *mut u32,
    /// Gets the [`primitive_attributes`] of each primitive.
    pub attributes: *mut u32,
    /// Gets the number of vertices, and then that of primitives.
    pub totals: *mut [u32; 2],
}

/// The outputs for each primitive that something reads, apart from its indices.
pub fn primitive_attributes(shader: &Shader, layout: &VertexLayout) -> Record {
    let slots = shader.info.outputs.iter().filter(|output| output.is_per_primitive).map(|output| output.slot);
    slots.filter(|&slot| slot == slot::CULL_PRIMITIVE || layout.word(slot).is_some()).collect()
}

pub fn mesh_stage(shader: &Shader, layout: &VertexLayout) -> TypedSource<MeshJob> {
    TypedSource::new("mesh", Some(shader), lane_counts(shader), (shader.clone(), layout.clone()), build)
}

struct Columns<'a> {
    b: &'a Builder,
    slots: Record,
    /// In words: a whole number of vectors.
    length: u32,
    memory: PaddedMemory,
}

impl<'a> Columns<'a> {
    fn new(b: &'a Builder, shader: &Shader, layout: &VertexLayout) -> Self {
        let Uses { mut fixed, indexed } = Uses::of(shader, |op| matches!(op, StageOp::SetOutput(_)));
        fixed.retain(|&slot| slot >= slot::CULL_PRIMITIVE || layout.word(slot).is_some());
        let slots: Record = fixed.into_iter().chain(indexed).collect();
        let most = shader.info.output_vertices.unwrap_or(0).max(shader.info.output_primitives);
        let length = most.max(1).next_multiple_of(b.lanes());
        Columns { b, memory: PaddedMemory::new(b, 4 * length * slots.words()), slots, length }
    }

    /// Zero for an output that the shader never writes.
    fn get(&self, slot: u16, element: Value) -> Value {
        let b = self.b;
        let start = b.trusted(self.memory.address, Memory::Owned);
        let load = |column| b.load(Type::I32, word_at(b, start, b.add(element, column * self.length)));
        self.slots.word(slot).map_or(b.int(0), load)
    }
}

fn build(b: &Builder, (shader, layout): &(Shader, VertexLayout)) {
    let info = &shader.info;
    let workgroup = Workgroup::new(b, shader);
    let columns = Columns::new(b, shader, layout);
    let attributes = primitive_attributes(shader, layout);
    let reader = VertexReader::Rasterizer(layout.clone());
    let totals @ [total_vertices, total_primitives] = [(); 2].map(|()| b.var(b.int(0)));
    Workgroups::for_each(b, |_, place| {
        let counts = Counts::zeroes(b);
        columns.memory.clear(b);
        workgroup.run(place, |op, args, local_index| match op {
            StageOp::System(System::AreaBase(Area::TaskPayload)) => Some(job!(b, MeshJob.payload)),
            StageOp::System(System::AreaBytes(Area::TaskPayload)) => Some(job!(b, MeshJob.payload_bytes)),
            StageOp::System(system) => DrawValues::system(b, system),
            StageOp::SetCounts => {
                counts.set(args, local_index);
                None
            }
            StageOp::SetOutput(variable) => {
                let column = columns.slots.locate(b, variable, args[1])?;
                b.store(word_at(b, columns.memory.checked(b), b.add(args[0], b.mul(column, columns.length))), args[2]);
                None
            }
            _ => None,
        });
        b.emit(Op::Fence(Observers::Workgroup), Type::Void, &[]);

        let vertices = b.umin(counts.get(0), info.output_vertices.unwrap_or(0));
        let primitives = b.select(b.eq(vertices, 0), 0, b.umin(counts.get(1), info.output_primitives));
        let first_vertex = b.get(total_vertices);
        let first_primitive = b.get(total_primitives);
        for_each_lane(b, vertices, |vertex| {
            reader.store(b, job!(b, MeshJob.records), b.add(first_vertex, vertex), |slot| columns.get(slot, vertex));
        });
        for_each_lane(b, primitives, |primitive| {
            let store = |array, words: Vec<Value>| {
                let place = b.mul(b.add(first_primitive, primitive), words.len());
                store_words(b, word_at(b, b.trusted(array, Memory::Staging), place), &words);
            };
            let corners = (slot::PRIMITIVE_INDICES..).take(info.primitive_vertices as usize);
            let record = |slot| b.add(first_vertex, b.umin(columns.get(slot, primitive), b.sub(vertices, 1)));
            store(job!(b, MeshJob.indices), corners.map(record).collect());
            let words = attributes.slots().iter().map(|&slot| columns.get(slot, primitive));
            store(job!(b, MeshJob.attributes), words.collect());
        });
        b.set(total_vertices, b.add(first_vertex, vertices));
        b.set(total_primitives, b.add(first_primitive, primitives));
    });
    store_words(b, b.trusted(job!(b, MeshJob.totals), Memory::Staging), &totals.map(|total| b.get(total)));
}
