//! The face of the service.

use super::cache::Cache;
use super::compilation::{Compilation, Sources};
use super::loader::{Loader, ServiceOptions};
use super::program::Programs;
use super::routines::Routines;
use super::variant::Shared;
use scoria_compiler::{Isa, Result};
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

pub struct KernelService {
    shared: Arc<Shared>,
    programs: Arc<Programs>,
}

impl KernelService {
    pub fn new(options: ServiceOptions) -> Result<KernelService> {
        let loader = Loader::new(options)?;
        let shared = Shared {
            loader,
            routines: Routines::default(),
            background: Arc::default(),
            variant_bytes: AtomicUsize::new(0),
        };
        Ok(KernelService { shared: Arc::new(shared), programs: Arc::default() })
    }

    /// The most that generated code and the driver's own loops may use.
    pub fn isa(&self) -> Isa {
        self.shared.loader.compiler.options().isa
    }

    pub fn begin<'a>(&'a self, cache: Option<&'a Cache>, sources: Sources) -> Compilation<'a> {
        Compilation::new(&self.shared, &self.programs, cache, sources)
    }

    /// If bounds are being checked, logs each resource that a command overruns, once for the device.
    pub fn check_bounds<R: IntoIterator<Item: Display>>(&self, command: &str, overruns: impl FnOnce() -> R) {
        let loader = &self.shared.loader;
        if loader.compiler.options().spirv.check_bounds {
            for what in overruns() {
                loader.report_once(&format!("out of bounds: {command} reaches outside {what}"));
            }
        }
    }

    /// Makes running kernels return soon, for good.
    pub fn cancel(&self) {
        self.shared.loader.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Drop for KernelService {
    /// The loader unloads the library after the last device, so no thread may outlive it.
    fn drop(&mut self) {
        self.shared.background.stop();
    }
}
