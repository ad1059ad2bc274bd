//! Machine code that is ready to run.

use super::memory::Placed;
use crate::image::BlockCache;
use crate::simd::CacheLine;
use scoria_compiler::abi::{Code, Entry, Host, NULL_BYTES, Resources, Serve};
use scoria_compiler::descriptor::ImageKind;
use scoria_compiler::ir::Service;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, OnceLock};

/// How many routines each image operation remembers. It looks any others up in the device's table.
const REMEMBERED_ROUTINES: usize = 6;

pub static ZEROS: [u64; NULL_BYTES / 8] = [0; _];

/// The memory that kernels use on one thread.
#[derive(Default)]
pub struct Scratch {
    lines: Vec<CacheLine>,
    services: ServiceScratch,
}

#[derive(Default)]
pub(super) struct ServiceScratch {
    /// For the kernels that a kernel calls.
    pub nested: Option<Box<Scratch>>,
    pub blocks: Option<BlockCache>,
}

impl Scratch {
    /// At least this many bytes, and the memory of the services.
    pub(super) fn split(&mut self, bytes: u64) -> (*mut u8, &mut ServiceScratch) {
        let lines = (bytes as usize).div_ceil(size_of::<CacheLine>());
        if let Some(more @ 1..) = lines.checked_sub(self.lines.len()) {
            self.lines.try_reserve_exact(more).expect("there is no memory for a shader's variables");
            self.lines.resize(lines, CacheLine::UNWRITTEN);
        }
        (self.lines.as_mut_ptr().cast(), &mut self.services)
    }
}

/// A routine that an image operation has needed.
pub struct SeenRoutine {
    pub kind: ImageKind,
    pub per_lane: bool,
    pub routine: Arc<Executable>,
}

/// A place where the code calls the host.
pub struct CallSite {
    pub service: Service,
    /// In the order that they were first needed.
    pub seen: [OnceLock<SeenRoutine>; REMEMBERED_ROUTINES],
}

pub struct Executable {
    placed: Placed,
    entry: usize,
    trampoline: usize,
    pub sites: Vec<CallSite>,
    /// Each with whether it has been logged.
    pub messages: Vec<(String, AtomicBool)>,
    pub lanes: u32,
    pub scratch_bytes: u64,
    pub preserves_denormals: bool,
    pub is_hot: bool,
    /// All the subroutines of the shader. They call one another through this list, so their own lists are empty.
    pub subroutines: Vec<Executable>,
    /// Some image operation here or in a subroutine has called a routine that could be inlined.
    pub could_inline_more: AtomicBool,
}

impl Executable {
    /// `placed` holds the code's bytes.
    pub fn new(code: Code, placed: Placed, is_hot: bool, subroutines: Vec<Executable>) -> Executable {
        Executable {
            placed,
            entry: code.entry,
            trampoline: code.trampoline,
            sites: code.services.into_iter().map(|service| CallSite { service, seen: Default::default() }).collect(),
            messages: code.messages.into_iter().map(|text| (text, AtomicBool::new(false))).collect(),
            lanes: code.lanes,
            scratch_bytes: code.scratch_bytes,
            preserves_denormals: code.preserves_denormals,
            is_hot,
            subroutines,
            could_inline_more: AtomicBool::new(false),
        }
    }

    pub fn bytes(&self) -> usize {
        self.placed.bytes() + self.subroutines.iter().map(Executable::bytes).sum::<usize>()
    }

    /// The kinds of image that operations have met in all their lanes at once, each with the number of its site.
    pub fn seen_kinds(&self) -> impl Iterator<Item = (u16, ImageKind)> {
        let sites = self.subroutines.iter().chain([self]).flat_map(|executable| &executable.sites);
        let images = sites.filter_map(|call| match call.service {
            Service::Image { site, .. } => Some((site, call.seen.iter().map_while(OnceLock::get))),
            _ => None,
        });
        images.flat_map(|(site, seen)| seen.filter(|seen| !seen.per_lane).map(move |seen| (site, seen.kind)))
    }

    pub fn host(&self, serve: Serve, cancelled: &AtomicBool) -> Host {
        let start = self.placed.address() as *const u8;
        Host {
            serve,
            trampoline: start.wrapping_add(self.trampoline),
            zeros: ZEROS.as_ptr().cast(),
            constants: start,
            cancelled,
        }
    }

    /// # Safety
    /// The arguments are what the code was built for, `scratch` has its `scratch_bytes`, and `host` is its own.
    pub unsafe fn enter(
        &self,
        resources: *const Resources,
        settings: *const u32,
        job: *const u8,
        scratch: *mut u8,
        host: *mut Host,
    ) {
        // SAFETY: every kernel has this signature, and the caller vouches for what it reads.
        unsafe {
            std::mem::transmute::<usize, Entry>(self.placed.address() + self.entry)(
                resources, settings, job, scratch, host,
            )
        }
    }
}
