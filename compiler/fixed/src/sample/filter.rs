//! Operations with a sampler: from coordinates to levels, from levels to texels, and from those to a colour.

use super::address::{Axis, Between};

use super::cube::{self, Face};
use super::footprint::{Footprint, Texels};
use super::lod::{self, Gradients, Probes};
use super::mix::{Mixer, mix_bytes};
use super::view::{Level, Sharing, View, axes};
use crate::texel;
use ash::vk;
use scoria_abi::descriptor::{MAX_LOD_BIAS, SamplerDescriptor, SamplerState};
use scoria_format::Numeric;
use scoria_ir::image_op::{Action, Dim, ImageArgs, Lod};
use scoria_ir::{Binary, Builder, Type, Value, Values, field};

pub struct TextureFilter<'a> {
    b: &'a Builder,
    view: View<'a>,
    args: &'a ImageArgs,
    /// Without what the view or the operation makes pointless.
    state: SamplerState,
    compares: bool,
    face: Option<Face<'a>>,
}

impl<'a> TextureFilter<'a> {
    pub fn new(view: View<'a>, args: &'a ImageArgs, mut state: SamplerState) -> Self {
        let b = view.b;
        if view.format.numeric.is_integer() {
            state = SamplerState { mag_linear: false, min_linear: false, mip_linear: false, ..state };
        }
        state.base_level_only &= !view.key.clamps_lod();
        state.base_level_only |= !view.key.is_mipmapped();
        state.anisotropic &= view.op.dim == Dim::D2 && !view.format.numeric.is_integer();
        state.anisotropic &= state.reduction == vk::SamplerReductionMode::WEIGHTED_AVERAGE;
        let face = (view.op.dim == Dim::Cube).then(|| Face::of(b, floats(b, &args.coords)));
        if face.is_some() && !state.non_seamless {
            state.address_modes = [vk::SamplerAddressMode::CLAMP_TO_EDGE; 3];
        }
        let compares =
            matches!(view.op.action, Action::Sample { compare: true, .. } | Action::Gather { compare: true, .. });
        TextureFilter { b, view, args, state, compares: compares && !view.format.numeric.is_integer(), face }
    }

    /// Reaches the same texels, but reads them through `view` and only averages them.
    pub fn averaging(self, view: View<'a>) -> Self {
        let state = SamplerState { reduction: vk::SamplerReductionMode::WEIGHTED_AVERAGE, ..self.state };
        TextureFilter { view, state, compares: false, ..self }
    }

    /// The filtered components, before the view's swizzle.
    pub fn sample(&self) -> [Value; 4] {
        let (lod, probes) = self.lod();
        match probes {
            None => self.probe(&self.coordinates(), lod),
            Some(probes) => self.average_probes(&probes, lod),
        }
    }

    pub fn gather(&self, component: usize) -> [Value; 4] {
        let footprint = self.footprint(&self.coordinates());
        let level = self.view.base_level();
        let indices: Values =
            footprint.axes.iter().zip(level.extent).map(|(axis, size)| axis.linear(size).index).collect();
        let mut texels = footprint.texels(&level, &indices);
        let is_shown = self.view.shows_level(self.b.int(0));
        texels.iter_mut().flatten().for_each(|word| *word = self.b.select(is_shown, *word, 0));
        let component = if self.compares { 0 } else { component % 4 };
        [2, 3, 1, 0].map(|corner| self.view.swizzle(self.decode(&texels[corner % texels.len()]))[component])
    }

    pub fn query_lod(&self) -> [Value; 4] {
        let b = self.b;
        let (lod, _) = self.lod();
        let level = self.fractional_level(lod);
        [if self.state.mip_linear { level } else { nearest_level(b, level) }, lod, b.int(0), b.int(0)]
    }

    fn coordinates(&self) -> Values {
        let b = self.b;
        let coords = floats(self.b, &self.args.coords);
        match self.face {
            Some(face) => cube::coordinates(b, face.project(coords))[..].into(),
            None => coords[..axes(self.view.op.dim)].into(),
        }
    }

    fn gradients(&self) -> Gradients {
        let b = self.b;
        [self.args.ddx, self.args.ddy].map(|gradient| floats(b, &gradient)).map(|gradient| match self.face {
            Some(face) => {
                cube::gradient(b, face.project(floats(b, &self.args.coords)), face.project(gradient))[..].into()
            }
            None => gradient[..axes(self.view.op.dim)].into(),
        })
    }

    /// The level of detail with its biases, not yet clamped.
    fn lod(&self) -> (Value, Option<Probes>) {
        let b = self.b;
        let given = b.bitcast(Type::F32, self.args.lod);
        let mut bias = field!(b, self.args.sampler, SamplerDescriptor.lod_bias);
        if let Action::Sample { lod: Lod::Implicit, .. } = self.view.op.action {
            bias = b.fadd(bias, given);
        }
        let (lod, probes) = match self.view.op.action {
            Action::Sample { lod: Lod::Explicit, .. } => (given, None),
            _ if self.state.anisotropic => {
                let most = field!(b, self.args.sampler, SamplerDescriptor.max_anisotropy);
                let (lod, probes) = lod::anisotropic(b, &self.gradients(), self.view.extent(), most);
                (lod, Some(probes))
            }
            Action::Sample { lod: Lod::Implicit, .. } if self.face.is_none() && !self.view.per_lane => {
                (lod::of_quad(b, &self.coordinates(), self.view.extent()), None)
            }
            _ => (lod::isotropic(b, &self.gradients(), self.view.extent()), None),
        };
        (b.fadd(lod, b.fclamp(bias, -MAX_LOD_BIAS, MAX_LOD_BIAS)), probes)
    }

    fn lod_clamps(&self) -> [Value; 2] {
        let b = self.b;
        let mut least = field!(b, self.args.sampler, SamplerDescriptor.min_lod);
        if let Action::Sample { clamped: true, .. } = self.view.op.action {
            least = b.fmax(b.bitcast(Type::F32, self.args.min_lod), least);
        }
        [least, field!(b, self.args.sampler, SamplerDescriptor.max_lod)]
    }

    fn last_level(&self) -> Value {
        self.b.sub(self.view.levels(), 1)
    }

    fn fractional_level(&self, lod: Value) -> Value {
        let b = self.b;
        let [least, most] = self.lod_clamps().map(|clamp| b.fclamp(clamp, 0.0, b.to_float(self.last_level())));
        let level = b.fclamp(lod, least, most);
        self.view.min_lod().map_or(level, |min_lod| b.fmax(level, min_lod))
    }

    fn sharing(&self) -> Sharing {
        match self.view.op.action {
            _ if self.view.per_lane || self.b.as_constant(self.args.lod).is_none() => Sharing::None,
            Action::Sample { lod: Lod::Explicit, clamped: false, .. } => Sharing::AllLanes,
            Action::Sample { lod: Lod::Implicit, clamped: false, .. } if self.face.is_none() => Sharing::EachQuad,
            _ => Sharing::None,
        }
    }

    fn mixer(&self) -> Mixer {
        let format = self.view.format;
        let filters = self.state.mag_linear || self.state.min_linear;
        match self.state.reduction {
            vk::SamplerReductionMode::MIN => Mixer::Extreme(Binary::FMin),
            vk::SamplerReductionMode::MAX => Mixer::Extreme(Binary::FMax),
            _ if self.compares => Mixer::Floats,
            _ if format.is_unorm8() && filters => Mixer::Bytes,
            _ if matches!(format.numeric, Numeric::Sfloat | Numeric::Ufloat) => Mixer::UnboundedFloats,
            _ => Mixer::Floats,
        }
    }

    fn footprint(&self, coordinates: &[Value]) -> Footprint<'a> {
        let b = self.b;
        let view = self.view;
        let axis = |(index, &coordinate): (usize, &Value)| {
            Axis::new(b, self.state.address_modes[index], coordinate, self.args.offset[index], !self.state.unnormalized)
        };
        let mut layer = b.int(0);
        if view.op.arrayed {
            let given = b.bitcast(Type::F32, self.args.coords[coordinates.len() + usize::from(self.face.is_some())]);
            let nearest = b.fclamp(b.round_even(given), 0.0, b.to_float(b.sub(view.layers(), 1)));
            layer = b.mul(b.to_int(nearest), view.faces());
        }
        let border = std::array::from_fn(|index| match view.op.tests_residency {
            true => b.int(0),
            false => field!(b, self.args.sampler, SamplerDescriptor.border[index]),
        });
        let has_border = self.state.address_modes.contains(&vk::SamplerAddressMode::CLAMP_TO_BORDER);
        Footprint {
            view,
            axes: coordinates.iter().enumerate().map(axis).collect(),
            layer,
            face: self.face,
            seamless: !self.state.non_seamless,
            is_weighed: !matches!(view.op.action, Action::Gather { .. }),
            border: if has_border { texel::encode(b, view.format, border) } else { border[..].into() },
        }
    }

    fn average_probes(&self, probes: &Probes, lod: Value) -> [Value; 4] {
        let b = self.b;
        let centre = self.coordinates();
        let spacing = b.fdiv(1.0, probes.count);
        let (head, done) = b.begin_loop(&[b.float(0.0); 5], &[Type::F32; 4]);
        let params = b.params(head);
        let index = params[0];
        let sums = &params[1..];
        let along = b.fsub(b.fdiv(b.fadd(index, 0.5), probes.count), 0.5);
        let point: Values =
            centre.iter().zip(&probes.span).map(|(&centre, &span)| b.fma(span, along, centre)).collect();
        let color = self.probe(&point, lod);
        let sums: Values = sums
            .iter()
            .zip(color)
            .map(|(&sum, part)| b.select(b.flt(index, probes.count), b.fadd(sum, part), sum))
            .collect();
        let next = b.fadd(index, 1.0);
        b.jump_if(b.not(b.any(b.flt(next, probes.count))), done, &sums);
        b.jump(head, &[&[next], &sums[..]].concat());
        let sums = b.end();
        std::array::from_fn(|component| b.fmul(sums[component], spacing))
    }

    /// Filters one or two levels at one point.
    fn probe(&self, coordinates: &[Value], lod: Value) -> [Value; 4] {
        let b = self.b;
        let state = self.state;
        let mixer = self.mixer();
        let footprint = self.footprint(coordinates);
        let [least, most] = self.lod_clamps();
        let minifies = b.flt(0.0, b.fclamp(lod, least, most));
        let is_linear = match (state.mag_linear, state.min_linear) {
            (true, false) => b.not(minifies),
            (false, true) => minifies,
            (both, _) => b.bool(both),
        };
        let filter = |index| self.filter_level(&footprint, &self.view.level(index, self.sharing()), is_linear);
        let first_level = || filter(b.int(0));
        let color = if state.base_level_only {
            first_level()
        } else {
            let level = self.fractional_level(lod);
            let any_level = || match state.mip_linear {
                true => self.mix_levels(level, filter),
                false => filter(b.to_int(nearest_level(b, level))),
            };
            // The first level's layout is known beforehand, so its loads need not wait for the level of detail.
            match self.view.op.dim {
                Dim::D2 if !state.anisotropic => b.choose(b.any(b.flt(0.0, level)), any_level, first_level),
                _ => any_level(),
            }
        };
        mixer.components(b, self.view.format, &color)
    }

    /// A loop of one or two rounds, so that the code of a filter is there only once.
    fn mix_levels(&self, level: Value, filter: impl FnOnce(Value) -> Values) -> Values {
        let b = self.b;
        let mixer = self.mixer();
        let Between { index: finer, weight } = mixer.between_levels(b, level);
        let types: &[Type] = if mixer == Mixer::Bytes { &[Type::I32; 2] } else { &[Type::F32; 4] };
        let initial: Values = [b.bool(false), finer].into_iter().chain(types.iter().map(|&ty| b.zero(ty))).collect();
        let (head, done) = b.begin_loop(&initial, types);
        let params = b.params(head);
        let is_second = params[0];
        let index = params[1];
        let first_color = &params[2..];
        let color = filter(index);
        b.when(is_second, || b.jump(done, &mixer.mix(b, first_color, &color, weight)));
        b.jump_if(b.not(b.any(mixer.has_weight(b, weight))), done, &color);
        // A lane in the last level goes on to one that the view lacks, whose texels get no weight.
        b.jump(head, &[&[b.bool(true), b.add(index, 1)], &color[..]].concat());
        b.end()
    }

    fn filter_level(&self, footprint: &Footprint, level: &Level, is_linear: Value) -> Values {
        let b = self.b;
        let mixer = self.mixer();
        let axes = || footprint.axes.iter().zip(level.extent);
        if b.as_constant(is_linear) == Some(0) {
            let indices: Values = axes().map(|(axis, size)| axis.nearest(size)).collect();
            return self.decode(&footprint.texel(level, &indices))[..].into();
        }
        // A lane that wants the nearest texel puts all its weight there.
        let (indices, weights): (Values, Values) = axes()
            .map(|(axis, size)| {
                let Between { index, weight } =
                    if mixer == Mixer::Bytes { axis.fixed_point(size) } else { axis.linear(size) };
                let mut nearest = axis.nearest(size);
                if self.face.is_some() && footprint.seamless {
                    nearest = axis.wrap(nearest, size).0;
                }
                let mut between =
                    Between { index: b.select(is_linear, index, nearest), weight: b.select(is_linear, weight, 0) };
                if footprint.is_clamped(axis) {
                    between = axis.clamped(between, size);
                }
                (between.index, between.weight)
            })
            .unzip();
        let mix_texels = |pair: &[Values]| match mixer {
            Mixer::Bytes => mix_bytes(b, pair[0][0], pair[1][0], weights[0]),
            _ => mixer.mix(b, &self.decode(&pair[0]), &self.decode(&pair[1]), weights[0]),
        };
        let mix_all = |texels: Texels| {
            let mut colors: Vec<Values> = texels.chunks(2).map(mix_texels).collect();
            for &weight in &weights[1..] {
                colors = colors.chunks(2).map(|pair| mixer.mix(b, &pair[0], &pair[1], weight)).collect();
            }
            colors.remove(0)
        };
        // Mixing bytes is short, and a copy beside each way of loading them keeps the texels in registers.
        match mixer {
            Mixer::Bytes => footprint.combine(level, &indices, mix_all),
            _ => mix_all(footprint.texels(level, &indices)),
        }
    }

    /// The components of a texel, with a depth replaced by the result of its comparison.
    fn decode(&self, words: &[Value]) -> [Value; 4] {
        let b = self.b;
        let mut components = texel::decode(b, self.view.format, words);
        if self.compares {
            let mut reference = b.bitcast(Type::F32, self.args.reference);
            if self.view.format.numeric == Numeric::Unorm {
                reference = b.fclamp(reference, 0.0, 1.0);
            }
            components[0] = b.select(compare(b, self.state.compare, reference, components[0]), 1.0, 0.0);
        }
        components
    }
}

fn floats(b: &Builder, bits: &[Value]) -> [Value; 3] {
    std::array::from_fn(|index| b.bitcast(Type::F32, bits[index]))
}

/// Halves round down.
fn nearest_level(b: &Builder, level: Value) -> Value {
    b.fsub(b.ceil(b.fadd(level, 0.5)), 1.0)
}

fn compare(b: &Builder, op: vk::CompareOp, reference: Value, depth: Value) -> Value {
    match op {
        vk::CompareOp::LESS => b.flt(reference, depth),
        vk::CompareOp::EQUAL => b.feq(reference, depth),
        vk::CompareOp::LESS_OR_EQUAL => b.fle(reference, depth),
        vk::CompareOp::GREATER => b.flt(depth, reference),
        vk::CompareOp::NOT_EQUAL => b.fne(reference, depth),
        vk::CompareOp::GREATER_OR_EQUAL => b.fle(depth, reference),
        _ => b.bool(op == vk::CompareOp::ALWAYS),
    }
}
