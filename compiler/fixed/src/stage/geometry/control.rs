//! The tessellation control stage.

use super::invocation::{DrawValues, InputPrimitive, InputPrimitives, job, word_at};
use super::record::{Record, Uses};
use crate::stage::lanes::LaneCounts;
use crate::stage::source::TypedSource;
use scoria_ir::shader::{MAX_PATCH_VERTICES, Shader, slot};
use scoria_ir::{Bounds, Builder, Memory, Pointer, Slots, StageOp, System, Type, Value};
use scoria_ir::{Error, Result};
use std::mem::offset_of;

const LEVELS: std::ops::Range<u16> = slot::TESS_LEVEL_OUTER..slot::COUNT;

/// An output patch: a record for each vertex, then one for the patch, which ends with the tessellation levels.
#[derive(Clone, Debug, Hash)]
pub struct PatchLayout {
    pub vertices: u32,
    per_vertex: Record,
    per_patch: Record,
}

impl PatchLayout {
    pub fn new(control: &Shader, evaluation: &Shader) -> Result<PatchLayout> {
        let vertices = match control.info.output_vertices.or(evaluation.info.output_vertices) {
            None | Some(0) => return Err(Error::Invalid("no tessellation shader gives the size of a patch".into())),
            Some(vertices @ ..=MAX_PATCH_VERTICES) => vertices,
            Some(vertices) => return Err(Error::TooLarge(format!("a patch of {vertices} vertices"))),
        };
        let read_back = Uses::of(control, |op| matches!(op, StageOp::Output(_))).all();
        let indexed = Uses::of(control, |op| matches!(op, StageOp::SetOutput(_))).indexed;
        let evaluated = Uses::of(evaluation, |op| matches!(op, StageOp::Input(_))).all();
        let slots = read_back.chain(indexed).chain(evaluated).chain(LEVELS).filter(|&slot| slot < slot::COUNT);
        let (per_vertex, per_patch): (Vec<u16>, Vec<u16>) = slots.partition(|&slot| slot < slot::PATCH);
        Ok(PatchLayout { vertices, per_vertex: Record::from_iter(per_vertex), per_patch: Record::from_iter(per_patch) })
    }

    pub fn words(&self) -> u32 {
        self.vertices * self.per_vertex.words() + self.per_patch.words()
    }

    /// The four outer levels of a patch, then the two inner ones.
    pub fn levels(patch: &[u32]) -> [f32; 6] {
        patch.last_chunk().expect("a patch holds its levels").map(f32::from_bits)
    }

    /// The word of a slot, which stays inside the patch whatever the vertex is.
    pub(super) fn locate(&self, b: &Builder, variable: Slots, vertex: Value, slot: Value) -> Option<Value> {
        let (record, vertex) = match variable.first {
            slot::PATCH.. => (&self.per_patch, b.int(self.vertices)),
            _ => (&self.per_vertex, b.umin(vertex, self.vertices - 1)),
        };
        Some(b.add(b.mul(vertex, self.per_vertex.words()), record.locate(b, variable, slot)?))
    }
}

#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct ControlJob {
    pub draw: DrawValues,
    pub input: InputPrimitives,
    /// Laid out as a [`PatchLayout`] each.
    pub patches: *mut u32,
    pub count: u32,
}

pub fn control_stage(shader: &Shader, record: &Record, layout: &PatchLayout) -> TypedSource<ControlJob> {
    let inputs = (shader.clone(), record.clone(), layout.clone());
    TypedSource::new("control", Some(shader), LaneCounts::fewest_for(shader), inputs, build)
}

/// Small patches share a vector. A large one takes several, which meet at its barriers.
fn build(b: &Builder, (shader, record, layout): &(Shader, Record, PatchLayout)) {
    let count = job!(b, ControlJob.count);
    let lanes_per_patch = layout.vertices.next_power_of_two().min(b.lanes());
    b.for_range(0, count, b.lanes() / lanes_per_patch, |first| {
        let run_group = |group| {
            let (patch, lane) = match lanes_per_patch == b.lanes() {
                true => (first, b.lane_index()),
                false => {
                    (b.add(first, b.udiv(b.lane_index(), lanes_per_patch)), b.urem(b.lane_index(), lanes_per_patch))
                }
            };
            let invocation = b.add(b.mul(group, b.lanes()), lane);
            let number = b.umin(patch, b.sub(count, 1));
            let input = InputPrimitive { b, field: offset_of!(ControlJob, input), record, number };
            // Lanes may share a word, so idle ones must leave it alone.
            let patches = b.trusted(job!(b, ControlJob.patches), Memory::Shared);
            let output = |variable, args: &[Value]| {
                let word = layout.locate(b, variable, args[0], args[1])?;
                Some(word_at(b, patches, b.add(b.mul(number, layout.words()), word)))
            };
            b.when(b.and(b.ult(patch, count), b.ult(invocation, layout.vertices)), || {
                b.inline(&shader.function, |op, args| match op {
                    StageOp::Input(variable) => input.read(variable, args[0], args[1]),
                    StageOp::Output(variable) => Some(b.load(Type::I32, output(variable, args)?)),
                    StageOp::SetOutput(variable) => {
                        b.store(Pointer { bounds: Bounds::Active, ..output(variable, args)? }, args[2]);
                        None
                    }
                    StageOp::System(System::InvocationId) => Some(invocation),
                    StageOp::System(System::PrimitiveId) => Some(input.id()),
                    StageOp::System(System::PatchVertices) => Some(input.size()),
                    StageOp::System(system) => DrawValues::system(b, system),
                    _ => None,
                });
            });
        };
        b.team(layout.vertices.div_ceil(b.lanes()), run_group);
    });
}
