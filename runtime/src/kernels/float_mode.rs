//! The floating-point mode of the current thread.

use std::arch::asm;

/// Puts a mode in force, and the earlier one back when it is dropped. Rounding is to nearest, and nothing traps.
pub struct FloatMode {
    earlier: u64,
}

impl FloatMode {
    /// The mode that Rust code expects.
    pub fn standard() -> FloatMode {
        FloatMode::enter(STANDARD)
    }

    /// Denormals count as zero, which spares their slow paths. Only compiled code may run in this mode.
    pub(super) fn flushing() -> FloatMode {
        FloatMode::enter(FLUSHING)
    }

    fn enter(mode: u64) -> FloatMode {
        FloatMode { earlier: replace(mode) }
    }
}

impl Drop for FloatMode {
    fn drop(&mut self) {
        replace(self.earlier);
    }
}

/// Undoes any floating-point mode that a new thread has inherited.
pub fn reset_float_mode() {
    replace(STANDARD);
}

/// The bits of MXCSR on x86-64, where all exceptions are masked, and of FPCR on Arm.
const STANDARD: u64 = if cfg!(target_arch = "x86_64") { 0x1f80 } else { 0 };
/// Adds flush-to-zero, and on x86-64 denormals-are-zero.
const FLUSHING: u64 = if cfg!(target_arch = "x86_64") { 0x9fc0 } else { 1 << 24 };

#[cfg(target_arch = "x86_64")]
fn replace(mode: u64) -> u64 {
    let mut earlier = 0u64;
    // SAFETY: both operands point to locals, and every mode is a constant above or was read from the register.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut earlier, in(reg) &mode, options(nostack)) };
    earlier
}

#[cfg(target_arch = "aarch64")]
fn replace(mode: u64) -> u64 {
    let earlier;
    // SAFETY: every mode is a constant above or was read from the register.
    unsafe { asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) earlier, in(reg) mode, options(nostack)) };
    earlier
}
