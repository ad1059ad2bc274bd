//! What a shader writes, and the coverage that follows from it.

use super::inputs::may_be;
use super::*;
use scoria_ir::shader::ShaderInfo;
use scoria_ir::{Slots, Type, Var};

const ALPHA: u16 = 3;

pub(super) struct Outputs<'a> {
    context: &'a FragmentContext,
    lane: Lane<'a>,
    /// The bits of each output slot, in ascending order.
    slots: Vec<(u16, Var)>,
}

impl<'a> Outputs<'a> {
    pub fn new(context: &'a FragmentContext, lane: Lane<'a>) -> Outputs<'a> {
        let slots = context.shader.info.outputs.iter().map(|output| (output.slot, lane.b.var(lane.b.int(0))));
        Outputs { context, lane, slots: slots.collect() }
    }

    pub fn get(&self, slots: Slots, slot: Value) -> Value {
        let b = self.lane.b;
        self.candidates(slots, slot).fold(b.int(0), |other, (chosen, var)| b.select(chosen, b.get(var), other))
    }

    pub fn set(&self, slots: Slots, slot: Value, bits: Value) {
        let b = self.lane.b;
        self.candidates(slots, slot).for_each(|(chosen, var)| b.set(var, b.select(chosen, bits, b.get(var))));
    }

    /// The bits of a target's colour, and of the second source.
    pub fn colors(&self, target: &ColorTarget) -> [[Value; 4]; 2] {
        let component = |slot| self.written(slot).unwrap_or(self.lane.b.int(0));
        [target.slots().start, slot::SECOND_COLOR].map(|first| [0, 1, 2, 3].map(|index| component(first + index)))
    }

    /// Changes the alpha of each colour that is not an integer.
    pub fn replace_alphas(&self, replace: impl Fn(Value) -> Value) {
        let b = self.lane.b;
        let floats = self.context.targets.iter().filter(|target| !target.format.numeric.is_integer());
        let colors = floats.map(|target| target.slots().start).chain([slot::SECOND_COLOR]);
        for var in colors.filter_map(|first| self.var(first + ALPHA)) {
            b.set(var, b.bits(replace(b.bitcast(Type::F32, b.get(var)))));
        }
    }

    /// A bit for each sample that the shader's mask and its alpha leave covered.
    pub fn sample_mask(&self) -> Value {
        let b = self.lane.b;
        let state = &self.context.state;
        let mask = self.written(slot::SAMPLE_MASK).unwrap_or(b.int(u32::MAX));
        let Some(alpha) = self.written(slot::GENERIC + ALPHA).filter(|_| state.alpha_to_coverage) else { return mask };
        let bits = (0..state.samples).map(|sample| {
            let threshold = (sample as f32 + 0.5) / state.samples as f32;
            b.select(b.fle(threshold, b.bitcast(Type::F32, alpha)), 1u32 << sample, 0)
        });
        b.and(mask, bits.fold(b.int(0), |all, bit| b.or(all, bit)))
    }

    pub fn export_vectors(info: &ShaderInfo) -> usize {
        export::COLORS + info.outputs.partition_point(|output| output.slot < slot::POSITION)
    }

    /// Keeps everything for the late tests and the kernel that follows them.
    pub fn export(&self, kept: Value) {
        let b = self.lane.b;
        let place = |vector| self.lane.export(vector, self.context.traits.export_vectors);
        b.store(place(export::SAMPLES), kept);
        for (vector, slot) in [(export::DEPTH, slot::FRAG_DEPTH), (export::STENCIL, slot::STENCIL_REFERENCE)] {
            if let Some(bits) = self.written(slot) {
                b.store(place(vector), bits);
            }
        }
        self.exported_colors().for_each(|(vector, var)| b.store(place(vector), b.get(var)));
    }

    /// The colours that [`Outputs::export`] kept.
    pub fn import(context: &'a FragmentContext, lane: Lane<'a>) -> Outputs<'a> {
        let b = lane.b;
        let outputs = Outputs::new(context, lane);
        for (vector, var) in outputs.exported_colors() {
            b.set(var, b.load(Type::I32, lane.export(vector, context.traits.export_vectors)));
        }
        outputs
    }

    fn exported_colors(&self) -> impl Iterator<Item = (usize, Var)> {
        (export::COLORS..self.context.traits.export_vectors).zip(self.slots.iter().map(|&(_, var)| var))
    }

    fn var(&self, slot: u16) -> Option<Var> {
        self.slots.iter().find_map(|&(candidate, var)| (candidate == slot).then_some(var))
    }

    fn written(&self, slot: u16) -> Option<Value> {
        self.var(slot).map(|var| self.lane.b.get(var))
    }

    /// The variables that `slot` may name, each with the condition that it does.
    fn candidates(&self, slots: Slots, slot: Value) -> impl Iterator<Item = (Value, Var)> {
        let b = self.lane.b;
        let possible = self.slots.iter().filter(move |&&(candidate, _)| may_be(b, slots, slot, candidate));
        possible.map(move |&(candidate, var)| (b.eq(slot, candidate), var))
    }
}
