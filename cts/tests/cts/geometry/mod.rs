//! Vertex, tessellation and geometry stages.

mod assembly;
mod emit;
mod feedback;
mod fetch;
mod meshes;
mod patches;
