//! How the runtime calls a kernel, and how the kernel calls back.

use crate::resources::{MAX_DESCRIPTOR_BYTES, Resources};
use std::sync::atomic::AtomicBool;

/// How many bytes at [`Host::zeros`] can be read.
pub const NULL_BYTES: usize = MAX_DESCRIPTOR_BYTES;

/// Gives a function, or a type of function pointer, the calling convention of generated code. That is System V's on
/// every system, Windows too, so a back end knows only one for each architecture.
#[macro_export]
macro_rules! kernel_convention {
    (@between [$($before:tt)*] [$($after:tt)*]) => {
        #[cfg(target_arch = "x86_64")]
        $($before)* unsafe extern "sysv64" fn $($after)*
        #[cfg(not(target_arch = "x86_64"))]
        $($before)* unsafe extern "C" fn $($after)*
    };
    ($(#[$attribute:meta])* pub type $name:ident = unsafe fn $($rest:tt)*) => {
        $crate::kernel_convention!(@between [$(#[$attribute])* pub type $name =] [$($rest)*]);
    };
    ($(#[$attribute:meta])* unsafe fn $($rest:tt)*) => {
        $crate::kernel_convention!(@between [$(#[$attribute])*] [$($rest)*]);
    };
}

kernel_convention! {
    /// A kernel. Its parameters are the [`Argument`](scoria_ir::Argument)s, in their order.
    pub type Entry = unsafe fn(*const Resources, *const u32, *const u8, *mut u8, *mut Host);
}

kernel_convention! {
    /// Takes the index of one of [`Code::services`](crate::Code::services), and its operands.
    pub type Serve = unsafe fn(*mut Host, usize, u64, u64, u64, u64);
}

#[repr(C)]
pub struct Host {
    pub serve: Serve,
    /// Code that calls `serve` and keeps every register, so that a slow path costs the fast one nothing.
    pub trampoline: *const u8,
    /// The null descriptor, and what a load outside its limit reads.
    pub zeros: *const u8,
    /// The start of the kernel's bytes.
    pub constants: *const u8,
    pub cancelled: *const AtomicBool,
}
