//! How many there are of each numbered piece of state.

pub const MAX_COLOR_ATTACHMENTS: usize = 8;
pub const MAX_VERTEX_BINDINGS: usize = 32;
pub const MAX_VIEWPORTS: usize = 16;
pub const MAX_STREAMS: usize = 4;
pub const MAX_CAPTURE_BUFFERS: usize = 4;
