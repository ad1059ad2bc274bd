//! The geometry stage, whose invocations emit vertices.

use super::invocation::{DrawValues, InputPrimitive, InputPrimitives, for_each_lane, job, store_words, word_at};
use super::layout::VertexLayout;
use super::record::{Record, Registers};
use crate::stage::lanes::LaneCounts;
use crate::stage::source::TypedSource;
use scoria_ir::shader::{MAX_GEOMETRY_INVOCATIONS, MAX_GEOMETRY_VERTICES, Shader, ShaderInfo};
use scoria_ir::{Bounds, Builder, Memory, Pointer, StageOp, System, Type};
use scoria_ir::{Error, Result};
use std::mem::offset_of;

/// What the invocations of a geometry shader emit. Each has an area of its own, which holds the number of vertices,
/// and then a tag and a record for each.
#[derive(Clone, Copy, Debug, Hash)]
pub struct Emission {
    /// For each primitive.
    pub invocations: u32,
    pub max_vertices: u32,
    record_words: u32,
}

impl Emission {
    pub fn new(info: &ShaderInfo, layout: &VertexLayout) -> Result<Emission> {
        match (info.invocations.max(1), info.output_vertices.unwrap_or(0)) {
            (invocations @ ..=MAX_GEOMETRY_INVOCATIONS, max_vertices @ ..=MAX_GEOMETRY_VERTICES) => {
                Ok(Emission { invocations, max_vertices, record_words: layout.words() })
            }
            (invocations, vertices) => {
                Err(Error::TooLarge(format!("a geometry shader with {invocations} invocations of {vertices} vertices")))
            }
        }
    }

    pub fn area_words(self) -> u32 {
        1 + self.max_vertices * self.vertex_words()
    }

    fn vertex_words(self) -> u32 {
        1 + self.record_words
    }

    /// The record of each vertex that an area holds for a stream, and whether it continues a strip.
    pub fn vertices(self, area: &[u32], stream: usize) -> impl Iterator<Item = (&[u32], bool)> + Clone {
        let emitted = area[1..].chunks_exact(self.vertex_words() as usize).take(area[0] as usize);
        emitted.filter(move |vertex| vertex[0] >> 1 == stream as u32).map(|vertex| (&vertex[1..], vertex[0] & 1 != 0))
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct GeometryJob {
    pub draw: DrawValues,
    pub input: InputPrimitives,
    /// An area for each invocation.
    pub areas: *mut u32,
    /// The invocations of all the input primitives are numbered in order.
    pub first: u32,
    pub count: u32,
}

/// The records lack their derived words, so that the code for those is not repeated wherever a vertex is emitted.
pub fn geometry_stage(
    shader: &Shader,
    record: &Record,
    emission: Emission,
    layout: &VertexLayout,
) -> TypedSource<GeometryJob> {
    let inputs = (shader.clone(), record.clone(), emission, layout.clone());
    TypedSource::new("geometry", Some(shader), LaneCounts::fewest_for(shader), inputs, build)
}

fn build(b: &Builder, (shader, record, emission, layout): &(Shader, Record, Emission, VertexLayout)) {
    let count = job!(b, GeometryJob.count);
    for_each_lane(b, count, |area| {
        let invocation = b.add(job!(b, GeometryJob.first), b.umin(area, b.sub(count, 1)));
        let number = b.udiv(invocation, emission.invocations);
        let input = InputPrimitive { b, field: offset_of!(GeometryJob, input), record, number };
        let areas = Pointer { bounds: Bounds::Active, ..b.trusted(job!(b, GeometryJob.areas), Memory::Owned) };
        let start = word_at(b, areas, b.mul(area, emission.area_words()));
        b.when(b.ult(area, count), || {
            let outputs = Registers::outputs(b, shader);
            // `open` has a bit for each stream in which a strip has begun.
            let emitted = b.var(b.int(0));
            let open = b.var(b.int(0));
            let emit_vertex = |stream: u8| {
                let mut words = vec![b.or(b.and(b.ushr(b.get(open), stream), 1), u32::from(stream) << 1)];
                words.extend(layout.pack(b, |slot| outputs.get(slot)));
                let vertex = b.get(emitted);
                b.when(b.ult(vertex, emission.max_vertices), || {
                    store_words(b, word_at(b, start, b.add(b.mul(vertex, emission.vertex_words()), 1)), &words);
                });
                b.set(emitted, b.umin(b.add(vertex, 1), emission.max_vertices));
                b.set(open, b.or(b.get(open), b.shl(1, stream)));
            };
            b.inline(&shader.function, |op, args| match op {
                StageOp::Input(variable) => input.read(variable, args[0], args[1]),
                StageOp::System(System::InvocationId) => Some(b.urem(invocation, emission.invocations)),
                StageOp::System(System::PrimitiveId) => Some(input.id()),
                StageOp::System(system) => DrawValues::system(b, system),
                StageOp::EmitVertex { stream } => {
                    emit_vertex(stream);
                    None
                }
                StageOp::EndPrimitive { stream } => {
                    b.set(open, b.and(b.get(open), b.not(b.shl(1, stream))));
                    None
                }
                _ => outputs.access_output(op, args),
            });
            b.store(start, b.get(emitted));
        });
    });
}

/// Fills in the derived words of records.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct DeriveJob {
    pub draw: DrawValues,
    /// With padding.
    pub records: *mut u32,
    pub count: u32,
}

pub fn derive_stage(layout: &VertexLayout) -> TypedSource<DeriveJob> {
    TypedSource::new("derive", None, LaneCounts::FEWEST, layout.clone(), build_derive)
}

fn build_derive(b: &Builder, layout: &VertexLayout) {
    for_each_lane(b, job!(b, DeriveJob.count), |vertex| {
        let records = b.trusted(job!(b, DeriveJob.records), Memory::Owned);
        let record = word_at(b, records, b.mul(vertex, layout.words()));
        let derived = layout.derive(b, |word| b.load(Type::I32, b.offset(record, word * 4)));
        store_words(b, b.offset(record, VertexLayout::DERIVED * 4), &derived);
    });
}
