//! The fixed function around the vertex, tessellation and geometry shaders.
