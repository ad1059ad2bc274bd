//! The instruction sets, and what this CPU has of them.

use scoria_passes::legalize::Capabilities;

/// The bytes of a segment: the part of a vector that holds a quad of words, and that most shuffles stay inside.
pub const SEGMENT_BYTES: i32 = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Target {
    Avx2,
    Avx512 {
        /// Whether to use the CPU's own gathers and scatters.
        gathers: bool,
        /// Whether it has VBMI, whose permutations take bytes.
        permutes_bytes: bool,
    },
}

impl Target {
    /// The widest that this CPU has, and whose registers the operating system keeps.
    pub fn native() -> Option<Target> {
        #[cfg(target_arch = "x86_64")]
        {
            use std::arch::is_x86_feature_detected as has;
            let has_scalars = has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt");
            if has_scalars && has!("avx2") && has!("fma") && has!("f16c") {
                let has_avx512 = has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq");
                // Gathers are microcoded on Zen, and slowed by the Downfall fix on Intel's parts before Sapphire
                // Rapids. None of those has half floats.
                let avx512 = Target::Avx512 { gathers: has!("avx512fp16"), permutes_bytes: has!("avx512vbmi") };
                return Some(if has_avx512 { avx512 } else { Target::Avx2 });
            }
        }
        None
    }

    /// The 32-bit lanes of a vector register.
    pub fn lanes(self) -> usize {
        if self.has_masks() { 16 } else { 8 }
    }

    pub fn capabilities(self) -> Capabilities {
        let Target::Avx512 { permutes_bytes, .. } = self else { return Capabilities::AVX2 };
        Capabilities { byte_tables: permutes_bytes, ..Capabilities::AVX512 }
    }

    pub(crate) fn has_masks(self) -> bool {
        self != Target::Avx2
    }

    pub(crate) fn vector_bytes(self) -> i32 {
        (self.lanes() * size_of::<u32>()) as i32
    }

    pub(crate) fn vector_registers(self) -> usize {
        if self.has_masks() { 32 } else { 16 }
    }
}
