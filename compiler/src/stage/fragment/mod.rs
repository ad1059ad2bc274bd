//! The fixed function around a fragment shader.
