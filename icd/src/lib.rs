//! The library that the Vulkan loader opens: entry points, handles, `pNext` chains, features and window systems.
//!
//! # Safety
//! One contract covers the crate: the program keeps Vulkan's rules of valid usage. So its handles are alive, its
//! pointers and counts agree, and it synchronises what Vulkan tells it to. An `unsafe fn` here relies on that and on
//! nothing else, unless it says so, which is why its body needs no further `unsafe` blocks.

#![allow(unsafe_op_in_unsafe_fn)]

mod bind_memory;
mod buffer;
mod clock;
mod command;
mod descriptor;
mod device;
mod environment;
mod error;
mod ffi;
mod generated;
mod graphics;
mod headers;
mod host_copy;
mod image;
mod instance;
mod labels;
mod loader;
mod memory;
mod physical;
mod pipeline;
mod private_data;
mod queue;
mod rays;
mod sampler;
mod sharing;
mod sparse;
mod sync;
mod view;
mod wsi;
mod ycbcr;
