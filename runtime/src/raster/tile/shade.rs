//! Hands fragments to kernels.

use super::depth_stencil::{DepthStencilTester, Exports};
use super::fragments::TilePrimitive;
use super::kernels::{FragmentKernel, FragmentKernels};
use super::record;
use crate::raster::bin::Chunk;
use crate::raster::cpu::with_widest_vectors;
use bytemuck::cast;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::fragment::{Job, Quad, TILE_QUADS, Traits, export, full_coverage};
use wide::{f32x4, i32x4};

/// The fragments of one call: enough to pay for it, and few enough that their records stay in the nearest cache.
const CALL_FRAGMENTS: usize = 128;

/// This many quads of one primitive are worth a call of their own, to a kernel that keeps its record at hand.
const LONG_RUN: usize = 32;

/// What kernels read and write, apart from the tile.
pub struct KernelBuffers {
    quads: Vec<Quad>,
    /// The index of the visible primitive that each record is for.
    recorded: [u16; CALL_FRAGMENTS + 1],
    records: Vec<f32x4>,
    exports: Vec<i32x4>,
}

impl Default for KernelBuffers {
    fn default() -> KernelBuffers {
        KernelBuffers { quads: Vec::new(), recorded: [0; _], records: Vec::new(), exports: Vec::new() }
    }
}

/// Shades fragments of one draw and one chunk.
pub struct FragmentShading<'a> {
    /// Selected for `resources`, and built with `traits`.
    pub kernels: &'a FragmentKernels,
    pub traits: &'a Traits,
    pub resources: &'a Resources,
    pub chunk: &'a Chunk,
    pub primitives: &'a [TilePrimitive],
    pub samples: u32,
    /// Its colours are prepared tiles of the pipeline's formats and sample count.
    pub job: Job,
    pub lists: &'a mut KernelBuffers,
    pub scratch: &'a mut scoria_compiler::Scratch,
}

impl FragmentShading<'_> {
    /// For fragments that have passed their tests.
    ///
    /// # Safety
    /// The fields fit each other as their comments say, and each fragment has a place in the tile.
    pub unsafe fn shade(&mut self, mut fragments: &[Quad]) {
        let kernels = self.kernels;
        while let Some(kernel) = &kernels.one_primitive
            && let Some(start) =
                fragments.windows(LONG_RUN).position(|run| run[0].primitive == run[LONG_RUN - 1].primitive)
        {
            let (mixed, rest) = fragments.split_at(start);
            self.for_each_call(mixed, |shader| shader.run_listed(&kernels.shade));
            let length = rest.partition_point(|quad| quad.primitive == rest[0].primitive);
            let run;
            (run, fragments) = rest.split_at(length - length % self.traits.group);
            self.lists.recorded[0] = run[0].primitive;
            self.set_up(1);
            self.run(kernel, run);
        }
        self.for_each_call(fragments, |shader| shader.run_listed(&kernels.shade));
    }

    /// Shades, tests and then writes. Returns the number of samples that pass.
    ///
    /// # Safety
    /// As for [`FragmentShading::shade`].
    pub unsafe fn shade_and_test<const S: usize>(
        &mut self,
        fragments: &[Quad],
        tester: &mut DepthStencilTester<S>,
    ) -> u64 {
        let mut passed = 0;
        self.for_each_call(fragments, |shader| {
            shader.lists.exports.resize(shader.lists.quads.len() * shader.traits.export_vectors, i32x4::ZERO);
            shader.run_listed(&shader.kernels.shade);

            passed += with_widest_vectors(
                #[inline(always)]
                || shader.test_listed(tester),
            );
            if let Some(merge) = &shader.kernels.merge {
                shader.run_listed(merge);
            }
        });
        passed
    }

    /// Applies the shader's exports and then the tests. Returns the number of samples that pass.
    #[inline(always)]
    fn test_listed<const S: usize>(&mut self, tester: &mut DepthStencilTester<S>) -> u64 {
        let KernelBuffers { quads, recorded, exports, .. } = &mut *self.lists;
        let traits = self.traits;
        let primitive = |quad: &Quad| &self.primitives[usize::from(recorded[usize::from(quad.primitive)])];
        let exports = || exports.chunks_exact(traits.export_vectors);
        for (quad, exports) in quads.iter_mut().zip(exports()) {
            let kept = |sample| (exports[export::SAMPLES] << (31 - sample as u32)).to_bitmask() << (4 * sample);
            quad.alive &= (0..S).map(kept).sum::<u32>();
        }
        match tester.depth_alone().filter(|_| !traits.exports_depth) {
            Some(mut depth) => quads.iter_mut().for_each(
                #[inline(always)]
                |quad| quad.alive = depth.test(*quad, primitive(quad)),
            ),
            None => {
                for (quad, exports) in quads.iter_mut().zip(exports()).filter(|(quad, _)| quad.alive != 0) {
                    let exports = Exports {
                        depth: traits.exports_depth.then(|| cast(exports[export::DEPTH])),
                        reference: traits.exports_stencil.then(|| exports[export::STENCIL]),
                    };
                    quad.alive = tester.test(*quad, primitive(quad), exports);
                }
            }
        }
        quads.iter().map(|quad| u64::from(quad.alive.count_ones())).sum()
    }

    fn for_each_call(&mut self, fragments: &[Quad], mut call: impl FnMut(&mut Self)) {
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

    /// KernelBuffers the quads that have a live sample in `wanted`, and sets up their primitives.
    fn list(&mut self, fragments: &[Quad], wanted: u32) {
        let KernelBuffers { quads, recorded, .. } = &mut *self.lists;
        let group = self.traits.group;
        let mut records = 0;
        let mut last = u16::MAX;
        let mut renumber = |fragment: &Quad| {
            recorded[usize::from(records)] = fragment.primitive;
            records += u16::from(fragment.primitive != last);
            last = fragment.primitive;
            Quad { alive: fragment.alive & wanted, primitive: records - 1, ..*fragment }
        };
        quads.clear();
        if self.traits.per_sample {
            for quad in fragments.iter().map(&mut renumber).filter(|quad| quad.alive != 0) {
                if quads[quads.len() & !(group - 1)..].iter().any(|other| other.place == quad.place) {
                    pad(quads, group);
                }
                quads.push(quad);
            }
            pad(quads, group);
        } else {
            let mut rest = fragments;
            while !rest.is_empty() {
                let apart = if self.traits.reads_colors { count_without_overlap(rest, group) } else { rest.len() };
                quads.extend(rest[..apart].iter().map(&mut renumber));
                pad(quads, group);
                rest = &rest[apart..];
            }
        }
        self.set_up(records.into());
    }

    /// Writes the first `count` records.
    fn set_up(&mut self, count: usize) {
        let KernelBuffers { recorded, records, .. } = &mut *self.lists;
        let vectors = self.traits.interpolants.vectors();
        records.resize(records.len().max(count * vectors), f32x4::ZERO);
        with_widest_vectors(
            #[inline(always)]
            || {
                for (record, &primitive) in records.chunks_exact_mut(vectors).zip(&recorded[..count]) {
                    record::write(
                        record,
                        self.chunk,
                        &self.primitives[usize::from(primitive)],
                        &self.traits.interpolants,
                    );
                }
            },
        );
    }

    fn run_listed(&mut self, kernel: &FragmentKernel) {
        let quads = std::mem::take(&mut self.lists.quads);
        self.run(kernel, &quads);
        self.lists.quads = quads;
    }

    fn run(&mut self, kernel: &FragmentKernel, quads: &[Quad]) {
        let KernelBuffers { records, exports, .. } = self.lists;
        self.job.quads = quads.as_ptr() as u64;
        self.job.count = quads.len() as u32;
        self.job.primitives = records.as_ptr() as u64;
        self.job.exports = exports.as_mut_ptr() as u64;
        // SAFETY: the kernel was selected for these sets and hints. The quads come in whole groups, and each has a
        // record and a place in the tile. The exports have room for them whenever the kernel uses any.
        unsafe { kernel.run(self.resources, &self.job, self.scratch) }
    }
}

/// How many quads come before the first that has the place of another in its group.
fn count_without_overlap(quads: &[Quad], group: usize) -> usize {
    let repeat = |(start, quads): (usize, &[Quad])| {
        // A primitive has one quad in each place.
        let is_mixed = quads[0].primitive != quads[quads.len() - 1].primitive;
        let repeats = |&index: &usize| quads[..index].iter().any(|other| other.place == quads[index].place);
        is_mixed.then(|| (1..quads.len()).find(repeats)).flatten().map(|index| start + index)
    };
    (0..).step_by(group).zip(quads.chunks(group)).find_map(repeat).unwrap_or(quads.len())
}

/// Fills up the last group with dead quads, which lie in the spare place after the tile.
fn pad(quads: &mut Vec<Quad>, group: usize) {
    if let Some(&last) = quads.last() {
        quads.resize((quads.len() + group - 1) & !(group - 1), Quad { alive: 0, place: TILE_QUADS as u16, ..last });
    }
}
