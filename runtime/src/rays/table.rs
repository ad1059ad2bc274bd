//! Shader binding tables.

use super::pipeline::{HANDLE_BYTES, RayPipeline};
use crate::span::Span;
use scoria_compiler::Digest;
use scoria_compiler::shader::Stage;

#[derive(Clone, Copy)]
pub struct Table {
    records: Span,
    stride: u64,
}

/// A shader that a table names.
#[derive(Clone, Copy)]
pub struct Binding {
    /// Its index in the pipeline.
    pub shader: u32,
    /// The offset in the table of the data after the handle.
    pub record: u32,
}

impl Table {
    /// Shaders reach into a table with an offset of 32 bits, so it ends there.
    ///
    /// # Safety
    /// As for [`Span::new`].
    pub unsafe fn new(address: u64, bytes: u64, stride: u64) -> Table {
        let bytes = if address == 0 { 0 } else { bytes.min(u32::MAX.into()) };
        // SAFETY: the caller's promise.
        Table { records: unsafe { Span::new(address, bytes) }, stride }
    }

    pub fn span(&self) -> Span {
        self.records
    }

    /// The shader of a stage in a record's group. There is none with a null table or a null handle.
    #[inline(always)]
    pub fn find(&self, pipeline: &RayPipeline, index: u32, stage: Stage) -> Result<Option<Binding>, &'static str> {
        if self.records.address == 0 {
            return Ok(None);
        }
        let offset = self.stride.saturating_mul(index.into());
        let [handle, _] =
            self.records.read::<[[u8; 16]; 2]>(offset).ok_or("a record lies outside its shader binding table")?;
        if Digest(handle) == Digest::default() {
            return Ok(None);
        }
        let group = pipeline
            .groups
            .get(&Digest(handle))
            .ok_or("a shader binding table holds a handle that the pipeline lacks")?;
        let shader = group.iter().find(|(own, _)| *own == stage);
        Ok(shader.map(|&(_, shader)| Binding { shader, record: offset as u32 + HANDLE_BYTES as u32 }))
    }
}
