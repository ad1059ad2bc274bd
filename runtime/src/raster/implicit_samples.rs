//! The multisampled image that a pass draws to in place of an attachment with a single sample.

use crate::image::{Surface, SurfaceLayout};
use crate::span::Span;
use crate::transfer::Transfer;
use scoria_os::Pages;

/// Its pages are touched only if the pass loads the attachment, or is interrupted. Otherwise the samples stay in tiles.
pub struct ImplicitSamples {
    pub surface: Surface,
    /// Gives every sample the value of its pixel, if the pass starts with the attachment's contents.
    pub load: Option<Transfer>,
    _pages: Pages,
}

impl ImplicitSamples {
    /// `None` if the attachment is empty, or there is no memory.
    pub(super) fn new(attachment: Surface, samples: u32, loads: bool) -> Option<ImplicitSamples> {
        let row_pitch = attachment.row_bytes() as u64;
        let slice_pitch = row_pitch * u64::from(attachment.extent[1]);
        let sample_pitch = slice_pitch * u64::from(attachment.extent[2]);
        let pages = Pages::reserve((sample_pitch * u64::from(samples)) as usize)
            .inspect_err(|error| log::error!("an attachment is left out, because its samples have no memory: {error}"))
            .ok()?;
        // SAFETY: the pages live as long as the surface, and are used only while a pass has the attachment to itself.
        let memory = unsafe { Span::new(pages.as_ptr() as u64, pages.bytes() as u64) };
        let layout =
            SurfaceLayout { address: 0, samples, row_pitch, slice_pitch, sample_pitch, tiles: None, ..*attachment };
        let surface = Surface::new(memory, layout)?;
        let load = loads.then(|| Transfer::Copy(Box::new([attachment.replicated(samples), surface])));
        Some(ImplicitSamples { surface, load, _pages: pages })
    }
}
