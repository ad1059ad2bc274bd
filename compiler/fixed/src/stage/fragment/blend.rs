//! Blending, logic operations and write masks.

use super::{AdvancedBlend, Job, Lane, VECTOR_BYTES};
use crate::texel;
use ash::vk;
use scoria_format::{Channel, Format, Numeric};
use scoria_ir::shader::slot;
use scoria_ir::{Builder, Pointer, Type, Unary, Value, Values, field};
use std::ops::Range;

const ALPHA: usize = 3;

impl std::hash::Hash for ColorTarget {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        let blend = &self.blend;
        let color = (blend.color_blend_op, blend.src_color_blend_factor, blend.dst_color_blend_factor);
        let alpha = (blend.alpha_blend_op, blend.src_alpha_blend_factor, blend.dst_alpha_blend_factor);
        (self.index, self.location, self.format, self.logic_op, self.advanced).hash(state);
        (blend.blend_enable, color, alpha, blend.color_write_mask).hash(state);
    }
}

/// A colour attachment, and how it is written.
#[derive(Clone, Debug)]
pub struct ColorTarget {
    pub index: usize,
    /// Of the shader's output.
    pub location: u16,
    pub format: &'static Format,
    pub blend: vk::PipelineColorBlendAttachmentState,
    pub advanced: AdvancedBlend,
    pub logic_op: Option<vk::LogicOp>,
}

impl ColorTarget {
    pub(super) fn slots(&self) -> Range<u16> {
        let first = slot::GENERIC + 4 * self.location;
        first..first + 4
    }

    pub(super) fn keeps_everything(&self) -> bool {
        self.format.word_masks(self.blend.color_write_mask) == [0; 4]
    }

    pub(super) fn reads_destination(&self) -> bool {
        self.blends() || self.logic().is_some() || self.kept_bits() != [0; 4]
    }

    /// `sources` are the bits of the shader's colour and of its second source.
    pub(super) fn write(&self, lane: Lane, texel: Pointer, sources: [[Value; 4]; 2], is_alive: Value) {
        let b = lane.b;
        let word = |index: usize| b.offset(texel, index as u32 * VECTOR_BYTES);
        if !self.reads_destination() {
            let words = texel::encode(b, self.format, sources[0]);
            return b.when(is_alive, || words.iter().enumerate().for_each(|(index, &new)| b.store(word(index), new)));
        }
        let old: Values = (0..self.format.words()).map(|index| b.load(Type::I32, word(index))).collect();
        let new = match self.blends() {
            true => Blender::new(self, lane, sources, &old).words(&old),
            false => texel::encode(b, self.format, sources[0]),
        };
        for (index, new) in new.into_iter().enumerate() {
            let old = old[index];
            let kept = self.kept_bits()[index];
            let new = self.logic().map_or(new, |op| logic(b, op, new, old));
            b.store(word(index), b.select(is_alive, b.or(b.and(new, !kept), b.and(old, kept)), old));
        }
    }

    /// A logic operation turns blending off even where it does not apply itself.
    fn blends(&self) -> bool {
        self.blend.blend_enable != vk::FALSE && self.logic_op.is_none() && !self.format.numeric.is_integer()
    }

    fn logic(&self) -> Option<vk::LogicOp> {
        self.logic_op.filter(|_| !matches!(self.format.numeric, Numeric::Sfloat | Numeric::Ufloat | Numeric::Srgb))
    }

    /// The bits of each word that the write mask protects.
    fn kept_bits(&self) -> [u32; 4] {
        self.format.word_masks(vk::ColorComponentFlags::RGBA & !self.blend.color_write_mask)
    }
}

/// The bits of an operation's number are its truth table.
fn logic(b: &Builder, op: vk::LogicOp, source: Value, destination: Value) -> Value {
    let not_source = b.not(source);
    let not_destination = b.not(destination);
    let rows =
        [(source, destination), (source, not_destination), (not_source, destination), (not_source, not_destination)];
    let true_rows = rows.into_iter().enumerate().filter(|(row, _)| op.as_raw() >> row & 1 != 0);
    true_rows.fold(b.int(0), |result, (_, (left, right))| b.or(result, b.and(left, right)))
}

/// The operands of blending, already limited to the format's range.
struct Blender<'a> {
    b: &'a Builder,
    target: &'a ColorTarget,
    source: [Value; 4],
    second: [Value; 4],
    destination: [Value; 4],
    constant: [Value; 4],
}

impl<'a> Blender<'a> {
    fn new(target: &'a ColorTarget, lane: Lane<'a>, sources: [[Value; 4]; 2], old: &[Value]) -> Blender<'a> {
        let b = lane.b;
        let limit = |value| match target.format.numeric {
            Numeric::Unorm | Numeric::Srgb => b.fclamp(value, 0.0, 1.0),
            Numeric::Snorm => b.fclamp(value, -1.0, 1.0),
            _ => value,
        };
        let [source, second] = sources.map(|color| color.map(|bits| limit(b.bitcast(Type::F32, bits))));
        let constant = std::array::from_fn(|component| limit(field!(b, lane.job(), Job.blend_constants[component])));
        Blender { b, target, source, second, destination: texel::decode(b, target.format, old), constant }
    }

    fn words(&self, old: &[Value]) -> Values {
        let b = self.b;
        let format = self.target.format;
        let op = self.target.blend.color_blend_op;
        if AdvancedBlend::applies_to(op) {
            return texel::encode(b, format, self.target.advanced.blend(b, op, self.source, self.destination));
        }
        if format.numeric != Numeric::Unorm || (0..4).any(|component| self.equation(component).0 != vk::BlendOp::ADD) {
            return texel::encode(b, format, std::array::from_fn(|component| self.component(component)));
        }
        let mut words = Values::from_elem(b.int(0), format.words());
        for (component, channel) in format.present_channels() {
            let sum = self.sum_in_steps(component, channel, old[channel.word()]);
            words[channel.word()] = b.or(words[channel.word()], b.shl(sum, channel.shift()));
        }
        words
    }

    /// The operation, and the factors of the source and of the destination.
    fn equation(&self, component: usize) -> (vk::BlendOp, vk::BlendFactor, vk::BlendFactor) {
        let state = &self.target.blend;
        match component {
            ALPHA => (state.alpha_blend_op, state.src_alpha_blend_factor, state.dst_alpha_blend_factor),
            _ => (state.color_blend_op, state.src_color_blend_factor, state.dst_color_blend_factor),
        }
    }

    /// Adds in the steps of an unsigned normalised channel, which spares converting the destination there and back.
    fn sum_in_steps(&self, component: usize, channel: Channel, old: Value) -> Value {
        let b = self.b;
        let source = self.source[component];
        let (_, source_factor, destination_factor) = self.equation(component);
        let [source_factor, destination_factor] =
            [source_factor, destination_factor].map(|it| self.factor(it, component));
        let destination = match (channel.bits, channel.shift()) {
            (8, shift @ (8 | 16)) => b.unary(Unary::Bytes([shift as u8 / 8, 4, 4, 4]), old),
            (_, shift) => b.and(b.ushr(old, shift), channel.ones()),
        };
        // The half makes the conversion round.
        let scaled = b.fma(source, b.fmul(source_factor, channel.ones()), 0.5);
        let sum = b.fma(b.to_float(destination), destination_factor, scaled);
        let is_a_mix = [source_factor, source].into_iter().any(|share| destination_factor == b.fsub(1.0, share));
        b.to_int(if is_a_mix { sum } else { b.fmin(sum, channel.ones()) })
    }

    fn component(&self, component: usize) -> Value {
        let b = self.b;
        let (op, source_factor, destination_factor) = self.equation(component);
        let source = self.source[component];
        let destination = self.destination[component];
        let (source, destination) = match op {
            vk::BlendOp::MIN => return b.fmin(source, destination),
            vk::BlendOp::MAX => return b.fmax(source, destination),
            vk::BlendOp::SUBTRACT => (source, b.fneg(destination)),
            vk::BlendOp::REVERSE_SUBTRACT => (b.fneg(source), destination),
            _ => (source, destination),
        };
        // A factor of zero drops its term, even an infinite one.
        let add_term = |sum: Option<Value>, value, factor| match (factor, sum) {
            (vk::BlendFactor::ZERO, _) => sum,
            (vk::BlendFactor::ONE, None) => Some(value),
            (vk::BlendFactor::ONE, Some(sum)) => Some(b.fadd(value, sum)),
            (_, None) => Some(b.fmul(value, self.factor(factor, component))),
            (_, Some(sum)) => Some(b.fma(value, self.factor(factor, component), sum)),
        };
        add_term(add_term(None, source, source_factor), destination, destination_factor).unwrap_or(b.float(0.0))
    }

    fn factor(&self, factor: vk::BlendFactor, component: usize) -> Value {
        use vk::BlendFactor as Factor;
        let b = self.b;
        // With signed values this can pass one. It is not clamped again, as in Khronos's reference renderer.
        let one_minus = |value| b.fsub(1.0, value);
        let pairs = [
            (Factor::SRC_COLOR, Factor::ONE_MINUS_SRC_COLOR, self.source[component]),
            (Factor::SRC_ALPHA, Factor::ONE_MINUS_SRC_ALPHA, self.source[ALPHA]),
            (Factor::SRC1_COLOR, Factor::ONE_MINUS_SRC1_COLOR, self.second[component]),
            (Factor::SRC1_ALPHA, Factor::ONE_MINUS_SRC1_ALPHA, self.second[ALPHA]),
            (Factor::DST_COLOR, Factor::ONE_MINUS_DST_COLOR, self.destination[component]),
            (Factor::DST_ALPHA, Factor::ONE_MINUS_DST_ALPHA, self.destination[ALPHA]),
            (Factor::CONSTANT_COLOR, Factor::ONE_MINUS_CONSTANT_COLOR, self.constant[component]),
            (Factor::CONSTANT_ALPHA, Factor::ONE_MINUS_CONSTANT_ALPHA, self.constant[ALPHA]),
        ];
        match pairs.into_iter().find(|&(plain, inverse, _)| factor == plain || factor == inverse) {
            Some((plain, _, value)) if factor == plain => value,
            Some((_, _, value)) => one_minus(value),
            None if factor == Factor::ZERO => b.float(0.0),
            None if factor == Factor::ONE || component == ALPHA => b.float(1.0),
            // Only `SRC_ALPHA_SATURATE` is left.
            None => b.fmin(self.source[ALPHA], one_minus(self.destination[ALPHA])),
        }
    }
}
