//! The part of scratch memory that the back end adds to the function's own. Kernels keep nothing on the stack.

use crate::target::Target;
use scoria_ir::Argument;

/// The bytes of a general register. A mask takes as many.
pub const WORD_BYTES: i32 = 8;
const GENERAL_REGISTERS: usize = 16;
const MASK_REGISTERS: usize = 8;
const CACHE_LINE: u32 = 64;
/// The index of a service, and its operands.
pub const HOST_CALL_WORDS: usize = 5;
const KERNEL_ARGUMENTS: usize = Argument::Host as usize + 1;

/// Each method gives an offset in scratch memory.
#[derive(Clone, Copy)]
pub struct ScratchFrame {
    target: Target,
    start: i32,
    /// The size of the lane buffer.
    buffer_bytes: i32,
}

impl ScratchFrame {
    pub fn after(function_bytes: u64, target: Target) -> ScratchFrame {
        ScratchFrame { target, start: function_bytes.next_multiple_of(CACHE_LINE.into()) as i32, buffer_bytes: 0 }
    }

    /// Where a vector register waits during a call of the host.
    pub fn saved_vector(self, register: usize) -> i32 {
        self.start + register as i32 * self.target.vector_bytes()
    }

    /// Two vectors for the moves on an edge between blocks.
    pub fn spare(self, index: usize) -> i32 {
        self.saved_vector(self.target.vector_registers() + index)
    }

    pub fn saved_word(self, register: usize) -> i32 {
        self.spare(2) + register as i32 * WORD_BYTES
    }

    pub fn saved_mask(self, register: usize) -> i32 {
        self.saved_word(GENERAL_REGISTERS + register)
    }

    pub fn argument(self, argument: Argument) -> i32 {
        self.saved_mask(MASK_REGISTERS + argument as usize)
    }

    pub fn host_call_word(self, index: usize) -> i32 {
        self.saved_mask(MASK_REGISTERS + KERNEL_ARGUMENTS + index)
    }

    /// Where vectors are put so that their lanes can be indexed at run time. It grows to hold `bytes`.
    pub fn lane_buffer(&mut self, bytes: i32) -> i32 {
        self.buffer_bytes = self.buffer_bytes.max(bytes);
        self.buffer_start()
    }

    /// Where the slots of spilled registers start.
    pub fn slots(self) -> i32 {
        self.buffer_start() + aligned(self.buffer_bytes)
    }

    fn buffer_start(self) -> i32 {
        aligned(self.host_call_word(HOST_CALL_WORDS))
    }
}

fn aligned(offset: i32) -> i32 {
    offset.cast_unsigned().next_multiple_of(CACHE_LINE).cast_signed()
}
