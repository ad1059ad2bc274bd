//! What the kernels of one stage are all built from.

use super::lanes::LaneCounts;
use scoria_ir::shader::Shader;
use scoria_ir::{Builder, Digest, Function};
use std::hash::{Hash, Hasher};
use std::marker::PhantomData;
use std::sync::Arc;

/// A shader with the state that its fixed function depends on. It can be built for any of its lane counts.
pub struct KernelSource {
    pub name: &'static str,
    pub digest: Digest,
    pub lanes: LaneCounts,
    pub shader: Option<Shader>,
    build: Box<dyn Fn(&Builder) + Send + Sync>,
}

impl KernelSource {
    pub fn build(&self, lanes: u32) -> Function {
        let b = Builder::new(lanes);
        (self.build)(&b);
        b.finish()
    }

    pub fn subroutines(&self) -> &[Function] {
        self.shader.as_ref().map_or(&[], |shader| &shader.subroutines)
    }
}

impl Hash for KernelSource {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.digest.hash(state);
    }
}

/// A source whose kernels take a `Job`.
pub struct TypedSource<Job> {
    source: Arc<KernelSource>,
    job: PhantomData<fn(&Job)>,
}

impl<Job> TypedSource<Job> {
    /// `build` cannot capture anything, so the digest covers all that the code depends on.
    pub fn new<Inputs: Hash + Send + Sync + 'static>(
        name: &'static str,
        shader: Option<&Shader>,
        lanes: LaneCounts,
        inputs: Inputs,
        build: fn(&Builder, &Inputs),
    ) -> Self {
        let digest = Digest::of(&(name, &inputs));
        let build = Box::new(move |b: &Builder| build(b, &inputs));
        let source = KernelSource { name, digest, lanes, shader: shader.cloned(), build };
        TypedSource { source: Arc::new(source), job: PhantomData }
    }

    pub fn untyped(&self) -> &Arc<KernelSource> {
        &self.source
    }
}
