//! The service as the rest of the runtime sees it.

use super::cache::Cache;
use super::compilation::{Compilation, Sources};
use super::loader::{Loader, ServiceOptions};
use super::program::Programs;
use super::routines::Routines;
use super::variant::ServiceCore;
use crate::simd::InstructionSet;
use scoria_compiler::Result;
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct KernelService {
    core: Arc<ServiceCore>,
    programs: Arc<Programs>,
}

impl KernelService {
    pub fn new(options: ServiceOptions) -> Result<KernelService> {
        let loader = Loader::new(options)?;
        let core = ServiceCore {
            loader,
            routines: Routines::default(),
            background: Arc::default(),
            variant_bytes: AtomicUsize::new(0),
        };
        Ok(KernelService { core: Arc::new(core), programs: Arc::default() })
    }

    /// What the driver's own loops run with.
    pub fn instructions(&self) -> InstructionSet {
        self.core.loader.instructions
    }

    pub fn begin<'a>(&'a self, cache: Option<&'a Cache>, sources: Sources) -> Compilation<'a> {
        Compilation::new(&self.core, &self.programs, cache, sources)
    }

    /// If bounds are being checked, logs each resource that a command overruns, once for the device.
    pub fn check_bounds<R: IntoIterator<Item: Display>>(&self, command: &str, overruns: impl FnOnce() -> R) {
        let loader = &self.core.loader;
        if loader.compiler.options().spirv.check_bounds {
            for what in overruns() {
                loader.report_once(&format!("out of bounds: {command} reaches outside {what}"));
            }
        }
    }

    /// Makes running kernels return soon, for good.
    pub fn cancel(&self) {
        self.core.loader.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Drop for KernelService {
    /// No thread outlives its device.
    fn drop(&mut self) {
        self.core.background.stop();
    }
}
