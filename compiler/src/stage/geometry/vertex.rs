//! The vertex stage.

use super::fetch::Fetch;
use super::invocation::for_each_lane;
use super::layout::word_at;
use super::record::{Registers, Uses};
use super::{Attribute, AttributeSource, DrawValues, Target, job};
use crate::ir::{Bounds, Builder, Function, Memory, Op, StageOp, System, Type};
use crate::shader::{Shader, slot};

/// Shades the same vertices for each of several instances.
///
/// Its first setting says that the vertices are consecutive, and that they and their padding are inside every binding.
/// The others are the stride of each attribute.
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
    let mut has_loop = false;
    shader.function.body.for_each_region(&mut |region| {
        has_loop |= region.constructs().any(|construct| construct.entry().is_some());
    });
    let is_risky =
        |op| matches!(op, Op::Report(_)) || op.access().is_some_and(|access| access.bounds == Bounds::Active);
    !(has_loop || shader.info.has_side_effects || shader.info.sees_subgroups || shader.function.uses(is_risky))
}

pub fn vertex_stage(shader: &Shader, attributes: &[Attribute], target: Target) -> Function {
    let builder = Builder::new(shader.preferred_lanes());
    let b = &builder;
    let (count, base_instance) = (job!(b, I32, VertexJob, count), job!(b, I32, DrawValues, base_instance));
    let is_consecutive = b.ne(b.setting(0), 0);
    b.for_range(0, job!(b, I32, VertexJob, instances), 1, |instance_in_job| {
        let instance = b.add(job!(b, I32, VertexJob, first_instance), instance_in_job);
        for_each_lane(b, count, |number| {
            let listed = word_at(b, b.trusted(job!(b, I64, VertexJob, vertices), Memory::ReadOnly), number);
            let consecutive = || [b.add(job!(b, I32, VertexJob, first), number)];
            let vertex = b.choose(is_consecutive, consecutive, || [b.load(Type::I32, listed)])[0];

            let sources = job!(b, I64, VertexJob, sources);
            let fetch = Fetch { b, sources, vertex, vertex_is_inside: is_consecutive, base_instance, instance };
            let inputs = Registers::new(b, Uses::of(shader, |op| matches!(op, StageOp::Input(_))));
            for (index, attribute) in attributes.iter().enumerate() {
                let components = fetch.components(index, attribute, |attribute| b.setting(1 + attribute));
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
            target.store(b, job!(b, I64, VertexJob, records), record, |slot| outputs.get(slot));
        });
    });
    builder.finish()
}
