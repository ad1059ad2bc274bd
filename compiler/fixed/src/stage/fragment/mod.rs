//! The fixed function around a fragment shader: interpolation before it, and coverage and blending after it.
//!
//! A kernel consumes a list of [`Quad`]s, which may come from many primitives. Depth and stencil are not its business:
//! the rasteriser tests them before it runs or, if the shader has a say in the result, between two kernels.

mod advanced_blend;
mod blend;
mod inputs;
mod interpolants;
mod job;
mod outputs;
mod sample_locations;

pub use super::geometry::window::*;
pub use advanced_blend::AdvancedBlend;
pub use blend::ColorTarget;
pub use interpolants::Interpolants;
pub use job::*;
pub use sample_locations::SampleLocations;

use super::geometry::VertexLayout;
use super::lanes::LaneCounts;
use super::source::TypedSource;
use inputs::Inputs;
use outputs::Outputs;
use scoria_ir::shader::{Shader, slot};
use scoria_ir::{Builder, Op, StageOp, System, Value};
use std::mem::offset_of;

/// More lanes would hide more latency, but each small draw would run more of them in vain.
const MAX_FRAGMENT_LANES: u32 = 32;

/// What a fragment kernel is built for.
#[derive(Clone, Debug, Hash)]
pub struct State {
    pub samples: u32,
    /// The pipeline asks for an invocation for each sample. The shader may ask for that too.
    pub sample_shading: bool,
    pub alpha_to_coverage: bool,
    pub alpha_to_one: bool,
    pub smooth_lines: bool,
    /// Input attachments show the colours of all earlier fragments, with no barrier.
    pub reads_colors_in_order: bool,
    /// The same for depth and stencil.
    pub reads_depth_in_order: bool,
    pub colors: Vec<ColorTarget>,
}

/// When depth and stencil are tested. Before late tests, the shader fills [`Job::exports`] instead of the tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Testing {
    Early,
    /// The shader only drops samples, so tests that leave no trace may come first. [`Hints::is_tested`] says so.
    Either,
    Late,
}

/// What the rasteriser must know to call a stage's kernels.
#[derive(Clone, Debug, Hash)]
pub struct Traits {
    pub interpolants: Interpolants,
    /// The most quads that run together. A list holds whole groups.
    pub group: usize,
    /// A run shades only [`Job::sample`].
    pub per_sample: bool,
    pub testing: Testing,
    pub exports_depth: bool,
    pub exports_stencil: bool,
    /// The vectors that each quad exports.
    pub export_vectors: usize,
    pub has_side_effects: bool,
    pub reads_attachments: bool,
    /// It must find there what each earlier fragment wrote.
    pub reads_in_order: bool,
    /// Some result depends on the one before it, so the quads of a group must lie in different places.
    pub reads_colors: bool,
    /// Every sample of a primitive must be shaded before any of the next.
    pub has_interlock: bool,
    /// A bit for each colour attachment that is written, and so needs a tile.
    pub written: u32,
    /// A bit for each colour attachment in which every live sample gets a whole new value.
    pub replaced: u32,
}

pub struct FragmentStage {
    pub traits: Traits,
    /// Runs the shader. Unless tests are late, it writes the colours too.
    pub shade: TypedSource<Job>,
    /// Writes the exported colours of the samples that passed late tests.
    pub merge: Option<TypedSource<Job>>,
}

impl FragmentStage {
    /// `None` if nothing that the shader does can be seen.
    pub fn new(shader: &Shader, state: &State, layout: &VertexLayout) -> Option<FragmentStage> {
        let info = &shader.info;
        let writes = |slot| info.outputs.iter().any(|output| output.slot == slot);
        let uses = |wanted| shader.uses(|op| op == Op::Stage(wanted));
        let is_written = |target: &&ColorTarget| target.slots().any(writes) && !target.keeps_everything();
        let targets: Vec<ColorTarget> = state.colors.iter().filter(is_written).cloned().collect();
        let lanes = LaneCounts::preferred(shader, MAX_FRAGMENT_LANES);
        let bits = |test: fn(&ColorTarget) -> bool| {
            targets.iter().filter(|target| test(target)).fold(0, |bits, target| bits | 1 << target.index)
        };

        let drops_samples = uses(StageOp::Demote) || writes(slot::SAMPLE_MASK) || state.alpha_to_coverage;
        let [exports_depth, exports_stencil] = [slot::FRAG_DEPTH, slot::STENCIL_REFERENCE].map(writes);
        let reads_attachments = uses(StageOp::System(System::AttachmentLayer));
        let testing = match drops_samples {
            _ if info.early_fragment_tests => Testing::Early,
            _ if exports_depth || exports_stencil || info.has_side_effects => Testing::Late,
            _ if reads_attachments && state.reads_depth_in_order => Testing::Late,
            true => Testing::Either,
            false => Testing::Early,
        };
        if targets.is_empty() && testing == Testing::Early && !info.has_side_effects {
            return None;
        }
        let traits = Traits {
            interpolants: Interpolants::new(&info.inputs, layout),
            group: lanes.most() as usize / 4,
            per_sample: state.samples > 1 && (state.sample_shading || info.per_sample),
            testing,
            exports_depth,
            exports_stencil,
            export_vectors: Outputs::export_vectors(info),
            has_side_effects: info.has_side_effects,
            reads_attachments,
            reads_in_order: reads_attachments && (state.reads_colors_in_order || state.reads_depth_in_order),
            reads_colors: bits(ColorTarget::reads_destination) != 0 || info.has_interlock,
            has_interlock: info.has_interlock,
            written: bits(|_| true),
            // Samples that later ones replace are taken out of the coverage, which such a shader would see.
            replaced: if drops_samples || info.post_depth_coverage {
                0
            } else {
                bits(|target| !target.reads_destination())
            },
        };
        let has_merge = testing != Testing::Early && !targets.is_empty();
        let context = FragmentContext {
            shader: shader.clone(),
            state: state.clone(),
            layout: layout.clone(),
            traits: traits.clone(),
            targets,
        };
        let merge = has_merge.then(|| {
            TypedSource::new("merge", None, lanes, context.clone(), |b, context| {
                context.for_each_lane(b, FragmentContext::merge)
            })
        });
        let shade = TypedSource::new("fragment", Some(shader), lanes, context, |b, context| {
            context.for_each_lane(b, FragmentContext::shade)
        });
        Some(FragmentStage { traits, shade, merge })
    }
}

/// All that the kernels of a stage are built from.
#[derive(Clone, Hash)]
struct FragmentContext {
    shader: Shader,
    state: State,
    layout: VertexLayout,
    traits: Traits,
    /// The colours that the shader writes.
    targets: Vec<ColorTarget>,
}

impl FragmentContext {
    fn for_each_lane(&self, b: &Builder, body: fn(&FragmentContext, Lane)) {
        Lane::for_each(b, self.traits.interpolants.vectors() * VECTOR_BYTES as usize, |lane| body(self, lane));
    }

    fn shade(&self, lane: Lane) {
        let b = lane.b;
        let inputs = Inputs::new(self, lane);
        let outputs = Outputs::new(self, lane);
        let starts_alive = lane.has_any(lane.alive(), self.state.samples);
        let demoted = b.var(b.bool(false));
        b.when(self.runs_shader(lane, starts_alive), || {
            b.inline(&self.shader.function, |op, args| {
                match op {
                    StageOp::IsHelper => return Some(b.or(b.not(starts_alive), b.get(demoted))),
                    StageOp::Output(slots) => return Some(outputs.get(slots, args[1])),
                    StageOp::SetOutput(slots) => outputs.set(slots, args[1], args[2]),
                    StageOp::Demote => b.set(demoted, b.bool(true)),
                    _ => return inputs.answer(op, args),
                }
                None
            });
        });
        if self.state.smooth_lines {
            outputs.replace_alphas(|alpha| b.fmul(alpha, inputs.line_coverage()));
        }
        let kept = b.select(b.get(demoted), 0, outputs.sample_mask());
        if self.state.alpha_to_one {
            outputs.replace_alphas(|_| b.float(1.0));
        }
        let is_tested = match self.traits.testing {
            Testing::Either => lane.hint(offset_of!(Hints, is_tested), 1),
            fixed => b.bool(fixed == Testing::Early),
        };
        b.when(is_tested, || self.write_colors(lane, &outputs, kept));
        b.when(b.not(is_tested), || outputs.export(kept));
    }

    fn merge(&self, lane: Lane) {
        self.write_colors(lane, &Outputs::import(self, lane), lane.b.int(u32::MAX));
    }

    /// Lanes outside the primitive must run if their neighbours read them. Otherwise they run only where that is
    /// cheaper than masking them, and their meaningless inputs can neither hang the shader nor crash it.
    fn runs_shader(&self, lane: Lane, is_alive: Value) -> Value {
        let b = lane.b;
        let reads_neighbours = self.shader.info.requires_full_quads
            || self.shader.uses(|op| matches!(op, Op::Permute(_) | Op::QuadFirst | Op::Shuffle));
        match (reads_neighbours, self.shader.info.may_fault) {
            (true, true) => b.ne(lane.alive(), 0),
            (false, may_fault) if may_fault || self.shader.has_loop() => is_alive,
            _ => b.bool(true),
        }
    }

    /// `kept` has a bit for each sample that the shader leaves covered.
    fn write_colors(&self, lane: Lane, outputs: &Outputs, kept: Value) {
        let b = lane.b;
        let samples = self.state.samples;
        for target in &self.targets {
            let write = |sample: Value| {
                let is_kept = b.ne(b.and(kept, b.shl(1, sample)), 0);
                let is_kept = if b.as_constant(kept) == Some(u32::MAX.into()) { b.bool(true) } else { is_kept };
                let is_alive = b.and(lane.has(lane.alive(), sample), is_kept);
                target.write(lane, lane.color(target, sample, samples), outputs.colors(target), is_alive);
            };
            match samples {
                _ if self.traits.per_sample => write(lane.sample()),
                2.. if target.reads_destination() => b.for_range(0, samples, 1, write),
                _ => (0..samples).for_each(|sample| write(b.int(sample))),
            }
        }
    }
}
