//! What draws are made of: pipelines, state, and the attachments of a pass.

pub mod state;
