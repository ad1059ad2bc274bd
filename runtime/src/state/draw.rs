//! The buffers and the arguments of a draw.

use super::limits::MAX_VERTEX_BINDINGS;
use crate::span::Span;

/// The buffers that a draw reads its vertices from.
#[derive(Clone, Debug, Default)]
pub struct VertexBuffers {
    pub vertices: [Span; MAX_VERTEX_BINDINGS],
    pub indices: Span,
    /// 1, 2 or 4.
    pub index_bytes: u32,
    /// The index that restarts primitives, if that is enabled.
    pub restart_index: u32,
}

/// One direct draw. Indirect ones are read when they execute, and become these.
#[derive(Clone, Copy, Debug, Default)]
pub struct DrawCall {
    /// The first vertex, or the first index.
    pub first: u32,
    pub count: u32,
    /// Present in an indexed draw.
    pub vertex_offset: Option<i32>,
    pub first_instance: u32,
    pub instances: u32,
    pub draw_index: u32,
}
