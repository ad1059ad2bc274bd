//! Hands fragments to kernels.

use super::depth_stencil::{Exports, Tester};
use super::fragments::{Fragment, Visible};
use super::record;
use crate::raster::Draw;
use crate::raster::bin::Chunk;
use bytemuck::cast;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::fragment::{Job, Quad, TILE_QUADS, Traits, VECTOR_BYTES, export, full_coverage};
use scoria_compiler::{Kernel, Program};
use std::sync::Arc;
use wide::{f32x4, i32x4};

/// The fragments of one call: enough to pay for it, and few enough that their records stay in the nearest cache.
const CALL_FRAGMENTS: usize = 128;

pub struct Kernels {
    shade: Arc<Kernel>,
    merge: Option<Arc<Kernel>>,
}

impl Kernels {
    pub fn select(draw: &Draw, invocations: u64) -> Option<Kernels> {
        let programs = draw.raster.programs.as_ref()?;
        // SAFETY: the draw's sets outlive the pass, by the crate's contract.
        let select = |program: &Program| unsafe { program.select(draw.resources, &[], invocations) };
        Some(Kernels { shade: select(&programs.shade), merge: programs.merge.as_ref().map(select) })
    }
}

/// What kernels read and write, apart from the tile.
#[derive(Default)]
pub struct Lists {
    quads: Vec<Quad>,
    /// The index of the visible primitive that each record is for.
    recorded: Vec<u16>,
    records: Vec<f32x4>,
    exports: Vec<i32x4>,
}

/// Shades fragments of one draw and one chunk.
pub struct Shader<'a> {
    pub kernels: &'a Kernels,
    pub traits: &'a Traits,
    pub resources: &'a Resources,
    pub chunk: &'a Chunk,
    pub primitives: &'a [Visible],
    pub samples: u32,
    /// Its colours are prepared tiles of the pipeline's formats and sample count.
    pub job: Job,
    pub lists: &'a mut Lists,
    pub scratch: &'a mut scoria_compiler::Scratch,
}

impl Shader<'_> {
    /// For fragments that have passed their tests.
    pub fn shade(&mut self, fragments: &[Fragment]) {
        self.for_each_call(fragments, |shader| shader.run(&shader.kernels.shade));
    }

    /// Shades, tests and then writes. Returns the number of samples that pass.
    pub fn shade_and_test<const S: usize>(&mut self, fragments: &[Fragment], tester: &mut Tester<S>) -> u64 {
        let mut passed = 0;
        self.for_each_call(fragments, |shader| {
            let (traits, vectors) = (shader.traits, shader.traits.export_vectors);
            shader.lists.exports.resize(shader.lists.quads.len() * vectors, i32x4::ZERO);
            shader.run(&shader.kernels.shade);

            let Lists { quads, recorded, exports, .. } = shader.lists;
            let record_bytes = traits.interpolants.vectors() as u32 * VECTOR_BYTES;
            for (quad, exports) in quads.iter_mut().zip(exports.chunks_exact(vectors)) {
                let kept = (0..S)
                    .map(|sample| (exports[export::SAMPLES] << (31 - sample as u32)).to_bitmask() << (4 * sample));
                quad.alive &= kept.sum::<u32>();
                if quad.alive == 0 {
                    continue;
                }
                let primitive = recorded[(quad.primitive / record_bytes) as usize];
                let fragment =
                    Fragment { covered: quad.covered, alive: quad.alive, place: quad.place as u16, primitive };
                let exports = Exports {
                    depth: traits.exports_depth.then(|| cast(exports[export::DEPTH])),
                    reference: traits.exports_stencil.then(|| exports[export::STENCIL]),
                };
                quad.alive = tester.test(fragment, &shader.primitives[usize::from(primitive)], exports);
                passed += u64::from(quad.alive.count_ones());
            }
            if let Some(merge) = &shader.kernels.merge {
                shader.run(merge);
            }
        });
        passed
    }

    fn for_each_call(&mut self, fragments: &[Fragment], mut call: impl FnMut(&mut Self)) {
        for fragments in fragments.chunks(CALL_FRAGMENTS) {
            for sample in 0..if self.traits.per_sample { self.samples } else { 1 } {
                self.job.sample = sample;
                self.list(fragments, if self.traits.per_sample { full_coverage(1) << (4 * sample) } else { u32::MAX });
                if !self.lists.quads.is_empty() {
                    call(self);
                }
            }
        }
    }

    /// Lists the quads that have a live sample in `wanted`, and sets up their primitives.
    fn list(&mut self, fragments: &[Fragment], wanted: u32) {
        let Lists { quads, recorded, records, .. } = self.lists;
        let (group, vectors) = (self.traits.group, self.traits.interpolants.vectors());
        let (keeps_apart, record_bytes) = (self.traits.reads_colors && group > 1, vectors as u32 * VECTOR_BYTES);
        quads.clear();
        recorded.resize(CALL_FRAGMENTS + 1, 0);
        let (mut record_count, mut last) = (0, u16::MAX);
        for fragment in fragments.iter().filter(|fragment| fragment.alive & wanted != 0) {
            let place = u32::from(fragment.place);
            if keeps_apart && quads[quads.len() & !(group - 1)..].iter().any(|quad| quad.place == place) {
                pad(quads, group);
            }
            recorded[record_count] = fragment.primitive;
            record_count += usize::from(fragment.primitive != last);
            last = fragment.primitive;
            quads.push(Quad {
                offset: fragment.offset(&self.primitives[usize::from(last)]),
                covered: fragment.covered,
                alive: fragment.alive & wanted,
                place,
                primitive: (record_count as u32 - 1) * record_bytes,
            });
        }
        pad(quads, group);

        records.resize(records.len().max(record_count * vectors), f32x4::ZERO);
        for (record, &primitive) in records.chunks_exact_mut(vectors).zip(&recorded[..record_count]) {
            record::write(record, self.chunk, &self.primitives[usize::from(primitive)], &self.traits.interpolants);
        }
    }

    fn run(&mut self, kernel: &Kernel) {
        let Lists { quads, records, exports, .. } = self.lists;
        (self.job.quads, self.job.count) = (quads.as_ptr() as u64, quads.len() as u32);
        (self.job.primitives, self.job.exports) = (records.as_ptr() as u64, exports.as_mut_ptr() as u64);
        // SAFETY: the kernel was selected for these sets. The quads come in whole groups, and each names a record and
        // a place in the tile. The exports have room for them whenever the kernel uses any.
        unsafe { kernel.run(self.resources, &[], &self.job, self.scratch) }
    }
}

/// Fills up the last group with dead quads, which lie in the spare place after the tile.
fn pad(quads: &mut Vec<Quad>, group: usize) {
    if let Some(&last) = quads.last() {
        quads.resize((quads.len() + group - 1) & !(group - 1), Quad { alive: 0, place: TILE_QUADS, ..last });
    }
}
