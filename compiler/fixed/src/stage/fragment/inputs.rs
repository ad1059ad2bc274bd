//! Interpolated inputs and system values.

use super::interpolants::constant_bit;
use super::*;
use scoria_ir::shader::{Input, Interpolation, Sampling};
use scoria_ir::{Slots, Type, field};
use std::mem::offset_of;

/// A place in the pixel, measured from its centre.
type Shift = [Value; 2];

pub(super) struct Inputs<'a> {
    context: &'a FragmentContext,
    lane: Lane<'a>,
}

impl<'a> Inputs<'a> {
    pub fn new(context: &'a FragmentContext, lane: Lane<'a>) -> Inputs<'a> {
        Inputs { context, lane }
    }

    pub fn answer(&self, op: StageOp, args: &[Value]) -> Option<Value> {
        let b = self.lane.b;
        Some(match op {
            StageOp::Input(slots) => self.input(slots, args[1], |input| match input.sampling {
                Sampling::Center => self.center(),
                Sampling::Centroid => self.centroid(),
                Sampling::Sample => self.shaded_place(),
            }),
            StageOp::InterpolateAtCentroid(slots) => self.input(slots, args[0], |_| self.centroid()),
            StageOp::InterpolateAtSample(slots) => self.input(slots, args[0], |_| self.sample_place(args[1])),
            StageOp::InterpolateAtOffset(slots) => {
                self.input(slots, args[0], |_| [args[1], args[2]].map(|bits| b.bitcast(Type::F32, bits)))
            }
            StageOp::System(system) => self.system(system)?,
            _ => return None,
        })
    }

    /// How much of the pixel a smooth line covers. Other primitives cover all of it.
    pub fn line_coverage(&self) -> Value {
        let b = self.lane.b;
        let [along, across] = [0, 1].map(|axis| {
            let distance = self.plane(offset_of!(Header, line_distances) + 12 * axis, 4, self.position(self.center()));
            let reach = self.lane.primitive(Type::F32, offset_of!(Header, line_reach) + 4 * axis);
            b.fclamp(b.fsub(reach, b.fabs(distance)), 0.0, 1.0)
        });
        b.fmul(along, across)
    }

    fn input(&self, slots: Slots, slot: Value, shift: impl Fn(&Input) -> Shift) -> Value {
        let b = self.lane.b;
        let inputs = self.context.shader.info.inputs.iter().filter(|input| may_be(b, slots, slot, input.slot));
        inputs.fold(b.int(0), |other, input| b.select(b.eq(slot, input.slot), self.value(input, shift(input)), other))
    }

    fn value(&self, input: &Input, shift: Shift) -> Value {
        let b = self.lane.b;
        let lane = self.lane;
        let Some(offset) = self.context.traits.interpolants.offset(&self.context.layout, input) else {
            let is_id = input.slot == slot::PRIMITIVE_ID;
            return if is_id { lane.primitive(Type::I32, offset_of!(Header, id)) } else { b.int(0) };
        };
        let position = self.position(shift);
        let position = match input.interpolation {
            Interpolation::Flat => return lane.primitive(Type::I32, offset),
            Interpolation::Linear => position,
            Interpolation::Perspective => {
                let w = b.fdiv(1.0, self.plane(offset_of!(Header, inverse_w), 4, position));
                let is_affine = lane.hint(offset_of!(Hints, is_affine), 1);
                position.map(|coordinate| b.select(is_affine, coordinate, b.fmul(coordinate, w)))
            }
        };
        let is_constant = lane.hint(offset_of!(Hints, constant_words), constant_bit(&self.context.layout, input));
        b.bits(b.select(
            is_constant,
            lane.primitive(Type::F32, offset),
            self.plane(offset, VECTOR_BYTES as usize, position),
        ))
    }

    fn system(&self, system: System) -> Option<Value> {
        let b = self.lane.b;
        let lane = self.lane;
        Some(match system {
            System::FragCoord(axis @ (0 | 1)) => {
                let axis = usize::from(axis);
                let corner = b.fadd(field!(b, lane.job(), Job.corner[axis]), 0.5);
                b.fadd(lane.pixel(axis), b.fadd(b.fadd(self.in_quad(axis), self.shaded_place()[axis]), corner))
            }
            System::FragCoord(2) => {
                // The depth test's own steps, so that the two agree to the bit.
                let [x, y] = self.position(self.center());
                let [right, down] = self.shaded_place();
                let term = |index: usize| lane.primitive(Type::F32, offset_of!(Header, depth) + 4 * index);
                let center = b.fadd(b.fadd(term(0), b.fmul(term(2), y)), b.fmul(term(1), x));
                let to_sample = b.fadd(b.fmul(term(1), right), b.fmul(term(2), down));
                if self.context.traits.per_sample { b.fadd(center, to_sample) } else { center }
            }
            System::FragCoord(_) => self.plane(offset_of!(Header, inverse_w), 4, self.position(self.shaded_place())),
            System::PointCoord(axis) => {
                let scale = lane.primitive(Type::F32, offset_of!(Header, inverse_point_size));
                b.fma(self.position(self.center())[usize::from(axis)], scale, 0.5)
            }
            System::FrontFacing => b.ne(lane.primitive(Type::I32, offset_of!(Header, front_facing)), 0),
            System::SampleId => lane.sample(),
            System::SamplePosition(axis) => b.fadd(self.shaded_place()[usize::from(axis)], 0.5),
            System::SampleMask => {
                let coverage = if self.context.shader.info.post_depth_coverage { lane.alive() } else { lane.covered() };
                let bit = |sample| b.select(lane.has(coverage, b.int(sample)), 1u32 << sample, 0);
                let mask = (0..self.context.state.samples).map(bit).fold(b.int(0), |mask, bit| b.or(mask, bit));
                if self.context.traits.per_sample { b.and(mask, b.shl(1, lane.sample())) } else { mask }
            }
            System::ViewIndex => field!(b, lane.job(), Job.view),
            System::AttachmentLayer => field!(b, lane.job(), Job.layer),
            _ => return None,
        })
    }

    /// Evaluates a plane of the record whose three terms lie `stride` bytes apart.
    fn plane(&self, offset: usize, stride: usize, [x, y]: [Value; 2]) -> Value {
        let b = self.lane.b;
        let term = |index: usize| self.lane.primitive(Type::F32, offset + index * stride);
        b.fma(term(1), x, b.fma(term(2), y, term(0)))
    }

    /// From the primitive's origin to a place in this pixel.
    fn position(&self, shift: Shift) -> [Value; 2] {
        let b = self.lane.b;
        [0, 1].map(|axis| {
            let to_tile = self.lane.primitive(Type::F32, offset_of!(Header, to_tile) + 4 * axis);
            b.fadd(self.lane.pixel(axis), b.fadd(to_tile, b.fadd(self.in_quad(axis), shift[axis])))
        })
    }

    fn in_quad(&self, axis: usize) -> Value {
        let b = self.lane.b;
        b.to_float(b.and(b.ushr(b.lane_in_quad(), axis), 1))
    }

    fn covers(&self, sample: u32) -> Value {
        self.lane.has(self.lane.covered(), self.lane.b.int(sample))
    }

    fn center(&self) -> Shift {
        [self.lane.b.float(0.0); 2]
    }

    /// The sample that this invocation shades, or the centre if it shades them all.
    fn shaded_place(&self) -> Shift {
        if self.context.traits.per_sample { self.sample_place(self.lane.sample()) } else { self.center() }
    }

    fn sample_place(&self, sample: Value) -> Shift {
        let b = self.lane.b;
        let samples = self.context.state.samples;
        if samples == 1 {
            return self.center();
        }
        let shift = b.mul(b.and(sample, samples - 1), SampleLocations::BITS);
        [0, 1].map(|axis| {
            let all = b.field(Type::I32, self.lane.job(), offset_of!(Job, sample_locations.axes) + 4 * axis);
            let steps = b.and(b.ushr(all, shift), SampleLocations::STEPS - 1);
            b.fsub(b.fmul(b.to_float(steps), 1.0 / SampleLocations::STEPS as f32), 0.5)
        })
    }

    /// The centre if every sample is covered, and otherwise the first covered sample.
    fn centroid(&self) -> Shift {
        let b = self.lane.b;
        let samples = self.context.state.samples;
        if samples == 1 || self.context.traits.per_sample {
            return self.shaded_place();
        }
        let whole = (0..samples).fold(b.bool(true), |whole, sample| b.and(whole, self.covers(sample)));
        (0..samples).rev().fold(self.center(), |later, sample| {
            let chosen = b.and(self.covers(sample), b.not(whole));
            let place = self.sample_place(b.int(sample));
            [0, 1].map(|axis| b.select(chosen, place[axis], later[axis]))
        })
    }
}

/// Whether `slot`, which lies among `slots`, can be `candidate`.
pub(super) fn may_be(b: &Builder, slots: Slots, slot: Value, candidate: u16) -> bool {
    let in_range = (slots.first..slots.first + slots.count).contains(&candidate);
    b.as_constant(slot).map_or(in_range, |slot| slot == u64::from(candidate))
}
