//! Renders one tile, which stays in a worker's cache from its load or clear to its store or resolve.
//!
//! Primitives are scanned into a list of quads, and each later step is a short loop over that list, whatever
//! primitives its quads came from. Opaque quads wait there, so that those that others hide are never shaded.

mod buffer;
mod coarse_depth;
mod depth;
mod depth_stencil;
mod fragments;
mod kernels;
mod opaque;
mod record;
mod region;
mod renderer;
mod resolve;
mod scan;
mod shade;
mod texels;

pub use kernels::FragmentKernels;
pub use renderer::{BinIndex, BinnedScene, TileRenderer, TileScratch};
