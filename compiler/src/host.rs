//! What running code can ask of the host.

use crate::abi::MAX_DESCRIPTOR_BYTES;
use crate::ir::{Argument, Builder, Service, Type, Value};
use crate::kernel::Kernel;
use crate::routine::{ImageFrame, Routines};
use std::any::Any;
use std::mem::offset_of;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

/// Where the records of [`Service::Gather`] start: after an offset for each lane.
pub const GATHER_RECORDS: u32 = 64;

/// The null descriptor, and what a load outside its limit reads.
static ZEROS: [u64; MAX_DESCRIPTOR_BYTES / 8] = [0; _];

/// What [`Argument::Host`] points to during one call of a kernel.
#[repr(C)]
pub struct Host<'a> {
    pub trampoline: usize,
    pub serve: unsafe extern "C" fn(&mut Host, usize, u64, u64, u64, u64),
    pub zeros: &'static [u64; MAX_DESCRIPTOR_BYTES / 8],
    pub constants: *const u128,
    pub cancelled: &'a AtomicBool,
    kernel: &'a Kernel,
    routines: &'a mut Routines,
    /// A panic cannot unwind through compiled code, so it waits here.
    pub panic: Option<Box<dyn Any + Send>>,
}

pub fn zeros(b: &Builder) -> Value {
    b.field(Type::I64, b.argument(Argument::Host), offset_of!(Host, zeros))
}

impl<'a> Host<'a> {
    pub fn new(kernel: &'a Kernel, routines: &'a mut Routines) -> Self {
        Host {
            trampoline: kernel.trampoline,
            serve,
            zeros: &ZEROS,
            constants: kernel.constants.as_ptr(),
            cancelled: &kernel.machine.cancelled,
            kernel,
            routines,
            panic: None,
        }
    }
}

/// # Safety
/// The operands are what the kernel's service of that index takes.
unsafe extern "C" fn serve(host: &mut Host, index: usize, a: u64, b: u64, c: u64, d: u64) {
    let Host { kernel, routines, panic: None, .. } = host else { return };
    // SAFETY: the caller's promise.
    let outcome = catch_unwind(AssertUnwindSafe(|| unsafe {
        match kernel.services[index] {
            Service::Image { op, present } => routines.run(kernel, op, present, &mut *(a as *mut ImageFrame), b as u32),
            Service::Clock => (a as *mut u64).write(kernel.machine.started.elapsed().as_nanos() as u64),
            Service::Gather { bytes, count, stride, checked } => {
                gather(a, checked.then_some(b), c, d as *mut u8, [bytes, count, stride].map(usize::from));
            }
            Service::Report(message) => {
                let (text, reported) = &kernel.messages[message as usize];
                if !reported.swap(true, Ordering::Relaxed) {
                    kernel.machine.report_once(text);
                }
            }
        }
    }));
    host.panic = outcome.err();
}

/// # Safety
/// `staging` holds the offsets and has room for the records. `base` has `limit` bytes, or else every record.
unsafe fn gather(base: u64, limit: Option<u64>, lanes: u64, staging: *mut u8, [bytes, count, stride]: [usize; 3]) {
    for lane in (0..16).filter(|lane| lanes >> lane & 1 != 0) {
        for element in (0..count).map(|index| index * bytes) {
            // SAFETY: the caller's promise.
            unsafe {
                let offset = staging.cast::<u32>().add(lane).read().wrapping_add(element as u32);
                let from = match limit {
                    Some(limit) if u64::from(offset) + bytes as u64 > limit => ZEROS.as_ptr().cast(),
                    Some(_) => (base + u64::from(offset)) as *const u8,
                    None => base.wrapping_add_signed(offset.cast_signed().into()) as *const u8,
                };
                staging.add(GATHER_RECORDS as usize + lane * stride + element).copy_from_nonoverlapping(from, bytes);
            }
        }
    }
}
