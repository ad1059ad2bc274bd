//! How the runtime calls a kernel, and how the kernel calls back.

use crate::resources::{MAX_DESCRIPTOR_BYTES, Resources};
use std::sync::atomic::AtomicBool;

/// How many bytes at [`Host::zeros`] can be read.
pub const NULL_BYTES: usize = MAX_DESCRIPTOR_BYTES;

/// A kernel. Its parameters are the [`Argument`](scoria_ir::Argument)s, in their order.
pub type Entry = unsafe extern "C" fn(*const Resources, *const u32, *const u8, *mut u8, *mut Host);

/// Takes the index of one of [`Code::services`](crate::Code::services), and its operands.
pub type Serve = unsafe extern "C" fn(*mut Host, usize, u64, u64, u64, u64);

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
