//! The binary of a shader object: a cache of its own, and the name of its shader in that.

use super::cache::Cache;
use super::compilation::{Compilation, Sources};
use super::service::KernelService;
use scoria_compiler::shader::Shader;
use scoria_compiler::{Digest, Error, Result};

#[derive(Default)]
pub struct ShaderBinary {
    cache: Cache,
    shader: Digest,
}

impl ShaderBinary {
    /// Keeps the shader that `translate` gives, and the code that `compile` makes of it.
    pub fn record<T>(
        kernels: &KernelService,
        nesting: usize,
        translate: impl FnOnce(&Compilation) -> Result<Shader>,
        compile: impl FnOnce(&Compilation, Shader) -> Result<T>,
    ) -> Result<(ShaderBinary, T)> {
        let cache = Cache::default();
        let compilation = kernels.begin(Some(&cache), Sources::Compiler { nesting });
        let shader = translate(&compilation)?;
        let digest = shader.digest;
        let compiled = compile(&compilation, shader)?;
        Ok((ShaderBinary { cache, shader: digest }, compiled))
    }

    /// Fails with [`Error::NotCached`] unless the binary holds the shader, and all that `compile` asks for.
    pub fn replay<T>(
        &self,
        kernels: &KernelService,
        compile: impl FnOnce(&Compilation, Shader) -> Result<T>,
    ) -> Result<T> {
        let shader = self.cache.get(self.shader).map(Shader::new).ok_or(Error::NotCached)?;
        compile(&kernels.begin(Some(&self.cache), Sources::Cache), shader)
    }

    /// How deeply the shader's control flow nests.
    pub fn nesting(&self) -> usize {
        self.cache.get(self.shader).unwrap_or(0)
    }

    /// What is damaged, or from another version or CPU, is left out.
    pub fn from_bytes(bytes: &[u8]) -> ShaderBinary {
        let Some((&shader, entries)) = bytes.split_first_chunk() else { return ShaderBinary::default() };
        ShaderBinary { cache: Cache::from_bytes(entries), shader: Digest(shader) }
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.shader.0[..], &self.cache.to_bytes(usize::MAX).0].concat()
    }
}
