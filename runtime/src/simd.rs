//! The vectors of the hot loops, which are written once and compiled for each instruction set.
//!
//! A function that takes a [`Simd`] token must be inlined into [`with_simd`], because only that is compiled with the
//! token's instructions. Such functions use loops rather than closures, which the compiler may decline to inline.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{Level, f32x4, f32x8, i32x4, i32x8, i64x2, u32x8};
use scoria_compiler::Isa;
#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

/// The lanes of the vectors that hold one value for each of several primitives.
pub const LANES: usize = 8;
/// The lanes of the widest vectors of any instruction set. Loops over the samples of one primitive use those of the CPU.
pub const WIDEST_LANES: usize = 16;

#[cfg(target_arch = "x86_64")]
type Baseline = fearless_simd::Sse4_2;
#[cfg(target_arch = "aarch64")]
type Baseline = fearless_simd::Neon;

/// The instructions that the loops run with. No result depends on them.
#[derive(Clone, Copy, Debug)]
pub enum InstructionSet {
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
}

fn detect_baseline() -> Option<Baseline> {
    #[cfg(target_arch = "x86_64")]
    return Level::new().as_sse4_2();
    #[cfg(target_arch = "aarch64")]
    return Level::baseline().as_neon();
}

/// The library itself is compiled for the oldest CPU of its architecture, so that it can load there and say no.
pub fn is_cpu_supported() -> bool {
    detect_baseline().is_some()
}

/// Runs a loop that wider vectors would not help. Mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn with_baseline<R>(work: impl FnOnce(Baseline) -> R) -> R {
    let simd = baseline();
    simd.vectorize(
        #[inline(always)]
        || work(simd),
    )
}

fn baseline() -> Baseline {
    detect_baseline().expect("no device is offered on a CPU that is not supported")
}

impl InstructionSet {
    /// The best that this CPU has, up to a limit.
    pub fn up_to(limit: Isa) -> InstructionSet {
        match limit {
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 if let Some(token) = Level::new().as_avx512() => InstructionSet::Avx512(token),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 | Isa::Avx2 if let Some(token) = Level::new().as_avx2() => InstructionSet::Avx2(token),
            _ => InstructionSet::Baseline(baseline()),
        }
    }

    #[cfg(test)]
    pub fn all() -> [InstructionSet; 3] {
        [Isa::Baseline, Isa::Avx2, Isa::Avx512].map(InstructionSet::up_to)
    }
}

/// Evaluates an expression as code for an [`InstructionSet`], with its token bound to a name.
macro_rules! with_simd {
    ($instructions:expr, $simd:ident => $work:expr) => {
        match $instructions {
            $crate::simd::InstructionSet::Baseline($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $work,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx2($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $work,
            ),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::InstructionSet::Avx512($simd) => fearless_simd::Simd::vectorize(
                $simd,
                #[inline(always)]
                || $work,
            ),
        }
    };
}
pub(crate) use with_simd;

/// Memory that is aligned so that the widest loads and stores do not straddle two lines.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub struct CacheLine([u8; 64]);

impl CacheLine {
    pub const ZERO: CacheLine = CacheLine([0; _]);
    /// What memory starts as when nothing may read it before writing it. Tests would not notice a stray zero.
    pub const UNWRITTEN: CacheLine = CacheLine([if cfg!(debug_assertions) { 0xa5 } else { 0 }; _]);
}

/// Four words in memory, aligned as kernels expect.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Vector(pub [i32; 4]);

impl Vector {
    pub const ZERO: Vector = Vector([0; 4]);

    #[inline(always)]
    pub fn ints<S: Simd>(&self, simd: S) -> i32x4<S> {
        i32x4::load_array_ref(simd, &self.0)
    }

    #[inline(always)]
    pub fn floats<S: Simd>(&self, simd: S) -> f32x4<S> {
        self.ints(simd).bitcast()
    }
}

impl<S: Simd> From<i32x4<S>> for Vector {
    #[inline(always)]
    fn from(words: i32x4<S>) -> Vector {
        Vector(words.into())
    }
}

impl<S: Simd> From<f32x4<S>> for Vector {
    #[inline(always)]
    fn from(floats: f32x4<S>) -> Vector {
        floats.bitcast::<i32x4<S>>().into()
    }
}

/// Two neighbouring vectors as one.
#[inline(always)]
pub fn load_pair<S: Simd>(simd: S, pair: &[Vector]) -> i32x8<S> {
    i32x8::from_slice(simd, bytemuck::cast_slice(&pair[..2]))
}

#[inline(always)]
pub fn store_pair<S: Simd>(value: i32x8<S>, pair: &mut [Vector]) {
    value.store_slice(bytemuck::cast_slice_mut(&mut pair[..2]));
}

/// One value in the lower four lanes, and another in the upper four.
#[inline(always)]
pub fn splat_halves<S: Simd>(simd: S, [low, high]: [f32; 2]) -> f32x8<S> {
    f32x8::load_array(simd, [low, low, low, low, high, high, high, high])
}

#[inline(always)]
pub fn lane_numbers<S: Simd>(simd: S) -> i32x8<S> {
    i32x8::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7])
}

/// The lanes of a bit mask, in ascending order.
#[inline(always)]
pub fn lanes_of(mut bits: u64) -> impl Iterator<Item = usize> + Clone {
    std::iter::from_fn(move || {
        let lane = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lane)
    })
}

/// The same for a mask of [`LANES`], whose lanes then index such arrays without a check.
#[inline(always)]
pub fn set_bits(bits: u64) -> impl Iterator<Item = usize> {
    lanes_of(bits).map(|lane| lane % LANES)
}

/// Turns eight records of four words into one vector for each word.
#[inline(always)]
pub fn to_columns<S: Simd>(simd: S, records: &[Vector; LANES]) -> [i32x8<S>; 4] {
    let mut pairs = [i32x8::splat(simd, 0); 4];
    for index in 0..4 {
        pairs[index] = records[index].ints(simd).combine(records[index + 4].ints(simd));
    }
    transpose_halves(simd, pairs)
}

/// The records at eight indices, as one vector for each word.
#[inline(always)]
pub fn gather_columns<S: Simd>(simd: S, records: &[Vector], indices: i32x8<S>) -> [i32x8<S>; 4] {
    let indices: u32x8<S> = indices.bitcast();
    let length = records.len().min(u32::MAX as usize / size_of::<Vector>()) as u32;
    assert!(indices.simd_lt(length).all_true(), "every index is in range");
    // Loading the offsets from memory takes fewer steps than extracting them from a register.
    let offsets: [u32; LANES] = (indices << size_of::<Vector>().ilog2()).into();
    let offsets = std::hint::black_box(&offsets);
    let mut gathered = [Vector::ZERO; LANES];
    for lane in 0..LANES {
        // SAFETY: all the indices have been checked at once.
        gathered[lane] = unsafe { *records.as_ptr().byte_add(offsets[lane] as usize) };
    }
    to_columns(simd, &gathered)
}

/// Gives each lane the value of the lane that it names, modulo eight.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn permute<S: Simd>(simd: S, values: f32x8<S>, lanes: i32x8<S>) -> f32x8<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        return permute_avx2(avx2, values.into(), lanes.into()).simd_into(simd);
    }
    let bytes = (lanes & (LANES as i32 - 1)) * 0x0404_0404 + 0x0302_0100;
    values.swizzle_dyn(bytes.to_bytes())
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    #[inline(always)]
    fn permute_avx2(avx2: Avx2, values: __m256, lanes: __m256i) -> __m256 {
        _mm256_permutevar8x32_ps(values, lanes)
    }
);

/// The reverse of [`to_columns`].
#[inline(always)]
pub fn to_records<S: Simd>(simd: S, columns: [i32x8<S>; 4]) -> [Vector; LANES] {
    let pairs = transpose_halves(simd, columns);
    let mut records = [Vector::ZERO; LANES];
    for index in 0..4 {
        let (low, high) = pairs[index].split();
        records[index] = low.into();
        records[index + 4] = high.into();
    }
    records
}

/// Transposes the lower halves of four vectors, and likewise the upper halves.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn transpose_halves<S: Simd>(simd: S, rows: [i32x8<S>; 4]) -> [i32x8<S>; 4] {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = simd.level().as_avx2() {
        let [a, b, c, d] =
            transpose_halves_avx2(avx2, [rows[0].into(), rows[1].into(), rows[2].into(), rows[3].into()]);
        return [a.simd_into(simd), b.simd_into(simd), c.simd_into(simd), d.simd_into(simd)];
    }
    let [a, b, c, d] = [rows[0].split(), rows[1].split(), rows[2].split(), rows[3].split()];
    let low = transpose([a.0, b.0, c.0, d.0]);
    let high = transpose([a.1, b.1, c.1, d.1]);
    [low[0].combine(high[0]), low[1].combine(high[1]), low[2].combine(high[2]), low[3].combine(high[3])]
}

#[inline(always)]
pub fn transpose<S: Simd>([a, b, c, d]: [i32x4<S>; 4]) -> [i32x4<S>; 4] {
    let (ab_low, ab_high) = a.interleave(b);
    let (cd_low, cd_high) = c.interleave(d);
    let (first, second) = ab_low.bitcast::<i64x2<S>>().interleave(cd_low.bitcast::<i64x2<S>>());
    let (third, fourth) = ab_high.bitcast::<i64x2<S>>().interleave(cd_high.bitcast::<i64x2<S>>());
    [first.bitcast(), second.bitcast(), third.bitcast(), fourth.bitcast()]
}

#[cfg(target_arch = "x86_64")]
fearless_simd::kernel!(
    /// The portable operations cannot say that both halves are shuffled alike, which AVX2 does in one step.
    #[inline(always)]
    fn transpose_halves_avx2(avx2: Avx2, rows: [__m256i; 4]) -> [__m256i; 4] {
        let [a, b, c, d] = rows;
        let low = [_mm256_unpacklo_epi32(a, b), _mm256_unpacklo_epi32(c, d)];
        let high = [_mm256_unpackhi_epi32(a, b), _mm256_unpackhi_epi32(c, d)];
        [
            _mm256_unpacklo_epi64(low[0], low[1]),
            _mm256_unpackhi_epi64(low[0], low[1]),
            _mm256_unpacklo_epi64(high[0], high[1]),
            _mm256_unpackhi_epi64(high[0], high[1]),
        ]
    }
);

/// Starts to bring an element into the cache. The index may be out of range.
#[inline(always)]
pub fn prefetch<T>(items: &[T], index: usize) {
    prefetch_address(items.as_ptr().wrapping_add(index));
}

#[inline(always)]
fn prefetch_address<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch never faults, and every x86-64 CPU has it.
    unsafe {
        _mm_prefetch::<_MM_HINT_T0>(address.cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = address;
}

/// Starts to bring every cache line of a value into the cache.
#[inline(always)]
pub fn prefetch_whole<T>(value: &T) {
    prefetch_bytes(std::ptr::from_ref(value).cast(), size_of::<T>() + size_of::<CacheLine>() - 1);
}

/// The same for the line at an address, and for that of every 64th byte after it.
#[inline(always)]
pub fn prefetch_bytes(start: *const u8, bytes: usize) {
    for offset in (0..bytes).step_by(size_of::<CacheLine>()) {
        prefetch_address(start.wrapping_add(offset));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_become_columns_and_back() {
        let records = std::array::from_fn(|lane| Vector([0, 10, 20, 30].map(|word| word + lane as i32)));
        for instructions in InstructionSet::all() {
            with_simd!(instructions, simd => {
                let columns = to_columns(simd, &records);
                assert_eq!(*columns[2], [20, 21, 22, 23, 24, 25, 26, 27]);
                assert_eq!(to_records(simd, columns), records);
                let indices = i32x8::load_array(simd, [7, 0, 0, 3, 4, 6, 1, 1]);
                assert_eq!(*gather_columns(simd, &records, indices)[1], [17, 10, 10, 13, 14, 16, 11, 11]);
                let permuted = permute(simd, columns[1].bitcast(), indices).bitcast::<i32x8<_>>();
                assert_eq!(*permuted, [17, 10, 10, 13, 14, 16, 11, 11]);
            });
        }
    }
}
