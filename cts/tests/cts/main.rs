//! Tests of the built driver, through the system's Vulkan loader.

mod api;
mod compute;
mod geometry;
mod host;
mod images;
mod kernels;
mod parts;
mod passes;
mod raster;
mod rays;
mod shaders;
mod window;
