//! Everything from clipping to the attachments, and the scheduling of a pass.
//!
//! A [`RasterPass`] queues draws. Parallel jobs then run their geometry and [`bin`] the primitives, and parallel jobs render
//! each [`tile`] from the bins, in primitive order. No step depends on how the work was divided.

mod bin;
mod bins;
mod counters;
mod depth_stencil;
mod framebuffer;
mod implicit_samples;
mod lanes;
mod pass;
mod pipeline;
mod primitive;
mod queue;
mod rect;
mod rendering;
mod samples;
mod scene;
mod state;
mod tile;

pub use counters::Counters;
pub use framebuffer::Framebuffer;
pub use pass::RasterPass;
pub use pipeline::RasterStages;
pub use rendering::{Attachment, Rendering};
pub use scene::Draw;
pub use scoria_compiler::stage::fragment::SUBPIXEL_BITS;
pub use state::WIDTH_RANGE;
