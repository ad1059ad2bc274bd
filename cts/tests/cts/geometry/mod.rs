//! Vertex, tessellation and geometry stages.
