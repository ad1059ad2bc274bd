//! Shaders put together for one fixed state. However they came together, equal shaders and state give the same code.

use super::shaders::ShaderSet;
use crate::geometry::{PreRasterStages, VertexLayout};
use crate::kernels::{Compilation, KernelService, Sources, with_compiler_stack};
use crate::raster::RasterStages;
use crate::state::FixedState;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use scoria_compiler::shader::Stage;
use scoria_compiler::{Digest, Result};
use std::sync::{Arc, OnceLock};

/// How many links one pipeline or shader object keeps.
const MOST_LINKS: usize = 1024;

/// Stages whose kernels fit each other.
pub(super) struct LinkedStages {
    pub geometry: PreRasterStages,
    pub raster: RasterStages,
}

impl LinkedStages {
    fn new(compilation: &Compilation, shaders: &ShaderSet, fixed: &FixedState) -> Result<LinkedStages> {
        let fragment = shaders.get(Stage::Fragment);
        let shaders = shaders.before_rasterization()?;
        let fragment_inputs = fragment.map_or(&[][..], |shader| &shader.info.inputs);
        let layout = VertexLayout::new(&shaders.last().info, fragment_inputs);
        let (raster, geometry) = compilation.join(
            || RasterStages::new(compilation, fragment, fixed, &layout),
            || PreRasterStages::new(compilation, shaders, fixed, &layout),
        );
        Ok(LinkedStages { geometry: geometry?, raster: raster? })
    }
}

pub(super) struct Link {
    shaders: ShaderSet,
    fixed: FixedState,
    /// Holds `None` if they cannot be compiled.
    stages: OnceLock<Option<LinkedStages>>,
}

impl Link {
    /// Compiles nothing until a draw runs.
    pub fn deferred(shaders: ShaderSet, fixed: FixedState) -> Link {
        Link { shaders, fixed, stages: OnceLock::new() }
    }

    pub fn compiled(compilation: &Compilation, shaders: ShaderSet, fixed: FixedState) -> Result<Link> {
        let stages = LinkedStages::new(compilation, &shaders, &fixed)?;
        Ok(Link { shaders, fixed, stages: Some(stages).into() })
    }

    pub fn stages(&self, kernels: &KernelService) -> Option<&LinkedStages> {
        let compile = || {
            let nesting = self.shaders.nesting();
            let compilation = kernels.begin(None, Sources::Compiler { nesting });
            let stages = with_compiler_stack(nesting, || LinkedStages::new(&compilation, &self.shaders, &self.fixed));
            stages
                .inspect_err(|error| log::error!("draws are skipped, because their shaders have no code: {error}"))
                .ok()
        };
        self.stages.get_or_init(compile).as_ref()
    }
}

/// The links that draws have asked for lately.
#[derive(Default)]
pub(super) struct Links(Mutex<RecentLinks>);

#[derive(Default)]
struct RecentLinks {
    /// Each with the reading of the clock when it was last asked for.
    links: FxHashMap<Digest, (Arc<Link>, u64)>,
    clock: u64,
}

impl Links {
    pub fn get(&self, shaders: &ShaderSet, fixed: &FixedState) -> Arc<Link> {
        let key = Digest::of(&(shaders, fixed));
        let RecentLinks { links, clock } = &mut *self.0.lock();
        if links.len() == MOST_LINKS
            && !links.contains_key(&key)
            && let Some((&coldest, _)) = links.iter().min_by_key(|(_, (_, last_used))| last_used)
        {
            links.remove(&coldest);
        }
        let new = || (Arc::new(Link::deferred(shaders.clone(), fixed.clone())), 0);
        let (link, last_used) = links.entry(key).or_insert_with(new);
        *clock += 1;
        *last_used = *clock;
        link.clone()
    }
}
