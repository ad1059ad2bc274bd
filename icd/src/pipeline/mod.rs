//! Pipelines and shader objects: what the creation of every kind shares, and the compute kind.

mod build;
mod cache;
mod compute;
mod layout;
mod object;
mod shader;
mod shader_object;

use crate::ffi::Group;
pub use build::{Build, CreateInfo, create_all};
pub use object::Pipeline;
pub use shader::{GRAPHICS_STAGES, RAY_STAGES, stage_nesting};
pub use shader_object::bind_shader;

pub const TABLES: &[&[Group]] = &[
    cache::ENTRY_POINTS,
    compute::ENTRY_POINTS,
    layout::ENTRY_POINTS,
    object::ENTRY_POINTS,
    shader::ENTRY_POINTS,
    shader_object::ENTRY_POINTS,
];
