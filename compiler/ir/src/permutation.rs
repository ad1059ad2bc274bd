//! Exchanges between lanes that are known when compiling.

use serde::{Deserialize, Serialize};

/// Which lane each lane reads. The lanes of a vector register, four or eight, read from at most two registers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Permutation {
    /// Lane `i` of each quad reads the quad's lane `pattern[i]`.
    Quad([u8; 4]),
    /// The lane whose index differs in these bits.
    Xor(u8),
    /// The lane whose index has `wanted` in place of these bits.
    Broadcast { bits: u8, wanted: u8 },
    /// The lane that is `by` further on, wrapping inside a cluster whose size is a power of two.
    Rotate { cluster: u8, by: u8 },
}

impl Permutation {
    pub fn source(self, lane: usize) -> usize {
        match self {
            Permutation::Quad(pattern) => lane & !3 | usize::from(pattern[lane % 4]),
            Permutation::Xor(bits) => lane ^ usize::from(bits),
            Permutation::Broadcast { bits, wanted } => lane & !usize::from(bits) | usize::from(wanted),
            Permutation::Rotate { cluster, by } => {
                let within = usize::from(cluster) - 1;
                lane & !within | (lane + usize::from(by)) & within
            }
        }
    }

    /// Whether no value leaves its group of `lanes`, a power of two.
    pub fn stays_within(self, lanes: usize) -> bool {
        (0..lanes).all(|lane| self.source(lane) < lanes)
    }
}
