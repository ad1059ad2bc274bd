//! The routines of a device, each compiled when an image operation first needs it.

use super::executable::Executable;
use super::loader::Loader;
use arc_swap::ArcSwap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_compiler::stage::routine::Routine;
use scoria_compiler::{Known, Result, Tier};
use std::sync::Arc;

/// The table starts afresh when it has this many. Kernels keep those that they remember.
const MOST_ROUTINES: usize = 1024;

#[derive(Default)]
pub struct Routines {
    /// By the routine, and by whether its caller is hot.
    table: ArcSwap<FxHashMap<(Routine, bool), Arc<Executable>>>,
    /// Keeps the workers of one command from all compiling the same routine.
    compiling: Mutex<()>,
}

impl Routines {
    pub fn get(&self, loader: &Loader, routine: Routine, is_hot: bool) -> Result<Arc<Executable>> {
        let find = || self.table.load().get(&(routine, is_hot)).cloned();
        if let Some(known) = find() {
            return Ok(known);
        }
        let _compiling = self.compiling.lock();
        if let Some(known) = find() {
            return Ok(known);
        }
        let tier = if is_hot { Tier::Hot(Known::default()) } else { Tier::General };
        let executable = Arc::new(loader.make(&loader.compiler.key(routine.source().untyped(), tier))?);
        let earlier = self.table.load();
        let mut table = if earlier.len() < MOST_ROUTINES { FxHashMap::clone(&earlier) } else { FxHashMap::default() };
        table.insert((routine, is_hot), executable.clone());
        self.table.store(Arc::new(table));
        Ok(executable)
    }
}
