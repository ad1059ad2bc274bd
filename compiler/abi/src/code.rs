//! What a back end gives.

use scoria_ir::{Function, Service};
use serde::{Deserialize, Serialize};

/// A kernel's machine code. It holds no address, so it can be cached, and run wherever it is aligned.
#[derive(Serialize, Deserialize)]
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where in the bytes the [`Entry`](crate::Entry) starts.
    pub entry: usize,
    /// Where [`Host::trampoline`](crate::Host::trampoline) must point.
    pub trampoline: usize,
    /// What the code's calls to the host refer to by index.
    pub services: Vec<Service>,
    pub messages: Vec<String>,
    pub lanes: u32,
    pub scratch_bytes: u64,
    pub preserves_denormals: bool,
}

impl Code {
    /// Of the bytes. They start with the constants.
    pub const ALIGNMENT: usize = 64;

    /// What follows from the function alone, for a back end to complete.
    pub fn empty(function: &Function) -> Code {
        Code {
            bytes: Vec::new(),
            entry: 0,
            trampoline: 0,
            services: Vec::new(),
            messages: function.messages.clone(),
            lanes: function.lanes,
            scratch_bytes: function.scratch_bytes,
            preserves_denormals: function.preserves_denormals,
        }
    }
}
