//! Hands fragments to kernels.

use super::depth_stencil::{DepthStencilTest, Exports};
use super::fragments::TilePrimitive;
use super::kernels::{FragmentKernel, FragmentKernels};
use super::record;
use crate::raster::bin::Chunk;
use crate::simd::{InstructionSet, Vector, with_simd};
use fearless_simd::prelude::*;
use scoria_compiler::abi::Resources;
use scoria_compiler::stage::fragment::{Job, Quad, TILE_QUADS, Traits, export, full_coverage};
use std::ops::Range;

/// The fragments of one call: enough to pay for it, and few enough that their records stay in the nearest cache.
const CALL_FRAGMENTS: usize = 128;
/// This many quads of one primitive are worth a call of their own, to a kernel that keeps its record at hand.
const LONG_RUN: usize = 24;

/// What kernels read and write, apart from the tile.
pub struct KernelBuffers {
    quads: Vec<Quad>,
    /// The index of the primitive that each record is for. Its length is a power of two, so an index needs no check.
    recorded: [u16; 2 * CALL_FRAGMENTS],
    records: Vec<Vector>,
    exports: Vec<Vector>,
}

impl Default for KernelBuffers {
    fn default() -> KernelBuffers {
        KernelBuffers { quads: Vec::new(), recorded: [0; _], records: Vec::new(), exports: Vec::new() }
    }
}

/// Shades fragments of one draw and one chunk.
pub struct FragmentShading<'a> {
    pub instructions: InstructionSet,
    /// Selected for `resources`, and built with `traits`.
    pub kernels: &'a FragmentKernels,
    pub traits: &'a Traits,
    pub resources: &'a Resources,
    pub chunk: &'a Chunk,
    pub primitives: &'a [TilePrimitive],
    pub samples: u32,
    /// Its colours are prepared tiles of the pipeline's formats and sample count.
    pub job: Job,
    pub buffers: &'a mut KernelBuffers,
    pub scratch: &'a mut crate::kernels::Scratch,
}

impl FragmentShading<'_> {
    /// For fragments that have passed their tests.
    ///
    /// # Safety
    /// The fields fit each other as their comments say, and each fragment has a place in the tile.
    pub unsafe fn shade(&mut self, mut fragments: &[Quad]) {
        let kernels = self.kernels;
        while !fragments.is_empty() {
            let run = self.find_long_run(fragments);
            // SAFETY: the caller's promise.
            self.for_each_call(&fragments[..run.start], |shading| unsafe { shading.run_listed(&kernels.shade) });
            if let (Some(kernel), [first, ..]) = (&kernels.one_primitive, &fragments[run.clone()]) {
                self.buffers.recorded[0] = first.primitive;
                self.set_up(1);
                // SAFETY: the caller's promise. The run is whole groups, and this kernel reads only the first record.
                unsafe { self.run(kernel, &fragments[run.clone()]) };
            }
            fragments = &fragments[run.end..];
        }
    }

    /// Shades, tests and then writes. Returns the number of samples that pass.
    ///
    /// # Safety
    /// As for [`FragmentShading::shade`].
    pub unsafe fn shade_and_test<const N: usize>(
        &mut self,
        mut fragments: &[Quad],
        test: &mut DepthStencilTest<N>,
    ) -> u64 {
        let kernels = self.kernels;
        let mut passed = 0;
        while !fragments.is_empty() {
            let run = self.find_long_run(fragments);
            let for_run = kernels.one_primitive.as_ref().unwrap_or(&kernels.shade);
            for (kernel, part) in [(&kernels.shade, &fragments[..run.start]), (for_run, &fragments[run.clone()])] {
                self.for_each_call(part, |shading| {
                    let KernelBuffers { quads, exports, .. } = shading.buffers;
                    exports.resize(exports.len().max(quads.len() * shading.traits.export_vectors), Vector::ZERO);
                    // SAFETY: the caller's promise, and the exports have room.
                    unsafe { shading.run_listed(kernel) };
                    passed += with_simd!(shading.instructions, simd => shading.test_listed(simd, test));
                    if let Some(merge) = &kernels.merge {
                        // SAFETY: as above.
                        unsafe { shading.run_listed(merge) };
                    }
                });
            }
            fragments = &fragments[run.end..];
        }
        passed
    }

    /// Whole groups of quads that belong to one primitive, if there is a kernel for such. Otherwise the empty end.
    fn find_long_run(&self, fragments: &[Quad]) -> Range<usize> {
        let last_start =
            if self.kernels.one_primitive.is_some() { fragments.len().saturating_sub(LONG_RUN) } else { 0 };
        let is_long = |&start: &usize| fragments[start].primitive == fragments[start + LONG_RUN].primitive;
        let Some(inside) = (0..last_start).step_by(LONG_RUN / 2).find(is_long) else {
            return fragments.len()..fragments.len();
        };
        let primitive = fragments[inside].primitive;
        let start = fragments[..inside].partition_point(|quad| quad.primitive < primitive);
        let length = fragments[start..].partition_point(|quad| quad.primitive == primitive);
        start..start + (length & !(self.traits.group - 1))
    }

    /// Applies the shader's exports and then the tests. Returns the number of samples that pass.
    #[inline(always)]
    fn test_listed<S: Simd, const N: usize>(&mut self, simd: S, test: &mut DepthStencilTest<N>) -> u64 {
        let KernelBuffers { quads, recorded, exports, .. } = self.buffers;
        let Traits { exports_depth, exports_stencil, export_vectors, .. } = *self.traits;
        let primitives = self.primitives;
        let primitive = |quad: &Quad| &primitives[usize::from(recorded[usize::from(quad.primitive) % recorded.len()])];
        let listed = quads.iter_mut().zip(exports.chunks_exact(export_vectors));
        let mut passed = 0;
        if !exports_depth && let Some(mut depth) = test.depth_alone() {
            for (quad, exports) in listed {
                let alive = quad.alive & kept_samples::<S, N>(simd, exports);
                quad.alive = depth.test_quad(simd, primitive(quad), quad.place.into(), alive);
                passed += u64::from(quad.alive.count_ones());
            }
            return passed;
        }
        for (quad, exports) in listed {
            quad.alive &= kept_samples::<S, N>(simd, exports);
            if quad.alive != 0 && test.state.has_tests() {
                let exports = Exports {
                    depth: exports_depth.then_some(&exports[export::DEPTH]),
                    reference: exports_stencil.then_some(&exports[export::STENCIL]),
                };
                quad.alive = test.test(simd, *quad, primitive(quad), exports);
            }
            passed += u64::from(quad.alive.count_ones());
        }
        passed
    }

    /// Lists the fragments a call's worth at a time, each time with their records.
    fn for_each_call(&mut self, mut rest: &[Quad], mut call: impl FnMut(&mut Self)) {
        while let Some(first) = rest.first() {
            let mut fragments = &rest[..rest.len().min(CALL_FRAGMENTS)];
            // A call shades one sample, so a later primitive in it would overtake the other samples of an earlier one.
            if self.traits.has_interlock && self.traits.per_sample {
                fragments = &fragments[..fragments.iter().take_while(|it| it.primitive == first.primitive).count()];
            }
            rest = &rest[fragments.len()..];
            for sample in 0..if self.traits.per_sample { self.samples } else { 1 } {
                self.job.sample = sample;
                self.list(fragments, sample);
                if !self.buffers.quads.is_empty() {
                    let records = self.renumber();
                    self.set_up(records);
                    call(self);
                }
            }
        }
    }

    /// Lists quads in whole groups. A kernel that blends reads all of a group before it writes any, so two quads in
    /// one place must be in different groups.
    fn list(&mut self, mut fragments: &[Quad], sample: u32) {
        let quads = &mut self.buffers.quads;
        let group = self.traits.group;
        quads.clear();
        if self.traits.per_sample {
            let wanted = full_coverage(1) << (4 * sample);
            for fragment in fragments.iter().filter(|fragment| fragment.alive & wanted != 0) {
                if quads[quads.len() & !(group - 1)..].iter().any(|other| other.place == fragment.place) {
                    pad(quads, group);
                }
                quads.push(Quad { alive: fragment.alive & wanted, ..*fragment });
            }
            return pad(quads, group);
        }
        while !fragments.is_empty() {
            let apart =
                if self.traits.reads_colors { count_without_overlap(fragments, group) } else { fragments.len() };
            quads.extend_from_slice(&fragments[..apart]);
            pad(quads, group);
            fragments = &fragments[apart..];
        }
    }

    /// Gives each primitive of the listed quads a record, and makes the quads name it. Returns how many there are.
    fn renumber(&mut self) -> usize {
        let KernelBuffers { quads, recorded, .. } = self.buffers;
        let mut last = quads[0].primitive;
        let mut record = 0;
        for quad in quads {
            record += usize::from(quad.primitive != last);
            last = quad.primitive;
            recorded[record % recorded.len()] = last;
            quad.primitive = record as u16;
        }
        record + 1
    }

    /// Writes the first `count` records.
    fn set_up(&mut self, count: usize) {
        let KernelBuffers { recorded, records, .. } = self.buffers;
        let interpolants = &self.traits.interpolants;
        let vectors = interpolants.vectors();
        records.resize(records.len().max(count * vectors), Vector::ZERO);
        let FragmentShading { chunk, primitives, .. } = *self;
        with_simd!(self.instructions, simd => {
            for (index, &primitive) in recorded[..count].iter().enumerate() {
                let record = &mut records[index * vectors..][..vectors];
                record::write(simd, record, chunk, &primitives[usize::from(primitive)], interpolants);
            }
        });
    }

    /// # Safety
    /// As for [`FragmentShading::run`], of the listed quads.
    unsafe fn run_listed(&mut self, kernel: &FragmentKernel) {
        let quads = std::mem::take(&mut self.buffers.quads);
        // SAFETY: the caller's promise.
        unsafe { self.run(kernel, &quads) };
        self.buffers.quads = quads;
    }

    /// # Safety
    /// As for [`FragmentShading::shade`]. The quads come in whole groups and have records, and the exports have room
    /// for them if the kernel uses any.
    unsafe fn run(&mut self, kernel: &FragmentKernel, quads: &[Quad]) {
        self.job.quads = quads.as_ptr() as u64;
        self.job.count = quads.len() as u32;
        self.job.primitives = self.buffers.records.as_ptr() as u64;
        self.job.exports = self.buffers.exports.as_mut_ptr() as u64;
        // SAFETY: the caller's promise.
        unsafe { kernel.run(self.resources, &self.job, self.scratch) }
    }
}

/// The coverage word of the samples that the shader has left covered in a quad.
#[inline(always)]
fn kept_samples<S: Simd, const N: usize>(simd: S, exports: &[Vector]) -> u32 {
    let masks = exports[export::SAMPLES].ints(simd);
    let mut kept = 0;
    for sample in 0..N as u32 {
        kept |= ((masks << (31 - sample)).simd_lt(0).to_bitmask() as u32) << (4 * sample);
    }
    kept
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
