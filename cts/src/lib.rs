//! A small Vulkan client for tests, demos and benchmarks.
//!
//! [`Gpu::new`] opens the freshly built driver through the system's loader, with every feature and extension on.
//! The [`Gpu`] owns whatever is made through it and destroys it on drop, so resources are plain `Copy` values, which
//! must not be used after that. Images stay in the `GENERAL` layout. A failure of the harness itself is a panic.
//!
//! | Variable | Effect |
//! |---|---|
//! | `CTS_MANIFEST` | Use this driver instead of the built one |
//! | `CTS_EMULATOR` | Start other built programs through this one |
//! | `CTS_NO_LOADER` | Call the entry points of the built library, where there is no loader |
//! | `CTS_VALIDATE` | Run under the Khronos validation layer, and fail on its errors |

mod binding;
mod buffer;
mod child;
mod commands;
mod dynamic_state;
mod features;
mod gpu;
mod graphics;
mod image;
mod instance;
mod pass;
mod paths;
mod pipeline;
mod process;
mod ray_pipeline;
mod shader;
mod shader_object;
mod structure;
mod texels;
mod trace;

pub use ash::{self, vk};
pub use binding::{Binding, Bindings};
pub use buffer::Buffer;
pub use child::{Outcome, built_program, in_child, in_children};
pub use commands::Commands;
pub use dynamic_state::ALL_DYNAMIC_STATES;
pub use features::Features;
pub use gpu::Gpu;
pub use graphics::Graphics;
pub use image::{Image, image_info};
pub use instance::{Instance, load_driver, load_entry};
pub use pass::Pass;
pub use paths::{build_dir, library, manifest, scratch_dir, source_dir};
pub use pipeline::Pipeline;
pub use process::{cpu_ticks, process_status, process_status_text};
pub use ray_pipeline::{RECORD_BYTES, RayPipeline};
pub use shader::Shader;
pub use shader_object::ShaderObject;
pub use structure::{Build, Geometry, Placement, Structure, Triangle, ball};
pub use texels::save_png;
pub use trace::{TraceEvent, read_trace};
