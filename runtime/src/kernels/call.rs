//! One call of a kernel, and the services that it asks for meanwhile.

use super::executable::{CallSite, Executable, Scratch, SeenRoutine, ServiceScratch, ZEROS};
use super::loader::Loader;
use super::routines::Routines;
use crate::bvh;
use crate::simd::lanes_of;
use scoria_compiler::abi::rays::{RayFlags, RayQuery};
use scoria_compiler::abi::{Host, ImageFrame, Resources, SubroutineJob, kernel_convention};
use scoria_compiler::descriptor::{ImageDescriptor, ImageKind, SamplerDescriptor};
use scoria_compiler::ir::Service;
use scoria_compiler::ir::image_op::ImageOp;
use scoria_compiler::stage::routine::Routine;
use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering;

/// A job holds the address of one of these, if its kernel asks for [`Service::Callback`].
pub type Callback<'a> = &'a mut dyn FnMut();

/// What a kernel shares with the subroutines and routines that it calls.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub loader: &'a Loader,
    pub routines: &'a Routines,
    pub kernel: &'a Executable,
    pub resources: &'a Resources,
    pub settings: &'a [u32],
}

#[repr(C)]
struct Call<'a> {
    /// It stands first, so that the code's pointer to it is one to the whole call.
    host: Host,
    environment: &'a Environment<'a>,
    code: &'a Executable,
    scratch: &'a mut ServiceScratch,
    /// Routines that this call has needed and its sites had no room to remember.
    looked_up: Vec<(&'a CallSite, SeenRoutine)>,
    /// A panic cannot unwind through compiled code, so it waits here.
    panic: Option<Box<dyn Any + Send>>,
}

impl Environment<'_> {
    /// # Safety
    /// `code` was built for this environment and this job, and its floating-point mode is in force.
    pub unsafe fn call<Job>(&self, code: &Executable, job: *const Job, scratch: &mut Scratch) {
        let (memory, scratch) = scratch.split(code.scratch_bytes);
        let host = code.host(serve, &self.loader.cancelled);
        let mut call = Call { host, environment: self, code, scratch, looked_up: Vec::new(), panic: None };
        // SAFETY: the caller's promise.
        unsafe { code.enter(self.resources, self.settings.as_ptr(), job.cast(), memory, (&raw mut call).cast()) };
        if let Some(panic) = call.panic {
            resume_unwind(panic);
        }
    }
}

kernel_convention! {
    /// # Safety
    /// `host` is that of a running [`Call`], and the operands are what its service of that index takes.
    unsafe fn serve(host: *mut Host, index: usize, a: u64, b: u64, c: u64, d: u64) {
        // SAFETY: the caller's promise.
        let call = unsafe { &mut *host.cast::<Call>() };
        if call.panic.is_none() {
            // SAFETY: the caller's promise.
            call.panic = catch_unwind(AssertUnwindSafe(|| unsafe { call.serve(index, [a, b, c, d]) })).err();
        }
    }
}

impl<'a> Call<'a> {
    /// # Safety
    /// The operands are what the service takes.
    unsafe fn serve(&mut self, index: usize, operands: [u64; 4]) {
        let Environment { loader, kernel, .. } = *self.environment;
        let site = &self.code.sites[index];
        let [address, lanes, ..] = operands;
        // SAFETY: the caller's promise.
        unsafe {
            match site.service {
                Service::Image { op, present, .. } => {
                    self.image(site, op, present, &mut *(address as *mut ImageFrame), lanes)
                }
                Service::Subroutine(index) => {
                    let job = SubroutineJob { rows: address, lanes };
                    self.environment.call(
                        &kernel.subroutines[usize::from(index)],
                        &job,
                        self.scratch.nested.get_or_insert_default(),
                    );
                }
                Service::Decode => self.scratch.blocks.get_or_insert_default().serve(
                    loader.instructions,
                    &mut *(address as *mut _),
                    lanes,
                ),
                Service::Proceed | Service::Commit => {
                    let stride = u64::from(operands[2] as u32);
                    for query in lanes_of(lanes).map(|lane| &mut *((address + lane as u64 * stride) as *mut RayQuery)) {
                        match site.service {
                            Service::Proceed => _ = bvh::proceed(loader.instructions, query, RayFlags::default()),
                            _ => bvh::commit(query),
                        }
                    }
                }
                Service::Callback => (*(address as *mut Callback))(),
                Service::Clock => (address as *mut u64).write(loader.started.elapsed().as_nanos() as u64),
                Service::Gather { bytes, count, stride, checked } => {
                    let [base, limit, lanes, staging] = operands;
                    let layout =
                        GatherLayout { element_bytes: bytes.into(), elements: count.into(), stride: stride.into() };
                    self.gather(layout, base, checked.then_some(limit), lanes, staging as *mut u32);
                }
                Service::Report(message) => {
                    let (text, is_logged) = &self.code.messages[message as usize];
                    if !is_logged.swap(true, Ordering::Relaxed) {
                        loader.report_once(text);
                    }
                }
            }
        }
    }

    /// Runs a routine for each kind of image that the lanes have.
    ///
    /// # Safety
    /// In each of `lanes`, the frame's addresses are those of live descriptors.
    unsafe fn image(&mut self, site: &'a CallSite, op: ImageOp, present: u32, frame: &mut ImageFrame, mut lanes: u64) {
        let ImageFrame { addresses: [images, samplers], .. } = frame;
        let addresses = [images.as_ptr(), samplers.as_ptr()];
        // SAFETY: a lane lies inside the rows, which nothing writes during this call.
        let descriptors_of = |lane: usize| addresses.map(|row| unsafe { row.add(lane).read() });
        // SAFETY: the caller's promise.
        let kind_of = |[image, sampler]: [u64; 2]| unsafe {
            let sampler = op.uses_sampler().then(|| (*(sampler as *const SamplerDescriptor)).key);
            ImageKind { image: (*(image as *const ImageDescriptor)).key, sampler: sampler.unwrap_or_default() }
        };
        while lanes != 0 {
            let first = descriptors_of(lanes.trailing_zeros() as usize);
            let kind = kind_of(first);
            let mut per_lane = false;
            frame.lanes = lanes;
            for lane in lanes_of(lanes).filter(|&lane| descriptors_of(lane) != first) {
                if kind_of(descriptors_of(lane)) == kind {
                    per_lane = true;
                } else {
                    frame.lanes &= !(1 << lane);
                }
            }
            lanes &= !frame.lanes;
            // Lanes that are not served still load their descriptors, so they get valid ones.
            for lane in 0..if per_lane { self.code.lanes as usize } else { 1 } {
                let own = if frame.lanes >> lane & 1 != 0 { descriptors_of(lane) } else { first };
                [frame.descriptors[0][lane], frame.descriptors[1][lane]] = own;
            }
            let Executable { lanes, preserves_denormals, .. } = *self.code;
            // SAFETY: the frame now names descriptors of this kind.
            unsafe {
                self.run_routine(site, Routine { op, present, kind, per_lane, lanes, preserves_denormals }, frame)
            };
        }
    }

    /// # Safety
    /// The frame is what the routine expects.
    unsafe fn run_routine(&mut self, site: &'a CallSite, routine: Routine, frame: *mut ImageFrame) {
        let Environment { loader, routines, kernel, .. } = *self.environment;
        let Routine { kind, per_lane, .. } = routine;
        let look_up = || {
            routines
                .get(loader, routine, kernel.is_hot)
                .unwrap_or_else(|error| panic!("an image operation has no code: {error}"))
        };
        let remember = || {
            kernel.could_inline_more.fetch_or(!per_lane, Ordering::Relaxed);
            SeenRoutine { kind, per_lane, routine: look_up() }
        };
        let is_wanted = |seen: &SeenRoutine| seen.kind == kind && seen.per_lane == per_lane;
        let seen = site.seen.iter().map(|slot| slot.get_or_init(remember)).find(|seen| is_wanted(seen));
        let seen = seen.unwrap_or_else(|| {
            let known = self.looked_up.iter().position(|(at, seen)| std::ptr::eq(*at, site) && is_wanted(seen));
            match known {
                Some(index) => &self.looked_up[index].1,
                None => &self.looked_up.push_mut((site, SeenRoutine { kind, per_lane, routine: look_up() })).1,
            }
        });
        // SAFETY: the caller's promise. A routine has the floating-point mode of its caller.
        unsafe { self.environment.call(&seen.routine, frame, self.scratch.nested.get_or_insert_default()) }
    }

    /// The slow path of a load, which copies the elements that are inside the limit.
    ///
    /// # Safety
    /// `staging` holds an offset for each lane, and then room for the records. `base` has `limit` bytes, or else every
    /// record.
    unsafe fn gather(&self, layout: GatherLayout, base: u64, limit: Option<u64>, lanes: u64, staging: *mut u32) {
        let bytes = layout.element_bytes;
        for lane in lanes_of(lanes) {
            for element in (0..layout.elements).map(|index| index * bytes) {
                // SAFETY: the caller's promise.
                unsafe {
                    let offset = staging.add(lane).read().wrapping_add(element as u32);
                    let from = match limit {
                        Some(limit) if u64::from(offset) + bytes as u64 > limit => ZEROS.as_ptr().cast(),
                        Some(_) => (base + u64::from(offset)) as *const u8,
                        None => base.wrapping_add_signed(offset.cast_signed().into()) as *const u8,
                    };
                    let records = staging.add(self.code.lanes as usize).cast::<u8>();
                    records.add(lane * layout.stride + element).copy_from_nonoverlapping(from, bytes);
                }
            }
        }
    }
}

/// What each lane of a load reads.
#[derive(Clone, Copy)]
struct GatherLayout {
    element_bytes: usize,
    elements: usize,
    /// From one lane's copy to the next.
    stride: usize,
}
