//! The vertex stage.

use super::fetch::{Attribute, AttributeSource, Fetch};
use super::invocation::{DrawValues, MAX_GRAPHICS_LANES, for_each_lane, job, word_at};
use super::layout::VertexReader;
use super::record::{Registers, Uses};
use crate::stage::lanes::LaneCounts;
use crate::stage::source::TypedSource;
use scoria_ir::shader::{Shader, slot};
use scoria_ir::{Builder, Memory, Op, StageOp, System, Type};
use smallvec::SmallVec;

/// The settings that a vertex kernel runs with.
#[derive(Clone, Debug, Default)]
pub struct VertexSettings(SmallVec<[u32; 8]>);

impl VertexSettings {
    const IS_CONSECUTIVE: usize = 0;
    const FIRST_STRIDE: usize = 1;

    /// Consecutive vertices, and their padding, must lie inside every binding. There is a stride for each attribute.
    pub fn new(is_consecutive: bool, strides: impl Iterator<Item = u32>) -> VertexSettings {
        let mut words = SmallVec::from_elem(0, Self::FIRST_STRIDE);
        words[Self::IS_CONSECUTIVE] = is_consecutive.into();
        words.extend(strides);
        VertexSettings(words)
    }

    pub fn words(&self) -> &[u32] {
        &self.0
    }
}

/// Shades the same vertices for each of several instances.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct VertexJob {
    pub draw: DrawValues,
    pub sources: *const AttributeSource,
    /// The index of each vertex, padded with one of them. Unused if they are consecutive.
    pub vertices: *const u32,
    /// `count` records for each instance, and padding after the last.
    pub records: *mut u32,
    /// The first of consecutive vertices.
    pub first: u32,
    pub count: u32,
    /// Counted from the base instance.
    pub first_instance: u32,
    pub instances: u32,
}

/// Whether a shader may also run for vertices that a draw leaves out: whatever they hold, it can neither be seen, nor
/// fault, nor hang.
pub fn may_run_spare_vertices(shader: &Shader) -> bool {
    let info = &shader.info;
    let is_seen =
        info.has_side_effects || info.subgroup_lanes.is_some() || shader.uses(|op| matches!(op, Op::Report(_)));
    !(is_seen || info.may_fault || shader.has_loop())
}

pub fn vertex_stage(shader: &Shader, attributes: &[Attribute], reader: VertexReader) -> TypedSource<VertexJob> {
    let lanes = LaneCounts::preferred(shader, MAX_GRAPHICS_LANES);
    TypedSource::new("vertex", Some(shader), lanes, (shader.clone(), attributes.to_vec(), reader), build)
}

fn build(b: &Builder, (shader, attributes, reader): &(Shader, Vec<Attribute>, VertexReader)) {
    let count = job!(b, VertexJob.count);
    let base_instance = job!(b, DrawValues.base_instance);
    let is_consecutive = b.ne(b.setting(VertexSettings::IS_CONSECUTIVE), 0);
    b.for_range(0, job!(b, VertexJob.instances), 1, |instance_in_job| {
        let instance = b.add(job!(b, VertexJob.first_instance), instance_in_job);
        for_each_lane(b, count, |number| {
            let listed = word_at(b, b.trusted(job!(b, VertexJob.vertices), Memory::ReadOnly), number);
            let consecutive = || [b.add(job!(b, VertexJob.first), number)];
            let vertex = b.choose(is_consecutive, consecutive, || [b.load(Type::I32, listed)])[0];

            let sources = job!(b, VertexJob.sources);
            let fetch = Fetch { b, sources, vertex, vertex_is_inside: is_consecutive, base_instance, instance };
            let inputs = Registers::new(b, Uses::of(shader, |op| matches!(op, StageOp::Input(_))));
            for (index, attribute) in attributes.iter().enumerate() {
                let components =
                    fetch.components(index, attribute, |attribute| b.setting(VertexSettings::FIRST_STRIDE + attribute));
                let slots = slot::GENERIC + attribute.location as u16 * 4..;
                slots.zip(components).for_each(|(slot, component)| inputs.set(slot, component));
            }

            let outputs = Registers::outputs(b, shader);
            b.when(b.or(b.bool(may_run_spare_vertices(shader)), b.ult(number, count)), || {
                b.inline(&shader.function, |op, args| match op {
                    StageOp::Input(variable) => inputs.read(variable, args[1]),
                    StageOp::System(System::VertexIndex) => Some(vertex),
                    StageOp::System(System::InstanceIndex) => Some(b.add(base_instance, instance)),
                    StageOp::System(system) => DrawValues::system(b, system),
                    _ => outputs.access_output(op, args),
                });
            });
            let record = b.add(b.mul(instance_in_job, count), number);
            reader.store(b, job!(b, VertexJob.records), record, |slot| outputs.get(slot));
        });
    });
}
