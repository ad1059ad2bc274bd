//! Machine code in executable memory.

use super::Target;
use crate::{Error, Result};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Linkage, Module, ModuleError, default_libcall_names};

/// Constant pools are aligned relative to the start of the code.
const ALIGNMENT: u64 = 64;

pub struct Executable {
    module: Option<Box<JITModule>>,
    address: usize,
}

// SAFETY: after `new`, the module is touched only by `drop`.
unsafe impl Sync for Executable {}

impl Executable {
    pub fn new(target: &Target, name: &str, code: &[u8]) -> Result<Executable> {
        let refused = |error: ModuleError| Error::NoExecutableMemory(error.to_string());
        let module = JITModule::new(JITBuilder::with_isa(target.isa.clone(), default_libcall_names()));
        let mut executable = Executable { module: None, address: 0 };
        let module = executable.module.insert(Box::new(module));
        // Under `perf record`, the module itself writes this name to the perf map.
        let id = module.declare_function(name, Linkage::Local, &target.kernel_signature()).map_err(refused)?;
        module.define_function_bytes(id, ALIGNMENT, code, &[]).map_err(refused)?;
        module.finalize_definitions().map_err(refused)?;
        executable.address = module.get_finalized_function(id).expose_provenance();
        Ok(executable)
    }

    pub fn address(&self) -> usize {
        self.address
    }
}

impl Drop for Executable {
    fn drop(&mut self) {
        if let Some(module) = self.module.take() {
            // SAFETY: whoever runs the code holds this value.
            unsafe { module.free_memory() }
        }
    }
}
