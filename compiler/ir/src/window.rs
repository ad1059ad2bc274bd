//! Gathers whose lanes lie close together, as they do when a texture is drawn upright at about its own size.

use crate::{Builder, Permutation, Value};

/// The upper pixels of a register's quads share one window of memory, and the lower pixels another. A window starts at
/// the address of its first lane, and is as long as a register. So a gather is two loads and a permutation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// The 32-bit lanes of a register.
    pub lanes: u8,
}

impl Window {
    /// The size of the largest.
    pub const MOST_BYTES: u32 = 64;
    /// So many words of each lane come from one window. The next of a longer access have one that starts as far on.
    pub const SHARED_WORDS: usize = 2;
    /// The bit of a lane's number that tells the lower pixels of a quad from the upper.
    pub const LOWER: u8 = 2;

    /// Gives each lane the value of the first lane of its window.
    pub fn leaders(self) -> Permutation {
        Permutation::Broadcast { bits: (self.lanes - 1) & !Window::LOWER, wanted: 0 }
    }

    /// Whether each lane's offset, which is a multiple of four, leaves its words inside its window.
    pub fn holds(self, b: &Builder, offset: Value) -> Value {
        let last = (usize::from(self.lanes) - Window::SHARED_WORDS) * size_of::<u32>();
        b.ule(b.sub(offset, b.permute(offset, self.leaders())), last)
    }
}
