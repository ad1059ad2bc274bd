//! The tessellation evaluation stage.

use super::control::PatchLayout;
use super::invocation::{DrawValues, MAX_GRAPHICS_LANES, constant_element, for_each_lane, job};
use super::layout::VertexReader;
use super::record::Registers;
use crate::stage::lanes::LaneCounts;
use crate::stage::source::TypedSource;
use scoria_ir::shader::{Domain, Shader};
use scoria_ir::{Builder, StageOp, System, Type};

/// Shades the domain points of one patch, whose values are therefore uniform.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct EvaluationJob {
    pub draw: DrawValues,
    pub patch: *const u32,
    /// The first coordinate of each point, padded with that of one of them.
    pub u: *const f32,
    /// Likewise the second.
    pub v: *const f32,
    /// A record for each point, and padding.
    pub records: *mut u32,
    pub count: u32,
    pub id: u32,
}

pub fn evaluation_stage(
    shader: &Shader,
    domain: Domain,
    layout: &PatchLayout,
    reader: VertexReader,
) -> TypedSource<EvaluationJob> {
    let lanes = LaneCounts::preferred(shader, MAX_GRAPHICS_LANES);
    TypedSource::new("evaluation", Some(shader), lanes, (shader.clone(), domain, layout.clone(), reader), build)
}

fn build(b: &Builder, (shader, domain, layout, reader): &(Shader, Domain, PatchLayout, VertexReader)) {
    let count = job!(b, EvaluationJob.count);
    let may_repeat = !(shader.info.has_side_effects || shader.info.subgroup_lanes.is_some());
    for_each_lane(b, count, |point| {
        let coordinates = [job!(b, EvaluationJob.u), job!(b, EvaluationJob.v)];
        let [u, v] = coordinates.map(|array| constant_element(b, Type::F32, array, point));
        let w = if *domain == Domain::Triangles { b.fsub(b.fsub(1.0, u), v) } else { b.float(0.0) };
        let outputs = Registers::outputs(b, shader);
        b.when(b.or(b.bool(may_repeat), b.ult(point, count)), || {
            b.inline(&shader.function, |op, args| match op {
                StageOp::Input(variable) => {
                    let word = layout.locate(b, variable, args[0], args[1])?;
                    Some(constant_element(b, Type::I32, job!(b, EvaluationJob.patch), word))
                }
                StageOp::System(System::TessCoord(axis)) => [u, v, w].get(usize::from(axis)).copied(),
                StageOp::System(System::PrimitiveId) => Some(job!(b, EvaluationJob.id)),
                StageOp::System(System::PatchVertices) => Some(b.int(layout.vertices)),
                StageOp::System(system) => DrawValues::system(b, system),
                _ => outputs.access_output(op, args),
            });
        });
        reader.store(b, job!(b, EvaluationJob.records), point, |slot| outputs.get(slot));
    });
}
