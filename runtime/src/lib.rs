//! Runs recorded commands on all cores.
//!
//! This crate takes Vulkan's enums and plain structures, but no `pNext` chain and no handle.
//!
//! # Safety
//! Buffers and images refer to device memory by address. An address enters this crate only as a [`span::Span`], whose
//! unsafe constructor takes the one promise that all else rests on, which is to keep Vulkan's rules: memory outlives the
//! commands that use it, and accesses that could race are ordered by barriers. Descriptor sets are named by address too,
//! so writing one and submitting commands are unsafe as well. Given those promises, nothing that a caller passes or
//! that a shader, an index buffer or an indirect command holds makes this crate reach outside a resource.

pub mod acceleration;
mod bvh;
pub mod command;
pub mod compute;
pub mod descriptor;
pub mod device;
pub mod geometry;
pub mod graphics;
pub mod image;
pub mod kernels;
mod lock_free;
pub mod memory;
pub mod payload;
pub mod query;
pub mod queue;
pub mod raster;
pub mod rays;
pub mod simd;
pub mod span;
pub mod sparse;
pub mod state;
pub mod sync;
pub mod trace;
pub mod transfer;
pub mod workers;
