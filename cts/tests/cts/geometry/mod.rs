//! Vertex, tessellation, geometry, task and mesh stages.

mod assembly;
mod emit;
mod feedback;
mod fetch;
mod mesh_shaders;
mod meshes;
mod patches;
